"""The smallest designs that meet some criteria, and the most demand that one design does."""

import math
from collections.abc import Iterable, Sequence
from contextlib import closing
from itertools import product
from typing import Any, Unpack

import msgspec
import numpy as np
from msgspec import Struct, structs

from hoistway.inputs.criteria import Criteria, limits_of
from hoistway.inputs.dispatchers import DispatcherChoice
from hoistway.inputs.errors import InputError, in_file
from hoistway.inputs.loading import ScenarioLike, checked
from hoistway.inputs.plan import Plan, make_plan
from hoistway.inputs.setup import Drawn
from hoistway.inputs.text import Names
from hoistway.measures.statistics import Array
from hoistway.runtime import to_seconds
from hoistway.studies.finding import Finding
from hoistway.studies.intervals import Interval
from hoistway.studies.jobs import Design
from hoistway.studies.replication import USUAL_REPLICATIONS, Pool, runs_for
from hoistway.studies.runner import Runner, Where
from hoistway.studies.sweeps import varied

_MOST_CHOICES = 2_000
# A design is judged before its last run only with this confidence.
_SURE = 0.99
_HOPELESS = 2.0
_DEMAND_TOLERANCE = 1.02
_FARTHEST_FACTOR = 64.0


class Check(Struct, frozen=True):
    """`margin` is the share of the limit to spare. It is `clear` if the whole interval is on one side of the limit."""

    limit: float
    value: Interval
    margin: float
    clear: bool


class Verdict(Struct, frozen=True):
    passes: bool
    overloaded: bool
    runs: int
    checks: dict[str, Check]


class Candidate(Verdict, frozen=True):
    cars: int
    speed: float
    capacity_kg: float


class Sizing(Finding, frozen=True):
    """`smallest` pass, and no other that passes is as small in all of cars, speed and capacity."""

    name: str
    group: str
    alone: bool  # Whether there are other groups, which its figures leave out.
    seed: int
    criteria: dict[str, float]
    smallest: list[Candidate]
    tried: list[Candidate]
    choices: int
    notices: list[str]


class Capacity(Finding, frozen=True):
    """The most that every rate can be multiplied by, to within 2%. None if even a 64th of the demand fails."""

    name: str
    seed: int
    criteria: dict[str, float]
    factor: float | None
    peak_per_hour: float | None
    percent: float | None  # Of the population, in the busiest five minutes.
    tried: dict[float, Verdict]
    notices: list[str]


def size(
    scenario: ScenarioLike,
    criteria: Criteria | None = None,
    *,
    cars: Sequence[int] = (),
    speeds: Sequence[float] = (),
    capacities: Sequence[float] = (),
    group: str | None = None,
    replications: int = USUAL_REPLICATIONS,
    exhaustive: bool = False,
    seed: int | None = None,
    dispatcher: DispatcherChoice = None,
    **where: Unpack[Where],
) -> Sizing:
    """Choices that are not given stay as in the scenario, but for cars, which go from 1 to 24.

    One of several groups is judged on its own legs, which the others would otherwise hide or spoil.
    """
    plan = make_plan(scenario, seed=seed)
    limits = _limits(criteria, plan)
    index = _group_to_size(plan, group)
    name, alone = plan.groups[index].name, len(plan.groups) > 1
    if alone and not plan.keeps_riders:
        raise InputError(f"{plan.name}: keep_riders: sizing one of several groups needs it to be true")
    base, spec = msgspec.to_builtins(plan.scenario), plan.groups[index].cars[0]
    axes = (
        _choices("cars", cars, range(1, 25)),
        _choices("speeds", speeds, [spec.motion.speed]),
        _choices("capacities", capacities, [spec.capacity_kg]),
    )
    if (count := math.prod(map(len, axes))) > _MOST_CHOICES:
        raise InputError(f"size: that is {count:,} designs, and the limit is {_MOST_CHOICES:,}")

    def design(cars: float, speed: float, capacity_kg: float) -> Design:
        keys: dict[str, float] = {"cars": cars, "speed": speed, "capacity_kg": capacity_kg}
        if persons := base["groups"][index]["capacity_persons"]:  # A larger car has a larger floor.
            keys["capacity_persons"] = max(1, round(persons * capacity_kg / spec.capacity_kg))
        made = varied(base, {f"groups[{index}].{key}": value for key, value in keys.items()}, dispatcher)
        return structs.replace(made, name=f"{cars} car{'s' * (cars > 1)} of {capacity_kg:g} kg at {speed:g} m/s")

    choices = list(product(*axes))
    extremes = [Pool(design(*choice), plan.scenario.seed) for choice in (choices[0], choices[-1])]
    runs, grid = runs_for(replications, *extremes), np.array(choices)
    at_most = np.asarray((grid[:, None] <= grid[None]).all(axis=2))
    pools: dict[int, Pool] = {}
    tried: dict[int, Candidate] = {}
    with Runner(**where) as runner:
        runner.expect(None, extremes[0].design.seconds * runs * 2)
        while (place := _next_to_try(tried, at_most, runs, exhaustive)) is not None:
            if not (again := place in pools):
                pools[place] = Pool(design(*choices[place]), plan.scenario.seed)
            verdict = _judge(pools[place], limits, runs, runner, exhaustive or again, name if alone else None)
            chosen = dict(zip(("cars", "speed", "capacity_kg"), choices[place], strict=True))
            tried[place] = Candidate(**structs.asdict(verdict), **chosen)  # type: ignore[arg-type]
    passing = _least_passing(tried, at_most)
    smallest = [tried[place] for place in passing]
    everything = [tried[place] for place in sorted(tried)]
    sizing = Sizing(
        plan.name, name, alone, plan.scenario.seed, limits, smallest, everything, count, extremes[0].notices
    )
    return sizing.about(design(*choices[min(passing, default=max(tried))]), plan.scenario.seed)


def highest_demand(
    scenario: ScenarioLike,
    criteria: Criteria | None = None,
    *,
    replications: int = USUAL_REPLICATIONS,
    seed: int | None = None,
    dispatcher: DispatcherChoice = None,
    **where: Unpack[Where],
) -> Capacity:
    plan = make_plan(scenario, None, dispatcher, seed=seed)
    limits = _limits(criteria, plan)
    base = Design.planned(plan)
    sources = [source for source in base.setup.sources.values() if isinstance(source, Drawn)]
    if not sources or len(sources) < len(base.setup.sources):
        raise InputError(f"{plan.name}: demand can be scaled only if there is traffic, and none of it is from a list")
    runs, passes, fails, factor = runs_for(replications, Pool(base, 0)), 0.0, math.inf, 1.0
    tried: dict[float, Verdict] = {}
    with Runner(**where) as runner:
        runner.expect(None, base.seconds * runs * 4)
        while fails > passes * _DEMAND_TOLERANCE and 1 / _FARTHEST_FACTOR <= factor <= _FARTHEST_FACTOR:
            design = structs.replace(base, setup=base.setup.scaled(factor), seconds=base.seconds * factor)
            tried[factor] = _judge(Pool(design, base.seed), limits, runs, runner, in_full=False)
            passes, fails = (factor, fails) if tried[factor].passes else (passes, factor)
            factor = (
                2 * passes
                if fails == math.inf
                else fails / 2
                if not passes
                else float(f"{math.sqrt(passes * fails):.4g}")
            )
    peak = passes * _peak_per_hour(sources, plan) if passes else None
    people = sum(plan.layout.populations)
    notices = base.notices + [f"it still passes at {passes:g} times the demand, the most that is tried"] * (
        fails == math.inf
    )
    percent = peak / 12 / people * 100 if peak and people else None
    most = structs.replace(
        base, name=f"{plan.name} at {passes or 1:g} times its demand", setup=base.setup.scaled(passes or 1)
    )
    return Capacity(
        plan.name, base.seed, limits, passes or None, peak, percent, dict(sorted(tried.items())), notices
    ).about(most, base.seed)


def _choices(name: str, given: Any, usual: Iterable[float]) -> list[float]:
    with in_file(name):
        values = np.atleast_1d(given).tolist()
        numbers: Any = checked(values, list[int] if name == "cars" else list[float])
        return sorted(set(numbers or usual))


def _limits(criteria: Criteria | None, plan: Plan) -> dict[str, float]:
    with in_file("criteria"):
        return plan.criteria or limits_of("office") if criteria is None else limits_of(criteria)


def _group_to_size(plan: Plan, name: str | None) -> int:
    names = [group.name for group in plan.groups]
    with in_file("group"):
        if name is None and len(names) > 1:
            raise ValueError(f"say which to size: {', '.join(names)}")
        index = 0 if name is None else names.index(Names("group", names)[name])
        if not isinstance(plan.scenario.groups[index].cars, int):
            raise ValueError(f"the cars of {names[index]} are listed one by one; give their number instead")
    return index


def _least_passing(tried: dict[int, Candidate], at_most: Array) -> list[int]:
    passing = [place for place in sorted(tried) if tried[place].passes]
    return [place for place in passing if at_most[passing, place].sum() == 1]


def _next_to_try(tried: dict[int, Candidate], at_most: Array, runs: int, exhaustive: bool) -> int | None:
    """A pass rules out all larger designs, and a clear failure all smaller. So try one with many of both."""
    undecided = np.ones(len(at_most), bool)
    for place, verdict in tried.items():
        undecided[place] = False
        if not exhaustive and (verdict.passes or _fails_clearly(verdict)):
            undecided &= ~(at_most[place] if verdict.passes else at_most[:, place])
    if undecided.any():
        return int((at_most[undecided].sum(axis=0) * at_most[:, undecided].sum(axis=1) * undecided).argmax())
    # Those that will be reported are run in full.
    return next((place for place in _least_passing(tried, at_most) if tried[place].runs < runs), None)


def _measurable(pool: Pool, limits: dict[str, float]) -> dict[str, float]:
    """With nobody delivered, there are no times."""
    return {name: limit for name, limit in limits.items() if name in pool.means or "wait.mean" in pool.means}


def _is_plain(pool: Pool, limits: dict[str, float]) -> bool:
    """Whether more runs would hardly change the verdict."""
    seen = [(pool.mean_of(measure).interval(_SURE), limit) for measure, limit in _measurable(pool, limits).items()]
    if any((pool.overloaded and each.mean > _HOPELESS * limit) or (each.low or 0) > limit for each, limit in seen):
        return True
    return not pool.overloaded_runs and all(each.high is not None and each.high < limit for each, limit in seen)


def _judge(
    pool: Pool, limits: dict[str, float], runs: int, runner: Runner, in_full: bool, group: str | None = None
) -> Verdict:
    with closing(runner.samples(pool.jobs(runs))) as samples:
        for sample in samples:
            pool.add(sample if group is None else sample.of_group(group))
            if not in_full and _is_plain(pool, limits):
                break
    checks = {}
    for measure, limit in _measurable(pool, limits).items():
        value = pool.interval(measure)
        clear = abs(value.mean - limit) > value.half_width or not pool.design.is_random
        checks[measure] = Check(limit, value, 1 - value.mean / limit if limit else -float(value.mean > 0), clear)
    passes = not pool.overloaded and len(checks) == len(limits) and all(check.margin >= 0 for check in checks.values())
    return Verdict(passes, pool.overloaded, pool.runs, checks)


def _fails_clearly(verdict: Verdict) -> bool:
    """One that fails by a whisker says nothing of smaller ones, which might pass by a whisker."""
    missed = [check for check in verdict.checks.values() if check.margin < 0]
    return any(verdict.overloaded or (check.clear and check.value.low is not None) for check in missed) or any(
        check.clear and check.margin < -0.1 for check in missed
    )


def _peak_per_hour(sources: list[Drawn], plan: Plan) -> float:
    """In the busiest five minutes."""
    settings = [source.state.settings for source in sources]
    stretches = [stretch for each in settings for stretch in each.stretches_from(0)]
    end = to_seconds(plan.duration_us) if plan.duration_us else plan.sources.last_arrival
    starts = {
        start
        for each in stretches
        for start in (each.start, each.start - 300, each.start - 150)
        if 0 <= start <= end - 300
    }
    busy = [each for each in stretches if each.rate or each.slope]
    window = min(300, end)
    return (
        3600
        / window
        * max(
            sum(each.expected_by(start + window) - each.expected_by(start) for each in busy) for start in starts | {0.0}
        )
    )
