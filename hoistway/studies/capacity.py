"""The most demand that one design handles."""

import math
from typing import Unpack

from msgspec import structs

from hoistway.inputs.criteria import Criteria
from hoistway.inputs.dispatchers import DispatcherChoice
from hoistway.inputs.errors import InputError
from hoistway.inputs.loading import ScenarioLike
from hoistway.inputs.plan import Plan, make_plan
from hoistway.inputs.setup import Drawn
from hoistway.runtime import to_seconds
from hoistway.studies.finding import Finding
from hoistway.studies.jobs import Design
from hoistway.studies.replication import USUAL_REPLICATIONS, Pool, runs_for
from hoistway.studies.runner import Runner, Where
from hoistway.studies.verdicts import Verdict, judge, limits_for

_DEMAND_TOLERANCE = 1.02
_FARTHEST_FACTOR = 64.0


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
    limits = limits_for(criteria, plan)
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
            tried[factor] = judge(Pool(design, base.seed), limits, runs, runner, in_full=False)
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
