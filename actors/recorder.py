"""The actor that keeps one flat record for each leg that has ended."""

from collections.abc import Callable

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hoistway.actors.layout import GroupSpec, Layout
from hoistway.actors.messages import Rider, RiderGaveUp, RidersAlighted, RiderUnserved
from hoistway.actors.records import ABANDONED, DELIVERED, NEVER, REASONS, RECORD, TRANSFERRED, UNSERVED, pack_record
from hoistway.actors.totals import Totals
from hoistway.runtime import Actor, subscribes

_BATCH_BYTES = 250_000


class RecorderState(Struct):
    packed: bytearray = bytearray()
    classes: dict[str, int] = {}
    changes: int = 0  # Legs that ended short of their trip.
    totals: Totals | None = None  # Of the trips that are no longer in `packed`.


class Recorder(Actor):
    """Names are stored as numbers: a stop's in the layout, a car's or group's in the plan, a class's in `state`.

    For a rider who gave up, `served_us` is when they did.
    """

    def __init__(self, layout: Layout, groups: list[GroupSpec], totals: Totals | None = None) -> None:
        """Given `totals`, it adds trips to those from time to time, and forgets them."""
        self.state = RecorderState(totals=totals)
        self.on_leg: Callable[[int, bytes], object] | None = None
        self._number = layout.number
        self._groups = {group.name: number for number, group in enumerate(groups)}
        cars = [car for group in groups for car in group.cars]
        self._cars = {car.name: (self._groups[car.group], number) for number, car in enumerate(cars)}

    @subscribes(RidersAlighted)
    def note_rides(self, alighted: RidersAlighted) -> None:
        car, stop, now_us = self._cars[alighted.car], alighted.stop, self.clock.now_us
        for ride in alighted.rides:
            outcome = DELIVERED
            if stop != ride.rider.bound_for:
                outcome = TRANSFERRED
                self.state.changes += 1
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
        return len(self.state.packed) // RECORD.itemsize + (self.state.totals.legs if self.state.totals else 0)

    def trips(self) -> int:
        """How many have ended."""
        return self.legs - self.state.changes

    def records(self, final: bool = False) -> NDArray[np.void]:
        """By rider and then by leg. `final` spares a copy, but no more can be recorded."""
        records = np.frombuffer(self.state.packed if final else self.state.packed.copy(), RECORD)
        order = np.argsort(records["rider"], kind="stable")
        for column in RECORD.names or ():
            records[column] = records[column][order]
        return records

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
        record = pack_record(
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
        state = self.state
        state.packed.extend(record)
        if self.on_leg:
            self.on_leg(rider.id, record)
        if state.totals and len(state.packed) > _BATCH_BYTES + state.totals.held_back * 2 * RECORD.itemsize:
            state.packed = bytearray(state.totals.add(self.records()).tobytes())
