"""Whether the states that a snapshot held make sense in its building."""

from collections.abc import Mapping

import numpy as np
from msgspec import structs

from hoistway.actors.car_state import FLIGHT
from hoistway.actors.commands import PAUSE_FIELDS
from hoistway.actors.records import NEVER, OUTCOMES, REASONS, RECORD
from hoistway.cast import Cast


def check_restored(cast: Cast) -> None:
    """An actor that trips over its state is named in a `SimulationError`. These parts would fail elsewhere, or hang."""
    stops, classes = len(cast.plan.layout.names), len(cast.recorder.state.classes)
    for planned in cast.plan.cars:
        state = cast.cars[planned.name].state
        for spec in (cast.operator.state.cars[planned.name], state.spec, *(spec for _, spec in state.specs)):
            pauses_us = (getattr(spec, name) for name in PAUSE_FIELDS.values())
            ratings = *structs.astuple(spec.motion), spec.capacity_kg, spec.drive.efficiency
            if not all(rating > 0 for rating in ratings) or min(pauses_us) < 0:
                raise ValueError(f"{planned.name} has a limit or a door time that no car can have")
            if (spec.name, spec.serves) != (planned.name, planned.serves):
                raise ValueError(f"{planned.name} is not the car that the scenario has")
        if not state.specs:
            raise ValueError(f"{planned.name} has lost its history")
        if not (0 <= state.at < stops and 0 <= state.target < stops):
            raise ValueError(f"{planned.name} is outside the building")
        _check_records(state.flights, FLIGHT, {"origin": range(stops), "target": range(stops)}, planned.name)
    ranges = dict.fromkeys(["origin", "destination", "bound_for"], range(stops))
    ranges |= {"group": range(NEVER, len(cast.plan.groups)), "car": range(NEVER, len(cast.cars))}
    ranges |= {"class": range(classes), "outcome": range(len(OUTCOMES)), "reason": range(len(REASONS))}
    _check_records(cast.recorder.state.packed, RECORD, ranges, "the recorder")


def _check_records(packed: bytearray, kind: np.dtype[np.void], ranges: Mapping[str, range], owner: str) -> None:
    if len(packed) % kind.itemsize:
        raise ValueError(f"a record of {owner} is cut short")
    records = np.frombuffer(packed, kind)
    for name, allowed in ranges.items():
        if ((records[name] < allowed.start) | (records[name] >= allowed.stop)).any():
            raise ValueError(f"a record of {owner} has an unknown {name}")
