"""A delimited file as people save it: finding its columns, and naming the line of a bad cell."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, NoReturn, TypeVar

from msgspec import Struct

from hoistway.inputs.errors import shown, unknown

if TYPE_CHECKING:
    from _csv import Reader

Value = TypeVar("Value")
Mapped = Sequence[str] | Mapping[str, str | int]

_DELIMITERS = ",;\t|"
_TITLE_LINES = 100
_HEADING = re.compile(r"(.*?)(?:[(\[](.*)[)\]])?\W*", re.DOTALL)
# Few enough rows that they are freed before the garbage collector grows interested.
_ROWS_AT_ONCE = 256


class Column(Struct, frozen=True):
    """A column that a reader wants. The first of its headings is its name, and `units` are factors by name."""

    headings: tuple[str, ...]
    required: bool = False
    units: Mapping[str, float] = {}


class Table:
    """The wanted columns of a file as text, without its title, header or empty rows."""

    def __init__(self, text: str, columns: Sequence[Column], mapped: Mapped | None, most_rows: int) -> None:
        self._text = text
        self._columns = {column.headings[0]: column for column in columns}
        self._places: dict[str, int] = {}
        self._header: list[str] = []
        self.factors: dict[str, float] = {}  # For the columns whose headings give a unit.
        if mapped is not None and not isinstance(mapped, Mapping):
            mapped = {name: place for place, name in enumerate(mapped, 1) if name}
        for name in mapped or ():
            if name not in self._columns:
                raise unknown("column", name, self._columns)
        self.delimiter, self._skipped = self._find_header(mapped or {})
        self.ignored = [
            heading.strip()
            for place, heading in enumerate(self._header)
            if heading.strip() and place not in self._places.values()
        ]
        self.cells = self._read_cells(most_rows)

    def convert(self, name: str, parse: Callable[[str], Value], cells: Sequence[str] | None = None) -> list[Value]:
        """Parse each different cell of a column once."""
        cells = self.cells[name] if cells is None else cells
        values = {}
        for cell in dict.fromkeys(cells):
            try:
                values[cell] = parse(cell)
            except ValueError as error:
                self.fail(cells.index(cell), name, str(error) if cell.strip() else "the cell is empty")
        return list(map(values.__getitem__, cells))

    def fail(self, row: int, name: str | None, cause: str) -> NoReturn:
        """Lines are counted only now, by reading again, so that good files do not pay for it."""
        reader = self._reader()
        next(islice((row for row in reader if "".join(row).strip()), row, None))
        column = f", column {self._places[name] + 1} ({name})" if name else ""
        raise ValueError(f"line {self._skipped + reader.line_num}{column}: {cause}")

    def _lines(self) -> Iterator[str]:
        return io.StringIO(self._text, newline="")

    def _reader(self) -> "Reader":
        lines = islice(self._lines(), self._skipped, None)
        return csv.reader(lines, delimiter=self.delimiter, skipinitialspace=True, strict=True)

    def _find_header(self, mapped: Mapping[str, str | int]) -> tuple[str, int]:
        """The delimiter, and the number of lines before the data."""
        required = [name for name, column in self._columns.items() if column.required]
        numbered = {name: place - 1 for name, place in mapped.items() if isinstance(place, int)}
        first_data, nearest = None, ("", 0, required)
        for number, line in enumerate(islice(self._lines(), _TITLE_LINES), 1):
            splits = {
                mark: next(csv.reader([line[:50_000]], delimiter=mark, skipinitialspace=True)) for mark in _DELIMITERS
            }
            for mark, cells in splits.items():
                found = self._match(cells, mapped)
                missing = [name for name in required if name not in found and name not in numbered]
                if found and not missing and (not numbered or len(found) > 1):
                    self._take_header(cells, found, number)
                    self._places |= numbered
                    return mark, number
                if len(missing) < len(nearest[2]) and found:
                    nearest = (line.strip(), number, missing)
            if first_data is None and numbered.keys() >= set(required):
                # Commas come last, as they may be decimal marks.
                wide = [mark for mark in reversed(_DELIMITERS) if len(splits[mark]) > max(numbered.values())]
                first_data = (wide[0], number - 1) if wide else None
        if first_data:
            self._places = numbered
            return first_data
        if not self._text.strip():
            raise ValueError("the file is empty")
        line, number, missing = nearest
        if number:
            raise ValueError(
                f"line {number}: the header {shown(line)} has no {missing[0]} column;"
                f' rename it, or say in the scenario: columns = {{ {missing[0]} = "its heading" }}'
            )
        listed = ", ".join(f'"{name}"' for name in required)
        raise ValueError(
            f"found no header with the columns {', '.join(required)};"
            f" for a file without one, say in the scenario which is which: columns = [{listed}]"
        )

    def _match(self, cells: Sequence[str], mapped: Mapping[str, str | int]) -> dict[str, list[tuple[int, str]]]:
        """For each wanted column, the places that could be it, with their units."""
        found: dict[str, list[tuple[int, str]]] = {}
        headings = [_split_heading(cell) for cell in cells[:1000]]
        for name, column in self._columns.items():
            given = mapped.get(name)
            # A column's own name, or the one that the scenario gives, outranks its other names.
            choices: list[Iterable[str]] = [[_split_heading(given)[0]]] if isinstance(given, str) else []
            for known in choices or ([name], column.headings):
                spellings = {word + unit: unit for word in known for unit in ("", *column.units)}
                matches = [
                    (at, unit or spellings[word]) for at, (word, unit) in enumerate(headings) if word in spellings
                ]
                if matches:
                    found.setdefault(name, matches)
        return found

    def _take_header(self, cells: list[str], found: Mapping[str, list[tuple[int, str]]], line: int) -> None:
        self._header = cells
        for name, ((place, unit), *others) in found.items():
            if others:
                raise ValueError(
                    f"line {line}: columns {place + 1} and {others[0][0] + 1} could both be {name};"
                    f" say in the scenario which: columns = {{ {name} = {place + 1} }}"
                )
            units = self._columns[name].units
            if unit and units and unit not in units:
                raise ValueError(f"line {line}, column {place + 1} ({name}): {unknown('unit', unit, units)}")
            self._places[name] = place
            if unit in units:
                self.factors[name] = units[unit]

    def _read_cells(self, most_rows: int) -> dict[str, list[str]]:
        cells: dict[str, list[str]] = {name: [] for name in self._places}
        needed, width = max(self._places.values()) + 1, len(self._header)
        reader, count = self._reader(), 0
        try:
            while block := list(islice(reader, _ROWS_AT_ONCE)):
                rows = [row for row in block if "".join(row).strip()]
                width = width or (len(rows[0]) if rows else 0)
                if set(map(len, rows)) != {max(width, needed)}:
                    for index, row in enumerate(rows):
                        if "".join(row[width:]).strip():
                            self.fail(count + index, None, f"has {len(row)} cells where {width} were expected")
                        row += [""] * (needed - len(row))
                for name, place in self._places.items():
                    cells[name] += map(itemgetter(place), rows)
                if (count := count + len(rows)) > most_rows:
                    raise ValueError(f"has more than {most_rows:,} rows, which is the limit")
        except csv.Error as error:
            raise ValueError(f"line {self._skipped + reader.line_num}: {error}; look for an unmatched quote") from None
        return cells


def _split_heading(cell: str) -> tuple[str, str]:
    """`Weight (kg)` gives `weight` and `kg`."""
    match = _HEADING.fullmatch(unicodedata.normalize("NFKC", cell[:200]).casefold())
    assert match
    word, unit = (re.sub(r"[\W_]", "", part or "") for part in match.groups())
    return word, unit
