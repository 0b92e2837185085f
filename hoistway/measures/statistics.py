"""Summaries of many sets of values at once. Each value has a key, from 0 to `count`, that says which set it is in."""

from typing import Any

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hoistway.runtime import US_PER_S

Array = NDArray[Any]
SLOT_US = 300 * US_PER_S


class Statistics(Struct, frozen=True):
    """Seconds, over `count` values. With none, the rest are None."""

    count: int = 0
    mean: float | None = None
    p50: float | None = None
    p90: float | None = None
    p95: float | None = None
    max: float | None = None


class Level(Struct, frozen=True):
    """A quantity that varies over a run."""

    mean: float | None = None
    max: float | None = None


class Window(Struct, frozen=True):
    """The part of a run that is measured. With no cool-down it takes in whatever comes at or after its end."""

    start_us: int
    end_us: int
    has_cooldown: bool

    def holds(self, instants_us: Array) -> Array:
        return (instants_us >= self.start_us) & ((instants_us < self.end_us) | (not self.has_cooldown))

    @property
    def length_us(self) -> int:
        return max(0, self.end_us - self.start_us)


def statistics(lengths_us: Array, keys: Array, count: int) -> list[Statistics]:
    if not len(lengths_us):
        return [Statistics()] * count
    sizes = np.bincount(keys, minlength=count)
    ordered = lengths_us[np.lexsort((lengths_us, keys))] if count > 1 else np.sort(lengths_us)
    firsts = np.cumsum(sizes) - sizes
    figures = [np.bincount(keys, lengths_us, count) / np.maximum(sizes, 1)]
    for share in (0.5, 0.9, 0.95, 1.0):
        whole, part = np.divmod(share * (sizes - 1), 1)
        below = firsts + whole.astype(np.intp)
        low, high = ordered.take(below, mode="clip"), ordered.take(below + 1, mode="clip")
        figures.append(low + part * (high - low))
    rows = (np.column_stack(figures) / US_PER_S).tolist()
    return [Statistics(size, *row) if size else Statistics() for size, row in zip(sizes.tolist(), rows, strict=True)]


def statistics_of(lengths_us: Array) -> Statistics:
    return statistics(lengths_us, np.zeros(len(lengths_us), np.intp), 1)[0]


def by_slot(instants_us: Array, values: Array, keys: Array) -> tuple[Array, Array, Array, Array]:
    """For each key and five-minute slot that has any values: the key, the slot, how many, and their sum."""
    slots = instants_us // SLOT_US
    width = int(slots.max(initial=0)) + 1
    cells, cell_of = np.unique(keys.astype(np.int64) * width + slots, return_inverse=True)
    return cells // width, cells % width, np.bincount(cell_of), np.bincount(cell_of, values)


def largest(values: Array, keys: Array, count: int) -> Array:
    most = np.zeros(count, values.dtype)
    np.maximum.at(most, keys, values)
    return most


def overlaps(starts_us: Array, ends_us: Array, keys: Array) -> tuple[Array, Array, Array]:
    """Each instant at which one of these stays starts or ends, in order: its key, the instant, and the count after."""
    # One number holds the key, the instant and whether it is a start, so that one plain sort orders them all.
    span = int(ends_us.max(initial=0)) + 1
    base = keys.astype(np.int64) * span
    events = np.sort(np.concatenate([(base + ends_us) * 2, (base + starts_us) * 2 + 1]))
    counts, moments = np.cumsum((events & 1) * 2 - 1), events >> 1
    last = np.diff(moments, append=-1) != 0
    return *np.divmod(moments[last], span), counts[last]
