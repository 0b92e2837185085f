"""What a run found."""

from typing import Any

import msgspec
import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from hoistway.actors.busy_period import BusyPeriod
from hoistway.actors.recorder import ABANDONED, DELIVERED, OUTCOMES, UNSERVED
from hoistway.inputs.plan import Plan
from hoistway.rider_table import RiderTable
from hoistway.runtime import US_PER_S, to_seconds

_FIVE_MINUTES_US = 300 * US_PER_S
_OVERLOAD_WAIT_US = 120 * US_PER_S
_FEWEST_OVERLOADED = 10


class Counts(Struct, frozen=True):
    """Riders over the whole run. The last three add up to the first."""

    arrived: int
    delivered: int
    abandoned: int
    unserved: int


class Statistics(Struct, frozen=True):
    """Seconds, over `count` values. With none, the rest are None."""

    count: int = 0
    mean: float | None = None
    p50: float | None = None
    p90: float | None = None
    p95: float | None = None
    max: float | None = None


class Overload(Struct, frozen=True):
    """The worst stretch of a run in which the cars fell behind: when its first rider arrived, and its mean wait."""

    at: float
    mean_wait: float
    most_waiting: int


class Result(Struct, frozen=True):
    name: str
    seed: int
    start: float
    ended: float
    counts: Counts
    wait: Statistics
    transit: Statistics
    time_to_destination: Statistics
    journey: Statistics
    overload: Overload | None
    busy_periods: list[BusyPeriod]
    riders: RiderTable
    notices: list[str]

    @property
    def overloaded(self) -> bool:
        return self.overload is not None

    def to_json(self) -> str:
        """What `--json` prints. `riders` holds the counts there, and the rider table is left out."""
        fields = structs.asdict(self)
        del fields["riders"], fields["notices"]
        named = {"riders" if key == "counts" else key: value for key, value in fields.items()}
        return msgspec.json.encode(named | {"overloaded": self.overloaded}).decode()

    def __repr__(self) -> str:
        return f"<Result {self.name!r}: {self.counts}, wait {self.wait}>"


def measure(plan: Plan, riders: RiderTable, busy_periods: list[BusyPeriod], ended_us: int) -> Result:
    records = riders.records
    outcomes = np.bincount(records["outcome"], minlength=len(OUTCOMES)).tolist()
    endings = outcomes[DELIVERED], outcomes[ABANDONED], outcomes[UNSERVED]
    arrived = records["arrived_us"]
    delivered = records["outcome"] == DELIVERED
    measured = delivered & (arrived >= plan.warmup_us)
    if plan.cooldown_us:
        measured &= arrived < (plan.duration_us or arrived.max(initial=0)) - plan.cooldown_us

    def between(start: str, end: str) -> Statistics:
        return _statistics((records[end] - records[start])[measured])

    return Result(
        name=plan.name,
        seed=plan.scenario.seed,
        start=plan.start.seconds,
        ended=to_seconds(ended_us),
        counts=Counts(sum(endings), *endings),
        wait=between("arrived_us", "served_us"),
        transit=between("served_us", "opened_us"),
        time_to_destination=between("arrived_us", "opened_us"),
        journey=between("arrived_us", "alighted_us"),
        overload=_overload(records[delivered], min(car.seats for group in plan.groups for car in group.cars)),
        busy_periods=busy_periods,
        riders=riders,
        notices=plan.sources.notices,
    )


def _statistics(lengths_us: NDArray[Any]) -> Statistics:
    if not len(lengths_us):
        return Statistics()
    figures = [lengths_us.mean(), *np.percentile(lengths_us, [50, 90, 95]), lengths_us.max()]
    return Statistics(len(lengths_us), *(to_seconds(float(figure)) for figure in figures))


def _overload(rides: NDArray[np.void], carload: float) -> Overload | None:
    """Five minutes' worth of riders in a row waited over two minutes on average, and over twice the mean transit.

    More than a carload must have been waiting, too. That and the transit spare a slow lift that keeps up.
    """
    arrived, served, opened = rides["arrived_us"], rides["served_us"], rides["opened_us"]
    if len(arrived) < _FEWEST_OVERLOADED:
        return None
    in_five_minutes = len(arrived) * _FIVE_MINUTES_US // max(int(np.ptp(arrived)), _FIVE_MINUTES_US)
    window = max(_FEWEST_OVERLOADED, in_five_minutes)
    totals = np.append(0.0, np.cumsum(served - arrived, dtype=float))
    means = (totals[window:] - totals[:-window]) / window
    worst = int(means.argmax())
    if means[worst] <= max(_OVERLOAD_WAIT_US, 2 * (opened - served).mean()):
        return None
    waiting = np.arange(1, len(arrived) + 1) - np.searchsorted(np.sort(served), np.sort(arrived), side="right")
    if waiting.max() <= carload:
        return None
    return Overload(to_seconds(int(arrived[worst])), to_seconds(float(means[worst])), int(waiting.max()))
