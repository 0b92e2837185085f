"""Whether the cars fell behind."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hoistway.measures.statistics import SLOT_US, Array, overlaps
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


def find_overload(group: str, records: NDArray[np.void], rides: Array, carload: float) -> Overload | None:
    """Five minutes' worth of riders in a row waited over two minutes on average, and over twice the mean transit.

    More than a carload must have been waiting, too. That and the transit spare a slow lift that keeps up.
    `rides` picks the group's from the records.
    """
    if rides.sum() < _FEWEST_RIDERS:
        return None
    too_long = too_long_us((records["opened_us"] - records["served_us"])[rides].mean())
    order = np.flatnonzero(rides)[np.argsort(records["arrived_us"][rides], kind="stable")]
    arrived, served = records["arrived_us"][order], records["served_us"][order]
    window = max(_FEWEST_RIDERS, len(arrived) * SLOT_US // max(int(np.ptp(arrived)), SLOT_US))
    totals = np.append(0.0, np.cumsum(served - arrived, dtype=float))
    means = (totals[window:] - totals[:-window]) / window
    worst = int(means.argmax())
    if means[worst] <= too_long:
        return None
    most = int(overlaps(np.stack([arrived, served]))[1].max())
    if most <= carload:
        return None
    return Overload(group, to_seconds(int(arrived[worst])), to_seconds(float(means[worst])), most)
