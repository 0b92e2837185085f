"""What riders experienced: overall, and by class, stop, group and five-minute slot."""

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hoistway.actors.records import ABANDONED, DELIVERED, NEVER, STRANDED, TRANSFERRED, UNSERVED
from hoistway.actors.totals import LONG_WAITS_S
from hoistway.measures.statistics import (
    SLOT_US,
    Array,
    Level,
    Statistics,
    Window,
    by_slot,
    largest,
    most_at_once,
    overlaps,
    statistics,
)
from hoistway.runtime import US_PER_S, to_seconds


class Counts(Struct, frozen=True):
    """Riders over the whole run. The last three add up to the first."""

    arrived: int
    delivered: int
    abandoned: int
    unserved: int


class WorstSlot(Struct, frozen=True):
    """The five minutes, from `start` seconds into the run, whose arrivals had the longest mean wait."""

    start: float
    mean_wait: float


class Measures(Struct, frozen=True):
    """Wait and transit are over legs; time to destination and journey over trips. None counts those who gave up."""

    riders: Counts
    wait: Statistics
    transit: Statistics
    time_to_destination: Statistics
    journey: Statistics
    waits_over: dict[int, float | None]
    worst_five_minutes: WorstSlot | None
    queue: Level
    handling_capacity: Level


class Legs:
    """A run's records, with what is needed to see them as trips.

    Working arrays are few and short-lived, as they set the peak of a long run's memory.
    """

    def __init__(self, records: NDArray[np.void], window: Window, ended_us: int) -> None:
        self.records = records
        self.window = window
        self._ended_us = ended_us
        riders, outcomes = records["rider"], records["outcome"]
        self.first = np.maximum.accumulate(np.arange(len(riders), dtype=np.int32) * (np.diff(riders, prepend=0) != 0))
        self.rode = (outcomes == DELIVERED) | (outcomes == TRANSFERRED)

    @property
    def left_us(self) -> Array:
        """When each stopped waiting. Those turned away at once never began to."""
        records = self.records
        return np.select(
            [self.rode, np.isin(records["reason"], STRANDED), records["outcome"] == ABANDONED],
            [records["boarded_us"], self._ended_us, records["served_us"]],
            records["arrived_us"],
        )

    def overall(self) -> Measures:
        return self.by(np.zeros(len(self.records), np.int8), 1)[0]

    def by(self, keys: Array, count: int) -> list[Measures]:
        """A leg counts under its own key, and a trip under its first leg's."""
        return self._measures(keys, count, self.first, self.records["outcome"], self.measured())

    def by_group(self, count: int) -> list[Measures]:
        """Each leg counts as a trip of its own, and one that ends in a change of car as delivered."""
        outcomes = np.where(self.rode, DELIVERED, self.records["outcome"])
        keys = np.where(self.records["group"] == NEVER, count, self.records["group"])
        return self._measures(keys, count + 1, slice(None), outcomes, self.measured())[:count]

    def by_slot(self) -> dict[int, Measures]:
        """By the slot of arrival, warm-up included. The queue and the riders carried are those during the slot."""
        arrived, boarded = self.records["arrived_us"], self.records["boarded_us"]
        slots = np.union1d(np.unique(arrived // SLOT_US), np.unique(boarded[self.rode] // SLOT_US))
        keys = np.searchsorted(slots, arrived // SLOT_US).astype(np.int32)
        each = self._measures(keys, len(slots), self.first, self.records["outcome"], np.ones(len(keys), bool), slots)
        return dict(zip(slots.tolist(), each, strict=True))

    def measured(self) -> Array:
        return self.window.holds(self.records["arrived_us"][self.first])

    def _measures(
        self,
        keys: Array,
        count: int,
        first: Array | slice,
        outcomes: Array,
        measured: Array,
        slots: Array | None = None,
    ) -> list[Measures]:
        records = self.records
        arrived, served, opened = records["arrived_us"], records["served_us"], records["opened_us"]
        legs, trips = measured & self.rode, measured & (outcomes == DELIVERED)
        leg_keys, trip_keys = keys[legs], keys[first]
        counts = [np.bincount(trip_keys[outcomes == end], minlength=count) for end in (DELIVERED, ABANDONED, UNSERVED)]
        return list(
            map(
                Measures,
                [Counts(sum(row), *row) for row in np.column_stack(counts).tolist()],
                statistics((served - arrived)[legs], leg_keys, count),
                statistics((opened - served)[legs], leg_keys, count),
                statistics((opened - arrived[first])[trips], trip_keys[trips], count),
                statistics((records["alighted_us"] - arrived[first])[trips], trip_keys[trips], count),
                _long_waits((served - arrived)[legs], leg_keys, count),
                _worst_slots(arrived[legs] // SLOT_US, (served - arrived)[legs], leg_keys, count),
                self._queues(keys, count) if slots is None else self._queues_in(slots),
                self._carried(keys, count) if slots is None else self._carried_in(slots),
            )
        )

    def _queues(self, keys: Array, count: int) -> list[Level]:
        window = self.window
        if not window.length_us:
            return [Level()] * count
        stays = np.stack([self.records["arrived_us"], self.left_us])
        stays.clip(window.start_us, window.end_us, out=stays)
        means = np.bincount(keys, np.subtract(stays[1], stays[0], dtype=float), count) / window.length_us
        return list(map(Level, means.tolist(), most_at_once(stays, keys, count).tolist()))

    def _queues_in(self, slots: Array) -> list[Level]:
        if not len(slots):
            return []
        instants, waiting = overlaps(np.stack([self.records["arrived_us"], self.left_us]))
        area = np.append(0.0, np.cumsum(waiting[:-1] * np.diff(instants), dtype=float))
        means = (
            np.interp((slots + 1) * SLOT_US, instants, area) - np.interp(slots * SLOT_US, instants, area)
        ) / SLOT_US
        at_start = np.insert(waiting, 0, 0)[np.searchsorted(instants, slots * SLOT_US, "right")]
        listed = np.isin(instants // SLOT_US, slots)
        most = largest(waiting[listed], np.searchsorted(slots, instants[listed] // SLOT_US), len(slots))
        return list(map(Level, means.tolist(), np.maximum(most, at_start).tolist()))

    def _carried_in(self, slots: Array) -> list[Level]:
        places = np.searchsorted(slots, self.records["boarded_us"][self.rode] // SLOT_US)
        return [Level(riders, riders) for riders in np.bincount(places, minlength=len(slots)).tolist()]

    def _carried(self, keys: Array, count: int) -> list[Level]:
        if not self.window.length_us:
            return [Level()] * count
        boarded = self.records["boarded_us"]
        counted = self.rode & self.window.holds(boarded)
        owners, _, riders, _ = by_slot(boarded[counted] // SLOT_US, None, keys[counted])
        means = np.bincount(keys[counted], minlength=count) * SLOT_US / max(SLOT_US, self.window.length_us)
        return list(map(Level, means.tolist(), largest(riders, owners, count).tolist()))


def _long_waits(waits_us: Array, keys: Array, count: int) -> list[dict[int, float | None]]:
    over = [np.bincount(keys[waits_us > seconds * US_PER_S], minlength=count).tolist() for seconds in LONG_WAITS_S]
    return [
        {seconds: longer / size if size else None for seconds, longer in zip(LONG_WAITS_S, longs, strict=True)}
        for size, *longs in zip(np.bincount(keys, minlength=count).tolist(), *over, strict=True)
    ]


def _worst_slots(arrival_slots: Array, waits_us: Array, keys: Array, count: int) -> list[WorstSlot | None]:
    owners, slots, sizes, totals = by_slot(arrival_slots, waits_us, keys)
    means = totals / sizes
    worst: list[WorstSlot | None] = [None] * count
    for cell in np.flatnonzero(means == largest(means, owners, count)[owners])[::-1].tolist():
        worst[owners[cell]] = WorstSlot(to_seconds(int(slots[cell]) * SLOT_US), to_seconds(float(means[cell])))
    return worst
