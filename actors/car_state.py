"""All that a car knows of itself. Stops are numbers, and sets of them are bit masks."""

import struct
from enum import Enum

import numpy as np
from msgspec import Struct

from hoistway.actors.layout import STANDARD_RIDER_KG, CarSpec
from hoistway.actors.messages import Ride
from hoistway.actors.motion import Motion

_FLIGHT_FIELDS = {"departed_us": "q", "load_kg": "f", "places": "f", "origin": "h", "target": "h", "opened": "?"}
FLIGHT = np.dtype([(name, f"<{code}") for name, code in _FLIGHT_FIELDS.items()])
pack_flight = struct.Struct("<" + "".join(_FLIGHT_FIELDS.values())).pack


class Phase(Enum):
    HALTED = "halted"
    FLYING = "flying"
    VISITING = "visiting"


HALTED, FLYING, VISITING = Phase


class CarState(Struct):
    spec: CarSpec
    motion: Motion  # Catches up with the spec's when the car next stands.
    at: int  # The stop where it stands, or that it last left.
    phase: Phase = HALTED
    since_us: int = 0  # When the flight or the visit began.
    closes_us: int = 0
    ends_us: int = 0  # When the visit ends.
    timer: int = 0  # Ends the flight or the visit.
    heading: int = 0
    target: int = 0
    parking: int | None = None
    car_calls: int = 0
    ups: int = 0
    downs: int = 0
    aboard: dict[int, list[Ride]] = {}  # By where they get out.
    persons: int = 0
    places: float = 0.0
    load_kg: float = 0.0
    full: bool = False  # A full car passes hall calls.

    reserved: bool = False

    operated: bool = False  # Whether any command has touched the building, so that the rest may matter.
    closed: int = 0
    orders: list[int] = []
    hold_us: int = 0  # For the next opening.

    flights: bytearray = bytearray()  # A FLIGHT record for each that has ended.
    specs: list[tuple[int, CarSpec]] = []  # Each spec that it has had, and since when.

    def add_load(self, persons: int, places: float, load_kg: float) -> None:
        spec = self.spec
        persons = self.persons = self.persons + persons
        if not persons:
            # Exactly zero, so that rounding errors cannot build up over a run.
            self.places = self.load_kg = 0.0
            self.full = False
            return
        places = self.places = self.places + places
        load_kg = self.load_kg = self.load_kg + load_kg
        room_kg = spec.capacity_kg - load_kg
        self.full = (
            places > spec.capacity_persons - 0.999
            or (room_kg < STANDARD_RIDER_KG and room_kg * persons < load_kg)
            or load_kg > spec.bypass_load * spec.capacity_kg
            or places > spec.bypass_load * spec.capacity_persons
        )

    def move_riders(self, stop: int, to: int) -> None:
        """Those who were to get out at one stop will get out at another."""
        riders = self.aboard.pop(stop)
        self.aboard.setdefault(to, []).extend(riders)
        self.car_calls = self.car_calls & ~(1 << stop) | 1 << to
