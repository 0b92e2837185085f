"""How the cost of a rider grows with the run, the queue and the building, and what busy periods add to it."""

from functools import partial

from msgspec.structs import replace

import hoistway
from benchmarks.timing import EXAMPLES, paired, quickest

OFFICE = hoistway.load_scenario(EXAMPLES / "office.toml")


def building(riders, per_hour, floors=20, cars=8, speed=3.5):
    return {
        "duration": 3600 * riders / per_hour,
        "building": {"floors": floors},
        "groups": [{"cars": cars, "speed": speed}],
        "traffic": [{"pattern": "mixed", "per_hour": per_hour}],
    }


def us_per_rider(scenario):
    seconds, result = quickest(lambda: hoistway.run(scenario), repeats=2)
    return 1e6 * seconds / result.counts.arrived


if __name__ == "__main__":
    for name, per_hour in {"steady": 1000, "hopelessly overloaded": 100_000}.items():
        few, many = (us_per_rider(building(riders, per_hour)) for riders in (20_000, 200_000))
        print(f"{name}: {few:.1f} us a rider for 20,000, {many:.1f} for 200,000: {10 * many / few:.1f} times the time")
    office = us_per_rider(OFFICE)
    for name, per_hour in {"quiet": 1500, "busy": 6000}.items():
        share = office / us_per_rider(building(10_000, per_hour, floors=200, cars=64, speed=10))
        print(f"200 stops and 64 cars, {name}: {share:.2f} of the office example's riders a second")
    for name, scenario in {"the office example": OFFICE, "one class": building(8000, 1000)}.items():
        if isinstance(scenario, dict):
            without = scenario | {"busy_periods": {"orders": 0}}
        else:
            without = replace(scenario, busy_periods=hoistway.BusyPeriodSettings(orders=0))
        added = paired(partial(hoistway.run, scenario), partial(hoistway.run, without)) - 1
        print(f"busy periods, {name}: {added:.0%} more time than with orders = 0")
