import math
import random
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hoistway
from hoistway import commands
from tests.buildings import random_operation
from tests.helpers import PLAIN, plain
from tests.laws import check_busy_periods, check_car, check_run, check_trips

pauses = st.sampled_from([0.0, 0.5, 1.0, 2.0, 3.3])
cars = st.fixed_dictionaries(
    {
        "cars": st.integers(1, 5),
        "speed": st.sampled_from([0.3, 1.0, 2.0, 8.0]),
        "acceleration": st.sampled_from([0.5, 1.0, 1.3]),
        "jerk": st.sampled_from([0.4, 1.5, math.inf]),
        "capacity_kg": st.sampled_from([100, 150, 400, 1600]),
        **dict.fromkeys(["door_open", "door_close", "door_dwell", "transfer_time", "start_delay"], pauses),
    },
    optional={"deceleration": st.sampled_from([0.4, 2.0]), "capacity_persons": st.integers(1, 6)},
)
rises = st.lists(st.sampled_from([0.5, 3.0, 4.0, 4.0, 30.0]), min_size=1, max_size=12)


@given(car=cars, rises=rises, riders=st.integers(1, 150), span=st.sampled_from([1, 60, 600, 5000]), seed=st.integers())
def test_random_buildings_obey_the_laws(dispatcher, car, rises, riders, span, seed):
    heights = {f"L{n}": height for n, height in enumerate(accumulate(rises, initial=-4.0))}
    draw = random.Random(seed)
    # Whole seconds make riders, doors and flights meet in one instant, which is where races hide.
    trips = [
        hoistway.Arrival(time, *draw.choices(list(heights), k=2), draw.choice([30, 75, 75, 120]), draw.choice("aab"))
        for time in sorted(draw.randrange(span) for _ in range(riders))
    ]
    stops = [{"name": name, "position": height} for name, height in heights.items()]
    scenario = {"building": {"stops": stops}, "groups": [car | {"dispatcher": dispatcher}]}
    check_run(hoistway.run(scenario, sources={"trips": trips}), car, heights, riders)


@pytest.mark.parametrize(("per_hour", "overloaded"), [(60, False), (600, False), (1800, True), (12_000, True)])
def test_light_to_hopeless_traffic(dispatcher, per_hour, overloaded):
    car = PLAIN | {"cars": 3, "transfer_time": 1.2, "capacity_persons": 10, "dispatcher": dispatcher}
    result = hoistway.run(
        plain(top={"duration": "30min", "traffic": [{"pattern": "mixed", "per_hour": per_hour}]}, **car)
    )
    check_run(result, car, {str(floor): 4.0 * floor for floor in range(10)})
    assert result.overloaded == overloaded


def test_a_slow_lift_that_keeps_up_is_not_overloaded():
    result = hoistway.run(plain(30, {"duration": "8h", "traffic": [{"per_hour": 30}]}, speed=0.6))
    assert result.wait.mean > 100
    assert not result.overloaded


@given(seed=st.integers(), lasting=st.booleans())
def test_nobody_is_lost_or_counted_twice_whatever_is_done_to_the_building(dispatcher, seed, lasting):
    draw = random.Random(seed)
    scenario, cars, trips = random_operation(draw, dispatcher)
    if lasting:
        scenario["events"] += [commands.TakeOutOfService(draw.choice(list(cars)), at=500), commands.CloseStop(0, at=30)]
    result = hoistway.run(scenario, sources={"trips": trips})
    legs = check_trips(result, trips, scenario["building"]["walk_time"])
    heights = {str(floor): 4.0 * floor for floor in range(10)}
    closures = any(isinstance(event, commands.CloseStop) for event in scenario["events"])
    for name, car in cars.items():
        rides = [leg for leg in legs if leg.car == name]
        assert {int(stop) for leg in rides for stop in (leg.origin, leg.destination)} <= set(car["serves"])
        check_car(rides, car | {"transfer_time": 0}, heights, may_turn_back=closures)
    assert not [leg for leg in legs if leg.rider_class == "goods" and leg.group not in ("a", "")]
    if not lasting:
        assert not {"stop_closed", "no_service"} & {leg.reason for leg in legs}
        if counted := [leg for leg in legs if leg.outcome != "unserved"]:
            check_busy_periods(result, counted)
