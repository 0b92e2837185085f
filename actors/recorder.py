"""The actor that keeps one flat record for each leg that has ended."""

import struct

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hoistway.actors.layout import Layout
from hoistway.actors.messages import Rider, RidersAlighted, RiderUnserved
from hoistway.runtime import Actor, subscribes

NEVER = -1
OUTCOMES = ("delivered", "transferred", "abandoned", "unserved")
DELIVERED, TRANSFERRED, ABANDONED, UNSERVED = range(len(OUTCOMES))
REASONS = ("", "same_stop", "too_heavy", "no_route")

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
    "car": "h",
    "class": "h",
    "outcome": "b",
    "reason": "b",
}
_RECORD = np.dtype([(name, f"<{code}") for name, code in _FIELDS.items()])
_pack = struct.Struct("<" + "".join(_FIELDS.values())).pack


class RecorderState(Struct):
    packed: bytearray = bytearray()
    cars: dict[str, int] = {}
    classes: dict[str, int] = {}


class Recorder(Actor):
    """Names are stored as numbers: a stop's in the layout, and a car's or class's in `state`."""

    def __init__(self, layout: Layout, cars: list[str]) -> None:
        self._number = layout.number
        self.state = RecorderState(cars={car: number for number, car in enumerate(cars)})

    @subscribes(RidersAlighted)
    def note_rides(self, alighted: RidersAlighted) -> None:
        car, now_us = self.state.cars[alighted.car], self.clock.now_us
        for ride in alighted.rides:
            self._note(ride.rider, DELIVERED, 0, car, ride.served_us, ride.boarded_us, alighted.opened_us, now_us)

    @subscribes(RiderUnserved)
    def note_unserved(self, unserved: RiderUnserved) -> None:
        self._note(unserved.rider, UNSERVED, REASONS.index(unserved.reason), NEVER, NEVER, NEVER, NEVER, NEVER)

    @property
    def legs(self) -> int:
        return len(self.state.packed) // _RECORD.itemsize

    def records(self) -> NDArray[np.void]:
        """A copy of the records, by rider and then by leg."""
        records = np.frombuffer(self.state.packed, _RECORD)
        return records[np.argsort(records["rider"], kind="stable")]

    def _note(
        self, rider: Rider, outcome: int, reason: int, car: int, served: int, boarded: int, opened: int, alighted: int
    ) -> None:
        state = self.state
        state.packed.extend(
            _pack(
                rider.id,
                rider.weight,
                rider.arrived_us,
                served,
                boarded,
                opened,
                alighted,
                self._number[rider.origin],
                self._number[rider.destination],
                car,
                state.classes.setdefault(rider.rider_class, len(state.classes)),
                outcome,
                reason,
            )
        )
