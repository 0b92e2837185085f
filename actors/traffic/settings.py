"""A Poisson source's settings, and the rate that they give at each moment."""

import math
import operator
from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import TypedDict, Unpack

from msgspec import Struct, structs

from hoistway.actors.traffic.patterns import Pattern
from hoistway.actors.traffic.schedule import Schedule

LARGEST_BATCH = 1000
_HOUR_S = 3600


class Changes(TypedDict, total=False):
    """What can be set on a Poisson source. None leaves a setting as it is."""

    pattern: Pattern | None
    schedule: Schedule | None
    per_hour: float | None
    mean_interval: float | None
    profile: Sequence[tuple[float, float]] | None
    weight: Sequence[float] | None
    batch: float | Sequence[float] | None
    seed: int | None


class Stretch(Struct, frozen=True):
    """A time with one pattern, in which riders a second start at `rate` and grow by `slope` each second."""

    start: float
    end: float
    pattern: Pattern
    rate: float
    slope: float

    def expected_by(self, time: float) -> float:
        length = max(0.0, min(time, self.end) - self.start)
        return length * (self.rate + (self.slope and self.slope * length / 2)) if self.rate or self.slope else 0.0


class Settings(Struct, frozen=True):
    """`profile` is (seconds, per hour) points joined by straight lines. It takes the place of `per_hour`.

    `batch` is the mean size of a party, or the shares of parties of 1, 2, 3, ...
    """

    schedule: Schedule = Schedule()
    per_hour: float = 0.0
    profile: tuple[tuple[float, float], ...] = ()
    weight: tuple[float, float] = (60.0, 90.0)
    batch: float | tuple[float, ...] = 1.0
    seed: int = 0

    def __post_init__(self) -> None:
        if not all(0 <= rate < math.inf for rate in (self.per_hour, *(rate for _, rate in self.profile))):
            raise ValueError("per_hour must be 0 or more, and finite")
        moments = [0.0, *(moment for moment, _ in self.profile)]
        if len(moments) == 2 or not all(before <= after < math.inf for before, after in pairwise(moments)):
            raise ValueError("a profile needs two or more points, in order of time")
        if not (len(self.weight) == 2 and all(0 < kg < math.inf for kg in self.weight)):
            raise ValueError(f"weight must be two positive numbers, not {self.weight}")
        if not 1 <= self.mean_batch <= LARGEST_BATCH:
            raise ValueError(f"batch must be a mean size from 1 to {LARGEST_BATCH}, or shares of sizes 1, 2, 3, ...")
        if self.seed < 0:
            raise ValueError(f"seed must be 0 or more, not {self.seed}")

    @property
    def mean_batch(self) -> float:
        if not isinstance(self.batch, tuple):
            return self.batch
        if min(self.batch, default=0) < 0 or not any(self.batch):
            return math.nan
        return sum(size * share for size, share in enumerate(self.batch, 1)) / sum(self.batch)

    def updated(self, **changes: Unpack[Changes]) -> "Settings":
        if strange := changes.keys() - Changes.__annotations__.keys():
            raise TypeError(f"a source has no setting {min(strange)!r}")
        for rivals in (("pattern", "schedule"), ("per_hour", "mean_interval", "profile")):
            if len(given := [key for key in rivals if changes.get(key) is not None]) > 1:
                raise ValueError(f"give {given[0]} or {given[1]}, not both")
        new = structs.asdict(self)
        if (pattern := changes.get("pattern")) is not None:
            periods = tuple(structs.replace(each, pattern=pattern) for each in new["schedule"].periods)
            new["schedule"] = Schedule(periods, pattern)
        if given:  # A new rate is for the rest of the run, unless a new schedule says otherwise.
            periods = tuple(structs.replace(each, per_hour=None) for each in new["schedule"].periods)
            new["schedule"] = structs.replace(new["schedule"], periods=periods)
        if (schedule := changes.get("schedule")) is not None:
            if not isinstance(schedule, Schedule):
                raise ValueError(f"schedule must be a Schedule, such as office_day() gives, not {schedule!r}")
            new["schedule"] = schedule
        if (per_hour := changes.get("per_hour")) is not None:
            new |= {"per_hour": float(per_hour), "profile": ()}
        if (interval := changes.get("mean_interval")) is not None:
            if not 0 < interval < math.inf:
                raise ValueError(f"mean_interval must be more than 0 and finite, not {interval}")
            new |= {"per_hour": _HOUR_S / float(interval), "profile": ()}
        if (profile := changes.get("profile")) is not None:
            if isinstance(profile, Mapping):
                raise ValueError("profile must be a list of (seconds, riders an hour) pairs")
            new |= {"per_hour": 0.0, "profile": tuple((float(moment), float(rate)) for moment, rate in profile)}
        if (weight := changes.get("weight")) is not None:
            new["weight"] = tuple(sorted(map(float, weight)))
        if (batch := changes.get("batch")) is not None:
            new["batch"] = tuple(map(float, batch)) if isinstance(batch, Sequence) else float(batch)
        if (seed := changes.get("seed")) is not None:
            new["seed"] = operator.index(seed)
        return Settings(**new)

    def scaled(self, factor: float) -> "Settings":
        periods = (
            structs.replace(each, per_hour=each.per_hour and each.per_hour * factor) for each in self.schedule.periods
        )
        schedule = structs.replace(self.schedule, periods=tuple(periods))
        profile = tuple((moment, rate * factor) for moment, rate in self.profile)
        return structs.replace(self, schedule=schedule, per_hour=self.per_hour * factor, profile=profile)

    def stretches_from(self, start: float) -> list[Stretch]:
        """A period's own rate comes first, then the profile, then `per_hour`. The last stretch has no end."""
        moments = [moment for moment, _ in self.profile]
        stretches = []
        for period in self.schedule.flatten([start, *moments]):
            if period.start < start:
                continue
            per_hour, slope = self.per_hour if period.per_hour is None else period.per_hour, 0.0
            if period.per_hour is None and 0 < (after := bisect_right(moments, period.start)) < len(moments):
                (first, low), (last, high) = self.profile[after - 1 : after + 1]
                slope = (high - low) / (last - first)
                per_hour = low + slope * (period.start - first)
            stretches.append(Stretch(period.start, period.end, period.pattern, per_hour / _HOUR_S, slope / _HOUR_S))
        return stretches

    def patterns_used(self) -> list[Pattern]:
        return list(dict.fromkeys(each.pattern for each in self.stretches_from(0) if each.rate or each.slope))

    def expected_arrivals(self, start: float, end: float) -> float:
        return sum(stretch.expected_by(end) for stretch in self.stretches_from(start))
