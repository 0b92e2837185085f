"""A dispatcher of your own: python examples/own_dispatcher.py

From the command line: hoistway run examples/office.toml --dispatcher examples/own_dispatcher.py:least_busy
"""

from collections.abc import Sequence
from pathlib import Path

import hoistway
from hoistway import CarStatus, HallCall


def least_busy(call: HallCall, cars: Sequence[CarStatus], per_stop: float = 6.0) -> str:
    """The car that gets there soonest, counting `per_stop` seconds against each stop that it already has."""

    def cost(car: CarStatus) -> float:
        return car.estimated_wait + per_stop * (len(car.car_calls) + len(car.hall_calls))

    return min((car for car in cars if car.can_serve), key=cost).name


if __name__ == "__main__":
    for name, dispatcher in {"nearest_car": "nearest_car", "least_busy": least_busy, "etd": "etd"}.items():
        result = hoistway.run(Path(__file__).with_name("office.toml"), dispatcher=dispatcher)
        print(f"{name:12} wait {result.wait.mean:5.1f} s   journey {result.journey.mean:5.1f} s")
