"""Whether one design meets some criteria, from as few runs as will tell."""

from contextlib import closing

from msgspec import Struct

from hoistway.inputs.criteria import Criteria, limits_of
from hoistway.inputs.errors import in_file
from hoistway.inputs.plan import Plan
from hoistway.studies.intervals import Interval
from hoistway.studies.replication import Pool
from hoistway.studies.runner import Runner

# A design is judged before its last run only with this confidence.
_SURE = 0.99
_HOPELESS = 2.0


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


def limits_for(criteria: Criteria | None, plan: Plan) -> dict[str, float]:
    with in_file("criteria"):
        return plan.criteria or limits_of("office") if criteria is None else limits_of(criteria)


def _measurable(pool: Pool, limits: dict[str, float]) -> dict[str, float]:
    """With nobody delivered, there are no times."""
    return {name: limit for name, limit in limits.items() if name in pool.means or "wait.mean" in pool.means}


def _is_plain(pool: Pool, limits: dict[str, float]) -> bool:
    """Whether more runs would hardly change the verdict."""
    seen = [(pool.mean_of(measure).interval(_SURE), limit) for measure, limit in _measurable(pool, limits).items()]
    if any((pool.overloaded and each.mean > _HOPELESS * limit) or (each.low or 0) > limit for each, limit in seen):
        return True
    return not pool.overloaded_runs and all(each.high is not None and each.high < limit for each, limit in seen)


def judge(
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
