"""A program's async dispatchers and sources, as the plain ones that the actors call."""

import inspect
from collections.abc import AsyncIterable, Awaitable, Iterator, Sequence
from functools import partial
from typing import TypeVar

import trio
from msgspec import Struct

from hoistway.actors.dispatch.own import Answer, AsyncChooser, CarStatus, Chooser, FallBack, HallCall
from hoistway.runtime import Limits
from hoistway.runtime.hosting import wait

Item = TypeVar("Item")


class Patience(Struct, frozen=True):
    """The real seconds that the clock waits for an answer, and the dispatcher that then gives it instead."""

    seconds: float = Limits().answer_time
    fallback: str | None = None


def is_async(chooser: object) -> bool:
    while isinstance(chooser, partial):
        chooser = chooser.func
    return inspect.iscoroutinefunction(chooser) or inspect.iscoroutinefunction(type(chooser).__call__)


def waiting_for(chooser: AsyncChooser, patience: Patience) -> Chooser:
    def choose(call: HallCall, cars: Sequence[CarStatus]) -> Answer:
        try:
            return wait(_in_time(chooser(call, cars), patience))
        except TimeoutError:
            if patience.fallback is None:
                raise
            return FallBack(patience.fallback)

    return choose


class AwaitedSource(Iterator[Item]):
    def __init__(self, source: AsyncIterable[Item]) -> None:
        self.patience = Patience()
        self._source = aiter(source)

    def __next__(self) -> Item:
        try:
            return wait(_in_time(anext(self._source), self.patience))
        except StopAsyncIteration:
            raise StopIteration from None

    async def aclose(self) -> None:
        """Lets a generator run its own clean-up, even if the simulation was cancelled."""
        if inspect.isasyncgen(self._source):
            with trio.move_on_after(1, shield=True):
                await self._source.aclose()


async def _in_time(work: Awaitable[Item], patience: Patience) -> Item:
    with trio.move_on_after(patience.seconds):
        return await work
    raise TimeoutError(f"no answer came in {patience.seconds:g} s of real time, which is the answer_limit")
