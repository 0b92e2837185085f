"""The actors of one building."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from hoistway.actors.busy_period import BusyPeriodActor
from hoistway.actors.dispatch.dispatcher import Dispatcher
from hoistway.actors.dispatch.own import Answer, CarStatus, Chooser, HallCall
from hoistway.actors.elevator import Elevator
from hoistway.actors.layout import OPERATOR, car_address, dispatcher_address, source_address, stop_address
from hoistway.actors.operator import Operator
from hoistway.actors.recorder import Recorder
from hoistway.actors.stop import Stop
from hoistway.actors.traffic import Arrival, PassengerList, PoissonSource
from hoistway.actors.traffic.source import TrafficSource
from hoistway.inputs.plan import Plan
from hoistway.inputs.sources import SPAWNED
from hoistway.result import Result
from hoistway.rider_table import RiderTable
from hoistway.runtime import Actor, Limits, Runtime, SimulationError, to_seconds

# A whole passenger list may arrive in one instant, so the limit on an instant grows with the traffic.
_MESSAGES_PER_RIDER = 20


def limits_for(plan: Plan) -> Limits:
    return Limits(Limits().messages_per_instant + _MESSAGES_PER_RIDER * int(plan.sources.expected_riders))


class Cast:
    """`answered`, if set, is told each answer that the program's own dispatchers and sources give."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.answered: Callable[[object], None] | None = None
        layout, orders = plan.layout, plan.scenario.busy_periods.orders
        self.recorder = Recorder(layout, plan.groups)
        self.busy = BusyPeriodActor(plan.targets, orders, to_seconds(plan.warmup_us)) if orders else None
        self.operator = Operator(plan.groups, plan.events)
        self.cars = {car.name: Elevator(car, layout) for car in plan.cars}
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
        for name, actor in self.actors.items():
            runtime.add(name, actor, own_task=own_tasks, start=False)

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
        plan, recorder = self.plan, self.recorder
        records = recorder.records()
        last_us = max(int(records[column].max(initial=0)) for column in ("arrived_us", "served_us", "alighted_us"))
        ended_us = max(plan.duration_us or 0, last_us)
        groups = [group.name for group in plan.groups]
        riders = RiderTable(records, plan.layout.names, groups, list(self.cars), list(recorder.state.classes))
        busy_periods = self.busy.finish(ended_us) if self.busy else []
        return Result(plan, riders, [car.state for car in self.cars.values()], busy_periods, ended_us)

    def _asking(self, own: Chooser) -> Chooser:
        def ask(call: HallCall, cars: Sequence[CarStatus]) -> Answer:
            answer = own(call, cars)
            if self.answered:
                self.answered(answer)
            return answer

        return ask

    def _drawing(self, name: str) -> Iterable[Arrival]:
        def draw() -> Arrival | None:
            arrival = next(self.streams[name], None)
            if self.answered:
                self.answered(arrival)
            return arrival

        drawn: Iterator[Arrival] = iter(draw, None)
        return drawn
