import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hoistway
from hoistway import Arrival, open_trace
from tests.helpers import PLAIN, Run, busy_row, campus


def test_a_rider_goes_down_walks_by_the_shortest_way_and_goes_up():
    run = Run(campus(), [(0, "a/2", "c/5")])
    # Called up in 6 s, a visit of 8 s, down in 6 s and out in 2 s. Then 160 s of walking, 8 s and 12 s, and out in 2 s.
    legs = [(leg.origin, leg.destination, leg.car, leg.arrived, leg.alighted) for leg in run.legs]
    assert legs == [("a/2", "a/0", "a-1", 0, 22), ("c/0", "c/5", "c-1", 182, 204)]
    assert (run.result.counts.delivered, run.result.journey.mean) == (1, 204)
    periods = {"building": 204, "building:a": 22, "walking": 160, "building:c": 22}
    assert {target: busy_row(run.result, target).mean for target in periods} == periods
    assert [each.wait.mean for each in run.result.by_building.values()] == [6, None, 0]


@pytest.mark.parametrize(
    ("trip", "legs"),
    [
        (("a/0", "b/3"), [("b/0", "b/3", 100, "delivered", "")]),
        (("a/3", "b/0"), [("a/3", "a/0", 0, "delivered", "")]),
        (("a/0", "b/0"), [("a/0", "b/0", 0, "unserved", "no_ride")]),
        (("a/3", "c/3"), [("a/3", "c/3", 0, "unserved", "no_route")]),
    ],
)
def test_a_walk_at_either_end_is_no_part_of_the_trip(trip, legs):
    run = Run(campus(walks=[{"between": ["a", "b"], "time": 100}]), [(0, *trip)])
    assert [(leg.origin, leg.destination, leg.arrived, leg.outcome, leg.reason) for leg in run.legs] == legs


def test_a_building_that_nobody_leaves_does_as_it_would_alone(dispatcher, tmp_path):
    (tmp_path / "b.csv").write_text("time,from,to\n5,0,3\n9,4,1\n")
    traffic = [{"name": "n", "pattern": "up_peak", "per_hour": 400}, {"file": tmp_path / "b.csv"}]
    group = PLAIN | {"cars": 2, "dispatcher": dispatcher, "serves": ["0..5"], "start": 3}
    alone = hoistway.run({"duration": 900, "building": {"floors": 6}, "groups": [group], "traffic": traffic})
    others = {"groups": [group | {"building": name} for name in "abc"], "duration": 900}
    joined = hoistway.run(campus(**others, traffic=[each | {"building": "b"} for each in traffic]))
    assert joined.by_building["b"] == joined.overall == alone.overall
    assert joined.by_group["b"].up_peak == alone.by_group["main"].up_peak


def test_traffic_to_another_building_goes_between_their_floors():
    result = hoistway.run(campus(duration="1h", traffic=[{"building": "c", "to": "a", "per_hour": 100}]))
    first = result.riders["leg"] == 1
    assert set(result.riders["origin"][first]) == {f"c/{floor}" for floor in range(1, 6)}
    assert set(result.riders["bound_for"]) == {f"a/{floor}" for floor in range(1, 6)}


@settings(max_examples=10)
@given(seed=st.integers())
def test_one_trace_covers_a_campus_with_outages(tmp_path_factory, dispatcher, seed):
    draw, stops = random.Random(seed), [f"{name}/{floor}" for name in "abc" for floor in range(6)]
    closed, car = draw.choice(stops), draw.choice(["a-1", "b-2"])
    kinds = [("CloseStop", {"stop": closed}), ("TakeOutOfService", {"car": car})]
    kinds += [("ReopenStop", {"stop": closed}), ("ReturnToService", {"car": car})]
    events = [{"type": kind, "at": 60 * n + draw.randrange(60)} | keys for n, (kind, keys) in enumerate(kinds)]
    scenario = campus(
        events=events, groups=[PLAIN | {"building": n, "cars": 2, "dispatcher": dispatcher} for n in "abc"]
    )
    trips = [Arrival(5 * n, *draw.choices(stops, k=2)) for n in range(50)]
    result = hoistway.run(scenario, sources={"s": trips}, trace=(path := tmp_path_factory.mktemp("t") / "t"))
    assert (open_trace(path).check(), open_trace(path).replay().same, result.counts.arrived) == ([], True, 50)
    assert set(result.riders["reason"]) <= {"", "same_stop", "no_ride"}
    assert busy_row(result, "building").open_for is None


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"groups": [{}]}, r"groups\[0\].building: say which one it is in: a, b, c"),
        ({"groups": [{"building": "d"}]}, "unknown building 'd'"),
        ({"groups": [{"building": "a", "serves": ["0", "b/3"]}]}, "unknown stop 'b/3'"),
        ({"building": {"floors": 3}}, "building or buildings, not both"),
        ({"walks": [{"between": ["a", "a"], "time": 1}]}, r"walks\[0\]: a walk joins two different"),
        ({"duration": 9, "traffic": [{"per_hour": 9}]}, "say which building these riders are in"),
        ({"duration": 9, "traffic": [{"per_hour": 9, "to": "a"}]}, "to needs a building"),
        ({"duration": 9, "traffic": [{"building": "b", "to": "a", "template": "hotel"}]}, "template does not go"),
    ],
)
def test_a_bad_campus_is_named(changes, complaint):
    with pytest.raises(hoistway.InputError, match=complaint):
        hoistway.run(campus(**changes))
