"""Every dispatcher on the same riders in generated buildings, against etd."""

import random
import time

import numpy as np

import hoistway
from hoistway.actors.dispatch import STRATEGIES

PATTERNS = ("up_peak", "down_peak", "mixed", "uniform")
BUILDINGS = 12


def scenarios():
    """Default doors, jerk and transfer times, and two hours of traffic that the group can just handle."""
    draw = random.Random(2027)
    for seed in range(BUILDINGS):
        floors = draw.randint(8, 36)
        cars = max(3, round(floors * draw.uniform(0.3, 0.45)))
        group = {"cars": cars, "speed": round(1.5 + 0.1 * floors, 1), "capacity_kg": draw.choice([1275, 1600])}
        per_hour = cars * draw.uniform(100, 160)
        for pattern in PATTERNS:
            traffic = [{"pattern": pattern, "per_hour": per_hour}]
            yield {
                "seed": seed,
                "duration": "2h",
                "building": {"floors": floors},
                "groups": [group],
                "traffic": traffic,
            }


def measure(scenario, dispatcher):
    start = time.perf_counter()
    result = hoistway.run(scenario, dispatcher=dispatcher)
    return result.journey.mean, result.wait.mean, result.wait.max, time.perf_counter() - start


if __name__ == "__main__":
    logs = np.log([[measure(scenario, dispatcher) for dispatcher in STRATEGIES] for scenario in scenarios()])
    print(f"{'geometric means':15}", *(f"{heading:>10}" for heading in ("journey", "wait", "longest", "run time")))
    for dispatcher, (journey, wait, longest, seconds) in zip(STRATEGIES, np.exp(logs.mean(axis=0)), strict=True):
        against_etd = seconds / np.exp(logs[:, 0, 3].mean())
        print(f"{dispatcher:15} {journey:10.1f} {wait:10.1f} {longest:10.0f} {against_etd:10.2f}")
