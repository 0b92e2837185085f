"""Small buildings with round timings, so that expected values can be worked out by hand."""

import math
from pathlib import Path
from types import SimpleNamespace

import hoistway

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"

# Floors are 4 m apart, so a flight of n floors takes 2n + 2 s. A visit takes 2 + 4 + 2 s.
PLAIN = {
    "cars": 1,
    "speed": 2.0,
    "acceleration": 1.0,
    "jerk": math.inf,
    "capacity_kg": 1000,
    "door_open": 2.0,
    "door_close": 2.0,
    "door_dwell": 4.0,
    "transfer_time": 0.0,
    "start_delay": 0.0,
}


def plain(floors=10, top=None, **group):
    return {"building": {"floors": floors, "floor_height": 4.0}, "groups": [PLAIN | group]} | (top or {})


def legs_of(result):
    columns = {name.replace("class", "rider_class"): column.tolist() for name, column in result.riders.items()}
    return [SimpleNamespace(**dict(zip(columns, row, strict=True))) for row in zip(*columns.values(), strict=True)]


class Run:
    """Runs trips given as (time, origin, destination[, weight[, class]]), and keeps every message."""

    def __init__(self, scenario, trips):
        self.log = []
        arrivals = [hoistway.Arrival(*trip) for trip in sorted(trips, key=lambda trip: trip[0])]
        self.result = hoistway.run(scenario, sources={"trips": arrivals}, observer=self.log.append)
        self.legs = legs_of(self.result)

    def seen(self, kind):
        return [(each.now_us / 1e6, each.message) for each in self.log if type(each.message).__name__ == kind]

    @property
    def openings(self):
        return [(now, message.stop) for now, message in self.seen("CarOpened")]


def busy_row(result, target, order=1, rider_class=None):
    (row,) = [r for r in result.busy_periods if (r.target, r.order, r.rider_class) == (target, order, rider_class)]
    return row


def busy_traffic(duration="20min", **group):
    return plain(top={"duration": duration, "traffic": [{"pattern": "mixed", "per_hour": 900}]}, **{"cars": 3} | group)


def mirror_of_nearest_car(call, cars, shaft=36.0):
    """The rule as the manual states it, for ten floors."""

    def metres(car):
        distance = abs(call.position - car.position)
        if not car.on_the_way:
            return 2 * shaft - distance / 2
        return distance + shaft / 2 if car.busy and car.heading == -call.direction else distance

    return {car.name: (metres(car) + 1e7 * shaft * car.full) / car.speed for car in cars if car.can_serve}


def campus(**changes):
    return {
        "buildings": [{"name": name, "floors": 6} for name in "abc"],
        "groups": [PLAIN | {"building": name} for name in "abc"],
        "walks": [{"between": ["a", "b"], "time": 100}, {"between": ["b", "c"], "time": "1min"}],
    } | changes
