"""Sharing one runtime among tasks: one moves the clock, at any pace, and the others get turns between instants."""

import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

import trio

from hoistway.runtime.clock import to_seconds, to_us
from hoistway.runtime.scheduler import Runtime

# A clock that nobody has moved for this long in real time starts a new schedule, instead of racing to catch up.
_LAPSE_S = 1.0
# How often a held clock looks for a reader that has gone without a word.
_PATROL_S = 0.05


class Driver:
    def __init__(self, runtime: Runtime) -> None:
        self.pace: float | None = None
        self.paused = False
        self.holds: list[Callable[[], bool]] = []  # While any says so, the clock waits.
        self._runtime = runtime
        self._turn, self._driving = trio.StrictFIFOLock(), trio.StrictFIFOLock()
        self._asking = 0
        self._woken = trio.Event()
        self._goal: float | None = None  # Of a paced drive that is under way.
        self._anchor = (0.0, 0.0)  # A real time, and the virtual time due then.
        self._lapses_at = -math.inf

    @property
    def lag(self) -> float:
        """How many real seconds the next message is behind its schedule."""
        if self._goal is None or self.pace is None or self.paused or (due := self._runtime.peek()) is None:
            return 0.0
        return max(0.0, trio.current_time() - self._real_time_of(due, self.pace))

    def set_pace(self, pace: float | None, paused: bool) -> None:
        if pace is not None and not 0 < pace < math.inf:
            raise ValueError(f"pace is a multiple of real time, more than 0, or None for flat out; not {pace}")
        self.pace, self.paused = pace, paused
        self._anchor = trio.current_time(), self._runtime.now
        self._runtime.interrupt()
        self.wake()

    def wake(self) -> None:
        """Something that a waiting task cares about has changed."""
        self._woken.set()
        self._woken = trio.Event()

    @asynccontextmanager
    async def turn(self) -> AsyncIterator[None]:
        """The runtime to oneself, with nothing pending at this instant."""
        runtime = self._runtime
        self.check_caller()
        self._asking += 1
        runtime.interrupt()
        try:
            await self._turn.acquire()
        finally:
            self._asking -= 1
        try:
            now = runtime.now
            if self._goal is not None and self.pace and not (self.paused or self._held()):
                # Between two messages a paced clock stands still, so bring it up to date.
                due = runtime.peek()
                now = self._scheduled(min(self._goal, math.inf if due is None else due), self.pace)
            while not await runtime.run(now):
                now = runtime.now
            yield
        finally:
            self._turn.release()
            self.wake()

    async def drive(self, until: float | None, done: Callable[[], object] = bool, *, paced: bool = True) -> None:
        """Move the clock to `until`, which may be infinite, or with None until no message is left; or until `done`."""
        self.check_caller()
        async with self._driving:
            if trio.current_time() > self._lapses_at or not paced:
                self._anchor = trio.current_time(), self._runtime.now
            self._goal = (math.inf if until is None else until) if paced else None
            try:
                while not done():
                    async with self._turn:
                        wake_at = await self._advance(until, paced) if not done() else None
                    if wake_at is None:
                        return
                    if wake_at > trio.current_time() and not done():
                        with trio.move_on_at(wake_at):
                            await self._woken.wait()
            finally:
                self._goal, self._lapses_at = None, trio.current_time() + _LAPSE_S if paced else -math.inf
                self.wake()

    async def wait_for(self, done: Callable[[], object]) -> None:
        """Whoever makes `done` true must `wake`. If no other task moves the clock meanwhile, this one does."""
        self.check_caller()
        while not done():
            if self._runtime.failure:
                raise self._runtime.failure
            await (self._woken.wait() if self._driving.locked() else self.drive(math.inf, done))

    def check_caller(self) -> None:
        if self._runtime.called_from_a_handler():
            raise RuntimeError('the simulation is waiting for this actor; use self.send("operator", command) instead')

    async def _advance(self, until: float | None, paced: bool) -> float | None:
        """Run as far as is allowed now. Returns the real time at which to try again, or None on getting there."""
        runtime, pace = self._runtime, self.pace if paced else None
        if paced and self.paused:
            return math.inf
        if self._held():
            return trio.current_time() + _PATROL_S
        goal = math.inf if until is None else until
        target = goal if pace is None else self._scheduled(goal, pace)
        if not await runtime.run(None if target == math.inf else target, briefly=self._asking > 0):
            return -math.inf
        due = runtime.peek()
        if until is None and due is None and pace:
            return None if await runtime.run() else -math.inf
        if until is None if target == math.inf else target == goal:
            return None
        if pace is None or self.pace is None:
            return math.inf if self.pace == pace else -math.inf
        return self._real_time_of(goal if due is None else min(due, goal), self.pace)

    def _held(self) -> bool:
        return any(hold() for hold in self.holds)

    def _scheduled(self, limit: float, pace: float) -> float:
        """Times come from one anchor, never from the last wake-up, so lateness cannot add up."""
        real, virtual = self._anchor
        due = to_seconds(to_us(virtual + (trio.current_time() - real) * pace))
        return max(self._runtime.now, min(limit, due))

    def _real_time_of(self, virtual: float, pace: float) -> float:
        return self._anchor[0] + (virtual - self._anchor[1]) / pace

    @property
    def task(self) -> trio.lowlevel.Task | None:
        """The one that is moving the clock."""
        return self._driving.statistics().owner
