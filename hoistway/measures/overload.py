"""Whether the cars fell behind."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hoistway.measures.statistics import SLOT_US, overlaps
from hoistway.runtime import US_PER_S, to_seconds

_LONG_WAIT_US = 120 * US_PER_S
_FEWEST_RIDERS = 10


class Overload(Struct, frozen=True):
    """A group's worst stretch: when its first rider arrived, its mean wait, and the group's longest queue."""

    group: str
    at: float
    mean_wait: float
    most_waiting: int


def too_long_us(mean_transit_us: float) -> float:
    return max(_LONG_WAIT_US, 2 * mean_transit_us)


def find_overload(group: str, rides: NDArray[np.void], carload: float) -> Overload | None:
    """Five minutes' worth of riders in a row waited over two minutes on average, and over twice the mean transit.

    More than a carload must have been waiting, too. That and the transit spare a slow lift that keeps up.
    """
    if len(rides) < _FEWEST_RIDERS:
        return None
    order = np.argsort(rides["arrived_us"], kind="stable")
    arrived, served = rides["arrived_us"][order], rides["served_us"][order]
    window = max(_FEWEST_RIDERS, len(arrived) * SLOT_US // max(int(np.ptp(arrived)), SLOT_US))
    totals = np.append(0.0, np.cumsum(served - arrived, dtype=float))
    means = (totals[window:] - totals[:-window]) / window
    worst = int(means.argmax())
    if means[worst] <= too_long_us((rides["opened_us"] - rides["served_us"]).mean()):
        return None
    most = int(overlaps(arrived, served, np.zeros_like(order))[2].max())
    if most <= carload:
        return None
    return Overload(group, to_seconds(int(arrived[worst])), to_seconds(float(means[worst])), most)
