"""Hosting an actor in its own trio task, where its handlers may await."""

import inspect
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from contextvars import ContextVar
from itertools import count
from typing import TypeVar

import trio

from hoistway.runtime.errors import FinishedError
from hoistway.runtime.message import Delivery, Message, Woken
from hoistway.runtime.post import Route

Outcome = TypeVar("Outcome")
_Ended = tuple[Route, Message, Exception | None]


class _Handling:
    """One message being handled, which may span several turns if its handler sleeps."""

    def __init__(self, host: "Host", route: Route, message: Message) -> None:
        self.host, self.route, self.message = host, route, message
        self.scope = trio.CancelScope()
        self.woken = trio.Event()


_HANDLING = ContextVar[_Handling]("handling")


class Host:
    """The task that drains one inbox. It takes a message only on its turn, so the order of delivery stays the same."""

    def __init__(
        self,
        inbox: trio.MemoryReceiveChannel[Message],
        show: Callable[[Route, Message, Delivery], None],
        nursery: trio.Nursery,
        answer_time: float,
        bridged: bool,
    ) -> None:
        self.awake: _Handling | None = None
        self.sleepers: dict[int, _Handling] = {}
        self.numbers = count(1)
        self._inbox, self._show, self._nursery = inbox, show, nursery
        self._answer_time, self._bridged = answer_time, bridged
        self._give_turn, self._turns = trio.open_memory_channel[tuple[Route, Delivery]](1)
        self._end_turn, self._ended = trio.open_memory_channel[_Ended](1)

    def begin_turn(self, route: Route, cause: Delivery) -> None:
        self._give_turn.send_nowait((route, cause))

    async def turn_ended(self) -> _Ended:
        try:
            return await self._ended.receive()
        except trio.EndOfChannel:
            raise FinishedError from None

    def end_turn(self, handling: _Handling, failure: Exception | None = None) -> None:
        if self.awake is handling:
            self.awake, handling.scope.deadline = None, float("inf")
            self._end_turn.send_nowait((handling.route, handling.message, failure))

    async def serve(self) -> None:
        try:
            async for route, cause in self._turns:
                message = self._inbox.receive_nowait()
                sleeper = self.sleepers.pop(message.sleeper, None) if isinstance(message, Woken) else None
                handling = self.awake = sleeper or _Handling(self, route, message)
                handling.scope.deadline = trio.current_time() + self._answer_time
                try:
                    self._show(route, message, cause)
                except Exception as error:
                    self.end_turn(handling, error)
                    continue
                if sleeper:
                    sleeper.woken.set()
                elif inspect.iscoroutinefunction(route.handler):
                    self._nursery.start_soon(self._handle, handling, name=route.recipient)
                else:
                    await self._handle(handling)
        finally:
            self.awake = None
            self._end_turn.close()

    async def _handle(self, handling: _Handling) -> None:
        _HANDLING.set(handling)
        handler, message, failure = handling.route.handler, handling.message, None
        with handling.scope:
            try:
                if self._bridged:
                    import greenback

                    await greenback.with_portal_run_sync(handler, message)
                elif inspect.isawaitable(work := handler(message)):
                    await work
            except Exception as error:
                failure = lone(error)
        if handling.scope.cancelled_caught:
            failure = TimeoutError(
                f"the clock waited for it for {self._answer_time:g} s of real time, which is the limit"
            )
        self.end_turn(handling, failure)


@asynccontextmanager
async def open_plain_nursery(*, wait: bool = False) -> AsyncIterator[trio.Nursery]:
    """A single exception comes out of it as itself. Unless it is to `wait`, its tasks end with the block."""
    only: BaseException
    try:
        async with trio.open_nursery() as nursery:
            yield nursery
            if not wait:
                nursery.cancel_scope.cancel()
        return
    except BaseExceptionGroup as group:
        # The nursery is ours, so callers should not meet its wrapping, not even as the context of their error.
        if len(group.exceptions) > 1:
            raise
        only = group.exceptions[0]
    raise only


def lone(error: Exception) -> Exception:
    """The one exception inside any number of groups, if there is only one."""
    while isinstance(error, ExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    return error


def serving() -> Host | None:
    """The host whose turn the current task is part of."""
    handling = _HANDLING.get(None)
    return handling.host if handling and handling.host.awake is handling else None


async def sleep(set_timer: Callable[[Woken], object]) -> None:
    if (host := serving()) is None or (handling := host.awake) is None:
        raise RuntimeError("an actor can sleep only in an async handler, and in one task of it at a time")
    set_timer(Woken(number := next(host.numbers)))
    host.sleepers[number], handling.woken = handling, trio.Event()
    host.end_turn(handling)
    try:
        await handling.woken.wait()
    finally:
        host.sleepers.pop(number, None)


def wake(_: Woken) -> None:
    """The handler for a sleep that was cancelled. The host deals with any other."""


def wait(work: Awaitable[Outcome]) -> Outcome:
    """Await from plain code, inside a handler of a bridged actor. So that code need not be written twice."""
    import greenback

    return greenback.await_(work)
