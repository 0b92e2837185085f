"""Deliveries a second on a ring of actors: this runtime against SimPy processes with Store mailboxes.

Each of 100 actors takes a token, holds it for a while on a timer, and passes it on. Both the token's arrival and the
timer's count as a delivery.
"""

import statistics
import time
from collections.abc import Generator
from typing import Any

import simpy
import trio

from hoistway.runtime import Actor, Message, on, open_runtime

ACTORS = 100
LAPS = 1000
DELIVERIES = 2 * ACTORS * LAPS
ROUNDS = 9


def hold_us(actor: int, hops: int) -> int:
    return 1 + (actor * 7919 + hops * 104729) % 1_000_000


class Token(Message, frozen=True):
    hops: int


class HoldEnded(Message, frozen=True):
    hops: int


class Holder(Actor):
    def __init__(self, index: int) -> None:
        self.index = index
        self.neighbour = str((index + 1) % ACTORS)
        self.deliveries = 0

    @on(Token)
    def hold(self, token: Token) -> None:
        if token.hops < LAPS:
            self.deliveries += 2
            self.at_us(self.clock.now_us + hold_us(self.index, token.hops), HoldEnded(token.hops))

    @on(HoldEnded)
    def pass_on(self, ended: HoldEnded) -> None:
        self.send(self.neighbour, Token(ended.hops + 1))


async def hoistway_seconds() -> float:
    async with open_runtime() as runtime:
        holders = [runtime.add(str(index), Holder(index)) for index in range(ACTORS)]
        for holder in holders:
            runtime.send(holder.name, Token(0))
        start = time.perf_counter()
        await runtime.run()
        seconds = time.perf_counter() - start
    assert sum(holder.deliveries for holder in holders) == DELIVERIES
    return seconds


def simpy_seconds() -> float:
    env = simpy.Environment()
    stores = [simpy.Store(env) for _ in range(ACTORS)]
    deliveries = [0] * ACTORS

    def holder(index: int) -> Generator[simpy.Event, Any, None]:
        inbox, neighbour = stores[index], stores[(index + 1) % ACTORS]
        while True:
            token = yield inbox.get()
            if token.hops < LAPS:
                deliveries[index] += 2
                yield env.timeout(hold_us(index, token.hops))
                neighbour.put(Token(token.hops + 1))

    for index, store in enumerate(stores):
        env.process(holder(index))
        store.put(Token(0))
    start = time.perf_counter()
    env.run()
    seconds = time.perf_counter() - start
    assert sum(deliveries) == DELIVERIES
    return seconds


if __name__ == "__main__":
    pairs = [(trio.run(hoistway_seconds), simpy_seconds()) for _ in range(ROUNDS)]
    for name, timings in zip(("Hoistway", "SimPy"), zip(*pairs, strict=True), strict=True):
        print(f"{name:9} {DELIVERIES / statistics.median(timings):12,.0f} deliveries a second")
    print(f"ratio     {statistics.median(theirs / ours for ours, theirs in pairs):12.2f} (median of {ROUNDS} pairs)")
