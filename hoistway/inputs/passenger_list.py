"""Reading a passenger list."""

from datetime import date
from pathlib import Path

import numpy as np
from msgspec import Struct

from hoistway.actors.layout import STANDARD_RIDER_KG, Layout
from hoistway.actors.traffic import PassengerList
from hoistway.inputs import limits
from hoistway.inputs.cells import TIME_UNITS, numbers, times
from hoistway.inputs.errors import in_file, shown
from hoistway.inputs.scenario import Traffic
from hoistway.inputs.table import Column, Table
from hoistway.inputs.text import Classes, Names, read_text
from hoistway.inputs.times import Start

_KG_IN = dict.fromkeys(["kg", "kgs", "kilograms"], 1.0) | dict.fromkeys(["lb", "lbs", "pounds"], 0.45359237)


def _stop_headings(*words: str) -> tuple[str, ...]:
    return tuple(word + noun for word in words for noun in ("", "floor", "stop", "level"))


_COLUMNS = [
    Column(("time", "arrival", "arrived", "arrivaltime", "timestamp", "datetime", "calltime", "t"), True, TIME_UNITS),
    Column((*_stop_headings("origin", "from", "source", "start", "entry"), "arrivalfloor", "src"), True),
    Column((*_stop_headings("destination", "to", "dest", "target", "end", "exit"), "dst"), True),
    Column(("weight", "mass", "passengerweight", "riderweight", "passengermass"), units=_KG_IN),
    Column(("class", "riderclass", "passengerclass", "type", "ridertype", "passengertype", "category")),
    Column(("date", "day")),
]


class ListRead(Struct, frozen=True):
    riders: PassengerList
    first_day: date | None
    ignored_columns: list[str]


def read_passenger_list(path: Path, traffic: Traffic, layout: Layout, start: Start, classes: Classes) -> ListRead:
    with in_file(path):
        table = Table(read_text(path, limits.LIST_BYTES), _COLUMNS, traffic.columns, limits.RIDERS)
        seconds, first_day = times(table, "time", traffic.decimal, start)
        stops = Names("stop", layout.names)
        origins, destinations = (
            np.array(table.convert(end, lambda cell: layout.number[stops[cell]]), np.intp)
            for end in ("origin", "destination")
        )

        weights = np.full(len(seconds), STANDARD_RIDER_KG)
        if "weight" in table.cells:
            weights = numbers(table, "weight", traffic.decimal, _KG_IN, empty=STANDARD_RIDER_KG)
        for row in np.flatnonzero(~((weights > 0) & (weights <= limits.WEIGHT_KG)))[:1]:
            cell = shown(table.cells["weight"][row])
            table.fail(row, "weight", f"must be more than 0 and at most {limits.WEIGHT_KG:,.0f} kg, not {cell}")

        class_numbers = {traffic.rider_class: 0}

        def class_number(cell: str) -> int:
            return class_numbers.setdefault(classes[cell.strip() or traffic.rider_class], len(class_numbers))

        kinds = np.zeros(len(seconds), np.intp)
        if "class" in table.cells:
            kinds[:] = table.convert("class", class_number)

    order = np.argsort(seconds, kind="stable")
    riders = PassengerList(
        layout.names,
        list(class_numbers),
        seconds[order],
        origins[order],
        destinations[order],
        weights[order],
        kinds[order],
    )
    return ListRead(riders, first_day, table.ignored)
