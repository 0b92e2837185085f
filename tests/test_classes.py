import pytest

import hoistway
from tests.helpers import PLAIN, Run, busy_row, plain


def with_class(traits, **group):
    return plain(top={"classes": {"x": traits}}, **group)


def test_space_counts_against_places():
    legs = Run(with_class({"space": 2.5}, capacity_persons=6), [(0, 0, 1, 75, "x")] * 3 + [(0, 0, 1)] * 2).legs
    assert [leg.boarded for leg in legs] == [2, 2, 26, 2, 26]


def test_someone_too_large_for_any_car_is_unserved():
    (leg,) = Run(with_class({"space": 7}, capacity_persons=6), [(0, 0, 1, 75, "x")]).legs
    assert leg.reason == "too_heavy"


def test_classes_board_in_order_of_arrival_and_take_their_own_time():
    trips = [(0, 5, 6), (1, 5, 6, None, "x"), (2, 5, 6)]
    legs = Run(with_class({"transfer_time": 5, "weight": [100, 120]}, transfer_time=1), trips).legs
    assert [(leg.weight, leg.boarded, leg.alighted) for leg in legs] == [(75, 15, 30), (110, 20, 35), (75, 21, 36)]


def test_someone_who_gives_up_leaves_no_call_and_no_count(dispatcher):
    run = Run(with_class({"patience": 5}, dispatcher=dispatcher), [(0, 9, 0, 75, "x"), (100, 2, 0)])
    gone, later = run.legs
    assert (gone.outcome, gone.wait, gone.car, later.wait) == ("abandoned", 5, "", 4)
    assert [stop for _, stop in run.openings] == ["2", "0"]
    assert (busy_row(run.result, "stop:9").mean, busy_row(run.result, "stop:9").open_for) == (5, None)
    assert (run.result.counts.abandoned, run.result.wait.count, run.result.by_class["x"].riders.abandoned) == (1, 1, 1)


def test_each_rider_has_their_own_patience_and_the_call_stays_for_the_rest():
    legs = Run(with_class({"patience": "12s"}), [(time, 9, 0, 75, "x") for time in (0, 3, 10)]).legs
    assert [(leg.outcome, leg.wait) for leg in legs] == [("abandoned", 12), ("abandoned", 12), ("delivered", 10)]


@pytest.mark.parametrize(("aboard", "boarded"), [(2, True), (3, False)])
def test_a_crowded_car_is_let_go(dispatcher, aboard, boarded):
    trips = [(0, 0, 1)] * aboard + [(1, 0, 1, 75, "x"), (2, 0, 1)]
    *_, shy, bold = Run(with_class({"crowd_limit": 0.5}, capacity_persons=4, dispatcher=dispatcher), trips).legs
    assert (shy.boarded == 2, bold.boarded) == (boarded, 2)


def test_a_class_keeps_to_its_stops_and_groups():
    scenario = with_class({"stops": ["0", "5..9"], "groups": ["goods"]})
    scenario["groups"] = [PLAIN | {"name": "main", "cars": 5}, PLAIN | {"name": "goods", "serves": ["0..8"]}]
    legs = Run(scenario, [(0, *trip, 75, "x") for trip in [(0, 5), (0, 5), (0, 3), (3, 0), (0, 9)]]).legs
    assert [leg.group or leg.reason for leg in legs] == ["goods"] * 2 + ["not_allowed"] * 3


def test_random_traffic_takes_its_class_s_weight_and_stops():
    scenario = with_class({"stops": [0, 4, 5], "weight": 200})
    riders = hoistway.run(scenario | {"duration": "1h", "traffic": [{"class": "X", "per_hour": 50}]}).riders
    assert [set(riders[column]) for column in ("origin", "weight", "class")] == [{"0", "4", "5"}, {200}, {"x"}]


def test_a_near_miss_of_a_declared_class_is_pointed_out():
    scenario = plain(top={"duration": 1, "classes": {"trolley": {}}, "traffic": [{"class": "troley", "per_hour": 1}]})
    assert "did you mean 'trolley'?" in hoistway.run(scenario).notices[0]


def test_a_group_can_be_kept_for_some_classes():
    scenario = plain(name="goods", cars=3, classes=["Trolley"])
    scenario["groups"].append(PLAIN | {"name": "main", "serves": ["0..5"]})
    legs = Run(scenario, [(0, 0, 5)] * 4 + [(0, 0, 9), (0, 0, 9, 75, "trolley")]).legs
    assert [leg.group or leg.reason for leg in legs] == ["main"] * 4 + ["not_allowed", "goods"]
