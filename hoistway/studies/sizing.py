"""The smallest designs that meet some criteria."""

import math
from collections.abc import Iterable, Sequence
from itertools import product
from typing import Any, Unpack

import msgspec
import numpy as np
from msgspec import structs

from hoistway.inputs.checking import checked
from hoistway.inputs.criteria import Criteria
from hoistway.inputs.dispatchers import DispatcherChoice
from hoistway.inputs.errors import InputError, in_file
from hoistway.inputs.loading import ScenarioLike
from hoistway.inputs.plan import Plan, make_plan
from hoistway.inputs.text import Names
from hoistway.measures.statistics import Array
from hoistway.studies.finding import Finding
from hoistway.studies.jobs import Design
from hoistway.studies.replication import USUAL_REPLICATIONS, Pool, runs_for
from hoistway.studies.runner import Runner, Where
from hoistway.studies.sweeps import varied
from hoistway.studies.verdicts import Verdict, judge, limits_for

_MOST_CHOICES = 2_000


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
    limits = limits_for(criteria, plan)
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
            verdict = judge(pools[place], limits, runs, runner, exhaustive or again, name if alone else None)
            chosen = dict(zip(("cars", "speed", "capacity_kg"), choices[place], strict=True))
            tried[place] = Candidate(**structs.asdict(verdict), **chosen)  # type: ignore[arg-type]
    passing = _least_passing(tried, at_most)
    smallest = [tried[place] for place in passing]
    everything = [tried[place] for place in sorted(tried)]
    sizing = Sizing(
        plan.name, name, alone, plan.scenario.seed, limits, smallest, everything, count, extremes[0].notices
    )
    return sizing.about(design(*choices[min(passing, default=max(tried))]), plan.scenario.seed)


def _choices(name: str, given: Any, usual: Iterable[float]) -> list[float]:
    with in_file(name):
        values = np.atleast_1d(given).tolist()
        numbers: Any = checked(values, list[int] if name == "cars" else list[float])
        return sorted(set(numbers or usual))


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


def _fails_clearly(verdict: Verdict) -> bool:
    """One that fails by a whisker says nothing of smaller ones, which might pass by a whisker."""
    missed = [check for check in verdict.checks.values() if check.margin < 0]
    return any(verdict.overloaded or (check.clear and check.value.low is not None) for check in missed) or any(
        check.clear and check.margin < -0.1 for check in missed
    )
