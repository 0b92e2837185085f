"""Finding a delimited file's header, under any title, and which of its columns is which."""

import csv
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice

from msgspec import Struct

from hoistway.inputs.errors import shown, unknown
from hoistway.inputs.text import lines_of

Mapped = Sequence[str] | Mapping[str, str | int]
Matches = dict[str, list[tuple[int, str]]]

# Commas come last, as they may be decimal marks.
_DELIMITERS = "\t;|,"
_TITLE_LINES = 100
_HEADING = re.compile(r"(.*?)(?:\s*[(\[](.*)[)\]])?\W*", re.DOTALL)


class Column(Struct, frozen=True):
    """A column that a reader wants. The first of its headings is its name, and `units` are factors by name."""

    headings: tuple[str, ...]
    required: bool = False
    units: Mapping[str, float] = {}


class Header(Struct, frozen=True):
    delimiter: str
    lines: int  # How many come before the data.
    headings: list[str]
    places: dict[str, int]
    factors: dict[str, float] = {}  # For the columns whose headings give a unit.

    @property
    def ignored(self) -> list[str]:
        unused = (heading.strip() for place, heading in enumerate(self.headings) if place not in self.places.values())
        return [heading for heading in unused if heading]


def opening_rows(text: str) -> Iterator[tuple[int, str, list[str]]]:
    """Each of the first lines split by each delimiter, as line number, delimiter and cells."""
    if not text or text.isspace():
        raise ValueError("the file is empty")
    for number, line in enumerate(islice(lines_of(text), _TITLE_LINES), 1):
        for mark in _DELIMITERS:
            yield number, mark, next(csv.reader([line[:120_000]], delimiter=mark, skipinitialspace=True))


def find_header(text: str, wanted: Sequence[Column], mapped: Mapped | None) -> Header:
    """`mapped` lists a file's columns in order, or gives some of them by heading or by number."""
    columns = {column.headings[0]: column for column in wanted}
    if not isinstance(mapped, Mapping):
        mapped = {name: place for place, name in enumerate(mapped or (), 1) if name}
    if strange := [name for name in mapped if name not in columns]:
        raise unknown("column", strange[0], columns)
    numbered = {name: place - 1 for name, place in mapped.items() if isinstance(place, int)}
    required = [name for name, column in columns.items() if column.required or name in mapped]
    headless, complaint, fewest = None, None, max(2, len(required))
    for line, mark, cells in opening_rows(text):
        found = _match(cells, columns, mapped)
        missing = [name for name in required if name not in found and name not in numbered]
        # One familiar word may be a title's, or a stop's name.
        if len(found.keys() | numbered.keys()) > 1 and len(found) > bool(numbered) and not missing:
            return _header(Header(mark, line, cells, dict(numbered)), found, columns)
        missing = missing or list(columns)[1:2]
        if found and len(missing) < fewest:
            fewest = len(missing)
            complaint = (
                f"line {line}: the header {shown(mark.join(cells))} has no {missing[0]} column;"
                f' rename it, or say in the scenario: columns = {{ {missing[0]} = "its heading" }}'
            )
        if not headless and numbered.keys() >= set(required) and len(cells) > max(numbered.values()):
            headless = Header(mark, line - 1, [], numbered)
    if headless:
        return headless
    names = list(columns)[: max(2, sum(column.required for column in wanted))]
    listed = ", ".join(f'"{name}"' for name in names)
    raise ValueError(
        complaint
        or f"found no header with the columns {', '.join(names)};"
        f" for a file without one, say in the scenario which is which: columns = [{listed}]"
    )


def _match(cells: Sequence[str], columns: Mapping[str, Column], mapped: Mapping[str, str | int]) -> Matches:
    """For each wanted column, the places that could be it, with their units."""
    found: Matches = {}
    headings = [_split_heading(cell) for cell in cells[:1000]]
    for name, column in columns.items():
        given = mapped.get(name)
        # A column's own name outranks its other names, and the one that the scenario gives replaces them.
        for known in [[_split_heading(given)[0]]] if isinstance(given, str) else [[name], list(column.headings)]:
            spellings = {word + unit: unit for word in known for unit in ("", *column.units)}
            if matches := [
                (at, unit or spellings[word]) for at, (word, unit) in enumerate(headings) if word in spellings
            ]:
                found.setdefault(name, matches)
    return found


def _header(header: Header, found: Matches, columns: Mapping[str, Column]) -> Header:
    numbered = dict(header.places)
    for name, matches in found.items():
        matches = [(at, unit) for at, unit in matches if at == numbered.get(name, at)]
        if name not in numbered:
            matches = [(at, unit) for at, unit in matches if at not in numbered.values()]
        if len(matches) > 1:
            raise ValueError(
                f"line {header.lines}: columns {matches[0][0] + 1} and {matches[1][0] + 1} could both be {name};"
                f" say in the scenario which: columns = {{ {name} = {matches[0][0] + 1} }}"
            )
        for place, unit in matches:
            units = columns[name].units
            if unit and units and unit not in units:
                raise ValueError(f"line {header.lines}, column {place + 1} ({name}): {unknown('unit', unit, units)}")
            header.places[name] = place
            if unit in units:
                header.factors[name] = units[unit]
    for name, column in columns.items():
        if column.required and name not in header.places:
            raise ValueError(f"line {header.lines}: the scenario's columns leave none for {name}")
    return header


def _split_heading(cell: str) -> tuple[str, str]:
    """`Weight (kg)` gives `weight` and `kg`."""
    match = _HEADING.fullmatch(unicodedata.normalize("NFKC", cell[:200]).casefold())
    assert match
    return re.sub(r"[\W_]", "", match[1]), re.sub(r"[^\w%]|_", "", match[2] or "")
