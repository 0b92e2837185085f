"""What many runs found."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from hoistway.inputs.criteria import UNDELIVERED
from hoistway.studies.capacity import Capacity
from hoistway.studies.comparison import Comparison
from hoistway.studies.portfolio import Entry
from hoistway.studies.replication import Study
from hoistway.studies.sizing import Candidate, Sizing
from hoistway.studies.verdicts import Verdict
from hoistway.wording.of_a_run import result_answers
from hoistway.wording.parts import (
    BREAKDOWNS,
    BUSY_MEANING,
    BUSY_ORDERS,
    HEADLINES,
    Answer,
    Part,
    Table,
    against,
    amount,
    estimate,
    figure,
    label,
    limit_text,
    parts_in,
)


def parts_of(found: Study | Comparison | Sizing | Capacity | list[Entry]) -> Iterator[Part]:
    if isinstance(found, Study):
        return _study(found)
    if isinstance(found, Comparison):
        return _comparison(found)
    if isinstance(found, list):
        return _portfolio(found)
    return _sizing(found) if isinstance(found, Sizing) else _capacity(found)


def _study(study: Study) -> Iterator[Part]:
    riders, measures = study["riders.arrived"].mean, study.measures
    yield Answer(f"{study.name}: {study.replications:,} runs of about {riders:,.0f} riders, from seed {study.seed}")
    if study.warmup:
        yield f"Measures leave out a warm-up of {study.warmup}{'' if isinstance(study.warmup, str) else ' s'}."
    yield from _overload("The building", study)
    yield from against(study.criteria, measures, study.overloaded)
    columns = {"mean": "mean", "p50": "median", "p90": "90%", "p95": "95%", "max": "longest"}
    times = {"wait": "Wait", "transit": "Transit", "time_to_destination": "To destination", "journey": "Journey"}
    rows = [[name, *(estimate(measures.get(f"{key}.{column}")) for column in columns)] for key, name in times.items()]
    yield Table(["Seconds", *columns.values()], rows)
    for part, title in BREAKDOWNS.items():
        if len(names := parts_in(measures, part)) > 1:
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
        and row.order in BUSY_ORDERS
        and not row.target.startswith(("stop:", "car:", "group:"))
    ]
    if busy:
        yield Table(["Busy periods", "order", "count", "mean s", "max s", "of the time"], busy)
        yield BUSY_MEANING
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
        yield from against(study.criteria, study.measures, study.overloaded, name)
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
        values = [amount(name, verdict.checks[name].value) if name in verdict.checks else "-" for name in criteria]
        return [*values, f"{min((each.margin for each in checks), default=0):+.0%}", str(verdict.runs), outcome]

    limits = [f"{label(measure)} ≤ {limit_text(measure, limit)}" for measure, limit in criteria.items()]
    return Table([*first, *limits, "margin", "runs", ""], [[*start, *cells(verdict)] for start, verdict in rows])


def worth_showing(criteria: Mapping[str, float], verdicts: Sequence[Verdict]) -> dict[str, float]:
    """The share not delivered is left out where it is always nothing."""
    lost = any(each.checks[UNDELIVERED].value.mean for each in verdicts if UNDELIVERED in each.checks)
    return {name: limit for name, limit in criteria.items() if name != UNDELIVERED or lost or len(criteria) == 1}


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
    if sizing.alone:
        yield f"The figures are of the legs ridden in {sizing.group} alone. The other groups stay as in the scenario."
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
    rows, names = [], Counter(entry.name for entry in entries)
    for entry in entries:
        name = entry.name if names[entry.name] == 1 else entry.file or f"{entry.name} ({entry.place + 1})"
        if (result := entry.result) is None:
            rows.append([name, *"-----", "failed"])
            continue
        misses = any(answer.good is False for answer in result_answers(result))
        status = (
            "overloaded"
            if result.overloaded
            else "misses criteria"
            if misses
            else "meets criteria" * bool(result.criteria)
        )
        times = map(figure, (result.wait.mean, result.wait.p90, result.time_to_destination.mean))
        lost = result.counts.arrived - result.counts.delivered
        rows.append([name, f"{result.counts.arrived:,}", f"{lost:,}", *times, status])
    yield Table(["Building", "riders", "not delivered", "mean wait", "90% wait", "to destination", ""], rows)
