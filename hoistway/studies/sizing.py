"""The smallest designs that meet some criteria, and the most demand that one design does."""

import math
from collections.abc import Mapping, Sequence
from contextlib import closing
from itertools import product
from typing import Unpack

import msgspec
import numpy as np
from msgspec import Struct, structs

from hoistway.inputs.dispatchers import DispatcherChoice
from hoistway.inputs.errors import InputError, in_file, unknown
from hoistway.inputs.loading import ScenarioLike
from hoistway.inputs.plan import Plan, make_plan
from hoistway.inputs.setup import Drawn
from hoistway.inputs.text import Names
from hoistway.runtime import to_seconds
from hoistway.studies.intervals import Interval
from hoistway.studies.jobs import Design
from hoistway.studies.replication import USUAL_REPLICATIONS, Pool, runs_for
from hoistway.studies.runner import Runner, Where
from hoistway.studies.sweeps import varied

# Customary figures to start from, in seconds. They are no standard's.
CRITERIA = {
    "office": {"wait.mean": 25.0, "time_to_destination.mean": 90.0},
    "hotel": {"wait.mean": 40.0, "time_to_destination.mean": 110.0},
    "residential": {"wait.mean": 60.0, "time_to_destination.mean": 130.0},
}
Criteria = str | Mapping[str, float]

_MOST_CHOICES = 2_000
# A design is given up before its last run only when it is over a limit with this confidence.
_SURE = 0.999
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


class Sizing(Struct, frozen=True):
    """`smallest` pass, and no other that passes is as small in all of cars, speed and capacity."""

    name: str
    group: str
    seed: int
    criteria: dict[str, float]
    smallest: list[Candidate]
    tried: list[Candidate]
    choices: int
    notices: list[str]

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()


class Capacity(Struct, frozen=True):
    """The most that every rate can be multiplied by, to within 2%. None if even a 64th of the demand fails."""

    name: str
    seed: int
    criteria: dict[str, float]
    factor: float | None
    peak_per_hour: float | None
    percent: float | None  # Of the population, in the busiest five minutes.
    tried: dict[float, Verdict]
    notices: list[str]

    def to_json(self) -> str:
        return msgspec.json.encode(self).decode()


def size(
    scenario: ScenarioLike,
    criteria: Criteria = "office",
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
    """Choices that are not given stay as in the scenario, but for cars, which go from 1 to 24."""
    plan, limits = make_plan(scenario, seed=seed), limits_of(criteria)
    index = _group_to_size(plan, group)
    base, spec = msgspec.to_builtins(plan.scenario), plan.groups[index].cars[0]
    axes = [
        sorted(set(each))
        for each in (cars or range(1, 25), speeds or [spec.motion.speed], capacities or [spec.capacity_kg])
    ]
    if (count := math.prod(map(len, axes))) > _MOST_CHOICES:
        raise InputError(f"size: that is {count:,} designs, and the limit is {_MOST_CHOICES:,}")

    def design(cars: float, speed: float, capacity_kg: float) -> Design:
        keys: dict[str, float] = {"cars": cars, "speed": speed, "capacity_kg": capacity_kg}
        if persons := base["groups"][index]["capacity_persons"]:  # A larger car has a larger floor.
            keys["capacity_persons"] = max(1, round(persons * capacity_kg / spec.capacity_kg))
        return varied(base, {f"groups[{index}].{key}": value for key, value in keys.items()}, dispatcher)

    choices = list(product(*axes))
    extremes = [Pool(design(*choice), plan.scenario.seed) for choice in (choices[0], choices[-1])]
    runs, grid = runs_for(replications, *extremes), np.array(choices)
    at_most = np.asarray((grid[:, None] <= grid[None]).all(axis=2))
    undecided, tried = np.ones(len(grid), bool), {}
    with Runner(**where) as runner:
        runner.expect(None, extremes[0].design.seconds * runs * 2)
        while undecided.any():
            # A pass rules out all larger designs, and a clear failure all smaller. So try one with many of both.
            below, above = undecided @ at_most.astype(int), at_most.astype(int) @ undecided
            place = int((below * above * undecided).argmax())
            verdict = _judge(Pool(design(*choices[place]), plan.scenario.seed), limits, runs, runner, not exhaustive)
            chosen = dict(zip(("cars", "speed", "capacity_kg"), choices[place], strict=True))
            tried[place] = Candidate(**structs.asdict(verdict), **chosen)  # type: ignore[arg-type]
            undecided[place] = False
            if not exhaustive and (verdict.passes or _fails_clearly(verdict)):
                undecided &= ~(at_most[place] if verdict.passes else at_most[:, place])
    passing = [place for place in sorted(tried) if tried[place].passes]
    smallest = [tried[place] for place in passing if at_most[passing, place].sum() == 1]
    everything = [tried[place] for place in sorted(tried)]
    return Sizing(
        plan.name, plan.groups[index].name, plan.scenario.seed, limits, smallest, everything, count, extremes[0].notices
    )


def highest_demand(
    scenario: ScenarioLike,
    criteria: Criteria = "office",
    *,
    replications: int = USUAL_REPLICATIONS,
    seed: int | None = None,
    dispatcher: DispatcherChoice = None,
    **where: Unpack[Where],
) -> Capacity:
    plan, limits = make_plan(scenario, None, dispatcher, seed=seed), limits_of(criteria)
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
            tried[factor] = _judge(Pool(design, base.seed), limits, runs, runner, True)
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
    return Capacity(plan.name, base.seed, limits, passes or None, peak, percent, dict(sorted(tried.items())), notices)


def limits_of(criteria: Criteria) -> dict[str, float]:
    with in_file("criteria"):
        if isinstance(criteria, str):
            if criteria not in CRITERIA:
                raise unknown("preset", criteria, CRITERIA)
            return dict(CRITERIA[criteria])
        if not criteria or not all(0 < limit < math.inf for limit in criteria.values()):
            raise ValueError('give one or more limits above 0, as in {"wait.mean": 25}')
    return {measure: float(limit) for measure, limit in criteria.items()}


def _group_to_size(plan: Plan, name: str | None) -> int:
    names = [group.name for group in plan.groups]
    with in_file("group"):
        if name is None and len(names) > 1:
            raise ValueError(f"say which to size: {', '.join(names)}")
        index = 0 if name is None else names.index(Names("group", names)[name])
        if not isinstance(plan.scenario.groups[index].cars, int):
            raise ValueError(f"the cars of {names[index]} are listed one by one; give their number instead")
    return index


def _judge(pool: Pool, limits: dict[str, float], runs: int, runner: Runner, may_give_up: bool) -> Verdict:
    with closing(runner.samples(pool.jobs(runs))) as samples:
        for sample in samples:
            pool.add(sample)
            means = [(pool.mean_of(measure), limit) for measure, limit in limits.items()]
            if may_give_up and any(
                (pool.overloaded and mean.mean > _HOPELESS * limit) or (mean.interval(_SURE).low or 0) > limit
                for mean, limit in means
            ):
                break
    checks = {}
    for measure, limit in limits.items():
        value = pool.interval(measure)
        clear = abs(value.mean - limit) > value.half_width or not pool.design.is_random
        checks[measure] = Check(limit, value, 1 - value.mean / limit, clear)
    passes = not pool.overloaded and all(check.margin >= 0 for check in checks.values())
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
