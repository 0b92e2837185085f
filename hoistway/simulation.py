"""From a scenario to actors, and from their work to a result."""

import math
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager
from typing import Unpack

import trio

from hoistway.actors.busy_period import BusyPeriodActor
from hoistway.actors.commands import AnyCommand
from hoistway.actors.dispatch.dispatcher import Dispatcher
from hoistway.actors.elevator import Elevator
from hoistway.actors.layout import (
    DEFAULT_CLASS,
    OPERATOR,
    Layout,
    car_address,
    dispatcher_address,
    source_address,
    stop_address,
)
from hoistway.actors.messages import EndWaiting
from hoistway.actors.operator import Operator
from hoistway.actors.prediction import predict_arrival
from hoistway.actors.recorder import Recorder
from hoistway.actors.stop import Stop
from hoistway.actors.traffic import Arrival, PoissonSource
from hoistway.actors.traffic.settings import Changes
from hoistway.actors.traffic.source import ChangeTraffic, SpawnRider, TrafficSource
from hoistway.inputs import limits
from hoistway.inputs.dispatchers import DispatcherChoice
from hoistway.inputs.errors import in_file, unknown
from hoistway.inputs.loading import ScenarioLike, checked
from hoistway.inputs.plan import OwnSources, Plan, make_plan
from hoistway.inputs.sources import SPAWNED
from hoistway.inputs.times import parse_moment
from hoistway.measures.up_peak import USUAL_LOADING, UpPeak, calculate_up_peak
from hoistway.result import Result
from hoistway.rider_table import RiderTable
from hoistway.runtime import Limits, Message, Observer, Runtime, SimulationError, open_runtime, to_seconds

# A whole passenger list may arrive in one instant, so the limit on an instant grows with the traffic.
_MESSAGES_PER_RIDER = 20


class Simulation:
    """A building that runs when told to. Get one from `open_simulation`."""

    def __init__(self, plan: Plan, runtime: Runtime, own_tasks: bool) -> None:
        self.runtime = runtime
        self._plan = plan
        self._turn = trio.StrictFIFOLock()
        self._result: Result | None = None
        layout, orders = plan.layout, plan.scenario.busy_periods.orders
        self._recorder = Recorder(layout, plan.groups)
        self._busy = BusyPeriodActor(plan.targets, orders, to_seconds(plan.warmup_us)) if orders else None
        self._cars = {car.name: Elevator(car, layout) for car in plan.cars}
        self._dispatchers = {
            group.name: Dispatcher(group, layout, own) for group, own in zip(plan.groups, plan.choosers, strict=True)
        }
        self._stops = {stop: Stop(stop, plan.router) for stop in layout.names}
        self._sources = {
            name: TrafficSource(source, layout, plan.duration_us)
            for name, source in (plan.sources.by_name | {SPAWNED: ()}).items()
        }
        actors = {
            "busy_periods": self._busy,
            "recorder": self._recorder,
            OPERATOR: Operator(plan.groups, plan.events),
            **{stop_address(name): stop for name, stop in self._stops.items()},
            **{dispatcher_address(name): dispatcher for name, dispatcher in self._dispatchers.items()},
            **{car_address(name): car for name, car in self._cars.items()},
            **{source_address(name): source for name, source in self._sources.items()},
        }
        for name, actor in actors.items():
            if actor is not None:
                runtime.add(name, actor, own_task=own_tasks)
        self._own_actors = set(runtime.actors)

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
        return min(1.0, self._recorder.legs / max(1.0, self._plan.sources.expected_riders))

    async def run_until(self, moment: float | str) -> None:
        """Run up to and including an instant: seconds into the run, or text such as "15min" or "08:30"."""
        async with self._settled("run_until"):
            await self.runtime.run(parse_moment(moment, self._plan.start) if isinstance(moment, str) else moment)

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
            await self._tell(source_address(SPAWNED), SpawnRider(trip))
            return self._sources[SPAWNED].state.last_rider

    async def send(self, command: AnyCommand) -> None:
        """Carry out a command now, or at the time that it gives."""
        if not isinstance(command, AnyCommand):
            raise TypeError(f"send takes one of hoistway.commands, not {command!r}")
        async with self._settled(type(command).__name__):
            due_us, spelled = self._plan.commands.checked(checked(command, type(command)), self.runtime.clock.now_us)
            await self._tell(OPERATOR, spelled, to_seconds(due_us))

    async def predict_arrival(self, car: str, stop: str | int) -> float | None:
        """When a car's doors will start to open at a stop if no new call comes, or None if it cannot go there."""
        async with self._settled("predict_arrival"):
            names, now_us = self._plan.commands.names, self.runtime.clock.now_us
            state = self._cars[names["car"][car]].state
            due_us = await predict_arrival(state, self._plan.layout, names["stop"][stop], now_us)
            return None if due_us is None else to_seconds(due_us)

    async def change_traffic(self, source: str, **changes: Unpack[Changes]) -> None:
        """Change a Poisson source's settings. Its next rider is drawn afresh from now."""
        async with self._settled("change_traffic"):
            poisson = self._source(source).source
            if not isinstance(poisson, PoissonSource):
                raise ValueError(f"{source!r} is not a Poisson source")
            new = poisson.state.settings.updated(**changes)
            poisson.samplers_for(new)
            if new.expected_arrivals(self.now, to_seconds(self._plan.duration_us or math.inf)) > limits.RIDERS:
                raise ValueError(f"that comes to more than {limits.RIDERS:,} riders, which is the limit")
            await self._tell(source_address(source), ChangeTraffic(new))

    async def next_due(self, source: str) -> float | None:
        """When a source's next rider arrives, or None if it has no more."""
        async with self._settled("next_due"):
            upcoming = self._source(source).state.upcoming
            return upcoming.time if upcoming else None

    async def finish(self) -> Result:
        """Run until arrivals have ended and everyone has left. Those whom nothing will ever take are unserved."""
        self._check_caller()
        async with self._turn:
            if self._result is None:
                await self._run_out()
                self._check_nobody_is_stranded()
                for stop in self._stops.values():
                    if stop.waiting:
                        self.runtime.send(stop.name, EndWaiting())
                await self.runtime.run(self.now)
                self._result = self._measure()
            return self._result

    async def _run_out(self) -> None:
        """Until the building has nothing left to do. Timers of a user's own actors do not keep it going."""
        if len(self.runtime.actors) == len(self._own_actors):
            await self.runtime.run()
            return
        due: float | None = max(self.now, to_seconds(self._plan.duration_us or 0))
        while due is not None:
            await self.runtime.run(due)
            due = self.runtime.last_due(self._own_actors)

    def _check_caller(self) -> None:
        if self.runtime.called_from_a_handler():
            raise RuntimeError('the simulation is waiting for this actor; use self.send("operator", command) instead')

    def _check_nobody_is_stranded(self) -> None:
        for group, dispatcher in self._dispatchers.items():
            if calls := dispatcher.stranded():
                oldest = min(calls, key=lambda call: call.made_us)
                stop = self._plan.layout.names[oldest.stop]
                raise SimulationError(
                    f"{dispatcher.state.dispatcher} has stranded riders in group {group!r}: at {self.now:g} s no car is"
                    f" moving and nobody is due, but it has given no car to {len(calls)} of the calls. The oldest is"
                    f" {'up' if oldest.direction > 0 else 'down'} from {stop!r}, made at"
                    f" {to_seconds(oldest.made_us):g} s, with {self._stops[stop].waiting} waiting at that stop"
                )

    def _measure(self) -> Result:
        plan, recorder = self._plan, self._recorder
        records = recorder.records()
        last_us = max(int(records[column].max(initial=0)) for column in ("arrived_us", "served_us", "alighted_us"))
        ended_us = max(plan.duration_us or 0, last_us)
        groups = [group.name for group in plan.groups]
        riders = RiderTable(records, plan.layout.names, groups, list(self._cars), list(recorder.state.classes))
        busy_periods = self._busy.finish(ended_us) if self._busy else []
        return Result(plan, riders, [car.state for car in self._cars.values()], busy_periods, ended_us)

    @asynccontextmanager
    async def _settled(self, request: str) -> AsyncIterator[None]:
        """A caller's turn, with nothing pending at this instant. A complaint about a value names the request."""
        self._check_caller()
        async with self._turn:
            self._check_unfinished()
            await self.runtime.run(self.now)
            with in_file(request):
                yield

    async def _tell(self, actor: str, message: Message, at: float | None = None) -> None:
        self.runtime.send(actor, message, at)
        await self.runtime.run(self.now)

    def _source(self, name: str) -> TrafficSource:
        if name not in self._sources:
            raise unknown("source", name, self._plan.sources.by_name)
        return self._sources[name]

    def _check_unfinished(self) -> None:
        if self._result is not None:
            raise RuntimeError("this simulation has finished")


@asynccontextmanager
async def open_simulation(
    scenario: ScenarioLike,
    *,
    seed: int | None = None,
    sources: OwnSources | None = None,
    dispatcher: DispatcherChoice = None,
    observer: Observer | None = None,
    own_tasks: bool = False,
) -> AsyncIterator[Simulation]:
    """A simulation at time zero. `sources` adds your own traffic by name, and `observer` is shown every message.

    With `own_tasks`, every actor runs in its own trio task. That is much slower, and changes no result.
    """
    async with open_plan(make_plan(scenario, sources, dispatcher, seed=seed), observer, own_tasks) as simulation:
        yield simulation


@asynccontextmanager
async def open_plan(plan: Plan, observer: Observer | None = None, own_tasks: bool = False) -> AsyncIterator[Simulation]:
    per_instant = Limits().messages_per_instant + _MESSAGES_PER_RIDER * int(plan.sources.expected_riders)
    async with open_runtime(limits=Limits(messages_per_instant=per_instant), observer=observer) as runtime:
        yield Simulation(plan, runtime, own_tasks)


def run(
    scenario: ScenarioLike,
    *,
    seed: int | None = None,
    sources: OwnSources | None = None,
    dispatcher: DispatcherChoice = None,
    observer: Observer | None = None,
) -> Result:
    """Simulate a scenario to its end. Inside trio, use `open_simulation`."""

    async def to_the_end() -> Result:
        async with open_plan(make_plan(scenario, sources, dispatcher, seed=seed), observer) as simulation:
            return await simulation.finish()

    return trio.run(to_the_end)


def layout_of(scenario: ScenarioLike) -> Layout:
    """A scenario's stops, to build a source on."""
    return make_plan(scenario).layout


def sources_of(scenario: ScenarioLike, *, seed: int | None = None) -> dict[str, Iterable[Arrival]]:
    """A scenario's sources by name, fresh, giving the same riders that a run would see."""
    return make_plan(scenario, seed=seed).sources.by_name


def up_peak(scenario: ScenarioLike, *, loading: float = USUAL_LOADING) -> dict[str, UpPeak | None]:
    """The classical calculation for each group, with cars that leave this full. Nothing is simulated."""
    if not 0 < loading <= 1:
        raise ValueError(f"loading is a share of capacity, above 0 and at most 1, not {loading}")
    plan = make_plan(scenario, traffic=[])
    return {group.name: calculate_up_peak(group, plan.router, loading) for group in plan.groups}
