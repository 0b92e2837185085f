"""Poisson arrivals, drawn in blocks."""

import hashlib
import math
from collections.abc import Collection, Iterator, Sequence
from typing import Self, Unpack

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from hoistway.actors.layout import DEFAULT_CLASS, Layout
from hoistway.actors.traffic.arrivals import BLOCK, Arrival, PassengerList
from hoistway.actors.traffic.patterns import Pattern, TripSampler, pattern_matrix
from hoistway.actors.traffic.settings import Changes, Settings
from hoistway.runtime import US_PER_S, to_us


class PoissonState(Struct):
    """All that decides the rest of the stream: a block's random numbers come from its place, not from a generator."""

    settings: Settings
    changed: float = 0.0  # When the settings last changed.
    block: int = 0
    expected: float = 0.0  # The expected number of riders between the change and the start of this block.
    taken: int = 0


class PoissonSource:
    """An iterator of arrivals with exactly exponential gaps. Its seed and name alone decide the stream."""

    state: PoissonState
    _arrivals: list[Arrival]
    _expected_next: float | None  # Where the next block starts, if there is one.

    def __init__(
        self,
        stops: Layout | Sequence[str],
        *,
        rider_class: str = DEFAULT_CLASS,
        name: str = "",
        within: Collection[str] | None = None,
        **settings: Unpack[Changes],
    ) -> None:
        """`stops` is a layout, or just the names from the lobby upward. Trips stay `within` those given."""
        self.layout = stops if isinstance(stops, Layout) else Layout({str(stop): n for n, stop in enumerate(stops)})
        self.rider_class = rider_class
        self.name = name
        self.within = within
        self._name_key = np.frombuffer(hashlib.sha256(name.encode()).digest()[:16], "<u4").tolist()
        chosen = Settings().updated(**settings)
        rates = [settings.get(key) for key in ("per_hour", "mean_interval", "profile")]
        if all(rate is None for rate in (*rates, *(period.per_hour for period in chosen.schedule.periods))):
            raise ValueError("give a rate, such as per_hour or mean_interval")
        self.resume(PoissonState(chosen))

    def change(self, now: float, **changes: Unpack[Changes]) -> None:
        """Change some settings, and draw the next arrival afresh from `now`."""
        if not self.state.changed <= now < math.inf:
            raise ValueError(f"now must be finite, and no earlier than the last change at {self.state.changed} s")
        self.resume(PoissonState(self.state.settings.updated(**changes), changed=now))

    @property
    def next_due(self) -> float | None:
        """When the next rider arrives, or None if the rate is zero from here on."""
        if self.state.taken == len(self._arrivals) and self._expected_next is not None:
            self.state = structs.replace(self.state, block=self.state.block + 1, expected=self._expected_next, taken=0)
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

    def samplers_for(self, settings: Settings) -> dict[Pattern, TripSampler]:
        """Raises ValueError if one of the patterns cannot be drawn here."""
        patterns = settings.patterns_used()
        return {pattern: TripSampler(pattern_matrix(pattern, self.layout, self.within)) for pattern in patterns}

    def resume(self, state: PoissonState) -> None:
        """Carry on from this state."""
        samplers = self.samplers_for(state.settings)
        stretches = state.settings.stretches_from(state.changed)
        numbers = {pattern: number for number, pattern in enumerate(samplers)}
        self.state = state
        self._samplers = list(samplers.values())
        self._patterns = np.array([numbers.get(each.pattern, 0) for each in stretches])
        self._starts, self._rates, self._slopes = np.array(
            [(each.start, each.rate, each.slope) for each in stretches]
        ).T
        self._expected_by = np.cumsum([0.0, *(each.expected_by(each.end) for each in stretches)])
        self._draw()

    def _draw(self) -> None:
        state, settings = self.state, self.state.settings
        # Keys of one fixed length cannot run into each other.
        key = (*self._name_key, *divmod(to_us(state.changed), 2**32), *divmod(state.block, 2**32))
        random = np.random.default_rng(np.random.SeedSequence(settings.seed, spawn_key=key))

        parties = math.ceil(BLOCK / settings.mean_batch)
        expected = state.expected + np.cumsum(random.standard_exponential(parties)) * settings.mean_batch
        self._expected_next = float(expected[-1]) if expected[-1] < self._expected_by[-1] else None
        times, stretch = self._moments(expected[expected < self._expected_by[-1]])

        uniforms, patterns = random.random(len(times)), self._patterns[stretch]
        origins, destinations = np.zeros((2, len(times)), np.intp)
        for number in np.unique(patterns):
            following = patterns == number
            origins[following], destinations[following] = self._samplers[number].trips(uniforms[following])

        if isinstance(settings.batch, tuple):
            sizes = 1 + random.choice(len(settings.batch), len(times), p=np.divide(settings.batch, sum(settings.batch)))
        else:
            sizes = 1 + random.poisson(settings.batch - 1, len(times))
        party = np.repeat(np.arange(len(times)), sizes)
        weights = random.uniform(*settings.weight, size=len(party))
        trips = times[party], origins[party], destinations[party]
        self._arrivals = list(
            PassengerList(self.layout.names, [self.rider_class], *trips, weights, np.zeros_like(party))
        )

    def _moments(self, expected: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.intp]]:
        """When the expected count reaches each of these, and in which stretch. That is exact for a varying rate."""
        stretch = np.searchsorted(self._expected_by, expected, side="right") - 1
        extra, rates = expected - self._expected_by[stretch], self._rates[stretch]
        final_rates = np.sqrt(np.maximum(0.0, rates**2 + 2 * self._slopes[stretch] * extra))
        times = self._starts[stretch] + 2 * extra / (rates + final_rates)
        # Rounding the instants, never the gaps, keeps the rate true however short they are.
        return np.maximum(np.floor(times * US_PER_S), to_us(self.state.changed)) / US_PER_S, stretch
