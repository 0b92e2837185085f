"""An origin-destination matrix: written in the scenario, or a CSV file with a row for each origin or for each pair."""

import re
from pathlib import Path

import numpy as np

from hoistway.actors.traffic import Trips
from hoistway.inputs import limits
from hoistway.inputs.cells import DecimalMark, counts
from hoistway.inputs.context import Context
from hoistway.inputs.errors import at, in_file
from hoistway.inputs.header import Column, Header, find_header, opening_rows
from hoistway.inputs.passenger_list import DESTINATION, ORIGIN
from hoistway.inputs.scenario import Matrix
from hoistway.inputs.table import Table
from hoistway.inputs.text import read_text

_PAIR_COLUMNS = [ORIGIN, DESTINATION, Column(("trips", "share", "count", "riders", "people", "percent", "flow"), True)]


def plan_matrix(given: Matrix | str, decimal: DecimalMark | None, context: Context) -> Trips:
    names, stops = context.layout.names, context.stops
    if isinstance(given, str):
        with in_file(given):
            return _trips(_read(Path(given), decimal, context))
    if isinstance(given, dict):
        return _trips([(stops[start], stops[end], share) for start, row in given.items() for end, share in row.items()])
    if {len(given), *map(len, given)} != {len(names)}:
        raise ValueError(f"needs {len(names)} rows of {len(names)} numbers, from the lowest stop to the highest")
    return _trips([(names[start], names[end], n) for start, row in enumerate(given) for end, n in enumerate(row)])


def _trips(shares: list[tuple[str, str, float]]) -> Trips:
    shares = [entry for entry in shares if entry[2]]
    for origin, destination, _ in shares:
        if origin == destination:
            raise ValueError(f"there are trips from {origin!r} to itself; make that entry 0")
    return Trips(tuple(shares))


def _read(path: Path, decimal: DecimalMark | None, context: Context) -> list[tuple[str, str, float]]:
    text, stops = read_text(path, limits.SCENARIO_BYTES), context.stops
    header = _grid_header(text, context)
    try:
        pairs = header or find_header(text, _PAIR_COLUMNS, None)
    except ValueError:
        raise ValueError(
            "needs a corner cell with destinations to its right and origins below it,"
            " or the columns origin, destination and trips"
        ) from None
    table = Table(text, pairs, limits.STOPS**2)
    origins = table.convert("origin", stops.__getitem__, np.object_).tolist()
    if header is None:
        destinations = table.convert("destination", stops.__getitem__, np.object_).tolist()
        return list(zip(origins, destinations, counts(table, "trips", decimal, shares=True).tolist(), strict=True))
    return [
        (origin, name.removeprefix("to "), share)
        for name in header.places
        if name != "origin"
        for origin, share in zip(origins, counts(table, name, decimal, shares=True).tolist(), strict=True)
    ]


def _grid_header(text: str, context: Context) -> Header | None:
    """The first line that names stops from its second cell on, where its first cell is not one."""
    for line, mark, cells in opening_rows(text):
        if len(cells) < 2 or not context.stops.knows(cells[1]):
            continue
        if context.stops.knows(cells[0]):
            return None
        if re.match(r"\W*(to|dest)", cells[0], re.IGNORECASE) and re.search("from|orig", cells[0], re.IGNORECASE):
            raise ValueError(
                f"line {line}: {cells[0]!r} suggests that origins are across the top;"
                " they must be down the side, under a corner such as From \\ To"
            )
        places = {"origin": 0}
        for place, cell in enumerate(cells[1:], 1):
            if any(map(str.strip, cells[place:])):
                with at(f"line {line}, column {place + 1}"):
                    if places.setdefault(f"to {context.stops[cell]}", place) != place:
                        raise ValueError(f"{cell!r} has two columns")
        return Header(mark, line, cells[: len(places)], places)
    return None
