"""A dispatcher decides on what a real controller knows, and on nothing else."""

import random

import pytest

import hoistway
from tests.helpers import Run, plain

DECISIONS = ("AnswerCall", "DropCall", "Park", "Reserve", "CarBooked")


def decisions(log, before=float("inf")):
    return [(each.time, each.recipient, each.message) for each in log if each.type in DECISIONS and each.time < before]


def trips(seed, start, end):
    draw = random.Random(seed)
    return sorted((draw.uniform(start, end), *draw.sample(range(12), 2)) for _ in range((end - start) // 5))


def test_it_does_not_see_the_future(dispatcher):
    one, other = (Run(plain(12, dispatcher=dispatcher, cars=3), trips(0, 0, 600) + trips(n, 600, 900)) for n in (1, 2))
    assert decisions(one.log, 600) == decisions(other.log, 600)
    assert decisions(one.log) != decisions(other.log)


def test_it_does_not_read_the_traffic_settings(dispatcher):
    traffic = {"duration": "20min", "traffic": [{"pattern": "up_peak", "per_hour": 700}]}
    described, listed = [], []
    hoistway.run(plain(12, traffic, dispatcher=dispatcher, cars=3), observer=described.append)
    sources = hoistway.sources_of(plain(12, traffic))
    bare = plain(12, {"duration": "20min"}, dispatcher=dispatcher, cars=3)
    hoistway.run(bare, sources=sources, observer=listed.append)
    assert decisions(described) == decisions(listed) != []


@pytest.mark.parametrize("hidden", ["destination", "queue"])
def test_buttons_show_neither_destinations_nor_queues(dispatcher, hidden):
    scenario, arrivals = plain(12, dispatcher=dispatcher, cars=3), trips(0, 0, 900)
    known = Run(scenario, arrivals)
    leg = max((leg for leg in known.legs if 2 <= int(leg.origin) <= 9), key=lambda leg: leg.wait)
    time, origin, destination = arrivals[leg.rider - 1]
    if hidden == "destination":
        onward = range(origin + 1, 12) if destination > origin else range(origin)
        arrivals[leg.rider - 1] = time, origin, next(stop for stop in onward if stop != destination)
    else:
        arrivals += [(time + 0.001, origin, destination)] * 6
    changed, learnt = Run(scenario, arrivals), leg.arrived + leg.wait
    if dispatcher == "destination":  # A kiosk is told at once.
        learnt = time - 1e-6
    assert decisions(known.log, learnt) == decisions(changed.log, learnt)
    assert len(decisions(known.log, learnt)) > 10
