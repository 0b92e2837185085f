"""A delimited file's cells, and naming the line of a bad one."""

import csv
from collections.abc import Callable, Sequence
from itertools import islice
from operator import itemgetter
from typing import TYPE_CHECKING, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from hoistway.inputs.header import Header
from hoistway.inputs.text import lines_of

if TYPE_CHECKING:
    from _csv import Reader

Value = TypeVar("Value", bound=np.generic)

# Few enough rows that they are freed before the garbage collector grows interested.
_ROWS_AT_ONCE = 256


class _Parsed(dict[str, object]):
    def __init__(self, parse: Callable[[str], object]) -> None:
        self._parse = parse

    def __missing__(self, cell: str) -> object:
        value = self[cell] = self._parse(cell)
        return value


class Table:
    """The wanted columns of a file as text, without its title, header or empty rows."""

    def __init__(self, text: str, header: Header, most_rows: int) -> None:
        self._text = text
        self.header = header
        self.cells = self._read_cells(most_rows)

    def convert(
        self, name: str, parse: Callable[[str], object], kind: type[Value], cells: Sequence[str] | None = None
    ) -> NDArray[Value]:
        """Parse each different cell of a column once, in order of first appearance."""
        cells = self.cells[name] if cells is None else cells
        values = _Parsed(parse)
        try:
            return np.fromiter(map(values.__getitem__, cells), kind, len(cells))
        except ValueError as error:
            row = next(row for row, cell in enumerate(cells) if cell not in values)
            self.fail(row, name, str(error) if cells[row].strip() else "the cell is empty")

    def fail(self, row: int, name: str | None, cause: str) -> NoReturn:
        """Lines are counted only now, by reading again, so that good files do not pay for it."""
        reader = self._reader()
        next(islice((row for row in reader if "".join(row).strip()), row, None))
        column = f", column {self.header.places[name] + 1} ({name})" if name else ""
        raise ValueError(f"line {self.header.lines + reader.line_num}{column}: {cause}")

    def _reader(self) -> "Reader":
        lines = islice(lines_of(self._text), self.header.lines, None)
        return csv.reader(lines, delimiter=self.header.delimiter, skipinitialspace=True, strict=True)

    def _read_cells(self, most_rows: int) -> dict[str, list[str]]:
        cells: dict[str, list[str]] = {name: [] for name in self.header.places}
        needed, width = max(self.header.places.values()) + 1, len(self.header.headings)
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
                for name, place in self.header.places.items():
                    cells[name] += map(itemgetter(place), rows)
                if (count := count + len(rows)) > most_rows:
                    raise ValueError(f"has more than {most_rows:,} rows, which is the limit")
        except csv.Error as error:
            raise ValueError(
                f"line {self.header.lines + reader.line_num}: {error}; look for an unmatched quote"
            ) from None
        return cells
