"""The handle on a running building."""

import copy
import math
import os
import weakref
from collections import Counter
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager, nullcontext
from pathlib import Path
from typing import Any, Unpack

from hoistway.actors.commands import AnyCommand
from hoistway.actors.layout import DEFAULT_CLASS, OPERATOR, source_address
from hoistway.actors.messages import EndWaiting
from hoistway.actors.prediction import predict_arrival
from hoistway.actors.traffic import Arrival, PoissonSource
from hoistway.actors.traffic.settings import Changes
from hoistway.actors.traffic.source import ChangeTraffic, EndTraffic, SpawnRider, TrafficSource
from hoistway.cast import Cast
from hoistway.inputs import limits
from hoistway.inputs.errors import InputError, in_file, unknown
from hoistway.inputs.sources import SPAWNED
from hoistway.inputs.times import parse_moment
from hoistway.live import OUTCOMES_KEPT, CarNow, Followed, Outcome, QueueNow, car_now, queue_now
from hoistway.measures.riders import Measures
from hoistway.options import Options
from hoistway.output import replacing_bytes
from hoistway.result import Result
from hoistway.runtime import Delivery, Message, Runtime, to_seconds, to_us
from hoistway.runtime.driver import Driver
from hoistway.runtime.errors import FinishedError
from hoistway.runtime.subscription import MOST_UNREAD, Feed, Subscription
from hoistway.runtime.trace.format import EVERYTHING, Filter
from hoistway.snapshot import Parts, Snapshot, copied_parts

Reopener = Callable[[Snapshot, Parts, Options], AbstractAsyncContextManager["Simulation"]]


class Simulation:
    """A building that runs when told to. Get one from `open_simulation`.

    Any task may call it. A request waits for the instant under way to settle, and enters there.
    """

    def __init__(self, cast: Cast, runtime: Runtime, reopen: Reopener, pace: float | None) -> None:
        self.runtime = runtime
        self._cast, self._plan, self._reopen = cast, cast.plan, reopen
        self._driver = Driver(runtime)
        self._result: Result | None = None
        self._closed = False
        self._finishing = 0
        self._feeds: weakref.WeakSet[Feed] = weakref.WeakSet()
        self._followed = Followed(list(cast.cars), self._note_outcome)
        self._awaited = Counter[int]()
        self.set_pace(pace)

    @property
    def notices(self) -> list[str]:
        """What was noticed in the scenario and its files, such as trips that nothing can serve."""
        return self._plan.notices

    @property
    def now(self) -> float:
        """Virtual seconds since the start."""
        return self.runtime.now

    @property
    def progress(self) -> float:
        """An estimate, from 0 to 1, of the share of the scenario's riders who have left."""
        return min(1.0, self._cast.recorder.legs / max(1.0, self._plan.sources.expected_riders))

    @property
    def riders_inside(self) -> int:
        return self.runtime.post.serials.get("rider", 0) - self._cast.recorder.trips()

    @property
    def riders_kept(self) -> int:
        """How many legs it holds the records of."""
        return self._cast.recorder.legs if self._plan.keeps_riders else 0

    @property
    def finished(self) -> bool:
        return self._result is not None

    # Moving the clock

    async def run(self) -> None:
        """Keep the clock moving until cancelled, or until `finish` is called. Other tasks can do the rest."""
        self._check_open()
        await self._driver.drive(math.inf, lambda: self._finishing or self._over())

    def pause(self) -> None:
        """Stop the clock once this instant has settled. Requests and steps still work."""
        self._driver.set_pace(self._driver.pace, True)

    def resume(self) -> None:
        self._driver.set_pace(self._driver.pace, False)

    def set_pace(self, pace: float | None) -> None:
        """A multiple of real time, or None for as fast as possible."""
        with in_file("pace"):
            self._driver.set_pace(pace, self._driver.paused)

    @property
    def pace(self) -> float | None:
        return self._driver.pace

    @property
    def paused(self) -> bool:
        return self._driver.paused

    async def run_until(self, moment: float | str) -> None:
        """Run up to and including an instant: seconds into the run, or text such as "15min" or "08:30"."""
        self._check_open()
        with in_file("run_until"):
            seconds = parse_moment(moment, self._plan.start) if isinstance(moment, str) else moment
            if not (0 <= seconds <= limits.DURATION_S and to_us(seconds) >= self.runtime.clock.now_us):
                raise ValueError(f"cannot run until {seconds} s: choose from {self.now} to {limits.DURATION_S} s")
        await self._driver.drive(to_seconds(to_us(seconds)), self._over)

    async def finish(self) -> Result:
        """Run until arrivals have ended and everyone has left. Those whom nothing will ever take are unserved."""
        self._finishing += 1
        if self.paused:
            self.resume()
        try:
            if self._plan.endless and self._result is None:
                async with self._settled("finish"):
                    for source in self._cast.sources.values():
                        await self._tell(source.name, EndTraffic())
            while self._result is None:
                self._check_open()
                await self._run_out()
                async with self._driver.turn():
                    if not self._over() and self.runtime.last_due(self._cast.actors) is None:
                        await self._conclude()
        finally:
            self._finishing -= 1
        return self._result

    async def step(self) -> Delivery | None:
        """Deliver one message, and return it. None means that there are no more."""
        return await self.step_until(lambda _: True)

    async def step_until(self, condition: Callable[[Delivery], object]) -> Delivery | None:
        """Deliver messages up to and including the first for which `condition` holds, and return that one."""
        self._check_open()
        if isinstance(condition, type) or not callable(condition):
            raise InputError('step_until: give a function of a delivery, as in lambda each: each.type == "CarOpened"')
        found: list[Delivery | Exception] = []

        def look(delivery: Delivery) -> None:
            try:
                found.extend([delivery] if condition(delivery) else [])
            except Exception as error:  # The fault is the caller's, so the simulation is left able to go on.
                found.append(error)
            if found:
                self.runtime.halt()

        self.runtime.watch(look)
        try:
            await self._driver.drive(None, found.__len__, paced=False)
        finally:
            self.runtime.unwatch(look)
        if isinstance(first := found[0] if found else None, Exception):
            raise first
        return first

    async def step_instant(self) -> list[Delivery]:
        """Deliver what is left of this instant or, if it has settled, all of the next. Returns those messages."""
        self._check_open()
        seen: list[Delivery] = []
        self.runtime.watch(seen.append)
        try:
            due = self.runtime.peek()
            await self._driver.drive(due, paced=False)
        finally:
            self.runtime.unwatch(seen.append)
        return seen

    # Input

    async def spawn(
        self,
        origin: str | int,
        destination: str | int,
        *,
        weight: float | None = None,
        rider_class: str = DEFAULT_CLASS,
    ) -> int:
        """A rider arrives now. Returns their number in the rider table."""
        async with self._settled("spawn"):
            trip = self._plan.sources.checked(Arrival(self.now, str(origin), str(destination), weight, rider_class))
            rider = self.runtime.post.serials.get("rider", 0) + 1
            self._followed.under_way[rider], self._cast.recorder.on_leg = b"", self._followed.note_leg
            await self._tell(source_address(SPAWNED), SpawnRider(trip))
            return rider

    async def outcome(self, rider: int) -> Outcome:
        """Wait for a spawned rider to leave. If no other task is moving the clock, this does."""
        if self.outcome_nowait(rider) is None:
            self._awaited[rider] += 1
            self.runtime.watch()  # Only then does it stop at the very instant.
            try:
                await self._driver.drive(math.inf, lambda: rider not in self._followed.under_way or self._over())
            finally:
                self._awaited -= Counter([rider])
        if (outcome := self.outcome_nowait(rider)) is None:
            raise FinishedError
        return outcome

    def outcome_nowait(self, rider: int) -> Outcome | None:
        """None while they are still in the building."""
        if rider not in self._followed.under_way and rider not in self._followed.ended:
            raise InputError(f"outcome: rider {rider} is not among the latest {OUTCOMES_KEPT:,} that were spawned here")
        return self._followed.ended.get(rider)

    @property
    def outcomes(self) -> Mapping[int, Outcome]:
        """Those of the latest spawned riders to have left."""
        return self._followed.ended

    async def send(self, command: AnyCommand) -> None:
        """Carry out a command now, or at the time that it gives."""
        if not isinstance(command, AnyCommand):
            raise TypeError(f"send takes one of hoistway.commands, not {command!r}")
        async with self._settled(type(command).__name__):
            now_us = self.runtime.clock.now_us
            due_us, spelled = self._plan.commands.checked(command, now_us, self._cast.operator.mode_at)
            await self._tell(OPERATOR, spelled, to_seconds(due_us))

    async def change_traffic(self, source: str, **changes: Unpack[Changes]) -> None:
        """Change a Poisson source's settings. Its next rider is drawn afresh from now."""
        async with self._settled("change_traffic"):
            poisson = self._source(source).source
            if not isinstance(poisson, PoissonSource):
                raise ValueError(f"{source!r} is not a Poisson source")
            new = poisson.state.settings.updated(**changes)
            poisson.samplers_for(new)
            self._plan.sources.check_change(new, self.now)
            await self._tell(source_address(source), ChangeTraffic(new))

    # Queries

    def subscribe(
        self, *types: type[Message] | str, actors: Sequence[str] = (), buffer: int = 1024, drop: bool = False
    ) -> Subscription:
        """Messages of these types, from or to these actors. A full buffer holds the clock, unless it may `drop`."""
        self._check_open()
        with in_file("subscribe"):
            only = Filter(actors=actors, types=types)  # type: ignore[arg-type]
            if not 1 <= buffer <= MOST_UNREAD:
                raise ValueError(f"buffer must be from 1 to {MOST_UNREAD:,} messages, not {buffer}")
            known = {route.tag for routes in self.runtime.post.routes.values() for route in routes.values()}
            for name in (each for each in types if isinstance(each, str) and each not in known):
                raise unknown("type", name, sorted(known))
            for name in (each for each in only.actors if each not in self.runtime.actors):
                raise unknown("actor", name, self.runtime.actors)
        feed = Feed(self.runtime, self._driver, None if only == EVERYTHING else only.keeps, buffer, drop)
        self._feeds.add(feed)
        return Subscription(feed)

    async def cars(self) -> dict[str, CarNow]:
        return (await self.cars_and_queues())[0]

    async def queues(self) -> dict[str, QueueNow]:
        return (await self.cars_and_queues())[1]

    async def cars_and_queues(self) -> tuple[dict[str, CarNow], dict[str, QueueNow]]:
        """Both at one instant."""
        async with self._to_look("cars_and_queues"):
            now_us = self.runtime.clock.now_us
            cars = {name: car_now(car.state, self._plan.layout, now_us) for name, car in self._cast.cars.items()}
            return cars, {name: queue_now(stop) for name, stop in self._cast.stops.items()}

    async def measures(self) -> Measures:
        """Of the riders who have left so far."""
        async with self._to_look("measures"):
            return self._cast.measures_so_far()

    async def predict_arrival(self, car: str, stop: str | int) -> float | None:
        """When a car's doors will start to open at a stop if no new call comes, or None if it cannot go there."""
        async with self._settled("predict_arrival"):
            names, now_us = self._plan.commands.names, self.runtime.clock.now_us
            state = self._cast.cars[names["car"][car]].state
            due_us = await predict_arrival(state, self._plan.layout, names["stop"][stop], now_us)
            return None if due_us is None else to_seconds(due_us)

    async def next_due(self, source: str) -> float | None:
        """When a source's next rider arrives, or None if it has no more."""
        async with self._settled("next_due"):
            upcoming = self._source(source).state.upcoming
            return upcoming.time if upcoming else None

    @property
    def actors(self) -> list[str]:
        return list(self.runtime.actors)

    def state_of(self, actor: str) -> Any:
        """A copy of an actor's state as it is now, even in the middle of an instant."""
        with in_file("state_of"):
            if actor not in self.runtime.actors:
                raise unknown("actor", actor, self.runtime.actors)
        return copy.deepcopy(self.runtime.actors[actor].saved_state())

    # Snapshots

    async def save(self, path: str | os.PathLike[str]) -> None:
        """Write a snapshot, for `open_snapshot`."""
        async with self._settled("save"):
            data = Snapshot.of(self._cast, self.runtime).encode()
        with replacing_bytes(Path(path), self._plan.files) as file:
            file.write(data)

    @asynccontextmanager
    async def fork(self, **options: Unpack[Options]) -> AsyncIterator["Simulation"]:
        """A second simulation that starts where this one stands. Neither affects the other."""
        async with self._settled("fork"):
            snapshot, parts = Snapshot.of(self._cast, self.runtime), copied_parts(self._cast, self.runtime)
        async with self._reopen(snapshot, parts, options) as other:
            yield other

    def close(self) -> None:
        """Called when its `async with` block ends."""
        self._closed = True
        self._end_feeds()

    def _end_feeds(self) -> None:
        for feed in list(self._feeds):
            feed.end()
        self.runtime.interrupt()
        self._driver.wake()

    def _note_outcome(self, rider: int) -> None:
        if rider in self._awaited:
            self.runtime.interrupt()

    def _over(self) -> bool:
        return self._result is not None or self._closed

    async def _run_out(self) -> None:
        """Until the building has nothing left to do. Timers of a user's own actors do not keep it going."""
        if len(self.runtime.actors) == len(self._cast.actors):
            await self._driver.drive(None, self._over)
            return
        due: float | None = max(self.now, to_seconds(self._plan.duration_us or 0))
        while due is not None and not self._over():
            await self._driver.drive(due, self._over)
            due = self.runtime.last_due(self._cast.actors)

    async def _conclude(self) -> None:
        self._cast.check_nobody_is_stranded()
        for stop in self._cast.stops.values():
            if stop.waiting:
                await self._tell(stop.name, EndWaiting())
        self._result = self._cast.result()
        self._end_feeds()

    @asynccontextmanager
    async def _settled(self, request: str) -> AsyncIterator[None]:
        """A caller's turn. A complaint about a value names the request."""
        self._check_open()
        async with self._driver.turn():
            self._check_open()
            with in_file(request):
                yield

    def _to_look(self, request: str) -> AbstractAsyncContextManager[None]:
        """While the clock waits for async code nothing changes, so that code too may look."""
        return nullcontext() if self.runtime.awaits_an_actor() and not self._over() else self._settled(request)

    async def _tell(self, actor: str, message: Message, at: float | None = None) -> None:
        self.runtime.send(actor, message, at)
        while not await self.runtime.run(self.now):
            pass

    def _source(self, name: str) -> TrafficSource:
        if name not in self._cast.sources:
            raise unknown("source", name, self._plan.sources.by_name)
        return self._cast.sources[name]

    def _check_open(self) -> None:
        if self._over():
            raise FinishedError
