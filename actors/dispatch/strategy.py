"""What all dispatch strategies share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from typing import Annotated, ClassVar, Generic, TypeVar

import msgspec
from msgspec import Meta, Struct

from hoistway.actors.dispatch.view import Call, GroupView
from hoistway.actors.layout import Control, Layout
from hoistway.actors.motion import flights_between

Amount = Annotated[float, Meta(ge=0, le=1e6)]
# A car, and its cost in seconds. Or else None, and how long to wait before asking again (inf: until something happens).
Verdict = tuple[int | None, float]


class Parameters(Struct, frozen=True, forbid_unknown_fields=True, kw_only=True):
    # A call changes cars only for a clear gain, so that it does not flit between two.
    worth_moving: Annotated[float, Meta(ge=0.1, le=1e6)] = 3.0


Tuning = TypeVar("Tuning", bound=Parameters)


class Strategy(ABC, Generic[Tuning]):
    """Prices hall calls. It reads the view, and keeps nothing of its own that changes."""

    control: ClassVar[Control] = Control.COLLECTIVE
    times_calls: ClassVar[bool] = False  # Whether it needs to know how calls have been answered.
    tuning: type[Tuning]

    def __init__(self, group: GroupView, layout: Layout, parameters: Tuning | None = None) -> None:
        self.group = group
        self.layout = layout
        self.parameters = parameters or msgspec.convert(group.parameters, self.tuning, strict=False)
        self.flights = [flights_between(layout.positions, car.spec.motion) for car in group.cars]
        served = {stop for serves in {car.spec.serves for car in group.cars} for stop in serves}
        self.served = sorted(map(layout.number.__getitem__, served))

    @abstractmethod
    def cheapest(self, cars: Sequence[int], call: Call, now_us: int) -> tuple[int, float]:
        """Which of these cars should take a call that none of them has, and at what cost in seconds."""

    def choose(self, cars: Sequence[int], call: Call, now_us: int) -> Verdict:
        """As `cheapest`, but free to put the choice off."""
        return self.cheapest(cars, call, now_us)

    def better_car(self, others: Sequence[int], call: Call, now_us: int) -> tuple[float, int]:
        """How much more than `worth_moving` the best of these cars saves by taking a call from the car that has it."""
        assert call.car is not None
        holder = self.group.cars[call.car]
        route = holder.route
        holder.mark_call(call.stop, call.direction, False)
        _, staying = self.cheapest([call.car], call, now_us)
        holder.mark_call(call.stop, call.direction, True)
        holder.route = route
        best, moving = self.cheapest(others, call, now_us)
        return staying - moving - self.parameters.worth_moving, best

    def doubts(self, departed: int, free: Sequence[int], now_us: int) -> Iterable[tuple[Call, Sequence[int]]]:
        """When a car sets off, the calls worth another look, each with the cars to consider."""
        return ()

    def posts(self) -> list[int]:
        """Where each car parks by default, if the strategy has its own idea."""
        return []
