"""A delimited file's cells, and naming the line of a bad one."""

import csv
from collections.abc import Callable, Iterator
from itertools import chain, islice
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


class Cells:
    """A column's text, in blocks of cells joined by NUL: a million separate strings would take ten times the room."""

    def __init__(self, blocks: list[str], count: int) -> None:
        self.blocks = blocks
        self._count = count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(block.split("\0") for block in self.blocks)

    def __getitem__(self, row: int) -> str:
        return next(islice(self, int(row), None))

    def hold(self, text: str) -> bool:
        return any(text in block for block in self.blocks)

    def replaced(self, old: str, new: str) -> "Cells":
        return Cells([block.replace(old, new) for block in self.blocks], self._count)

    def mapped(self, change: Callable[[str], str]) -> "Cells":
        return Cells(["\0".join(map(change, block.split("\0"))) for block in self.blocks], self._count)


class _Parsed(dict[str, object]):
    def __init__(self, parse: Callable[[str], object]) -> None:
        self._parse = parse

    def __missing__(self, cell: str) -> object:
        value = self[cell] = self._parse(cell)
        return value


class Table:
    """The wanted columns of a file as text, without its title, header or empty rows."""

    def __init__(self, text: str, header: Header, most_rows: int) -> None:
        if "\0" in text:
            line = text.count("\n", 0, text.index("\0")) + 1
            raise ValueError(f"line {line}: holds a NUL character, which text does not")
        self._text = text
        self.header = header
        self.cells = self._read_cells(most_rows)

    def convert(
        self, name: str, parse: Callable[[str], object], kind: type[Value], cells: Cells | None = None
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

    def _read_cells(self, most_rows: int) -> dict[str, Cells]:
        blocks: dict[str, list[str]] = {name: [] for name in self.header.places}
        needed, width = max(self.header.places.values()) + 1, len(self.header.headings)
        reader, count, first = self._reader(), 0, itemgetter(min(self.header.places.values()))
        try:
            while rows := list(islice(reader, _ROWS_AT_ONCE)):
                if set(map(len, rows)) != {width} or width < needed or not all(map(str.strip, map(first, rows))):
                    rows = [row for row in rows if "".join(row).strip()]
                    width = width or (len(rows[0]) if rows else 0)
                    for index, row in enumerate(rows):
                        if "".join(row[width:]).strip():
                            self.fail(count + index, None, f"has {len(row)} cells where {width} were expected")
                        row += [""] * (needed - len(row))
                columns = list(zip(*rows, strict=False))
                for name, place in self.header.places.items() if rows else ():
                    blocks[name].append("\0".join(columns[place]))
                if (count := count + len(rows)) > most_rows:
                    raise ValueError(f"has more than {most_rows:,} rows, which is the limit")
        except csv.Error as error:
            raise ValueError(
                f"line {self.header.lines + reader.line_num}: {error}; look for an unmatched quote"
            ) from None
        return {name: Cells(blocks[name], count) for name in blocks}
