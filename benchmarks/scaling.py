"""Whether the cost of a rider grows with the length of the run or of the queue."""

from peer import quickest

import hoistway


def us_per_rider(per_hour, riders):
    scenario = {
        "duration": 3600 * riders / per_hour,
        "building": {"floors": 20},
        "groups": [{"cars": 8, "speed": 3.5}],
        "traffic": [{"pattern": "mixed", "per_hour": per_hour}],
    }
    seconds, result = quickest(lambda: hoistway.run(scenario), repeats=2)
    return 1e6 * seconds / result.counts.arrived


if __name__ == "__main__":
    for name, per_hour in {"steady": 1000, "hopelessly overloaded": 100_000}.items():
        few, many = us_per_rider(per_hour, 20_000), us_per_rider(per_hour, 200_000)
        print(f"{name:22} {few:5.1f} us a rider for 20,000, {many:5.1f} for 200,000: {10 * many / few:.1f}x the time")
