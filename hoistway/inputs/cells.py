"""A table's columns as numbers and as times."""

import re
import unicodedata
from datetime import date
from operator import itemgetter
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from hoistway.inputs import limits
from hoistway.inputs.errors import shown
from hoistway.inputs.header import Column
from hoistway.inputs.table import Cells, Table
from hoistway.inputs.times import (
    DAY_S,
    SECONDS_IN,
    DateError,
    Start,
    before_start,
    parse_clock_with_offset,
    parse_dates,
    split_timestamp,
)

Floats = NDArray[np.float64]
DecimalMark = Literal[".", ","]
# The units of a time column. Its heading may also spell out a format, which changes nothing.
TIME_UNITS = SECONDS_IN | dict.fromkeys(["hhmm", "hmm", "hhmmss", "hmmss", "utc", "local"], 1.0)
TIME_UNITS["mmss"] = MINUTES_FIRST = 1 / 60
DATE_COLUMN = Column(("date", "day"))

_OTHER_MARK = {".": ",", ",": "."}
# How a number with each decimal mark is written, with or without marks between thousands.
_NUMBER = {
    mark: re.compile(rf"[+-]?(?:[1-9]\d{{0,2}}(?:[{other} ']\d{{3}})+|\d*)(?:[{mark}]\d*)?(?:e[+-]?\d+)?")
    for mark, other in _OTHER_MARK.items()
}


def time_column(*other_headings: str) -> Column:
    return Column(("time", "timestamp", "datetime", "t", *other_headings), True, TIME_UNITS)


def numbers(
    table: Table, name: str, decimal: DecimalMark | None, units: dict[str, float], empty: float | None = None
) -> Floats:
    """A column of numbers, scaled by the unit in its heading or its cells."""
    cells = table.cells[name]
    # Commas between cells settle the matter for plain numbers, and spare a look through a long column.
    plain = _plain(cells) if decimal != "," and table.header.delimiter != ";" else None
    marks = [decimal] if decimal else _possible_marks(cells, table.header.delimiter) if plain is None else []
    if marks == ["."]:
        plain = _plain(cells)
    elif marks == [","] and not cells.hold("."):
        plain = _plain(cells.replaced(",", "."))
    if plain is not None:
        with np.errstate(over="ignore"):  # Infinity is refused later, with its line.
            return plain * table.header.factors.get(name, 1.0)

    def parse(cell: str) -> float:
        if empty is not None and not cell.strip():
            return empty
        digits, unit = _digits_and_unit(cell)
        readings = {
            float(re.sub(f"[{_OTHER_MARK[mark]} ']", "", digits).replace(",", "."))
            for mark in marks
            if _NUMBER[mark].fullmatch(digits) and digits.strip("+-.,")[:1].isdigit()
        }
        if not readings or (unit and unit not in units):
            clashing = (
                f" with {marks[0]!r} as its decimal mark" if len(marks) == 1 and _OTHER_MARK[marks[0]] in cell else ""
            )
            raise ValueError(f"{shown(cell)} is not a number{clashing}")
        if len(readings) > 1:
            raise ValueError(
                f"{shown(cell)} could be {min(readings):g} or {max(readings):g};"
                ' say in the scenario which mark is the decimal one: decimal = "." or ","'
            )
        return readings.pop() * (units[unit] if unit else table.header.factors.get(name, 1.0))

    return table.convert(name, parse, np.float64)


def check_range(table: Table, name: str, within: NDArray[np.bool_], words: str) -> None:
    for row in np.flatnonzero(~within)[:1]:
        table.fail(row, name, f"must be {words}, not {shown(table.cells[name][row])}")


def counts(table: Table, name: str, decimal: DecimalMark | None, shares: bool = False) -> Floats:
    """A column of riders or trips, in which an empty cell or a dash is none."""
    table.cells[name] = table.cells[name].mapped(lambda cell: "" if cell.strip() in ("-", "\N{EN DASH}") else cell)
    values = numbers(table, name, decimal, {"%": 1.0} if shares else {}, empty=0.0)
    check_range(table, name, (values >= 0) & (values <= 1e12), "0 or more, and finite")
    return values


def _plain(cells: Cells) -> Floats | None:
    try:
        return np.fromiter(map(float, cells), float, len(cells))
    except ValueError:
        return None


def _digits_and_unit(cell: str) -> tuple[str, str]:
    text = unicodedata.normalize("NFKC", cell).strip().lower().replace("\N{MINUS SIGN}", "-")
    digits = text.rstrip("abcdefghijklmnopqrstuvwxyz%")
    return digits.strip(), text[len(digits) :]


def _possible_marks(cells: Cells, delimiter: str) -> list[DecimalMark]:
    """The decimal mark, as shown by the first cell that only one mark can explain."""
    marked = whole = False
    for cell in cells if cells.hold(".") or cells.hold(",") else ():
        if "." in cell or "," in cell:
            digits, _ = _digits_and_unit(cell)
            fitting: list[DecimalMark] = [mark for mark in (".", ",") if _NUMBER[mark].fullmatch(digits)]
            if len(fitting) == 1:
                return fitting
            marked = True
        else:
            whole = True
    if cells.hold(","):
        return [","] if delimiter == ";" else [".", ","]
    # Between semicolons, `1.200` among whole numbers may well be twelve hundred.
    return [".", ","] if marked and whole and delimiter == ";" else ["."]


def times(table: Table, name: str, decimal: DecimalMark | None, start: Start) -> tuple[Floats, date | None]:
    """Seconds into the run for each row, and the first day if the rows have dates. A `date` column is joined on."""
    cells = table.cells[name]
    first_day = None
    if cells and ":" in cells[0]:
        if table.header.factors.get(name) == MINUTES_FIRST:
            table.cells[name] = cells.mapped(with_minutes_first)
        seconds, first_day = _clock_readings(table, name, start)
        seconds -= start.seconds
        for row in np.flatnonzero(seconds < 0)[:1]:
            table.fail(row, name, before_start(cells[row].strip(), start))
    else:
        seconds = plain_seconds(table, name, decimal)
        if name not in table.header.factors and _like_clock_readings(cells):
            table.fail(
                0, name, f'{shown(cells[0])} looks like a time of day; write 08:30, or head the column "time (s)"'
            )
        if name not in table.header.factors and _like_spreadsheet_days(seconds):
            table.fail(
                0,
                name,
                f"{shown(cells[0])} looks like a spreadsheet's count of days;"
                ' format the column as a time before saving, or if these are seconds, head it "time (s)"',
            )
    return _within_the_run(table, name, seconds), first_day


def plain_seconds(table: Table, name: str, decimal: DecimalMark | None) -> Floats:
    return _within_the_run(table, name, numbers(table, name, decimal, SECONDS_IN))


def with_minutes_first(cell: str) -> str:
    """A fraction is what marks a clock reading as minutes and seconds."""
    return cell if re.search("[.,]", cell) else f"{cell.strip()}.0"


def _within_the_run(table: Table, name: str, seconds: Floats) -> Floats:
    within = (seconds >= 0) & (seconds <= limits.DURATION_S)
    check_range(table, name, within, f"from 0 to {limits.DURATION_S:,} seconds after the start")
    return seconds


def _like_clock_readings(cells: Cells) -> bool:
    """`08.30` or `0830`: nobody pads seconds with a zero just so."""
    return all(re.fullmatch(r" *[0-2]\d[.,]?[0-5]\d *", cell) for cell in cells) and any(
        cell[0] == "0" for cell in cells
    )


def _like_spreadsheet_days(values: Floats) -> bool:
    """Times of day, or dates in this century, whose long fractions all come to whole seconds."""
    if len(values) < 2 or not ((values < 1).all() or ((values > 36_526) & (values < 73_050)).all()):
        return False
    whole_seconds = np.allclose(values * DAY_S, np.round(values * DAY_S), rtol=0, atol=0.09)
    return whole_seconds and not np.allclose(values, values.round(4), rtol=0, atol=1e-9)


def _clock_readings(table: Table, name: str, start: Start) -> tuple[Floats, date | None]:
    """Seconds since the first day's midnight, on the first row's clock."""
    cells, seconds = _without_seconds(table.cells[name])
    days: dict[str, int] = {}
    offsets: list[int | None] = []

    def parse(cell: str) -> complex:
        """The time of day, and the date's number in `days`: one pass over the rows gives both."""
        day, clock = split_timestamp(cell)
        moment, offset = parse_clock_with_offset(clock)
        offsets[:] = offsets or [offset]
        if (offset is None) != (offsets[0] is None):
            raise ValueError("this row and the first do not both give an offset from UTC")
        if days and bool(day) != bool(next(iter(days))):
            raise ValueError("this row and the first do not both give a date")
        return complex(moment - (offset or 0) + (offsets[0] or 0), days.setdefault(day, len(days)))

    parsed = table.convert(name, parse, np.complex128, cells)
    seconds, day_numbers = seconds + parsed.real, parsed.imag.astype(np.intp)
    if "" in days:
        if "date" not in table.cells:
            return seconds, None
        name, days = "date", {}
        day_numbers = table.convert(name, lambda day: days.setdefault(day.strip(), len(days)), np.intp)
    try:
        dates = parse_dates(days, start.day)
    except DateError as error:
        table.fail(int(np.argmax(day_numbers == days[error.text])), name, str(error))
    first_day = start.day or min(dates.values())
    return seconds + np.array([(dates[day] - first_day).days * DAY_S for day in days])[day_numbers], first_day


def _without_seconds(cells: Cells) -> tuple[Cells, Floats]:
    """Where every cell ends in plain seconds, take those off: far fewer different minutes are then left to parse."""
    places = len(cells[0].rpartition(":")[2])
    fraction = f"[.][0-9]{{{places - 3}}}" if places > 3 else ""
    whole_block = re.compile(rf"(?:[^:\0]*+:[0-5][0-9]:[0-5][0-9]{fraction}(?:\0|\Z))++")
    if places == 3 or not all(whole_block.fullmatch(block) and block[-1] != "\0" for block in cells.blocks):
        return cells, np.zeros(len(cells))
    seconds = np.fromiter(map(float, map(itemgetter(slice(-places, None)), cells)), float, len(cells))
    return cells.mapped(itemgetter(slice(-places - 1))), seconds
