"""Who travels where. A pattern is an origin-destination matrix, and one sampler serves them all."""

from collections.abc import Sequence

import numpy as np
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


def pattern_matrix(pattern: str, layout: Layout) -> Matrix:
    """The share of trips from each stop (row) to each stop (column), lowest first."""
    count = len(layout.names)
    if count < 2:
        raise ValueError("a pattern needs two stops")
    stops, middle = np.arange(count), (count - 1) // 2
    places = {
        "any": stops >= 0,
        "lobby": stops == layout.number[layout.lobby],
        "middle": stops == middle,
        "upper": stops > middle,
        "top": stops == count - 1,
    }
    return _blend([(share, np.outer(places[start], places[end])) for share, start, end in PATTERNS[pattern]])


def _blend(flows: Sequence[tuple[float, Matrix]]) -> Matrix:
    """Each flow gets its share of the trips, spread in proportion to its entries, and none from a stop to itself."""
    matrix = np.zeros(flows[0][1].shape)
    for share, flow in flows:
        between = flow * ~np.eye(len(flow), dtype=bool)
        matrix += between * (share / between.sum())
    return matrix


class TripSampler:
    def __init__(self, matrix: Matrix) -> None:
        self._stops = len(matrix)
        self._cumulative = np.cumsum(matrix)
        self._cumulative /= self._cumulative[-1]

    def trips(self, uniforms: NDArray[np.float64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """An origin and a destination for each number in [0, 1)."""
        return np.divmod(np.searchsorted(self._cumulative, uniforms, side="right"), self._stops)
