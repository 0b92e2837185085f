"""Sharing one runtime among tasks: one moves the clock, at any pace, and the others get turns between instants."""

import math
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from numbers import Real

import trio

from hoistway.runtime.clock import to_seconds, to_us
from hoistway.runtime.scheduler import Runtime

# A clock that nobody has moved for this long in real time starts a new schedule, instead of racing to catch up.
_LAPSE_S = 1.0
# How often a held clock looks for a reader that has gone without a word.
_PATROL_S = 0.05
_FASTEST = 1e6


class _Goal:
    """What one task is waiting for the clock to bring."""

    def __init__(self, until: float | None, done: Callable[[], object], paced: bool) -> None:
        self.until, self.done, self.paced = until, done, paced
        self.task = trio.lowlevel.current_task()
        self.lot = trio.lowlevel.ParkingLot()


class Driver:
    """Of the tasks that want the clock moved, the first does it for all."""

    def __init__(self, runtime: Runtime) -> None:
        self.pace: float | None = None
        self.paused = False
        self.holds: list[Callable[[], bool]] = []  # While any says so, the clock waits.
        self._runtime = runtime
        self._turn = trio.StrictFIFOLock()
        self._asking = 0
        self._goals: list[_Goal] = []
        self._woken = trio.Event()
        self._anchor = (0.0, 0.0)  # A real time, and the virtual time due then.
        self._lapses_at = -math.inf

    def is_waiting(self, task: trio.lowlevel.Task) -> bool:
        return any(goal.task is task for goal in self._goals)

    def set_pace(self, pace: float | None, paused: bool) -> None:
        if pace is not None and not (isinstance(pace, Real) and 0 < pace <= _FASTEST):
            raise ValueError(
                f"pace is a multiple of real time, from above 0 to {_FASTEST:,.0f}, or None for flat out; not {pace!r}"
            )
        self._anchor = trio.current_time(), self._present()
        self.pace, self.paused = pace, paused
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
            now = self._present()
            while not await runtime.run(now):
                now = runtime.now
            yield
        finally:
            self._turn.release()
            self.wake()

    async def drive(self, until: float | None, done: Callable[[], object] = bool, *, paced: bool = True) -> None:
        """Move the clock to `until`, which may be infinite, or with None until no message is left; or until `done`."""
        self.check_caller()
        if not self._goals and trio.current_time() > self._lapses_at:
            self._anchor = trio.current_time(), self._runtime.now
        self._goals.append(goal := _Goal(until, done, paced))
        self._runtime.interrupt()
        self.wake()
        try:
            while goal in self._goals:
                if goal is not self._goals[0]:
                    await goal.lot.park()
                    continue
                async with self._turn:
                    woken, waiting = self._woken, len(self._goals)
                    wake_at = await self._advance()
                if goal in self._goals and wake_at > trio.current_time():
                    with trio.move_on_at(wake_at):
                        await woken.wait()
                elif goal in self._goals and len(self._goals) < waiting:
                    # Those just released get to make their next request at this instant.
                    await trio.lowlevel.checkpoint()
                    await trio.lowlevel.checkpoint()
        finally:
            self._goals = [other for other in self._goals if other is not goal]
            self._lapses_at = trio.current_time() + _LAPSE_S
            if self._goals:
                self._goals[0].lot.unpark_all()

    def check_caller(self) -> None:
        if self._runtime.called_from_a_handler():
            raise RuntimeError('the simulation is waiting for this actor; use self.send("operator", command) instead')

    async def _advance(self) -> float:
        """Run as far as is allowed now. Returns the real time at which to try again."""
        runtime = self._runtime
        if runtime.failure:
            raise runtime.failure
        if self._release(lambda goal: goal.done()):
            return -math.inf
        paced = all(goal.paced for goal in self._goals)
        if paced and self.paused:
            return math.inf
        if self._held():
            return trio.current_time() + _PATROL_S
        pace, target = self.pace if paced else None, self._nearest_goal()
        if pace:
            target = self._scheduled(target, pace)
        whole = await runtime.run(None if target == math.inf else target, briefly=self._asking > 0)
        if not paced:
            self._anchor = trio.current_time(), runtime.now
        if whole and target < math.inf and runtime.peek() is None and any(goal.until is None for goal in self._goals):
            whole = await runtime.run()  # For the notices that come only as the clock is about to advance.
        idle, now = whole and runtime.peek() is None, runtime.now
        met = self._release(lambda goal: goal.done() or (idle if goal.until is None else whole and goal.until <= now))
        if met or not whole:
            return -math.inf
        return self._real_time_of(self._next_event(), pace) if pace else math.inf if target == math.inf else -math.inf

    def _release(self, met: Callable[[_Goal], object]) -> bool:
        released = [goal for goal in self._goals if met(goal)]
        for goal in released:
            self._goals.remove(goal)
            goal.lot.unpark_all()
        return bool(released)

    def _nearest_goal(self) -> float:
        return max(
            self._runtime.now, min((goal.until for goal in self._goals if goal.until is not None), default=math.inf)
        )

    def _next_event(self) -> float:
        due = self._runtime.peek()
        return min(self._nearest_goal(), math.inf if due is None else due)

    def _present(self) -> float:
        """Between two messages a paced clock stands still. This is where it would be."""
        if self._goals and self.pace and not self._held():
            return self._scheduled(self._next_event(), 0.0 if self.paused else self.pace)
        return self._runtime.now

    def _held(self) -> bool:
        return any(hold() for hold in self.holds)

    def _scheduled(self, limit: float, pace: float) -> float:
        """Times come from one anchor, never from the last wake-up, so lateness cannot add up."""
        real, virtual = self._anchor
        due = to_seconds(to_us(virtual + (trio.current_time() - real) * pace))
        return max(self._runtime.now, min(limit, due))

    def _real_time_of(self, virtual: float, pace: float) -> float:
        return self._anchor[0] + (virtual - self._anchor[1]) / pace
