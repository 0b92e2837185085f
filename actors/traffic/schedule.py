"""Which pattern and rate apply when."""

import math
from collections.abc import Iterable
from itertools import pairwise

from msgspec import Struct

from hoistway.actors.traffic.patterns import Pattern, check_pattern


class Period(Struct, frozen=True):
    """From `start` up to but not including `end`, in seconds. Without `per_hour`, the source's own rate applies."""

    start: float
    end: float
    pattern: Pattern
    per_hour: float | None = None

    def __post_init__(self) -> None:
        check_pattern(self.pattern)
        if not 0 <= self.start < self.end:
            raise ValueError(
                f"a period must end after it starts, at 0 or later, not run from {self.start} to {self.end}"
            )
        if self.per_hour is not None and not 0 <= self.per_hour < math.inf:
            raise ValueError(f"per_hour must be 0 or more and finite, not {self.per_hour}")


class Schedule(Struct, frozen=True):
    """The first period that holds a moment decides it, and `fallback` covers the rest."""

    periods: tuple[Period, ...] = ()
    fallback: Pattern = "uniform"

    def __post_init__(self) -> None:
        check_pattern(self.fallback)

    def flatten(self, cuts: Iterable[float] = ()) -> list[Period]:
        """The same schedule as periods that follow each other from 0 for ever, also cut at these moments."""
        edges = sorted(
            {0.0, math.inf, *cuts, *(edge for period in self.periods for edge in (period.start, period.end))}
        )
        place = {edge: index for index, edge in enumerate(edges)}
        deciding = [Period(0.0, math.inf, self.fallback)] * (len(edges) - 1)
        for period in reversed(self.periods):
            first, last = place[period.start], place[period.end]
            deciding[first:last] = [period] * (last - first)
        return [Period(*span, by.pattern, by.per_hour) for span, by in zip(pairwise(edges), deciding, strict=True)]


def office_day(hour: float = 3600.0, fallback: Pattern = "uniform") -> Schedule:
    """Nine hours of `hour` seconds: arrival, a morning, lunch, an afternoon and departure."""
    hours = [(0, 1, "up_peak"), (1, 4, "uniform"), (4, 5, "lunchtime"), (5, 8, "uniform"), (8, 9, "down_peak")]
    return Schedule(tuple(Period(start * hour, end * hour, pattern) for start, end, pattern in hours), fallback)
