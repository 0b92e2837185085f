"""The loop that delivers messages and moves the clock.

The one ordering rule: messages are delivered by due time, and within an instant in the order that they were sent. A
timer counts as sent when it was set.
"""

import inspect
import math
from collections import deque
from collections.abc import Callable, Container
from enum import Enum, auto
from heapq import heappop, heappush
from operator import attrgetter
from time import perf_counter
from typing import TypeVar, cast

import trio
from msgspec import Struct

from hoistway.runtime.actor import Actor
from hoistway.runtime.clock import to_seconds, to_us
from hoistway.runtime.errors import ActorError, LimitError, SimulationError, described
from hoistway.runtime.hosting import Host, serving
from hoistway.runtime.message import CLOCK, FROM_OUTSIDE, OUTSIDE, UNWATCHED, Delivery, InstantSettled, Message, Started
from hoistway.runtime.post import Post, Route, Turn
from hoistway.runtime.slices import RUNNING, slice_end

Observer = Callable[[Delivery], object]
AnyActor = TypeVar("AnyActor", bound=Actor)

_SETTLED = InstantSettled()
_RANK = attrgetter("rank")
# Real time and the limit on an instant are looked at once a batch, which keeps them off the hot path.
_BATCH = range(64)
# The limit on an instant comes long before this. It is a small int, which a channel compares sooner than infinity.
_INBOX_SIZE = 2**30 - 1


class _Stop(Enum):
    MESSAGE = auto()
    INSTANT = auto()


class Limits(Struct, frozen=True):
    """Bounds that turn a runaway simulation into an error."""

    messages_per_instant: int = 1_000_000
    run_length: float = 100 * 365 * 86_400.0
    answer_time: float = 60.0  # Real seconds that the clock waits for one async handler.


class Runtime:
    """One simulation's actors and clock. Get one from `open_runtime`."""

    def __init__(self, nursery: trio.Nursery, limits: Limits) -> None:
        self.post = Post()
        self.clock = self.post.clock
        self.actors: dict[str, Actor] = {}
        self.seq = 0  # Of the latest message. Numbering starts when anything first watches.
        self.observers: list[Observer] = []
        self.on_add: list[Callable[[Actor], object]] = []
        self.outside = Actor()
        self.outside.attach(OUTSIDE, self.post)
        self.failure: Exception | None = None
        self._nursery = nursery
        self._limits = limits
        self._watched = self._running = False
        self._recent: deque[Delivery] = deque(maxlen=0)
        self._awaited: Host | None = None
        self._stop: _Stop | None = None

    @property
    def now(self) -> float:
        return to_seconds(self.clock.now_us)

    def add(
        self, name: str, actor: AnyActor, *, own_task: bool = False, bridged: bool = False, start: bool = True
    ) -> AnyActor:
        """Give an actor its name and inbox. It gets its own task if asked, or if any of its handlers is async.

        The plain handlers of a `bridged` actor may call `hosting.wait`, and set their own limits on time.
        """
        post = self.post
        if not isinstance(actor, Actor):
            raise TypeError(f"{name!r} must be an instance of an Actor, not {actor!r}")
        if name in post.routes:
            raise ValueError(f"there is already an actor named {name!r}")
        actor.attach(name, post)
        for listener in self.on_add:
            listener(actor)
        handlers = list(actor.handlers())
        inbox = trio.open_memory_channel[Message](_INBOX_SIZE)
        host = None
        if own_task or bridged or any(inspect.iscoroutinefunction(handler) for _, handler, _ in handlers):
            host = Host(inbox[1], self._show, self._nursery, math.inf if bridged else self._limits.answer_time, bridged)
            self._nursery.start_soon(host.serve, name=name)
        self.actors[name], routes = actor, post.routes.setdefault(name, {})
        for kind, handler, subscribed in handlers:
            route = routes[kind] = Route(name, len(post.routes), kind, inbox, handler, host)
            route.direct &= not self._watched
            if subscribed:
                post.topics.setdefault(kind, []).append(route)
        if start and Started in routes:
            self.send(name, Started())
        return actor

    def send(self, to: str, message: Message, at: float | None = None) -> None:
        """Send a message from outside, at the current instant or a later one. `run` delivers it."""
        in_hand, self.post.current = self.post.current, FROM_OUTSIDE
        try:
            self.outside.at_us(self.clock.now_us if at is None else to_us(at), message, to)
        finally:
            self.post.current = in_hand

    def watch(self, observer: Observer | None = None, *, keep_last: int = 0) -> None:
        """From now on messages get envelopes. `observer` is shown each, and the last few come with any error."""
        if observer:
            # A new list, so that an observer may come or go while a message is being shown.
            self.observers = [*self.observers, observer]
        if keep_last > (self._recent.maxlen or 0):
            self._recent = deque(self._recent, keep_last)
        if not self._watched:
            self._watched = True
            self.post.keep_causes()

    def unwatch(self, observer: Observer) -> None:
        self.observers = [other for other in self.observers if other != observer]

    def halt(self) -> None:
        """For an observer: make `run` return as soon as this message has been handled."""
        self._stop = _Stop.MESSAGE

    def interrupt(self) -> None:
        """Make a `run` that is under way return soon, with its instant settled."""
        if self._running and not self._stop:
            self._stop = _Stop.INSTANT

    def peek(self) -> float | None:
        """When the next message is due, or None if there is none."""
        post = self.post
        if post.turns or post.settling:
            return self.now
        while post.timers and post.timers[0][1] in post.cancelled:
            heappop(post.timers)
        return to_seconds(post.timers[0][0]) if post.timers else None

    def last_due(self, actors: Container[str]) -> float | None:
        """When the latest timer for any of these actors is due, or None if they have none."""
        post = self.post
        dues = [
            due for due, timer, route, *_ in post.timers if route.recipient in actors and timer not in post.cancelled
        ]
        return to_seconds(max(dues)) if dues else None

    def awaits_an_actor(self) -> bool:
        return self._awaited is not None

    def called_from_a_handler(self) -> bool:
        """Whether the clock is waiting for the current task, which therefore must not wait for the clock."""
        return self._awaited is not None and self._awaited is serving()

    async def run(self, until: float | None = None, *, briefly: bool = False) -> bool:
        """Deliver all that is due up to and including `until` seconds, or until nothing is left.

        Returns False if it was halted or interrupted, as `briefly` makes it from the start. After that or a
        cancellation, another call carries on where this one stopped. After an error, it raises that error.
        """
        if self.failure:
            raise self.failure
        if self._running:
            raise RuntimeError("another task is already running this simulation")
        if until is not None and not (0 <= until <= self._limits.run_length and to_us(until) >= self.clock.now_us):
            raise ValueError(f"cannot run until {until} s: choose from {self.now} to {self._limits.run_length:.0f} s")
        self._running, self._stop = True, _Stop.INSTANT if briefly else None
        RUNNING.set(RUNNING.get() + 1)
        try:
            await trio.lowlevel.checkpoint()
            await self._await_host()
            await self._deliver(None if until is None else to_us(until))
        except Exception as failure:
            self.failure = failure
            if self._recent and isinstance(failure, SimulationError):
                failure.recent = list(self._recent)
                failure.add_note("\n  ".join(["The last messages:", *map(str, self._recent)]))
            raise
        finally:
            self._running = False
            RUNNING.set(RUNNING.get() - 1)
            if not self._awaited:
                self.post.current = FROM_OUTSIDE if self._watched else UNWATCHED
        return self._stop is None

    async def _deliver(self, until_us: int | None) -> None:
        clock, post = self.clock, self.post
        turns, timers, cancelled = post.turns, post.timers, post.cancelled
        settling, closing = post.settling, post.closing
        last_us = to_us(self._limits.run_length) if until_us is None else until_us
        goal_us, instant_us, in_instant = until_us, clock.now_us, 0
        checkpoint_at = slice_end()
        route: Route | Turn
        while True:
            for _ in _BATCH:
                if turns:
                    route = turns.popleft()
                elif settling or (closing and clock.now_us != until_us):
                    asked = settling or closing
                    if len(asked) == 1:
                        route, cause = asked.popitem()
                    else:
                        cause = asked.pop(route := min(asked, key=_RANK))
                    put = route.put
                    put(_SETTLED)
                elif timers:
                    due_us, timer, route, message, cause = heappop(timers)
                    if due_us > last_us:
                        heappush(timers, (due_us, timer, route, message, cause))
                        return self._stop_at(until_us, goal_us)
                    if cancelled and timer in cancelled:
                        continue
                    clock.now_us = due_us
                    put = route.put
                    put(message)
                    if timers and timers[0][0] == due_us:
                        post.queue_timers_due()
                else:
                    return self._stop_at(until_us, goal_us)

                if route.direct:
                    take, handler = route.take, route.handler
                    try:
                        handler(message := take())
                        continue
                    except Exception as error:
                        raise self._blame(route, message, error) from error
                if isinstance(route, Turn):
                    timer, cause, route = route.timer, route.cause, route.route
                    if timer and timer in cancelled:
                        route.take()
                        continue
                if route.host is None:
                    take, handler = route.take, route.handler
                    message = take()
                    self._show(route, message, cause)
                    try:
                        handler(message)
                    except Exception as error:
                        raise self._blame(route, message, error) from error
                else:
                    route.host.begin_turn(route, cause)
                    self._awaited = route.host
                    await self._await_host()
                if self._stop:
                    if self._stop is _Stop.MESSAGE:
                        return None
                    until_us = last_us = clock.now_us

            in_instant = in_instant + len(_BATCH) if clock.now_us == instant_us else 0
            instant_us = clock.now_us
            if in_instant > self._limits.messages_per_instant:
                raise LimitError(
                    f"the clock is stuck at {self.now:.6f} s: more than {self._limits.messages_per_instant:,} messages"
                    f" in one instant, the last to {cast(Route, route).recipient}"
                )
            if perf_counter() > checkpoint_at:
                await trio.lowlevel.checkpoint()
                checkpoint_at = slice_end()
                if self._stop:
                    until_us = last_us = clock.now_us

    def _show(self, route: Route, message: Message, cause: Delivery) -> None:
        if self._watched:
            seq = self.seq = self.seq + 1
            sender = CLOCK if message is _SETTLED else cause.recipient
            delivery = Delivery(seq, self.clock.now_us, sender, route.recipient, route.tag, message, cause.seq or None)
            self.post.current = delivery
            self._recent.append(delivery)
            for observer in self.observers:
                observer(delivery)

    def _stop_at(self, until_us: int | None, goal_us: int | None) -> None:
        if until_us == goal_us:
            self._stop = None
        if until_us is not None:
            self.clock.now_us = until_us
        elif self.peek() is not None:
            waiting = self.post.timers[0][2].recipient
            raise LimitError(f"the run is longer than {self._limits.run_length:.0f} s: {waiting} still has a timer")

    async def _await_host(self) -> None:
        if self._awaited:
            route, message, error = await self._awaited.turn_ended()
            self._awaited = None
            if error:
                raise self._blame(route, message, error) from error

    def _blame(self, route: Route, message: Message, error: Exception) -> ActorError:
        return ActorError(route.recipient, message, self.clock.now_us, described(error))
