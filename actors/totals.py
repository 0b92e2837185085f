"""Running totals that take the place of the records, in a run whose memory must stay flat."""

from typing import Any

import numpy as np
from msgspec import Struct, field
from numpy.typing import NDArray

from hoistway.actors.records import DELIVERED, OUTCOMES, TRANSFERRED
from hoistway.runtime import US_PER_S

LONG_WAITS_S = (30, 60, 90)
# Each bin of a histogram is this much wider than the last.
_GROWTH = 1.01


class Spread(Struct):
    """Lengths of time. Their count, mean and greatest are exact, and their quantiles good to half a percent."""

    count: int = 0
    total_us: float = 0.0
    longest_us: int = 0
    bins: dict[int, int] = {}

    def add(self, lengths_us: NDArray[Any]) -> None:
        self.count += len(lengths_us)
        self.total_us += float(lengths_us.sum(dtype=float))
        self.longest_us = max(self.longest_us, int(lengths_us.max(initial=0)))
        numbers, counts = np.unique(np.rint(np.log1p(lengths_us) / np.log(_GROWTH)).astype(int), return_counts=True)
        for number, count in zip(numbers.tolist(), counts.tolist(), strict=True):
            self.bins[number] = self.bins.get(number, 0) + count

    def quantile_us(self, share: float) -> float:
        numbers = sorted(self.bins)
        place = np.searchsorted(np.cumsum([self.bins[number] for number in numbers]), share * self.count)
        return min(float(self.longest_us), float(_GROWTH ** numbers[place] - 1))


class Totals(Struct):
    """Times are of the trips that began from `start_us` up to but not including `end_us`."""

    start_us: int
    end_us: int
    legs: int = 0
    held_back: int = 0
    last_us: int = 0
    outcomes: list[int] = field(default_factory=lambda: [0] * len(OUTCOMES))
    long_waits: list[int] = field(default_factory=lambda: [0] * len(LONG_WAITS_S))
    wait: Spread = field(default_factory=Spread)
    transit: Spread = field(default_factory=Spread)
    time_to_destination: Spread = field(default_factory=Spread)
    journey: Spread = field(default_factory=Spread)

    def add(self, records: NDArray[np.void]) -> NDArray[np.void]:
        """Take in records sorted by rider. Returns those of trips that are still under way, to be given again."""
        whole = np.isin(records["rider"], records["rider"][records["outcome"] != TRANSFERRED])
        legs, rest = records[whole], records[~whole]
        outcomes, served, opened = legs["outcome"], legs["served_us"], legs["opened_us"]
        began = legs["arrived_us"][np.searchsorted(legs["rider"], legs["rider"])]
        measured = (began >= self.start_us) & (began < self.end_us)
        rode, delivered = measured & np.isin(outcomes, (DELIVERED, TRANSFERRED)), measured & (outcomes == DELIVERED)
        waits = (served - legs["arrived_us"])[rode]
        self.wait.add(waits)
        self.transit.add((opened - served)[rode])
        self.time_to_destination.add((opened - began)[delivered])
        self.journey.add((legs["alighted_us"] - began)[delivered])
        self.outcomes = (np.bincount(outcomes, minlength=len(OUTCOMES)) + self.outcomes).tolist()
        self.long_waits = np.add([(waits > long * US_PER_S).sum() for long in LONG_WAITS_S], self.long_waits).tolist()
        self.legs, self.held_back = self.legs + len(legs), len(rest)
        self.last_us = max(self.last_us, last_instant_us(legs))
        return rest


def last_instant_us(records: NDArray[np.void]) -> int:
    return max(int(records[column].max(initial=0)) for column in ("arrived_us", "served_us", "alighted_us"))
