"""Who travels where. A pattern is an origin-destination matrix, and one sampler serves them all."""

import math
from collections.abc import Collection, Sequence

import numpy as np
from msgspec import Struct, structs
from numpy.typing import NDArray

from hoistway.actors.layout import Layout

Matrix = NDArray[np.float64]

# Each pattern's flows, as (share of trips, from, to).
PATTERNS = {
    "uniform": [(1.0, "any", "any")],
    "up_peak": [(0.8, "lobby", "any"), (0.2, "any", "any")],
    "down_peak": [(0.8, "any", "lobby"), (0.2, "any", "any")],
    "mixed": [(0.3, "lobby", "any"), (0.3, "any", "lobby"), (0.4, "any", "any")],
    "lunchtime": [(0.4, "upper", "middle"), (0.4, "middle", "upper"), (0.2, "any", "any")],
    "top_floor_peak": [(0.8, "top", "any"), (0.2, "any", "any")],
}


class Mix(Struct, frozen=True, tag=True, forbid_unknown_fields=True):
    """Shares of trips in from the entrances, out to them, and between floors, all weighted by floor population."""

    incoming: float = 0.0
    outgoing: float = 0.0
    interfloor: float = 0.0

    def __post_init__(self) -> None:
        _check_shares(structs.astuple(self), "a mix")


class Trips(Struct, frozen=True, tag=True, cache_hash=True):
    """Your own origin-destination matrix, as (origin, destination, share) entries."""

    shares: tuple[tuple[str, str, float], ...]

    def __post_init__(self) -> None:
        _check_shares([share for origin, destination, share in self.shares if origin != destination], "a matrix")


Pattern = str | Mix | Trips


def check_pattern(pattern: Pattern) -> None:
    if not isinstance(pattern, Mix | Trips) and pattern not in PATTERNS:
        raise ValueError(f"there is no pattern {pattern!r}: choose from {', '.join(PATTERNS)}")


def pattern_matrix(pattern: Pattern, layout: Layout, within: Collection[str] | None = None) -> Matrix:
    """The share of trips from each stop (row) to each stop (column), lowest first, kept `within` some stops."""
    if len(layout.names) < 2:
        raise ValueError("a pattern needs two stops")
    allowed = np.array([within is None or stop in within for stop in layout.names])
    possible = np.outer(allowed, allowed) & ~np.eye(len(allowed), dtype=bool)
    matrix = np.zeros(possible.shape)
    for share, flow in _flows(pattern, layout):
        # Each flow keeps its share of the trips, spread in proportion to what is left of it.
        if total := (flow := flow * possible).sum():
            matrix += flow * (share / total)
    if not matrix.any():
        raise ValueError("the pattern has no trips between the stops that these riders may use")
    matrix /= matrix.sum()
    return matrix


def _flows(pattern: Pattern, layout: Layout) -> list[tuple[float, Matrix]]:
    count = len(layout.names)
    if isinstance(pattern, Trips):
        flow = np.zeros((count, count))
        for origin, destination, share in pattern.shares:
            flow[layout.number[origin], layout.number[destination]] += share
        return [(1.0, flow)]
    if isinstance(pattern, Mix):
        doors, floors = layout.entrances, layout.attraction
        ends = [(doors, floors), (floors, doors), (floors, floors)]
        return [(share, np.outer(*pair)) for share, pair in zip(structs.astuple(pattern), ends, strict=True)]
    stops, middle = np.arange(count), (count - 1) // 2
    places = {
        "any": stops >= 0,
        "lobby": stops == layout.number[layout.lobby],
        "middle": stops == middle,
        "upper": stops > middle,
        "top": stops == count - 1,
    }
    return [(share, np.outer(places[start], places[end])) for share, start, end in PATTERNS[pattern]]


def _check_shares(shares: Sequence[float], what: str) -> None:
    if not (all(0 <= share < math.inf for share in shares) and any(shares)):
        raise ValueError(f"the shares of {what} must be finite, 0 or more, and not all 0")


class TripSampler:
    def __init__(self, matrix: Matrix) -> None:
        self._stops = len(matrix)
        self._cumulative = np.cumsum(matrix)
        self._cumulative /= self._cumulative[-1]

    def trips(self, uniforms: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """An origin and a destination for each number in [0, 1)."""
        return np.divmod(np.searchsorted(self._cumulative, uniforms, side="right"), self._stops)
