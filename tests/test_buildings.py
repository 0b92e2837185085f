"""Several groups, cars that differ, and changes of car. See `helpers.PLAIN` for the timings."""

from collections import Counter

import pytest

import hoistway
from tests.helpers import EXAMPLES, PLAIN, Run, busy_row, plain


def tower(*groups, dispatcher="etd", **building):
    specs = [
        PLAIN | {"name": name, "serves": serves, "dispatcher": dispatcher} | dict(*more)
        for name, serves, *more in groups
    ]
    return {"building": {"floors": 20} | building, "groups": specs}


SKY = ("shuttle", ["0", "10"]), ("local", ["10..19"])


def test_a_trip_by_way_of_a_sky_lobby_is_one_delivery_and_one_busy_period(dispatcher):
    run = Run(tower(*SKY, dispatcher=dispatcher, walk_time=7), [(0, 0, 12)])
    assert [(leg.leg, leg.car, leg.origin, leg.destination, leg.bound_for, leg.outcome) for leg in run.legs] == [
        (1, "shuttle-1", "0", "10", "12", "transferred"),
        (2, "local-1", "10", "12", "12", "delivered"),
    ]
    assert [(leg.arrived, leg.alighted) for leg in run.legs] == [(0, 32), (39, 55)]
    result = run.result
    assert (result.counts.arrived, result.counts.delivered, result.wait.count) == (1, 1, 2)
    assert (result.time_to_destination.mean, result.journey.mean) == (53, 55)
    means = {
        target: busy_row(result, target).mean for target in ("building", "stop:10", "group:shuttle", "group:local")
    }
    assert means == {"building": 55, "stop:10": 9, "group:shuttle": 32, "group:local": 16}
    assert busy_row(result, "building").count == 1


def test_a_route_may_go_the_wrong_way_first_and_take_three_legs():
    legs = Run(tower(("low", ["0..9"]), *SKY), [(0, 5, 15)]).legs
    assert [(leg.group, leg.destination) for leg in legs] == [("low", "0"), ("shuttle", "10"), ("local", "15")]


@pytest.mark.parametrize(("speed", "groups"), [(2.0, ["all"]), (0.1, ["shuttle", "local"])])
def test_a_direct_car_is_taken_unless_changing_is_much_quicker(speed, groups):
    legs = Run(tower(*SKY, ("all", ["0", "11..19"], {"speed": speed})), [(0, 0, 18)]).legs
    assert [leg.group for leg in legs] == groups


def test_groups_that_serve_one_trip_share_it_by_capacity():
    legs = Run(tower(("a", ["0..19"], {"cars": 3}), ("b", ["0..19"])), [(30 * n, 0, 5) for n in range(40)]).legs
    assert Counter(leg.group for leg in legs) == {"a": 30, "b": 10}


def test_only_a_car_that_serves_the_leg_and_bears_the_weight_is_sent(dispatcher):
    cars = [{"serves": ["0..5"], "start": 3}, {"start": 9}, {"capacity_kg": 2000, "serves": ["0..5"]}]
    run = Run(plain(dispatcher=dispatcher, cars=cars), [(0, 3, 7), (100, 3, 0, 1500), (200, 3, 4), (300, 3, 7, 1500)])
    assert [(leg.car, leg.reason) for leg in run.legs] == [
        ("main-2", ""),
        ("main-3", ""),
        ("main-1", ""),
        ("", "too_heavy"),
    ]
    assert len(run.openings) == 6


def test_a_rider_lets_a_car_go_that_skips_their_stop():
    legs = Run(plain(cars=[{"serves": [0, 2, 4]}, {"start": 9}]), [(0, 0, 4), (1, 0, 3), (2, 0, 2)]).legs
    assert [leg.car for leg in legs] == ["main-1", "main-2", "main-1"]


def test_cars_keep_their_own_speed():
    scenario = plain(cars=[{"start": 9}, {"speed": 1.0}])
    assert [leg.transit for leg in Run(scenario, [(0, 9, 4), (0, 0, 5)]).legs] == [8 + 12, 8 + 21]


def test_a_trip_with_no_route_is_reported_first_and_is_then_unserved(tmp_path):
    (tmp_path / "list.csv").write_text("time,from,to\n0,0,12\n1,0,5\n2,4,0\n")
    result = hoistway.run(tower(*SKY) | {"traffic": [{"file": tmp_path / "list.csv"}]})
    assert result.notices == [
        "source 'list': 2 of its 3 riders will be unserved, such as from '0' to '5': no cars connect their stops"
    ]
    assert result.riders["reason"].tolist() == ["", "", "no_route", "no_route"]
    random = hoistway.run(tower(*SKY) | {"duration": 60, "traffic": [{"per_hour": 100}]})
    assert "some of its riders will be unserved" in random.notices[0]


def test_basements_entrances_and_populations():
    building = {"floors": 4, "basements": 2, "entrances": {"0": 3, "-2": 1}, "population": 10}
    layout = hoistway.layout_of({"building": building})
    assert (layout.names, layout.lobby) == (("-2", "-1", "0", "1", "2", "3"), "0")
    assert layout.populations == (0, 0, 0, 10, 10, 10)
    ranged = hoistway.layout_of({"building": building | {"population": {"1..3": 50, "2": 5}}})
    assert ranged.populations == (0, 0, 0, 50, 5, 50)


@pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.toml")), ids=lambda path: path.stem)
def test_every_example_delivers_its_riders_without_remark(path):
    result = hoistway.run(path)
    assert result.counts.delivered > 0.99 * result.counts.arrived > 100
    assert (result.notices, result.overloaded) == ([], False)
