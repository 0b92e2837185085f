"""Confidence intervals from running sums, so that a study's memory does not grow with its runs."""

import math
from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

CONFIDENCE = 0.95
_BATCH = 5


class Interval(Struct, frozen=True):
    """An estimate from `runs` runs, and its 95% confidence interval where one can be given."""

    mean: float
    low: float | None
    high: float | None
    runs: int

    @property
    def half_width(self) -> float:
        return math.inf if self.low is None or self.high is None else (self.high - self.low) / 2


def _interval(mean: float, variance: float, runs: int, confidence: float) -> Interval:
    """`variance` is that of one run."""
    if runs < 2:
        return Interval(mean, None, None, runs)
    from scipy.special import stdtrit  # Late, as it takes longer to import than a small run does.

    half = float(stdtrit(runs - 1, (1 + confidence) / 2)) * math.sqrt(max(0.0, variance) / runs)
    return Interval(mean, mean - half, mean + half, runs)


class Mean(Struct, gc=False):
    """Of one figure from each run, by Welford's method."""

    runs: int = 0
    mean: float = 0.0
    squares: float = 0.0

    def add(self, value: float) -> None:
        self.runs += 1
        step = value - self.mean
        self.mean += step / self.runs
        self.squares += step * (value - self.mean)

    def interval(self, confidence: float = CONFIDENCE) -> Interval:
        return _interval(self.mean, self.squares / max(1, self.runs - 1), self.runs, confidence)


class PooledMean(Struct, gc=False):
    """Total time over total count, across runs. The mean of the runs' own means would favour those with few periods."""

    total: float = 0.0
    count: int = 0
    total_squares: float = 0.0
    count_squares: int = 0
    products: float = 0.0

    def add(self, total: float, count: int) -> None:
        self.total += total
        self.count += count
        self.total_squares += total * total
        self.count_squares += count * count
        self.products += total * count

    def interval(self, runs: int) -> Interval | None:
        """By the delta method. `runs` includes any that had no period and were not added."""
        if not self.count:
            return None
        ratio = self.total / self.count
        if self.count**2 == self.count_squares:  # All came from one run, which says nothing of the spread.
            return Interval(ratio, None, None, runs)
        residue = self.total_squares - 2 * ratio * self.products + ratio**2 * self.count_squares
        return _interval(ratio, residue / (runs - 1) / (self.count / runs) ** 2, runs, CONFIDENCE)


def mser5(values: NDArray[Any]) -> int | None:
    """How many to drop from the start so that the rest's mean has the least standard error (White, 1997).

    None if that would be nearly half or more, which means that they have not settled.
    """
    batches = np.asarray(values[: len(values) // _BATCH * _BATCH], float).reshape(-1, _BATCH).mean(axis=1)[::-1]
    if len(batches) < 10:
        return None
    left = np.arange(1, len(batches) + 1)
    errors = (np.cumsum(batches**2) - np.cumsum(batches) ** 2 / left) / left**2
    dropped = int(errors[::-1][: len(batches) // 2].argmin())
    return _BATCH * dropped if dropped < 0.45 * len(batches) else None
