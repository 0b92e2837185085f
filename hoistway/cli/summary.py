"""A result for a person at a terminal. Everything goes in as `Text`, so that no name is read as markup."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from hoistway.actors.busy_period import BusyPeriod
from hoistway.actors.records import REASON_WORDS, REASONS, RECORD, UNSERVED
from hoistway.cli.terminal import printable
from hoistway.inputs.plan import Plan
from hoistway.result import Result
from hoistway.wording.of_a_run import breakdowns, lifts_table, result_answers, times_table
from hoistway.wording.of_a_study import parts_of
from hoistway.wording.parts import BUSY_MEANING, BUSY_ORDERS, Answer, Part, figure
from hoistway.wording.parts import Table as Tabled


def summary(result: Result, plan: Plan) -> RenderableType:
    return Group(*_parts(result, plan))


def _parts(result: Result, plan: Plan) -> Iterator[RenderableType]:
    counts = result.counts
    dispatchers = ", ".join(dict.fromkeys(group.dispatcher for group in plan.groups))
    fleet = f"{_many(len(plan.cars), 'car')} under {dispatchers}"
    span = f"{result.clock(0)} to {result.clock(result.ended)}"
    yield Text(result.name, "bold")
    yield Text(f"{len(plan.layout.names)} stops, {fleet}; {span}; seed {result.seed}")
    yield Text(
        f"{_many(counts.arrived, 'rider')}: {counts.delivered:,} delivered, {counts.abandoned:,} gave up,"
        f" {counts.unserved:,} unserved"
    )
    records = result.riders.records if plan.keeps_riders else np.zeros(0, RECORD)
    for reason, count in Counter(records["reason"][records["outcome"] == UNSERVED].tolist()).most_common():
        yield Text(f"  {count:,} unserved: {REASON_WORDS[REASONS[reason]]}", "yellow")
    yield from map(_rendered, result_answers(result))
    yield from _times(result)
    yield from map(_rendered, breakdowns(result))
    if plan.keeps_riders:
        yield from _lifts(result)
    yield from _busy_periods(result, plan)


def study_summary(found: Any) -> RenderableType:
    return Group(
        *(Group(_rendered(part), Text()) if isinstance(part, Tabled) else _rendered(part) for part in parts_of(found))
    )


def _rendered(part: Part) -> RenderableType:
    if isinstance(part, Tabled):
        return table(part.headings, part.rows)
    if isinstance(part, Answer):
        return Text(printable(part.text), {None: "bold", True: "bold green", False: "bold red"}[part.good])
    return Text(printable(part))


def _times(result: Result) -> Iterator[RenderableType]:
    yield _rendered(times_table(result))
    if result.journey.count != result.counts.delivered:
        yield Text(f"Over the {result.journey.count:,} delivered who arrived outside warm-up and cool-down.", "dim")
    if result.counts.abandoned:
        yield Text(f"These leave out the {result.counts.abandoned:,} who gave up.", "yellow")
    if worst := result.worst_five_minutes:
        shares = ", ".join(f"{share:.1%} over {seconds} s" for seconds, share in result.waits_over.items())
        yield Text(f"Waits: {shares}.")
        yield Text(f"Worst five minutes: from {result.clock(worst.start)}, a mean wait of {worst.mean_wait:,.1f} s.")
        yield Text(f"Waiting at once: {figure(result.queue.mean)} on average, {result.queue.max or 0:,} at most.")


def _lifts(result: Result) -> Iterator[RenderableType]:
    yield _rendered(lifts_table(result))
    work = result.work
    loading = f" {work.loading.mean:.0%} full when carrying;" if work.loading.mean else ""
    yield Text(f"{work.starts:,} starts, {work.distance / 1000:,.1f} km;{loading} {work.energy_kwh:,.1f} kWh.")


def _busy_periods(result: Result, plan: Plan) -> Iterator[RenderableType]:
    together = [row for row in result.busy_periods if row.rider_class is None]
    if not together:
        return
    stops = [row for row in together if row.target in plan.layout.addresses.values() and row.order == 1]
    shown = {row.target for row in sorted(stops, key=lambda row: -row.time_share)[:2]}
    shown |= {name for name in plan.targets if not name.startswith(("stop:", "car:", "group:"))}
    rows = (_busy_row(row) for row in together if row.target in shown and row.order in BUSY_ORDERS)
    yield table(["Busy periods", "order", "count", "mean s", "max s", "of the time", "open for s"], rows)
    yield Text(BUSY_MEANING, "dim")
    if plan.warmup_us:
        yield Text("One that began during the warm-up shows only in the share of time.", "dim")


def _busy_row(row: BusyPeriod) -> list[str]:
    lengths = [figure(row.mean), figure(row.max)]
    return [row.target, str(row.order), f"{row.count:,}", *lengths, f"{row.time_share:.1%}", figure(row.open_for)]


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> RenderableType:
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, heading in enumerate(headings):
        grid.add_column(
            Text("\n".join(map(printable, heading.split("\n")))), justify="right" if index else "left", overflow="fold"
        )
    for row in rows:
        grid.add_row(*(Text(printable(cell)) for cell in row))
    return Group(Text(), grid)


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
