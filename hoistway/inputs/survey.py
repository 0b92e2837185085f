"""Reading a survey: how many riders were counted in each slot of time."""

import re
from pathlib import Path

import numpy as np

from hoistway.inputs import limits
from hoistway.inputs.cells import (
    DATE_COLUMN,
    MINUTES_FIRST,
    TIME_UNITS,
    DecimalMark,
    Floats,
    counts,
    plain_seconds,
    time_column,
    with_minutes_first,
)
from hoistway.inputs.context import Context
from hoistway.inputs.errors import at, in_file
from hoistway.inputs.header import Column
from hoistway.inputs.scenario import Traffic
from hoistway.inputs.table import Table
from hoistway.inputs.times import DAY_S, parse_clock, positive_length, split_timestamp

Profile = list[tuple[float, float]]

FLOWS = ("incoming", "outgoing", "interfloor")
_USUAL_SLOT_S = 300.0
_RANGE = re.compile(
    r"(.*:\d\d(?:\s*[ap]m)?)\s*(?:[-\u2013\u2014]|to)\s*(\d\d?:\d\d(?::\d\d)?(?:\s*[ap]m)?)\s*", re.IGNORECASE
)
# A heading may say what was counted, but one such as "per hour" or "%" must not pass for a count.
_HEADS = dict.fromkeys(["n", "no", "count", "riders", "people", "persons", "passengers", "pax", "5min", "per5min"], 1.0)
_COLUMNS = [
    time_column("start", "starttime", "from", "period", "slot", "interval", "timeslot"),
    Column(
        ("count", "counts", "riders", "people", "persons", "passengers", "arrivals", "total", "number"), units=_HEADS
    ),
    Column(("incoming", "in", "entering", "entries", "up"), units=_HEADS),
    Column(("outgoing", "out", "leaving", "exiting", "exits", "down"), units=_HEADS),
    Column(("interfloor", "betweenfloors"), units=_HEADS),
    Column(("end", "endtime", "to", "until"), units=TIME_UNITS),
    DATE_COLUMN,
]


def read_survey(path: Path, traffic: Traffic, context: Context) -> dict[str, Profile]:
    """A stepped profile of riders an hour for each flow that was counted apart, or else for "count"."""
    with at("slot"):
        slot = None if traffic.slot is None else positive_length(traffic.slot)
    with in_file(path):
        table = context.read_table(path, _COLUMNS, traffic.columns, limits.SURVEY_ROWS)
        flows = [flow for flow in FLOWS if flow in table.cells] or ["count"]
        if flows[0] not in table.cells:
            raise ValueError(
                f"line {table.header.lines}: there is no count column, nor one for {', '.join(FLOWS)};"
                ' rename it, or say in the scenario: columns = { count = "its heading" }'
            )
        if not table.cells["time"]:
            raise ValueError("the survey has no rows")
        stated = _take_lengths(table, traffic.decimal)
        starts = context.read_times(table, traffic.decimal)
        order = np.argsort(starts, kind="stable")
        gaps = np.diff(starts[order])
        if stated is None and slot is None:
            slot = float(apart.min()) if len(apart := gaps[gaps >= 1e-6]) else _USUAL_SLOT_S
            if abs(slot - _USUAL_SLOT_S) > 1e-3:
                context.notices.append(f"{path}: taking each row to cover {slot:g} s; if not, set slot")
        lengths = (np.full(len(starts), slot) if stated is None else stated)[order]
        for place in np.flatnonzero(gaps < lengths[:-1] - 1e-6)[:1]:
            table.fail(order[place + 1], "time", "this row overlaps the slot of another")
        counted = {flow: counts(table, flow, traffic.decimal) for flow in flows}
        if "count" in table.cells and "count" not in flows:
            for row in np.flatnonzero(~np.isclose(counts(table, "count", traffic.decimal), sum(counted.values())))[:1]:
                table.fail(row, "count", f"this is not the sum of {' and '.join(flows)}; give the rest a column too")

    starts = starts[order]
    ends = np.minimum(starts + lengths, np.append(starts[1:], np.inf))
    totals = np.sum(list(counted.values()), axis=0)[order]
    if context.duration:
        context.note_cut(path, (totals * np.clip((ends - context.duration) / lengths, 0, 1)).sum(), totals.sum())
    moments = np.column_stack([starts, starts, ends, ends]).ravel().tolist()
    steps = {flow: np.outer(values[order] / lengths * 3600, [0, 1, 1, 0]).ravel() for flow, values in counted.items()}
    return {flow: list(zip(moments, rates.tolist(), strict=True)) for flow, rates in steps.items()}


def _start_of_range(cell: str) -> str:
    """In `1:00-1:15 PM` the end's marker serves both, unless noon or midnight comes between."""
    if not (match := _RANGE.fullmatch(cell[:100])):
        return cell
    start, end = match[1], match[2]
    if end[-1].isdigit() or not start[-1].isdigit():
        return start
    return min((f"{start} am", f"{start} pm"), key=lambda each: (parse_clock(end) - parse_clock(each)) % DAY_S)


def _take_lengths(table: Table, decimal: DecimalMark | None) -> Floats | None:
    """Each slot's length, where an end column or cells such as `08:00-08:05` give it. Leaves only the starts."""
    cells = table.cells["time"]
    if "end" in table.cells:
        name, ends = "end", table.cells["end"]
    elif cells[0].count(":") > 1 and _RANGE.fullmatch(cells[0][:100]) and not split_timestamp(cells[0])[0].count("-"):
        name, ends = "time", cells.mapped(lambda cell: match[2] if (match := _RANGE.fullmatch(cell[:100])) else "")
        table.cells["time"] = cells.mapped(_start_of_range)
    else:
        return None

    def moment(cell: str) -> float:
        return parse_clock(split_timestamp(with_minutes_first(cell) if minutes_first else cell)[1])

    minutes_first = table.header.factors.get("time") == MINUTES_FIRST
    if ":" in cells[0]:
        lengths = (table.convert(name, moment, np.float64, ends) - table.convert("time", moment, np.float64)) % DAY_S
    else:
        table.header.factors.setdefault("end", table.header.factors.get("time", 1.0))
        lengths = plain_seconds(table, "end", decimal) - plain_seconds(table, "time", decimal)
    for row in np.flatnonzero(lengths < 1e-6)[:1]:
        table.fail(row, name, "a slot must end after it starts")
    return lengths
