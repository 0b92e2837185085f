"""One design, run many times."""

from collections import defaultdict
from collections.abc import Iterator
from contextlib import closing
from numbers import Integral
from typing import Unpack

import numpy as np
from msgspec import Struct, field

from hoistway.inputs.criteria import limits_of
from hoistway.inputs.dispatchers import DispatcherChoice
from hoistway.inputs.errors import InputError, in_file, unknown
from hoistway.inputs.loading import ScenarioLike
from hoistway.inputs.setup import Drawn
from hoistway.studies.finding import Finding
from hoistway.studies.intervals import Interval, Mean, PooledMean, mser5
from hoistway.studies.jobs import Design, Job, Sample, Wanted, seed_of
from hoistway.studies.runner import Runner, Where

MOST_REPLICATIONS = 1_000_000
USUAL_REPLICATIONS = 10
_MOST_FOR_PRECISION = 10_000
_PILOTS = 5
# A queue that grows for as long as the run lasts makes these a property of the run's length.
_UNBOUNDED = ("wait", "time_to_destination", "journey", "queue", "worst_five_minutes", "waits_over")


class PooledBusyPeriod(Struct, frozen=True):
    target: str
    rider_class: str | None = field(name="class")
    order: int
    count: int
    mean: Interval | None
    max: float | None
    time_share: Interval


class Study(Finding, frozen=True):
    """`measures` has each figure of a result under a name such as "wait.mean", as a mean over the runs."""

    name: str
    seed: int
    replications: int
    warmup: float | str
    overloaded_runs: int
    overloaded: bool  # In half of the runs or more. Waits then have no interval.
    criteria: dict[str, float]
    measures: dict[str, Interval]
    busy_periods: list[PooledBusyPeriod]
    notices: list[str]

    def __getitem__(self, measure: str) -> Interval:
        if measure not in self.measures:
            raise KeyError(str(unknown("measure", measure, self.measures)))
        return self.measures[measure]


class _Busy(Struct):
    length: PooledMean = field(default_factory=PooledMean)
    share: Mean = field(default_factory=Mean)
    longest: float = 0.0


class Pool:
    """The runs of one design so far."""

    def __init__(self, design: Design, seed: int) -> None:
        self.design, self.seed = design, seed
        self.runs = self.overloaded_runs = 0
        self.means = defaultdict[str, Mean](Mean)
        self.notices = list(design.notices)
        self._busy = defaultdict[tuple[str, str | None, int], _Busy](_Busy)

    def jobs(self, count: int, wanted: Wanted = "figures") -> Iterator[Job]:
        return (Job(self.design, seed_of(self.seed, number), wanted) for number in range(self.runs, count))

    def add(self, sample: Sample) -> None:
        self.runs += 1
        self.overloaded_runs += sample.overloaded
        for name, value in sample.figures.items():
            self.means[name].add(value)
        for target, rider_class, order, count, total, longest, share in sample.busy_periods:
            busy = self._busy[target, rider_class, order]
            busy.length.add(total, count)
            busy.longest = max(busy.longest, longest)
            _with_zeros(busy.share, self.runs - 1).add(share)

    @property
    def overloaded(self) -> bool:
        return 2 * self.overloaded_runs >= self.runs > 0

    def mean_of(self, measure: str) -> Mean:
        if measure not in self.means:
            cause = "nobody was delivered, so there is nothing to measure" if "wait.mean" not in self.means else None
            raise InputError(f"{self.design.name}: {cause or unknown('measure', measure, self.means)}")
        return self.means[measure]

    def interval(self, measure: str) -> Interval:
        mean = self.mean_of(measure)
        if measure.endswith(".count") or "riders" in measure.split(".")[-2:-1]:
            _with_zeros(mean, self.runs)  # A run in which a class never turned up has no figures for it.
        if not self.design.is_random or (self.overloaded and set(measure.split(".")) & set(_UNBOUNDED)):
            return Interval(mean.mean, None, None, mean.runs)
        return mean.interval()

    def study(self) -> Study:
        rows = []
        for (target, rider_class, order), busy in self._busy.items():
            length = busy.length.interval(self.runs)
            if length and self.overloaded:
                length = Interval(length.mean, None, None, self.runs)
            share = _with_zeros(busy.share, self.runs).interval()
            rows.append(
                PooledBusyPeriod(target, rider_class, order, busy.length.count, length, busy.longest or None, share)
            )
        targets = {target: place for place, target in enumerate(dict.fromkeys(row.target for row in rows))}
        rows.sort(key=lambda row: (targets[row.target], row.rider_class or "", row.order))
        measures = {name: self.interval(name) for name in self.means}
        overload = self.overloaded_runs, self.overloaded
        warmup = self.design.setup.scenario["warmup"]
        criteria = limits_of(given) if (given := self.design.setup.scenario.get("criteria")) else {}
        study = Study(self.design.name, self.seed, self.runs, warmup, *overload, criteria, measures, rows, self.notices)
        return study.about(self.design, self.seed)


def _with_zeros(mean: Mean, runs: int) -> Mean:
    if (missing := runs - mean.runs) > 0:
        mean.squares += mean.mean**2 * mean.runs * missing / runs
        mean.mean, mean.runs = mean.mean * mean.runs / runs, runs
    return mean


def runs_for(replications: int, *pools: Pool) -> int:
    """Passenger lists alone give the same run every time."""
    if not isinstance(replications, Integral) or not 1 <= replications <= MOST_REPLICATIONS:
        raise InputError(f"replications: must be from 1 to {MOST_REPLICATIONS:,}, not {replications}")
    if replications == 1 or any(pool.design.is_random for pool in pools):
        return replications
    pools[0].notices.append("the traffic is all from lists, so one run is exact for them, and there is no interval")
    return 1


def replicate(
    scenario: ScenarioLike,
    replications: int | None = None,
    *,
    precision: float | None = None,
    measure: str = "wait.mean",
    auto_warmup: bool = False,
    breakdowns: bool = False,
    seed: int | None = None,
    dispatcher: DispatcherChoice = None,
    **where: Unpack[Where],
) -> Study:
    """With `precision`, it stops early once the interval of `measure` is within that share of its mean."""
    design = Design.of(scenario, dispatcher, seed=seed)
    if precision is not None and not (isinstance(precision, float) and 0 < precision < 1):
        raise InputError(f"precision: is a share of the mean, between 0 and 1, not {precision!r}")
    if replications is None:
        replications = USUAL_REPLICATIONS if precision is None else _MOST_FOR_PRECISION
    pool = Pool(design, design.seed)
    most = runs_for(replications, pool)
    with Runner(**where) as runner:
        if auto_warmup:
            _warm_up(pool, runner)
        runner.expect(
            None if precision else most, design.seconds * (min(most, USUAL_REPLICATIONS) if precision else most)
        )
        with closing(runner.samples(pool.jobs(most, "breakdowns" if breakdowns else "figures"))) as samples:
            for sample in samples:
                pool.add(sample)
                if (
                    precision
                    and pool.runs >= USUAL_REPLICATIONS
                    and (pool.overloaded or _is_precise(pool, measure, precision))
                ):
                    break
    if precision and design.is_random and not _is_precise(pool, measure, precision):
        pool.notices.append(f"{measure} is not known to within {precision:.1%} after {pool.runs:,} runs")
    return pool.study()


def _is_precise(pool: Pool, measure: str, precision: float) -> bool:
    interval = pool.interval(measure)
    return interval.half_width <= precision * abs(interval.mean)


def _warm_up(pool: Pool, runner: Runner) -> None:
    """MSER-5 on the waits in order of arrival, averaged over a few pilot runs."""
    design = pool.design
    with in_file("auto_warmup"):
        for source in design.setup.sources.values():
            if not isinstance(source, Drawn) or len(source.state.settings.stretches_from(0)) > 1:
                raise ValueError("it needs steady traffic, with no list, schedule, profile or survey")
        if not design.setup.sources or not design.setup.scenario["keep_riders"]:
            raise ValueError("it needs traffic, and keep_riders")
    runner.expect(None, _PILOTS * design.seconds)
    pilots = list(runner.samples(pool.jobs(_PILOTS, "waits")))
    shortest = min(pilot.shape[1] for pilot in pilots)
    arrived, waits = np.mean([pilot[:, :shortest] for pilot in pilots], axis=0)
    if (dropped := mser5(waits)) is None:
        pool.notices.append("the waits do not settle within the run, so warmup stays as given; try a longer duration")
    else:
        pool.design = design.with_keys(warmup=(warmup := float(round(arrived[dropped])) if dropped else 0.0))
        pool.notices.append(f"MSER-5 chose a warm-up of {warmup:g} s")
