"""Poisson arrivals, drawn in blocks."""

import hashlib
import math
import operator
from collections.abc import Iterator, Sequence
from typing import Self

import numpy as np
from msgspec import Struct, structs

from hoistway.actors.layout import DEFAULT_CLASS, Layout
from hoistway.actors.traffic.arrivals import BLOCK, Arrival, PassengerList
from hoistway.actors.traffic.patterns import TripSampler, pattern_matrix
from hoistway.actors.traffic.schedule import Schedule
from hoistway.runtime import US_PER_S, to_us

DEFAULT_WEIGHT_KG = (60.0, 90.0)


class Settings(Struct, frozen=True):
    schedule: Schedule = Schedule()
    per_hour: float = 0.0
    weight: tuple[float, float] = DEFAULT_WEIGHT_KG
    seed: int = 0

    def updated(
        self,
        pattern: str | None = None,
        schedule: Schedule | None = None,
        per_hour: float | None = None,
        mean_interval: float | None = None,
        weight: Sequence[float] | None = None,
        seed: int | None = None,
    ) -> "Settings":
        """A checked copy, with whatever is not None changed."""
        if pattern is not None:
            if schedule is not None:
                raise ValueError("give a pattern or a schedule, not both")
            schedule = Schedule(fallback=pattern)
        if mean_interval is not None:
            if per_hour is not None:
                raise ValueError("give per_hour or mean_interval, not both")
            if not 0 < mean_interval < math.inf:
                raise ValueError(f"mean_interval must be more than 0 and finite, not {mean_interval}")
            per_hour = 3600 / mean_interval
        if per_hour is not None and not 0 <= per_hour < math.inf:
            raise ValueError(f"per_hour must be 0 or more and finite, not {per_hour}")
        if weight is not None and not (len(weight) == 2 and all(0 < kg < math.inf for kg in weight)):
            raise ValueError(f"weight must be two positive numbers, not {weight}")
        if seed is not None and seed < 0:
            raise ValueError(f"seed must be 0 or more, not {seed}")
        return Settings(
            self.schedule if schedule is None else schedule,
            self.per_hour if per_hour is None else float(per_hour),
            self.weight if weight is None else (float(min(weight)), float(max(weight))),
            self.seed if seed is None else operator.index(seed),
        )

    def periods_from(self, start: float) -> list[tuple[float, float, str, float]]:
        """The start, end, pattern and riders a second of each period from then on."""
        return [
            (
                max(each.start, start),
                each.end,
                each.pattern,
                (self.per_hour if each.per_hour is None else each.per_hour) / 3600,
            )
            for each in self.schedule.flatten()
            if each.end > start
        ]

    def expected_arrivals(self, start: float, end: float) -> float:
        return sum(
            per_s * (min(last, end) - first) for first, last, _, per_s in self.periods_from(start) if first < end
        )


class PoissonState(Struct):
    """All that decides the rest of the stream: a block's random numbers come from its place, not from a generator."""

    settings: Settings
    changed: float = 0.0  # When the settings last changed.
    block: int = 0
    expected: float = 0.0  # The expected number of arrivals between the change and the start of this block.
    taken: int = 0


class PoissonSource:
    """An endless iterator of arrivals with exactly exponential gaps. Its seed and name alone decide the stream."""

    state: PoissonState
    _arrivals: list[Arrival]
    _expected_end: float

    def __init__(
        self,
        stops: Layout | Sequence[str],
        *,
        pattern: str | None = None,
        schedule: Schedule | None = None,
        per_hour: float | None = None,
        mean_interval: float | None = None,
        weight: Sequence[float] = DEFAULT_WEIGHT_KG,
        rider_class: str = DEFAULT_CLASS,
        seed: int = 0,
        name: str = "",
    ) -> None:
        """`stops` is a layout, or just the names from the lobby upward."""
        self.layout = stops if isinstance(stops, Layout) else Layout({str(stop): n for n, stop in enumerate(stops)})
        self._rider_class = rider_class
        self._name_key = np.frombuffer(hashlib.sha256(name.encode()).digest()[:16], "<u4").tolist()
        self._samplers: dict[str, TripSampler] = {}
        settings = Settings().updated(pattern, schedule, per_hour, mean_interval, weight, seed)
        if per_hour is None and mean_interval is None and all(p.per_hour is None for p in settings.schedule.periods):
            raise ValueError("give a rate, as per_hour or mean_interval")
        self.resume(PoissonState(settings))

    def change(
        self,
        now: float,
        *,
        pattern: str | None = None,
        schedule: Schedule | None = None,
        per_hour: float | None = None,
        mean_interval: float | None = None,
        weight: Sequence[float] | None = None,
        seed: int | None = None,
    ) -> None:
        """Change some settings, and draw the next arrival afresh from `now`."""
        if not self.state.changed <= now < math.inf:
            raise ValueError(f"now must be finite, and no earlier than the last change at {self.state.changed} s")
        settings = self.state.settings.updated(pattern, schedule, per_hour, mean_interval, weight, seed)
        self.resume(PoissonState(settings, changed=now))

    @property
    def next_due(self) -> float | None:
        """When the next rider arrives, or None if the rate is zero from here on."""
        if self.state.taken == BLOCK:
            self.state = structs.replace(self.state, block=self.state.block + 1, expected=self._expected_end, taken=0)
            self._draw()
        return self._arrivals[self.state.taken].time if self.state.taken < len(self._arrivals) else None

    def until(self, end: float) -> Iterator[Arrival]:
        """The arrivals before `end` seconds. Later ones stay in the source."""
        while (due := self.next_due) is not None and due < end:
            yield next(self)

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Arrival:
        if self.state.taken == len(self._arrivals) and self.next_due is None:
            raise StopIteration
        self.state.taken += 1
        return self._arrivals[self.state.taken - 1]

    def resume(self, state: PoissonState) -> None:
        """Carry on from this state."""
        self.state = state
        periods = state.settings.periods_from(state.changed)
        self._starts, _, self._patterns, self._per_s = map(np.array, zip(*periods, strict=True))
        self._expected_before = np.append(0.0, np.cumsum(self._per_s[:-1] * np.diff(self._starts)))
        for pattern in set(self._patterns.tolist()) - set(self._samplers):
            self._samplers[pattern] = TripSampler(pattern_matrix(pattern, self.layout))
        self._draw()

    def _draw(self) -> None:
        state = self.state
        # Keys of one fixed length cannot run into each other.
        key = (*self._name_key, *divmod(to_us(state.changed), 2**32), *divmod(state.block, 2**32))
        random = np.random.default_rng(np.random.SeedSequence(state.settings.seed, spawn_key=key))

        # A unit-rate process, stretched by the inverse of the expected count, is exact for a rate that varies.
        expected = state.expected + np.cumsum(random.standard_exponential(BLOCK))
        self._expected_end = float(expected[-1])
        period = np.searchsorted(self._expected_before, expected, side="right") - 1
        period = period[self._per_s[period] > 0]
        count = len(period)
        times = self._starts[period] + (expected[:count] - self._expected_before[period]) / self._per_s[period]
        # Rounding the instants, never the gaps, keeps the rate true however short they are.
        times = np.maximum(np.floor(times * US_PER_S), to_us(state.changed)) / US_PER_S

        uniforms, patterns = random.random(count), self._patterns[period]
        origins, destinations = np.zeros((2, count), np.intp)
        for pattern, sampler in self._samplers.items():
            following = patterns == pattern
            origins[following], destinations[following] = sampler.trips(uniforms[following])
        weights = random.uniform(*state.settings.weight, size=count)
        classes = np.zeros(count, np.intp)
        self._arrivals = list(
            PassengerList(self.layout.names, [self._rider_class], times, origins, destinations, weights, classes)
        )
