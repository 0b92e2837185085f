"""The loop that delivers messages and moves the clock.

The one ordering rule: messages are delivered by due time, and within an instant in the order that they were sent. A
timer counts as sent when it was set.
"""

import inspect
import math
from collections.abc import AsyncIterator, Callable, Container
from contextlib import asynccontextmanager
from heapq import heappop
from operator import attrgetter
from time import perf_counter
from typing import TypeVar

import trio
from msgspec import Struct

from hoistway.runtime.actor import Actor
from hoistway.runtime.clock import Clock, to_seconds, to_us
from hoistway.runtime.errors import ActorError, LimitError, SimulationError
from hoistway.runtime.hosting import SERVING, Host
from hoistway.runtime.message import Delivery, InstantSettled, Message, Started
from hoistway.runtime.post import Handler, Post, Route

Observer = Callable[[Delivery], object]
AnyActor = TypeVar("AnyActor", bound=Actor)

_SETTLED = InstantSettled()
_RANK = attrgetter("rank")
# Real time and the limit on an instant are looked at once a batch, which keeps them off the hot path.
_BATCH = range(32)
_CHECKPOINT_S = 0.002


class Limits(Struct, frozen=True):
    """Bounds that turn a runaway simulation into an error."""

    messages_per_instant: int = 1_000_000
    run_length: float = 100 * 365 * 86_400.0


class Runtime:
    """One simulation's actors and clock. Get one from `open_runtime`."""

    def __init__(self, nursery: trio.Nursery, limits: Limits, observer: Observer | None) -> None:
        self.clock = Clock()
        self._nursery = nursery
        self._limits = limits
        self._observer = observer
        self._post = Post()
        self._outside = Actor()
        self._outside.attach("the program", self.clock, self._post)
        self._awaited: Host | None = None
        self._failure: SimulationError | None = None
        self._running = False

    @property
    def now(self) -> float:
        return to_seconds(self.clock.now_us)

    def add(self, name: str, actor: AnyActor, *, own_task: bool = False) -> AnyActor:
        """Give an actor its name and inbox. It gets its own task if asked, or if any of its handlers is async."""
        post = self._post
        if name in post.routes:
            raise ValueError(f"there is already an actor named {name!r}")
        handlers = list(actor.handlers())
        inbox = trio.open_memory_channel[Message](math.inf)
        host = None
        if own_task or any(inspect.iscoroutinefunction(handler) for _, handler, _ in handlers):
            host = Host(inbox[1])
            self._nursery.start_soon(host.serve, name=name)
        actor.attach(name, self.clock, post)
        routes = post.routes[name] = {}
        for kind, handler, subscribed in handlers:
            routes[kind] = Route(name, len(post.routes), inbox, self._observed(name, handler), host)
            if subscribed:
                post.topics[kind].append(routes[kind])
        if Started in routes:
            self.send(name, Started())
        return actor

    def send(self, to: str, message: Message, at: float | None = None) -> None:
        """Send a message from outside, at the current instant or a later one. `run` delivers it."""
        self._outside.at_us(self.clock.now_us if at is None else to_us(at), message, to)

    def peek(self) -> float | None:
        """When the next message is due, or None if there is none."""
        post = self._post
        if post.turns or post.settling:
            return self.now
        while post.timers and post.timers[0][1] in post.cancelled:
            heappop(post.timers)
        return to_seconds(post.timers[0][0]) if post.timers else None

    def last_due(self, actors: Container[str]) -> float | None:
        """When the latest timer for any of these actors is due, or None if they have none."""
        post = self._post
        dues = [
            due for due, timer, route, _ in post.timers if route.recipient in actors and timer not in post.cancelled
        ]
        return to_seconds(max(dues)) if dues else None

    @property
    def actors(self) -> list[str]:
        return list(self._post.routes)

    def called_from_a_handler(self) -> bool:
        """Whether the clock is waiting for the current task, which therefore must not wait for the clock."""
        return self._awaited is not None and self._awaited is SERVING.get(None)

    async def run(self, until: float | None = None) -> None:
        """Deliver everything due up to and including `until` seconds, or until nothing is left.

        After a cancellation, another call carries on where this one stopped. After an error, it raises that error.
        """
        if self._failure:
            raise self._failure
        if self._running:
            raise RuntimeError("another task is already running this simulation")
        if until is not None and not (0 <= until <= self._limits.run_length and to_us(until) >= self.clock.now_us):
            raise ValueError(f"cannot run until {until} s: choose from {self.now} to {self._limits.run_length:.0f} s")
        self._running = True
        try:
            await trio.lowlevel.checkpoint()
            await self._await_host()
            await self._deliver(None if until is None else to_us(until))
        except SimulationError as failure:
            self._failure = failure
            raise
        finally:
            self._running = False

    async def _deliver(self, until_us: int | None) -> None:
        clock, post = self.clock, self._post
        turns, timers, cancelled = post.turns, post.timers, post.cancelled
        settling, closing = post.settling, post.closing
        last_us = to_us(self._limits.run_length) if until_us is None else until_us
        instant_us, in_instant = clock.now_us, 0
        checkpoint_at = perf_counter() + _CHECKPOINT_S
        while True:
            for _ in _BATCH:
                if turns:
                    route, timer = turns.popleft()
                    if timer and timer in cancelled:
                        route.take()
                        continue
                elif settling or (closing and clock.now_us != until_us):
                    asked = settling or closing
                    route = min(asked, key=_RANK) if len(asked) > 1 else next(iter(asked))
                    del asked[route]
                    route.put(_SETTLED)
                elif timers and timers[0][0] <= last_us:
                    due_us, timer, route, message = heappop(timers)
                    if timer in cancelled:
                        continue
                    clock.now_us = due_us
                    put = route.put
                    put(message)
                    # The instant's other timers enter their inboxes now, ahead of whatever this one causes.
                    while timers and timers[0][0] == due_us:
                        _, tied, tied_route, message = heappop(timers)
                        tied_route.put(message)
                        turns.append((tied_route, tied))
                else:
                    return self._stop_at(until_us)

                if route.host is None:
                    take, handler = route.take, route.handler
                    message = take()
                    try:
                        handler(message)
                    except Exception as error:
                        raise self._blame(route, message, error) from error
                else:
                    route.host.begin_turn(route)
                    self._awaited = route.host
                    await self._await_host()

            in_instant = in_instant + len(_BATCH) if clock.now_us == instant_us else 0
            instant_us = clock.now_us
            if in_instant > self._limits.messages_per_instant:
                raise LimitError(
                    f"the clock is stuck at {self.now:.6f} s: more than {self._limits.messages_per_instant:,} messages"
                    f" in one instant, the last to {route.recipient}"
                )
            if perf_counter() > checkpoint_at:
                await trio.lowlevel.checkpoint()
                checkpoint_at = perf_counter() + _CHECKPOINT_S

    def _stop_at(self, until_us: int | None) -> None:
        if until_us is not None:
            self.clock.now_us = until_us
        elif self.peek() is not None:
            waiting = self._post.timers[0][2].recipient
            raise LimitError(f"the run is longer than {self._limits.run_length:.0f} s: {waiting} still has a timer")

    async def _await_host(self) -> None:
        if self._awaited:
            route, message, error = await self._awaited.turn_ended()
            self._awaited = None
            if error:
                raise self._blame(route, message, error) from error

    def _blame(self, route: Route, message: Message, error: Exception) -> ActorError:
        return ActorError(route.recipient, message, self.clock.now_us, f"{type(error).__name__}: {error}")

    def _observed(self, name: str, handler: Handler) -> Handler:
        if (observer := self._observer) is None:
            return handler

        def show_then_handle(message: Message) -> object:
            observer(Delivery(self.clock.now_us, name, message))
            return handler(message)

        return show_then_handle


@asynccontextmanager
async def open_runtime(*, limits: Limits | None = None, observer: Observer | None = None) -> AsyncIterator[Runtime]:
    """A runtime whose actors' tasks end with the block. `observer` is shown every delivery."""
    lone: BaseException
    try:
        async with trio.open_nursery() as nursery:
            yield Runtime(nursery, limits or Limits(), observer)
            nursery.cancel_scope.cancel()
        return
    except BaseExceptionGroup as group:
        # The nursery is ours, so callers should not meet its wrapping, not even as the context of their error.
        if len(group.exceptions) > 1:
            raise
        lone = group.exceptions[0]
    raise lone
