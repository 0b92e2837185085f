"""Every combination of some keys' values, as a tidy table."""

import copy
import math
import re
from collections.abc import Iterator, Mapping, Sequence, Sized
from itertools import product
from typing import Any, Unpack

import msgspec

from hoistway.inputs.criteria import OVERALL_MEASURES
from hoistway.inputs.dispatchers import DispatcherChoice
from hoistway.inputs.errors import InputError, in_file, shown
from hoistway.inputs.loading import ScenarioLike
from hoistway.inputs.plan import make_plan
from hoistway.inputs.text import fold
from hoistway.studies.jobs import Design, Job, seed_of
from hoistway.studies.replication import Pool, runs_for
from hoistway.studies.runner import Runner, Where

MOST_DESIGNS = 10_000


def sweep(
    scenario: ScenarioLike,
    values: Mapping[str, Sequence[object]],
    *,
    replications: int = 1,
    seed: int | None = None,
    dispatcher: DispatcherChoice = None,
    **where: Unpack[Where],
) -> Iterator[dict[str, Any]]:
    """A row for each run, as it comes. `values` is by key, as in {"groups.cars": [4, 5]}. All are checked first."""
    base = msgspec.to_builtins(make_plan(scenario, None, None, seed=seed).scenario)
    if any(isinstance(each, str) or not (isinstance(each, Sized) and len(each)) for each in values.values()):
        raise InputError("sweep: each key needs a list of one or more values")
    if (count := math.prod(map(len, values.values()))) > MOST_DESIGNS:
        raise InputError(f"sweep: that is {count:,} combinations, and the limit is {MOST_DESIGNS:,}")
    settings = [dict(zip(values, chosen, strict=True)) for chosen in product(*values.values())]
    designs = [varied(base, each, dispatcher) for each in settings]
    runs = runs_for(replications, *(Pool(design, 0) for design in designs))

    def rows() -> Iterator[dict[str, Any]]:
        with Runner(**where) as runner:
            runner.expect(runs * len(designs), runs * sum(design.seconds for design in designs))
            samples = runner.samples(Job(design, seed_of(design.seed, n)) for design in designs for n in range(runs))
            for setting, design in zip(settings, designs, strict=True):
                for number, sample in zip(range(runs), samples, strict=False):
                    about = {
                        "replication": number + 1,
                        "seed": seed_of(design.seed, number),
                        "overloaded": sample.overloaded,
                    }
                    yield setting | about | {column: sample.figures.get(column) for column in OVERALL_MEASURES}

    return rows()


def varied(base: dict[str, Any], setting: Mapping[str, object], dispatcher: DispatcherChoice) -> Design:
    scenario, label = copy.deepcopy(base), ", ".join(f"{key} = {shown(value)}" for key, value in setting.items())
    for key, value in setting.items():
        with in_file(key):
            _put(scenario, re.findall(r"[^.\[\]]+", key), value)
    try:
        return msgspec.structs.replace(Design.of(scenario, dispatcher), name=label)
    except InputError as error:
        raise InputError(f"with {label}: {str(error).removeprefix('scenario: ')}") from None


def _put(place: Any, steps: list[str], value: object) -> None:
    """In a list, a step is a number or a name. Any other step is taken in every entry."""
    if not steps or not isinstance(place, dict | list | tuple):
        raise ValueError("there is no such key")
    step, *rest = steps
    if isinstance(place, dict):
        if not rest:
            place[step] = value
            return
        place[step] = list(inner) if isinstance(inner := place.get(step), tuple) else {} if inner is None else inner
        _put(place[step], rest, value)
        return
    named = [n for n, each in enumerate(place) if isinstance(each, dict) and fold(each.get("name") or "") == fold(step)]
    if step.isdecimal() or named:
        if (index := int(step) if step.isdecimal() else named[0]) >= len(place):
            raise ValueError(f"there are only {len(place)} entries, counted from 0")
        if rest:
            _put(place[index], rest, value)
        else:
            place[index] = value  # type: ignore[index]
    elif not place:
        raise ValueError("the scenario has no such entries")
    else:
        for each in place:
            _put(each, steps, value)
