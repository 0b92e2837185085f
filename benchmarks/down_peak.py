"""The down-peak hour of Crites and Barto (NIPS 8, 1996), 30 times over."""

import math

import hoistway
from hoistway.actors.dispatch import STRATEGIES

HOURS = 30
PER_FLOOR_IN_FIVE_MINUTES = [1, 2, 4, 4, 18, 12, 8, 7, 18, 5, 3, 2]
PUBLISHED = {"their sector": (21.4, 47.7), "their empty-the-system": (15.1, 47.1), "their best": (14.7, 41.7)}
CARS = {
    "cars": 4,
    "capacity_persons": 20,
    "capacity_kg": 2000,
    "speed": 2.5,
    "acceleration": 1.8,
    "jerk": math.inf,
    "door_open": 2.9,
    "door_close": 2.9,
    "door_dwell": 0.0,
    "transfer_time": 1.0,
    "start_delay": 0.0,
}


def trips_from(floor):
    """The interfloor share rises from 0 at the first floor to 10% at the ninth, and goes to any floor between."""
    interfloor = 0.1 * (floor - 1) / 8
    return {"0": 1 - interfloor} | {str(below): interfloor / (floor - 1) for below in range(1, floor)}


SCENARIO = {
    "duration": 3600 * HOURS,
    "building": {"floors": 10, "floor_height": 3.625},
    "groups": [CARS],
    "traffic": [
        {
            "matrix": {str(floor): trips_from(floor) for floor in range(1, 10)},
            "schedule": [
                {"from": 300 * slot, "to": 300 * (slot + 1), "per_hour": 9 * 12 * riders}
                for slot, riders in enumerate(PER_FLOOR_IN_FIVE_MINUTES * HOURS)
            ],
        }
    ],
}


def measure(dispatcher):
    """Means of the wait until the doors start to open, until stepping in and until aboard, and of the whole journey."""
    result = hoistway.run(SCENARIO, dispatcher=dispatcher)
    aboard = (result.riders["boarded"] - result.riders["arrived"]).mean()
    return result.wait.mean, aboard - CARS["transfer_time"], aboard, result.journey.mean


if __name__ == "__main__":
    print(f"{'seconds':24}", *(f"{heading:>12}" for heading in ("doors open", "steps in", "aboard", "in system")))
    for dispatcher in STRATEGIES:
        print(f"{dispatcher:24}", *(f"{figure:12.1f}" for figure in measure(dispatcher)), flush=True)
    for name, (wait, in_system) in PUBLISHED.items():
        print(f"{name:37} {wait:12.1f} {in_system:25.1f}")
