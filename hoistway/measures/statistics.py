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
    return statistics(lengths_us, np.zeros(len(lengths_us), np.int8), 1)[0]


def by_slot(slots: Array, values: Array | None, keys: Array) -> tuple[Array, Array, Array, Array]:
    """For each key and slot that has any values: the key, the slot, how many, and their sum. `slots` is used up."""
    width = int(slots.max(initial=0)) + 1
    slots += keys * np.int64(width)
    cells = np.unique(slots)
    slots[:] = np.searchsorted(cells, slots)
    return cells // width, cells % width, np.bincount(slots), np.bincount(slots, values)


def largest(values: Array, keys: Array, count: int) -> Array:
    most = np.zeros(count, values.dtype)
    np.maximum.at(most, keys, values)
    return most


def overlaps(stays_us: Array) -> tuple[Array, Array]:
    """Each instant at which a stay starts or ends, in order, and how many are then under way."""
    instants, counts = _sweep(stays_us)
    last = np.append(instants[1:] != instants[:-1], True)[: len(instants)]
    return instants[last], counts[last]


def most_at_once(stays_us: Array, keys: Array, count: int) -> Array:
    """By key, the most stays that were under way together."""
    # Each key has a span of time to itself, so that one sweep does for all.
    span = np.int64(stays_us.max(initial=0) + 1)
    stays_us += keys * span
    instants, counts = _sweep(stays_us)
    instants //= span
    return largest(counts, instants, count)


def _sweep(stays_us: Array) -> tuple[Array, Array]:
    """Uses up a row of starts and a row of ends. In an instant the ends come first, so no count is too high."""
    stays_us *= 2
    stays_us[0] += 1
    events = stays_us.reshape(-1)
    events.sort()
    counts = np.cumsum((events.astype(np.int8) & 1) * 2 - 1, dtype=np.int32)
    events >>= 1
    return events, counts
