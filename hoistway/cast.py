"""The actors of one building."""

import copy
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

from hoistway.actors.busy_period import BusyPeriodActor
from hoistway.actors.dispatch import STRATEGIES
from hoistway.actors.dispatch.dispatcher import Dispatcher
from hoistway.actors.dispatch.own import Answer, CarStatus, Chooser, HallCall
from hoistway.actors.elevator import Elevator
from hoistway.actors.layout import OPERATOR, car_address, dispatcher_address, source_address, stop_address
from hoistway.actors.operator import Operator
from hoistway.actors.recorder import Recorder
from hoistway.actors.stop import Stop
from hoistway.actors.totals import Totals, last_instant_us
from hoistway.actors.traffic import Arrival, Later, PassengerList, PoissonSource
from hoistway.actors.traffic.source import TrafficSource
from hoistway.guests import Guests, holder_of
from hoistway.inputs.errors import in_file, unknown
from hoistway.inputs.plan import Plan
from hoistway.inputs.sources import SPAWNED
from hoistway.inputs.waiting import Patience, is_async, waiting_for
from hoistway.measures.riders import Legs, Measures
from hoistway.measures.running import measures_of
from hoistway.measures.statistics import Window
from hoistway.options import Options
from hoistway.result import Result
from hoistway.rider_table import RiderTable
from hoistway.runtime import Actor, Limits, Runtime, SimulationError, to_seconds

# A whole passenger list may arrive in one instant, so the limit on an instant grows with the traffic.
_MESSAGES_PER_RIDER = 20


class Cast:
    """`answered`, if set, is told each answer that the program's own dispatchers and sources give."""

    def __init__(self, plan: Plan, options: Options) -> None:
        self.plan = plan
        self._patience = patience = _patience(options)
        per_instant = Limits().messages_per_instant + _MESSAGES_PER_RIDER * int(plan.sources.expected_riders)
        self.limits = Limits(messages_per_instant=per_instant, answer_time=patience.seconds)
        for source in filter(None, plan.sources.awaited.values()):
            source.patience = patience
        self.guests = Guests()
        for group, own in zip(plan.groups, plan.choosers, strict=True):
            self.guests.note(f"the dispatcher of group {group.name!r}", holder_of(own))
        self.answered: Callable[[object], None] | None = None
        layout, orders = plan.layout, plan.scenario.busy_periods.orders
        end_us = plan.duration_us - plan.cooldown_us if plan.duration_us and plan.cooldown_us else sys.maxsize
        self.recorder = Recorder(layout, plan.groups, None if plan.keeps_riders else Totals(plan.warmup_us, end_us))
        self.busy = BusyPeriodActor(plan.targets, orders, to_seconds(plan.warmup_us)) if orders else None
        self.operator = Operator(plan.groups, plan.events, plan.commands.checked)
        self.cars = {car.name: Elevator(car, layout, plan.keeps_riders) for car in plan.cars}
        self.dispatchers = {
            group.name: Dispatcher(group, layout, own and self._asking(own))
            for group, own in zip(plan.groups, plan.choosers, strict=True)
        }
        self.stops = {stop: Stop(stop, plan.router) for stop in layout.names}
        self.streams = {
            name: iter(source)
            for name, source in plan.sources.by_name.items()
            if not isinstance(source, PassengerList | PoissonSource)
        }
        self.sources = {
            name: TrafficSource(self._drawing(name) if name in self.streams else source, layout, plan.duration_us)
            for name, source in (plan.sources.by_name | {SPAWNED: ()}).items()
        }
        self.actors: dict[str, Actor] = {
            **({"busy_periods": self.busy} if self.busy else {}),
            "recorder": self.recorder,
            OPERATOR: self.operator,
            **{stop_address(name): stop for name, stop in self.stops.items()},
            **{dispatcher_address(name): dispatcher for name, dispatcher in self.dispatchers.items()},
            **{car_address(name): car for name, car in self.cars.items()},
            **{source_address(name): source for name, source in self.sources.items()},
        }

    def enter(self, runtime: Runtime, own_tasks: bool = False) -> None:
        choosers = zip(self.plan.groups, self.plan.choosers, strict=True)
        bridged = {dispatcher_address(group.name) for group, own in choosers if is_async(own)}
        bridged |= set(map(source_address, self.plan.sources.awaited))
        for name, actor in self.actors.items():
            runtime.add(name, actor, own_task=own_tasks, bridged=name in bridged, start=False)
        runtime.on_add.append(self.guests.admit)

    def check_nobody_is_stranded(self) -> None:
        for group, dispatcher in self.dispatchers.items():
            if calls := dispatcher.stranded():
                oldest = min(calls, key=lambda call: call.made_us)
                stop = self.plan.layout.names[oldest.stop]
                raise SimulationError(
                    f"{dispatcher.state.dispatcher} has stranded riders in group {group!r}: at {dispatcher.now:g} s no"
                    f" car is moving and nobody is due, but it has given no car to {len(calls)} of the calls. The"
                    f" oldest is {'up' if oldest.direction > 0 else 'down'} from {stop!r}, made at"
                    f" {to_seconds(oldest.made_us):g} s, with {self.stops[stop].waiting} waiting at that stop"
                )

    def result(self) -> Result:
        plan, totals, records = self.plan, self._totals(), self.recorder.records(final=True)
        ended_us = max(plan.duration_us or 0, totals.last_us if totals else last_instant_us(records))
        busy_periods = self.busy.finish(ended_us) if self.busy else []
        fallbacks = {name: each.state.fallbacks for name, each in self.dispatchers.items() if each.state.fallbacks}
        if totals:
            return Result(plan, measures_of(totals), [], busy_periods, ended_us, fallbacks)
        groups = [group.name for group in plan.groups]
        riders = RiderTable(records, plan.layout.names, groups, list(self.cars), list(self.recorder.state.classes))
        return Result(plan, riders, [car.state for car in self.cars.values()], busy_periods, ended_us, fallbacks)

    def measures_so_far(self) -> Measures:
        if totals := self._totals():
            return measures_of(totals)
        now_us = self.recorder.clock.now_us
        return Legs(self.recorder.records(), Window(self.plan.warmup_us, now_us, False), now_us).overall()

    async def aclose(self) -> None:
        for source in filter(None, self.plan.sources.awaited.values()):
            await source.aclose()

    def _totals(self) -> Totals | None:
        if totals := copy.deepcopy(self.recorder.state.totals):
            totals.add(self.recorder.records())
        return totals

    def _asking(self, given: Any) -> Chooser:
        own: Chooser = waiting_for(given, self._patience) if is_async(given) else given

        def ask(call: HallCall, cars: Sequence[CarStatus]) -> Answer:
            answer = own(call, cars)
            if self.answered:
                self.answered(answer)
            return answer

        return ask

    def _drawing(self, name: str) -> Iterator[Arrival | Later]:
        def draw() -> Arrival | Later | None:
            arrival: Arrival | Later | None = next(self.streams[name], None)
            if self.answered:
                self.answered(arrival)
            return arrival

        return iter(draw, None)


def _patience(options: Options) -> Patience:
    patience = Patience(options.get("answer_limit", Patience().seconds), options.get("fallback"))
    with in_file("answer_limit"):
        if not patience.seconds > 0:
            raise ValueError(f"must be more than 0 seconds, not {patience.seconds}")
    with in_file("fallback"):
        if patience.fallback is not None and patience.fallback not in STRATEGIES:
            raise unknown("dispatcher", patience.fallback, STRATEGIES)
    return patience
