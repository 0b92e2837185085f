"""What one run found."""

from collections.abc import Iterator

from hoistway.result import Result
from hoistway.studies.intervals import Interval
from hoistway.wording.parts import BREAKDOWNS, Answer, Table, against, figure


def result_answers(result: Result) -> Iterator[Answer]:
    """Whether one run meets its criteria, and whether it is overloaded."""
    parts = {measure.partition(".")[0] for measure in result.criteria if measure.startswith(("by_", "work."))}
    if result.criteria and len(result.groups) > 1:
        parts.add("by_group")
    figures = result.figures(parts if result.keeps_riders else ())
    yield from against(
        result.criteria, {name: Interval(value, None, None, 1) for name, value in figures.items()}, result.overloaded
    )
    if result.keeps_riders and (overload := result.overload):
        yield Answer(
            f"The building is overloaded: riders for {overload.group} arriving from {result.clock(overload.at)}"
            f" waited {overload.mean_wait:,.0f} s on average,"
            f" and up to {overload.most_waiting:,} were waiting at once.",
            False,
        )
    elif result.overloaded:
        yield Answer("The building is overloaded.", False)


def kept_up(result: Result) -> Iterator[Answer]:
    counts = result.counts
    if counts.delivered < counts.arrived:
        lost = f"Gave up: {counts.abandoned:,}. Unserved: {counts.unserved:,}. The times leave them out."
        yield Answer(f"The lifts deliver only {counts.delivered:,} of {counts.arrived:,} riders. {lost}", False)
    elif counts.arrived and not result.overloaded:
        yield Answer(f"The lifts keep up with the demand, and deliver all {counts.arrived:,} riders.", True)


def times_table(result: Result) -> Table:
    measures = {
        "Wait": result.wait,
        "Transit": result.transit,
        "Time to destination": result.time_to_destination,
        "Journey": result.journey,
    }
    rows = [[name, *map(figure, (of.mean, of.p50, of.p90, of.p95, of.max))] for name, of in measures.items()]
    return Table(["Seconds", "mean", "median", "90%", "95%", "longest"], rows)


def breakdowns(result: Result) -> Iterator[Table]:
    """Those with more than one part."""
    if not result.keeps_riders:
        return
    sizes = len(result.riders.names["class"]), len(result.layout.buildings), len(result.groups)
    for (part, title), size in zip(BREAKDOWNS.items(), sizes, strict=True):
        if size > 1:
            rows = [
                [
                    name,
                    f"{of.riders.arrived:,}",
                    f"{of.riders.abandoned:,}",
                    *map(figure, (of.wait.mean, of.wait.p90, of.time_to_destination.mean)),
                ]
                for name, of in getattr(result, part).items()
            ]
            yield Table(
                [
                    title,
                    "trips begun" if part == "by_building" else "riders",
                    "gave up",
                    "mean wait",
                    "90% wait",
                    "to destination",
                ],
                rows,
            )


def lifts_table(result: Result) -> Table:
    rows = []
    for name, group in result.by_group.items():
        simulated = group.round_trip_time.mean, group.interval.mean, group.handling_capacity.max
        rows.append([name, "simulated", *map(figure, simulated), "", ""])
        if up := group.up_peak:
            calculated = up.round_trip_time, up.interval, up.handling_capacity, up.probable_stops, up.highest_reversal
            rows.append(["", "up-peak theory", *map(figure, calculated)])
    return Table(
        ["Lifts", "", "round\ntrip s", "interval\ns", "most in\n5 min", "probable\nstops", "reversal\nm"], rows
    )
