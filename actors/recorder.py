"""The actor that keeps one flat record for each leg that has ended."""

import struct

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hoistway.actors.layout import GroupSpec, Layout
from hoistway.actors.messages import Rider, RiderGaveUp, RidersAlighted, RiderUnserved
from hoistway.runtime import Actor, subscribes

NEVER = -1
OUTCOMES = ("delivered", "transferred", "abandoned", "unserved")
DELIVERED, TRANSFERRED, ABANDONED, UNSERVED = range(len(OUTCOMES))
REASON_WORDS = {
    "same_stop": "already at their destination",
    "too_heavy": "too heavy or too large for any car",
    "no_route": "no cars connect their stops",
    "not_allowed": "their class may not use the stops or groups needed",
    "stop_closed": "a stop that they needed never reopened",
    "no_service": "the cars that they needed never came back into service",
}
REASONS = ("", *REASON_WORDS)
STRANDED = [REASONS.index("stop_closed"), REASONS.index("no_service")]

_FIELDS = {
    "rider": "q",
    "weight": "d",
    "arrived_us": "q",
    "served_us": "q",
    "boarded_us": "q",
    "opened_us": "q",
    "alighted_us": "q",
    "origin": "h",
    "destination": "h",
    "bound_for": "h",
    "group": "h",
    "car": "h",
    "class": "h",
    "outcome": "b",
    "reason": "b",
}
_RECORD = np.dtype([(name, f"<{code}") for name, code in _FIELDS.items()])
_pack = struct.Struct("<" + "".join(_FIELDS.values())).pack


class RecorderState(Struct):
    packed: bytearray = bytearray()
    classes: dict[str, int] = {}


class Recorder(Actor):
    """Names are stored as numbers: a stop's in the layout, a car's or group's in the plan, a class's in `state`.

    For a rider who gave up, `served_us` is when they did.
    """

    def __init__(self, layout: Layout, groups: list[GroupSpec]) -> None:
        self.state = RecorderState()
        self._number = layout.number
        self._groups = {group.name: number for number, group in enumerate(groups)}
        cars = [car for group in groups for car in group.cars]
        self._cars = {car.name: (self._groups[car.group], number) for number, car in enumerate(cars)}

    @subscribes(RidersAlighted)
    def note_rides(self, alighted: RidersAlighted) -> None:
        car, stop, now_us = self._cars[alighted.car], alighted.stop, self.clock.now_us
        for ride in alighted.rides:
            outcome = DELIVERED if stop == ride.rider.bound_for else TRANSFERRED
            self._note(ride.rider, (ride.served_us, ride.boarded_us, alighted.opened_us, now_us), stop, car, outcome)

    @subscribes(RiderGaveUp)
    def note_giving_up(self, gave_up: RiderGaveUp) -> None:
        rider, group = gave_up.rider, NEVER if gave_up.group is None else self._groups[gave_up.group]
        self._note(rider, (self.clock.now_us, NEVER, NEVER, NEVER), rider.destination, (group, NEVER), ABANDONED)

    @subscribes(RiderUnserved)
    def note_unserved(self, unserved: RiderUnserved) -> None:
        rider, reason = unserved.rider, REASONS.index(unserved.reason)
        self._note(rider, (NEVER, NEVER, NEVER, NEVER), rider.bound_for, (NEVER, NEVER), UNSERVED, reason)

    @property
    def legs(self) -> int:
        return len(self.state.packed) // _RECORD.itemsize

    def records(self) -> NDArray[np.void]:
        """A copy of the records, by rider and then by leg."""
        records = np.frombuffer(self.state.packed, _RECORD)
        return records[np.argsort(records["rider"], kind="stable")]

    def _note(
        self,
        rider: Rider,
        instants_us: tuple[int, int, int, int],
        destination: str,
        group_and_car: tuple[int, int],
        outcome: int,
        reason: int = 0,
    ) -> None:
        number, classes = self._number, self.state.classes
        served, boarded, opened, alighted = instants_us
        group, car = group_and_car
        record = _pack(
            rider.id,
            rider.weight,
            rider.arrived_us,
            served,
            boarded,
            opened,
            alighted,
            number[rider.origin],
            number[destination],
            number[rider.bound_for],
            group,
            car,
            classes.setdefault(rider.rider_class, len(classes)),
            outcome,
            reason,
        )
        self.state.packed.extend(record)
