"""A user's own dispatcher: what it is shown, and how its answers are checked."""

import math
from collections.abc import Awaitable, Mapping, Sequence
from numbers import Real
from typing import Protocol

from msgspec import Struct

from hoistway.actors.dispatch import STRATEGIES
from hoistway.actors.dispatch.estimator import approach
from hoistway.actors.dispatch.strategy import Parameters, Strategy, Verdict
from hoistway.actors.dispatch.view import Call, GroupView
from hoistway.actors.layout import DOWN, UP, Layout, Mode
from hoistway.actors.traffic import Later
from hoistway.runtime import to_seconds


class HallCall(Struct, frozen=True):
    """A call that needs a car. Nobody has got away from it since `since`."""

    now: float
    stop: str
    position: float
    direction: int
    since: float


class CarStatus(Struct, frozen=True):
    """What a controller knows of one car. `stop` is where it stands or, in flight, the first at which it still can."""

    name: str
    can_serve: bool
    stop: str
    position: float
    heading: int
    moving: bool
    speed: float  # Its rated speed.
    busy: bool  # Whether it has a rider or a call.
    on_the_way: bool  # Whether it can open at this call's stop without turning round.
    load_kg: float
    capacity_kg: float
    full: bool
    car_calls: tuple[str, ...]
    hall_calls: tuple[tuple[str, int], ...]
    estimated_wait: float  # For this call, or inf if it cannot serve it.


class FallBack(Struct, frozen=True, tag=True, array_like=True):
    """Stands for an answer that did not come in time, and names the built-in strategy that is to give it."""

    strategy: str


# A car's name; a cost in seconds for each car that might go; or None to be asked again when a car sets off or halts.
Answer = str | Mapping[str, float] | Later | FallBack | None
# A call that is put off this often will never be given a car.
_MOST_PUT_OFF = 10_000


class Chooser(Protocol):
    def __call__(self, call: HallCall, cars: Sequence[CarStatus], /) -> Answer: ...


class AsyncChooser(Protocol):
    def __call__(self, call: HallCall, cars: Sequence[CarStatus], /) -> Awaitable[Answer]: ...


class Own(Strategy[Parameters]):
    """A named car keeps its call unless it fills or fails. Costs are revised as those of a built-in strategy are."""

    tuning = Parameters

    def __init__(self, group: GroupView, layout: Layout, chooser: Chooser) -> None:
        super().__init__(group, layout, Parameters())
        self._chooser = chooser
        self._names = [car.spec.name for car in group.cars]

    def choose(self, cars: Sequence[int], call: Call, now_us: int) -> Verdict:
        stop = self.layout.names[call.stop]
        asked = HallCall(
            to_seconds(now_us), stop, self.layout.elevation(call.stop), call.direction, to_seconds(call.made_us)
        )
        statuses = tuple(self._status(index, index in cars, call, now_us) for index in range(len(self._names)))
        answer = self._chooser(asked, statuses)
        if answer is None:
            return None, math.inf
        if isinstance(answer, FallBack):
            self.group.fallbacks += 1
            built_in = STRATEGIES[answer.strategy]
            return built_in(self.group, self.layout, built_in.tuning()).cheapest(cars, call, now_us)
        if isinstance(answer, Later):
            call.put_off += 1
            if call.put_off > _MOST_PUT_OFF:
                raise ValueError(f"{self.group.dispatcher} has put off the call at {stop!r} {_MOST_PUT_OFF:,} times")
            return None, answer.seconds
        if isinstance(answer, CarStatus):
            raise ValueError(f"{self.group.dispatcher} answered with a car itself; give its name, as in car.name")
        said = f"{self.group.dispatcher} answered {answer!r:.200} for the call at {stop!r}"
        self.group.priced = isinstance(answer, Mapping)
        costs = answer.items() if isinstance(answer, Mapping) else [(answer, 0.0)]
        for name, cost in costs:
            if name not in self._names:
                raise ValueError(f"{said}, but there is no car {name!r:.100}; the cars are {', '.join(self._names)}")
            if not isinstance(cost, Real) or math.isnan(cost):
                raise ValueError(f"{said}, but a cost must be a number")
        priced = [(float(cost), self._names.index(name)) for name, cost in costs]
        if able := [each for each in priced if each[1] in cars]:
            least, best = min(able)
            return best, least
        if priced and not self.group.priced:
            # A car that is only kept for an overdue call is no mistake, and the question comes again.
            in_service = self.group.cars[priced[0][1]].spec.mode is Mode.NORMAL
            if not in_service or (call.suits is not None and answer not in call.suits):
                why = "cannot serve it" if in_service else "is not in service"
                raise ValueError(f"{said}, but {answer} {why}; choose among those with can_serve")
        return None, math.inf

    def cheapest(self, cars: Sequence[int], call: Call, now_us: int) -> tuple[int, float]:
        index, cost = self.choose(cars, call, now_us)
        return cars[0] if index is None else index, cost

    def better_car(self, others: Sequence[int], call: Call, now_us: int) -> tuple[float, int]:
        assert call.car is not None
        if self.group.priced:
            return super().better_car(others, call, now_us)
        if not self.group.cars[call.car].full:
            return 0.0, call.car
        index, _ = self.choose([call.car, *others], call, now_us)
        return (0.0, call.car) if index is None or index == call.car else (1.0, index)

    def _status(self, index: int, can_serve: bool, call: Call, now_us: int) -> CarStatus:
        car, flights, names = self.group.cars[index], self.flights[index], self.layout.names
        here, wait = car.first_stop(flights, now_us), math.inf
        if can_serve:
            wait = approach(car, flights, self.group.demand, call.stop, call.direction, now_us, to_seconds(now_us))[0]
        halls = [(stop, way) for way, stops in ((UP, car.ups), (DOWN, car.downs)) for stop in self._named(stops)]
        return CarStatus(
            name=car.spec.name,
            can_serve=can_serve,
            stop=names[here],
            position=self.layout.elevation(here),
            heading=car.heading,
            moving=car.target is not None,
            speed=car.spec.motion.speed,
            busy=car.busy,
            on_the_way=car.can_open_at(call.stop, flights, now_us),
            load_kg=car.load_kg,
            capacity_kg=car.spec.capacity_kg,
            full=car.full,
            car_calls=self._named(car.car_calls),
            hall_calls=tuple(halls),
            estimated_wait=max(0.0, wait),
        )

    def _named(self, stops: int) -> tuple[str, ...]:
        return tuple(self.layout.names[stop] for stop in range(stops.bit_length()) if stops >> stop & 1)
