"""Where idle cars wait."""

from bisect import bisect_left
from collections.abc import Iterator
from itertools import accumulate
from typing import Any

from hoistway.actors.dispatch.demand import MEMORY_S
from hoistway.actors.dispatch.strategy import Strategy
from hoistway.actors.layout import Mode

POLICIES = ("auto", "stay", "lobby", "spread", "demand")

# With fewer riders than this in recent memory there is no pattern to act on, and cars stay where they are.
_FEWEST_RIDERS = 8.0
_PEAK_SHARE = 0.6


def parking_moves(policy: str, strategy: Strategy[Any], now: float, one_taken: bool) -> Iterator[tuple[int, int]]:
    """Cars to send, and where. `one_taken` says that an idle car has just got work, rather than a car become idle."""
    group, layout, normal = strategy.group, strategy.layout, Mode.NORMAL
    # Cars are placed afresh when one falls idle. Only in a down-peak, when calls come from anywhere above, is it worth
    # closing the gap that one leaves.
    if one_taken and not (policy == "auto" and group.demand.lobby_bound() > _PEAK_SHARE):
        return
    idle = [
        (car.at if car.parking is None else car.parking, index)
        for index, car in enumerate(group.cars)
        if (car.parking is not None or (car.halted and not (car.ups or car.downs))) and car.spec.mode is normal
    ]
    if not idle:
        return
    idle.sort()
    for (post, index), wanted in zip(idle, _posts(policy, strategy, idle, now), strict=False):
        serves = group.cars[index].spec.serves
        if wanted != post and layout.names[wanted] not in serves:
            wanted = layout.number[layout.nearest(layout.names[wanted], serves)]
        if wanted != post:
            yield index, wanted


def _posts(policy: str, strategy: Strategy[Any], idle: list[tuple[int, int]], now: float) -> list[int]:
    """A stop for each idle car from the lowest up, or none to leave them all."""
    demand, served, count = strategy.group.demand, strategy.served, len(idle)
    if policy == "stay":
        return []
    if policy == "lobby":
        return [demand.lobby] * count
    if policy == "spread":
        return [served[int((rank + 0.5) * len(served) / count)] for rank in range(count)]
    boarded = demand.boarded
    cumulative = list(accumulate(boarded))
    if cumulative[-1] * demand.scale(now) * MEMORY_S < _FEWEST_RIDERS:
        return []
    lobby_share = boarded[demand.lobby] / cumulative[-1]
    if policy == "auto" and (own_posts := strategy.posts()):
        return [demand.lobby if lobby_share > _PEAK_SHARE else own_posts[index] for _, index in idle]
    share = cumulative[-1] / count
    posts = [bisect_left(cumulative, (rank + 0.5) * share) for rank in range(count)]
    # One stop is not worth the trip, unless it is a busy one.
    return [
        post if abs(wanted - post) <= 1 and boarded[wanted] < share / 2 else wanted
        for (post, _), wanted in zip(idle, posts, strict=True)
    ]
