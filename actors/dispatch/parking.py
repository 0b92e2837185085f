"""Where idle cars wait."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate

from hoistway.actors.dispatch.demand import MEMORY_S
from hoistway.actors.dispatch.view import CarView, GroupView
from hoistway.actors.layout import Layout, Mode

# With fewer riders than this in recent memory there is no pattern to act on, and cars stay where they are.
_FEWEST_RIDERS = 8.0
_NEAR_ENOUGH_STOPS = 1


def parking_moves(group: GroupView, layout: Layout, now: float) -> Iterator[tuple[CarView, int]]:
    """Spread the idle cars so that each is in the middle of an equal share of the recent demand.

    In an up-peak that is the lobby for most of them.
    """
    boarded = group.demand.boarded
    cumulative = list(accumulate(boarded))
    if cumulative[-1] * group.demand.scale(now) * MEMORY_S < _FEWEST_RIDERS:
        return
    idle = [
        (car.at if car.parking is None else car.parking, index)
        for index, car in enumerate(group.cars)
        if car.spec.mode is Mode.NORMAL and (car.parking is not None or (car.halted and not (car.ups or car.downs)))
    ]
    share = cumulative[-1] / len(idle)
    for rank, (post, index) in enumerate(sorted(idle)):
        car, wanted = group.cars[index], bisect_left(cumulative, (rank + 0.5) * share)
        if layout.names[wanted] not in car.spec.serves:
            wanted = layout.number[layout.nearest(layout.names[wanted], car.spec.serves)]
        if abs(wanted - post) > (0 if boarded[wanted] > share / 2 else _NEAR_ENOUGH_STOPS):
            yield car, wanted
