import math
import random
from itertools import accumulate

import pytest
from hypothesis import given
from hypothesis import strategies as st

import hoistway
from tests.helpers import PLAIN, plain
from tests.laws import check_run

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
