"""Hoistway against elevator-core's measured results on twelve passenger lists, for the dispatchers named.

The peer's speed was measured on another day, so it is scaled by a SimPy yardstick taken then and now.
"""

import csv
import math
import sys
from pathlib import Path
from statistics import geometric_mean

import simpy

import hoistway
from benchmarks.timing import quickest

DATA = Path(__file__).parent / "peer"
PEER_PHYSICS = {
    "acceleration": 1.0,
    "jerk": math.inf,
    "door_open": 2.0,
    "door_close": 2.0,
    "door_dwell": 4.0,
    "transfer_time": 0.0,
    "start_delay": 0.0,
}


def yardstick():
    """SimPy timeouts a second, with 100 processes that each sleep 2,000 times."""

    def naps(env, process):
        for nap in range(2000):
            yield env.timeout(1 + (7919 * process + 104729 * nap) % 1000)

    def run():
        env = simpy.Environment()
        for process in range(100):
            env.process(naps(env, process))
        env.run()

    return 100 * 2000 / quickest(run)[0]


def ratios(case, dispatcher):
    group = {"cars": case["cars"], "speed": case["speed"], "capacity_kg": case["capacity_kg"], "dispatcher": dispatcher}
    scenario = {
        "building": {"floors": case["stops"], "floor_height": 4.0},
        "groups": [group | PEER_PHYSICS],
        "traffic": [{"file": DATA / "lists" / f"{case['building']}-{case['pattern']}.csv"}],
    }
    seconds, result = quickest(lambda: hoistway.run(scenario))
    assert result.counts.delivered == int(case["riders"])
    until_boarded = result.riders["boarded"] - result.riders["arrived"]
    peer_rate = float(case["riders_per_s_60hz"]) * yardstick() / float(case["simpy_timeouts_per_s"])
    return (
        result.journey.mean / float(case["best_journey_s"]),
        until_boarded.mean() / float(case["its_wait_s"]),
        until_boarded.max() / float(case["its_max_wait_s"]),
        result.counts.delivered / seconds / peer_rate,
    )


def show(name, figures):
    print(f"{name:18}", *(f"{figure:9.2f}" for figure in figures), flush=True)


if __name__ == "__main__":
    for dispatcher in sys.argv[1:] or ("etd", "nearest_car", "destination", "lookahead"):
        print(f"{dispatcher:18}", *(f"{heading:>9}" for heading in ("journey", "wait", "longest", "speed")))
        rows = []
        for case in csv.DictReader((DATA / "results.csv").read_text().splitlines()):
            rows.append(ratios(case, dispatcher))
            show(f"{case['building']}-{case['pattern']}", rows[-1])
        show("geometric mean", map(geometric_mean, zip(*rows, strict=True)))
