"""What a study found, as words and tables that both a terminal and a report can show."""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct

from hoistway.inputs.criteria import UNDELIVERED
from hoistway.result import Result
from hoistway.studies.comparison import Comparison
from hoistway.studies.intervals import Interval
from hoistway.studies.portfolio import Entry
from hoistway.studies.replication import Study
from hoistway.studies.sizing import Candidate, Capacity, Sizing, Verdict

HEADLINES = {
    "wait.mean": "Mean wait",
    "wait.p90": "90% wait",
    "wait.max": "Longest wait",
    "transit.mean": "Transit",
    "time_to_destination.mean": "Mean time to destination",
    "journey.mean": "Journey",
    "work.energy_kwh": "Energy, kWh",
}
_BREAKDOWNS = {"by_class": "Class", "by_building": "Building", "by_group": "Group, by leg"}
_BUSY_ORDERS = (1, 5, 10, 20, 50)


class Table(Struct, frozen=True):
    headings: Sequence[str]
    rows: Sequence[Sequence[str]]
    words: bool = False  # Whether its cells are prose and not figures.


class Answer(Struct, frozen=True):
    """A sentence that a reader must not miss."""

    text: str
    good: bool | None = None


Part = Answer | Table | str


def label(measure: str) -> str:
    return "Not delivered" if measure == UNDELIVERED else HEADLINES.get(measure, measure)


def unit(measure: str) -> str:
    return " s" * bool(re.search(r"(wait|transit|time_to_destination|journey)\.(?!count)\w+$|mean_wait$", measure))


def figure(value: float | None, sign: str = "") -> str:
    return "-" if value is None else f"{value:{sign},.{1 if abs(value) >= 0.3 or not value else 2}f}"


def estimate(interval: Interval | None, sign: str = "") -> str:
    if interval is None or interval.low is None:
        return figure(interval.mean if interval else None, sign)
    return f"{figure(interval.mean, sign)} ± {figure(interval.half_width)}"


def parts_of(found: Study | Comparison | Sizing | Capacity | list[Entry]) -> Iterator[Part]:
    if isinstance(found, Study):
        return _study(found)
    if isinstance(found, Comparison):
        return _comparison(found)
    if isinstance(found, list):
        return _portfolio(found)
    return _sizing(found) if isinstance(found, Sizing) else _capacity(found)


def result_answers(result: Result) -> Iterator[Answer]:
    """Whether one run meets its criteria, and whether it is overloaded."""
    parts = {measure.partition(".")[0] for measure in result.criteria if measure.startswith(("by_", "work."))}
    figures = result.figures(parts if result.keeps_riders else ())
    yield from _against(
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
    for (part, title), size in zip(_BREAKDOWNS.items(), sizes, strict=True):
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


def _against(
    criteria: Mapping[str, float], measures: Mapping[str, Interval], overloaded: bool, who: str = "The design"
) -> Iterator[Answer]:
    if criteria:
        meets = not overloaded and all(
            name in measures and measures[name].mean <= most for name, most in criteria.items()
        )
        details = "; ".join(
            f"{label(name).lower()} {_amount(name, measures.get(name))}{unit(name)}"
            f" against at most {_limit(name, most)}"
            for name, most in criteria.items()
            if name != UNDELIVERED or measures[name].mean or len(criteria) == 1
        )
        yield Answer(f"{who} {'meets' if meets else 'does not meet'} its criteria: {details}.", meets)


def _study(study: Study) -> Iterator[Part]:
    riders, measures = study["riders.arrived"].mean, study.measures
    yield Answer(f"{study.name}: {study.replications:,} runs of about {riders:,.0f} riders, from seed {study.seed}")
    if study.warmup:
        yield f"Measures leave out a warm-up of {study.warmup}{'' if isinstance(study.warmup, str) else ' s'}."
    yield from _overload("The building", study)
    yield from _against(study.criteria, measures, study.overloaded)
    columns = {"mean": "mean", "p50": "median", "p90": "90%", "p95": "95%", "max": "longest"}
    times = {"wait": "Wait", "transit": "Transit", "time_to_destination": "To destination", "journey": "Journey"}
    rows = [[name, *(estimate(measures.get(f"{key}.{column}")) for column in columns)] for key, name in times.items()]
    yield Table(["Seconds", *columns.values()], rows)
    for part, title in _BREAKDOWNS.items():
        names = [
            key[len(part) + 1 : -len(".wait.mean")]
            for key in measures
            if key.startswith(part) and key.endswith(".wait.mean")
        ]
        if len(names) > 1:
            keys = "riders.arrived", "wait.mean", "wait.p90", "time_to_destination.mean"
            rows = [[name, *(estimate(measures.get(f"{part}.{name}.{key}")) for key in keys)] for name in names]
            yield Table([title, "riders", "mean wait", "90% wait", "to destination"], rows)
    if (lost := study["riders.abandoned"].mean + study["riders.unserved"].mean) > 0:
        yield Answer(f"These leave out the {lost:,.1f} riders a run who gave up or were unserved.", False)
    busy = [
        [
            row.target,
            str(row.order),
            f"{row.count:,}",
            estimate(row.mean),
            figure(row.max),
            f"{row.time_share.mean:.1%}",
        ]
        for row in study.busy_periods
        if row.rider_class is None
        and row.order in _BUSY_ORDERS
        and not row.target.startswith(("stop:", "car:", "group:"))
    ]
    if busy:
        yield Table(["Busy periods", "order", "count", "mean s", "max s", "of the time"], busy)
    yield "Each figure is a mean over the runs, ± half the width of its 95% confidence interval."


def _overload(who: str, study: Study) -> Iterator[Answer]:
    if study.overloaded_runs:
        why = " Its waits grow with the length of the run, so they get no interval." * study.overloaded
        yield Answer(f"{who} is overloaded in {study.overloaded_runs:,} of {study.replications:,} runs.{why}", False)


def _comparison(comparison: Comparison) -> Iterator[Part]:
    (first, base), *others = comparison.studies.items()
    for name, _ in others:
        if change := comparison.changes[name].get("journey.mean"):
            words = {"lower": "shorter", "higher": "longer"}.get(change.verdict)
            size = estimate(change.difference).lstrip("-")
            said = f"journeys are {size} s {words} than" if words else f"{change.verdict} in journeys against"
            if change.verdict == "overloaded":
                said = "an overload leaves no fair comparison of journeys with"
            yield Answer(f"{name}: {said} {'with ' * bool(words)}{first}.")
    for name, study in comparison.studies.items():
        yield from _overload(name, study)
        yield from _against(study.criteria, study.measures, study.overloaded, name)
    for name, study in others:
        changes = comparison.changes[name]
        rows = [
            [
                words,
                estimate(base[key]),
                estimate(study[key]),
                estimate(changes[key].difference, "+"),
                changes[key].verdict,
            ]
            for key, words in HEADLINES.items()
            if key in changes
        ]
        yield Table(["Seconds", first, name, "difference", ""], rows)
    yield f"{base.replications:,} paired runs from seed {base.seed}, with 95% confidence intervals."


def _verdicts(first: Sequence[str], criteria: Mapping[str, float], rows: Sequence[tuple[list[str], Verdict]]) -> Table:
    criteria = worth_showing(criteria, [verdict for _, verdict in rows])

    def cells(verdict: Verdict) -> list[str]:
        checks = verdict.checks.values()
        agree = [each.clear and (each.margin >= 0) == verdict.passes for each in checks]
        doubt = "" if (all if verdict.passes else any)(agree) else ", not clearly"
        outcome = "overloaded" if verdict.overloaded else ("passes" if verdict.passes else "fails") + doubt
        values = [_amount(name, verdict.checks[name].value) if name in verdict.checks else "-" for name in criteria]
        return [*values, f"{min((each.margin for each in checks), default=0):+.0%}", str(verdict.runs), outcome]

    limits = [f"{label(measure)} ≤ {_limit(measure, limit)}" for measure, limit in criteria.items()]
    return Table([*first, *limits, "margin", "runs", ""], [[*start, *cells(verdict)] for start, verdict in rows])


def worth_showing(criteria: Mapping[str, float], verdicts: Sequence[Verdict]) -> dict[str, float]:
    """The share not delivered is left out where it is always nothing."""
    lost = any(each.checks[UNDELIVERED].value.mean for each in verdicts if UNDELIVERED in each.checks)
    return {name: limit for name, limit in criteria.items() if name != UNDELIVERED or lost or len(criteria) == 1}


def _amount(measure: str, value: Interval | None) -> str:
    return f"{value.mean:.1%}" if value and measure == UNDELIVERED else estimate(value)


def _limit(measure: str, limit: float) -> str:
    return f"{100 * limit:g}%" if measure == UNDELIVERED else f"{limit:g}{unit(measure)}"


def _sizing(sizing: Sizing) -> Iterator[Part]:
    def table(candidates: list[Candidate]) -> Table:
        rows = [([str(each.cars), f"{each.speed:g}", f"{each.capacity_kg:g}"], each) for each in candidates]
        return _verdicts(["cars", "m/s", "kg"], sizing.criteria, rows)

    if sizing.smallest:
        least = sizing.smallest[0]
        design = f"{least.cars} car{'s' * (least.cars > 1)} of {least.capacity_kg:g} kg at {least.speed:g} m/s"
        yield Answer(f"{sizing.name}: the fewest that meet the criteria in {sizing.group}: {design}.", True)
        yield "The smallest designs that pass:"
        yield table(sizing.smallest)
    else:
        yield Answer(f"{sizing.name}: none of the {sizing.choices:,} designs meets the criteria.", False)
    if rest := [each for each in sizing.tried if each not in sizing.smallest]:
        yield f"{'The others' if sizing.smallest else 'Those'} that were tried, of {sizing.choices:,} choices:"
        yield table(rest)
    yield f"Seed {sizing.seed}. Margin: the least share of a limit left. Not clearly: within the 95% interval."


def _capacity(capacity: Capacity) -> Iterator[Part]:
    if capacity.factor is None:
        yield Answer(f"{capacity.name} does not meet the criteria at any demand that was tried.", False)
    else:
        share = f", or {capacity.percent:.1f}% of the population in five minutes" if capacity.percent else ""
        peak = f"a peak of {capacity.peak_per_hour:,.0f} riders an hour{share}"
        yield Answer(f"{capacity.name} handles {capacity.factor:.2f} times its demand: {peak}.", capacity.factor >= 1)
    yield _verdicts(
        ["demand"], capacity.criteria, [([f"{factor:.2f}"], each) for factor, each in capacity.tried.items()]
    )


def _portfolio(entries: list[Entry]) -> Iterator[Part]:
    rows = []
    for entry in entries:
        if (result := entry.result) is None:
            rows.append([entry.name, *"-----", "failed"])
            continue
        times = map(figure, (result.wait.mean, result.wait.p90, result.time_to_destination.mean))
        lost = result.counts.arrived - result.counts.delivered
        rows.append([entry.name, f"{result.counts.arrived:,}", f"{lost:,}", *times, "overloaded" * result.overloaded])
    yield Table(["Building", "riders", "not delivered", "mean wait", "90% wait", "to destination", ""], rows)
