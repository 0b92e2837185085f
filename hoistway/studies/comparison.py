"""Designs on the same riders, and the differences between them."""

import os
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Literal, Unpack

from msgspec import Struct, structs

from hoistway.inputs.dispatchers import OneDispatcher
from hoistway.inputs.errors import InputError
from hoistway.inputs.loading import ScenarioLike
from hoistway.inputs.scenario import Scenario
from hoistway.studies.finding import Finding
from hoistway.studies.intervals import Interval, Mean
from hoistway.studies.jobs import Design
from hoistway.studies.replication import USUAL_REPLICATIONS, Pool, Study, runs_for
from hoistway.studies.runner import Runner, Where

Verdict = Literal["lower", "higher", "no clear difference", "overloaded"]
Dispatchers = Sequence[OneDispatcher] | Mapping[str, OneDispatcher]


class Change(Struct, frozen=True):
    """One design's figure less the first design's, run by run."""

    difference: Interval
    verdict: Verdict


class Comparison(Finding, frozen=True):
    seed: int
    studies: dict[str, Study]
    changes: dict[str, dict[str, Change]]  # By each design but the first, and by measure.
    notices: list[str]


def compare(
    scenarios: ScenarioLike | Sequence[ScenarioLike],
    dispatchers: Dispatchers = (),
    *,
    replications: int = USUAL_REPLICATIONS,
    seed: int | None = None,
    **where: Unpack[Where],
) -> Comparison:
    """Each scenario under each dispatcher, against the first. All take the first scenario's seed.

    A dictionary of dispatchers gives them their names in the result.
    """
    if isinstance(scenarios, Scenario | Mapping | str | os.PathLike):
        scenarios = [scenarios]
    designs = _designs(scenarios, dispatchers.split(",") if isinstance(dispatchers, str) else dispatchers, seed)
    first, *others = pools = [Pool(design, designs[0].seed) for design in designs]
    count = runs_for(replications, *pools)
    if count < 2 and any(design.is_random for design in designs):
        raise InputError("replications: a comparison on random traffic needs at least 2")
    differences = [defaultdict[str, Mean](Mean) for _ in others]
    with Runner(**where) as runner:
        runner.expect(count * len(pools), count * sum(design.seconds for design in designs))
        samples = runner.samples(
            job for jobs in zip(*(pool.jobs(count) for pool in pools), strict=True) for job in jobs
        )
        for _ in range(count):
            first.add(base := next(samples))
            for pool, means in zip(others, differences, strict=True):
                pool.add(sample := next(samples))
                for name in (name for name in sample.figures if name in base.figures):
                    means[name].add(sample.figures[name] - base.figures[name])
    changes, notices = {}, list(dict.fromkeys(notice for pool in pools for notice in pool.notices))
    for pool, means in zip(others, differences, strict=True):
        changes[pool.design.name] = {name: _change(mean, name, first, pool) for name, mean in means.items()}
        if (arrivals := means["riders.arrived"]).mean or arrivals.squares:
            notices.append(f"{pool.design.name} does not have the same riders as {first.design.name}")
    studies = {pool.design.name: pool.study() for pool in pools}
    return Comparison(first.seed, studies, changes, notices).about(first.design, first.seed)


def _designs(scenarios: Sequence[ScenarioLike], dispatchers: Dispatchers, seed: int | None) -> list[Design]:
    designs: dict[str, Design] = {}
    labelled: list[tuple[str, OneDispatcher | None]]
    labelled = list(dispatchers.items()) if isinstance(dispatchers, Mapping) else [("", each) for each in dispatchers]
    for scenario in scenarios:
        for label, dispatcher in labelled or [("", None)]:
            design = Design.of(scenario, dispatcher, seed=seed)
            parts = [design.name] if len(scenarios) > 1 else []
            if dispatchers:
                parts.append(str(label) or design.setup.scenario["groups"][0]["dispatcher"])
            name = _unique_name(", ".join(parts), designs)
            designs[name] = structs.replace(design, name=name)
    if len(designs) < 2:
        raise InputError("compare: give two or more scenarios, or two or more dispatchers")
    return list(designs.values())


def _unique_name(name: str, taken: Mapping[str, object]) -> str:
    return next(each for n in range(len(taken) + 1) if (each := f"{name} ({n + 1})" if n else name) not in taken)


def _change(mean: Mean, measure: str, *pools: Pool) -> Change:
    random, interval = [pool for pool in pools if pool.design.is_random], mean.interval()
    if any(pool.overloaded and pool.interval(measure).low is None for pool in random) and mean.runs > 1:
        return Change(Interval(mean.mean, None, None, mean.runs), "overloaded")
    low, high = (interval.low, interval.high) if random else (mean.mean, mean.mean)
    return Change(interval, "higher" if (low or 0) > 0 else "lower" if (high or 0) < 0 else "no clear difference")
