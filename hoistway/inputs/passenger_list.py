"""Reading a passenger list."""

import math
from pathlib import Path

import numpy as np

from hoistway.actors.traffic import PassengerList
from hoistway.inputs import limits
from hoistway.inputs.cells import DATE_COLUMN, check_range, numbers, time_column
from hoistway.inputs.context import Context
from hoistway.inputs.errors import in_file
from hoistway.inputs.header import Column
from hoistway.inputs.scenario import Traffic

# Stands for an empty cell. NaN will not do, as a cell that says "nan" is an error.
_UNSTATED = -5e-324
_KG_IN = dict.fromkeys(["kg", "kgs", "kilograms"], 1.0) | dict.fromkeys(["lb", "lbs", "pounds"], 0.45359237)


def _stop_headings(*words: str) -> tuple[str, ...]:
    return tuple(word + noun for word in words for noun in ("", "floor", "stop", "level"))


ORIGIN = Column((*_stop_headings("origin", "from", "source", "start", "entry"), "arrivalfloor", "src"), True)
DESTINATION = Column((*_stop_headings("destination", "to", "dest", "target", "end", "exit"), "dst"), True)
_COLUMNS = [
    time_column("arrival", "arrived", "arrivaltime", "calltime", "seconds"),
    ORIGIN,
    DESTINATION,
    Column(("weight", "mass", "passengerweight", "riderweight", "passengermass", "kg"), units=_KG_IN),
    Column(("class", "riderclass", "passengerclass", "type", "ridertype", "passengertype", "category")),
    DATE_COLUMN,
]


def read_passenger_list(path: Path, traffic: Traffic, context: Context) -> PassengerList:
    layout, class_numbers = context.layout, {traffic.rider_class: 0}

    def class_number(cell: str) -> int:
        return class_numbers.setdefault(context.spellings[cell.strip() or traffic.rider_class], len(class_numbers))

    with in_file(path):
        table = context.read_table(path, _COLUMNS, traffic.columns, limits.RIDERS)
        seconds = context.read_times(table, traffic.decimal)
        origins, destinations = (
            table.convert(end, lambda cell: layout.number[context.stops[cell]], np.intp)
            for end in ("origin", "destination")
        )
        kinds = table.convert("class", class_number, np.intp) if "class" in table.cells else np.zeros_like(origins)
        weights = np.array([context.usual_weight(name) for name in class_numbers])[kinds]
        if "weight" in table.cells:
            given = numbers(table, "weight", traffic.decimal, _KG_IN, empty=_UNSTATED)
            weights = np.where(given == _UNSTATED, weights, given)
            within = (weights > 0) & (weights <= limits.WEIGHT_KG)
            check_range(table, "weight", within, f"more than 0 and at most {limits.WEIGHT_KG:,.0f} kg")

    context.note_cut(path, (seconds >= (context.duration or math.inf)).sum(), len(seconds))
    order = np.argsort(seconds, kind="stable")
    columns = seconds[order], origins[order], destinations[order], weights[order], kinds[order]
    return PassengerList(layout.names, list(class_numbers), *columns)
