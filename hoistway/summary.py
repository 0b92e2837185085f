"""A result for a person at a terminal. Everything goes in as `Text`, so that no name is read as markup."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from hoistway.actors.busy_period import BusyPeriod
from hoistway.actors.recorder import REASONS, UNSERVED
from hoistway.inputs.plan import Plan
from hoistway.inputs.times import clock_text
from hoistway.result import Result

_ORDERS_SHOWN = (1, 5, 10, 20, 50, 100)
_REASON_WORDS = {
    "same_stop": "already at their destination",
    "too_heavy": "too heavy for any car",
    "no_route": "with no car for their trip",
}


def summary(result: Result, plan: Plan) -> RenderableType:
    return Group(*_parts(result, plan))


def _parts(result: Result, plan: Plan) -> Iterator[RenderableType]:
    counts = result.counts
    fleet = ", ".join(f"{_many(len(group.cars), 'car')} under {group.dispatcher}" for group in plan.groups)
    span = f"{clock_text(result.start)} to {clock_text(result.start + result.ended)}"
    yield Text(result.name, "bold")
    yield Text(f"{len(plan.layout.names)} stops, {fleet}; {span}; seed {result.seed}")
    yield Text(
        f"{_many(counts.arrived, 'rider')}: {counts.delivered:,} delivered, {counts.abandoned:,} gave up,"
        f" {counts.unserved:,} unserved"
    )
    records = result.riders.records
    for reason, count in Counter(records["reason"][records["outcome"] == UNSERVED].tolist()).most_common():
        yield Text(f"  {count:,} {_REASON_WORDS[REASONS[reason]]}", "yellow")
    if overload := result.overload:
        yield Text(
            f"\nThe building is overloaded: riders arriving from {clock_text(result.start + overload.at)} waited"
            f" {overload.mean_wait:,.0f} s on average, and up to {overload.most_waiting:,} were waiting at once.",
            "bold red",
        )
    yield from _times(result)
    yield from _busy_periods(result, plan)


def _times(result: Result) -> Iterator[RenderableType]:
    measures = {
        "Wait": result.wait,
        "Transit": result.transit,
        "Time to destination": result.time_to_destination,
        "Journey": result.journey,
    }
    rows = ([name, *map(_figure, (of.mean, of.p50, of.p90, of.p95, of.max))] for name, of in measures.items())
    yield _table(["Seconds", "mean", "median", "90%", "95%", "longest"], rows)
    if result.journey.count != result.counts.delivered:
        yield Text(f"Over the {result.journey.count:,} delivered who arrived outside warm-up and cool-down.", "dim")


def _busy_periods(result: Result, plan: Plan) -> Iterator[RenderableType]:
    together = [row for row in result.busy_periods if row.rider_class is None]
    if not together:
        return
    stops = [row for row in together if row.target in plan.layout.addresses.values() and row.order == 1]
    shown = {row.target for row in sorted(stops, key=lambda row: -row.time_share)[:2]}
    shown |= {name for name, stations in plan.targets.items() if stations != [name]}
    rows = (_busy_row(row) for row in together if row.target in shown and row.order in _ORDERS_SHOWN)
    yield _table(["Busy periods", "order", "count", "mean s", "max s", "of the time", "open for s"], rows)
    yield Text("A busy period of order n lasts while n or more riders are there.", "dim")


def _busy_row(row: BusyPeriod) -> list[str]:
    lengths = [_figure(row.mean), _figure(row.max)]
    return [row.target, str(row.order), f"{row.count:,}", *lengths, f"{row.time_share:.1%}", _figure(row.open_for)]


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> RenderableType:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for index, heading in enumerate(headings):
        table.add_column(Text(heading), justify="right" if index else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(Text, row))
    return Group(Text(), table)


def _figure(value: float | None) -> str:
    return "-" if value is None else f"{value:,.1f}"


def _many(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"
