"""Writing files that are whole or absent, and whose names stay text in a spreadsheet."""

import heapq
import io
import os
import re
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import BinaryIO, TextIO

import numpy as np

from hoistway.actors.traffic import Arrival
from hoistway.inputs.errors import InputError
from hoistway.rider_table import RiderTable
from hoistway.runtime import to_seconds, to_us

_ROWS_AT_ONCE = 20_000
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?$)[=+\-@\uff1d\uff0b\uff0d\uff20]")


def open_stream(path: Path, inputs: Iterable[Path], draft: Path | None = None) -> BinaryIO:
    """For what is worth keeping even if it is cut short. A bad path is refused."""
    try:
        if path.exists() and any(each.exists() and path.samefile(each) for each in inputs):
            raise InputError(f"{path}: is an input of this run, and would be overwritten")
        return draft.open("xb") if draft else path.open("wb")
    except OSError as error:
        raise InputError(f"{path}: cannot write it: {error.strerror}") from None


@contextmanager
def replacing_bytes(path: Path, inputs: Iterable[Path] = ()) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only if the block ends well. A bad path is refused on entry."""
    final = Path(os.path.realpath(path))
    # A pipe or a device cannot be replaced, and holds nothing to lose.
    direct = os.path.exists(path) and not os.path.isfile(path)
    draft = None if direct else final.with_name(f".{final.name[:100]}.{secrets.token_hex(4)}.part")
    file = open_stream(path, inputs, draft)
    try:
        with file:
            if draft and final.is_file():
                shutil.copymode(final, draft)
            yield file
        if draft:
            draft.replace(final)
    finally:
        if draft:
            draft.unlink(missing_ok=True)


@contextmanager
def replacing(path: Path, inputs: Iterable[Path] = ()) -> Iterator[TextIO]:
    with replacing_bytes(path, inputs) as file, io.TextIOWrapper(file, "utf-8", newline="") as text:
        yield text


def csv_cell(name: str) -> str:
    """A name as a CSV cell. A leading apostrophe stops a spreadsheet from running it; `-1` needs none."""
    text = f"'{name}" if _FORMULA.match(name) else name
    # Semicolons too: where they separate lists, an unquoted one would start a new cell.
    return '"' + text.replace('"', '""') + '"' if re.search('[",;]', text) else text


def write_passenger_list(sources: Iterable[Iterable[Arrival]], end: float | None, file: TextIO) -> None:
    """Riders in the order that a run takes them in, with every digit that it would see."""
    cell = cache(csv_cell)
    file.write("time (s),origin,destination,weight (kg),class\n")
    for rider in heapq.merge(*sources, key=lambda arrival: to_us(arrival.time)):
        if end is not None and to_us(rider.time) >= to_us(end):
            break
        time, trip = to_seconds(to_us(rider.time)), f"{cell(rider.origin)},{cell(rider.destination)}"
        file.write(f"{time:.6f},{trip},{rider.weight!r},{cell(rider.rider_class)}\n")


def write_riders(riders: RiderTable, file: TextIO) -> None:
    cells = {name: np.array([csv_cell(each) for each in names], object) for name, names in riders.names.items()}
    columns = {name: riders.records[name] if name in cells else riders[name] for name in riders}
    file.write(",".join(columns) + "\n")
    for start in range(0, len(riders.records), _ROWS_AT_ONCE):
        texts = []
        for name, column in columns.items():
            block = column[start : start + _ROWS_AT_ONCE]
            if name in cells:
                texts.append(cells[name][block].tolist())
            elif name in ("rider", "leg", "weight"):
                texts.append(list(map(repr, block.tolist())))
            else:
                texts.append([f"{time:.6f}" if time == time else "" for time in block.tolist()])
        file.write("\n".join(map(",".join, zip(*texts, strict=True))) + "\n")
