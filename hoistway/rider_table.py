"""The rider table: a row for each leg, as numpy columns."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hoistway.actors.records import NEVER, OUTCOMES, REASONS
from hoistway.runtime import US_PER_S

Column = NDArray[Any]


class RiderTable(Mapping[str, Column]):
    """Columns by name, in order of rider and leg. Times are seconds, and NaN where they did not happen.

    A column is made from the packed `records` when first read, so a table costs little until it is used.
    """

    def __init__(
        self,
        records: NDArray[np.void],
        stops: Sequence[str],
        groups: Sequence[str],
        cars: Sequence[str],
        classes: Sequence[str],
    ) -> None:
        self.records = records
        # A group or car numbered NEVER, which is -1, picks the last name.
        self.names: dict[str, Sequence[str]] = {
            "class": classes,
            "origin": stops,
            "destination": stops,
            "bound_for": stops,
            "group": [*groups, ""],
            "car": [*cars, ""],
            "outcome": OUTCOMES,
            "reason": REASONS,
        }
        self._made: dict[str, Column] = {}

    def __getitem__(self, name: str) -> Column:
        if name not in self._made:
            self._made[name] = _MAKERS[name](self, name)
        return self._made[name]

    def __iter__(self) -> Iterator[str]:
        return iter(_MAKERS)

    def __len__(self) -> int:
        return len(_MAKERS)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, RiderTable) and all(
            np.array_equal(self[name], other[name], equal_nan=name not in self.names) for name in self
        )

    def __repr__(self) -> str:
        return f"<RiderTable of {len(self.records):,} legs: {', '.join(self)}>"


def _numbers(table: RiderTable, name: str) -> Column:
    return table.records[name].copy()


def _legs(table: RiderTable, _: str) -> Column:
    riders = table.records["rider"]
    return np.arange(1, len(riders) + 1) - np.searchsorted(riders, riders)


def _names(table: RiderTable, name: str) -> Column:
    column: Column = np.array(table.names[name], dtype=str)[table.records[name]]
    return column


def _seconds(end: str, start: str | None = None) -> Callable[[RiderTable, str], Column]:
    def make(table: RiderTable, _: str) -> Column:
        ends = table.records[end]
        return np.where(ends == NEVER, np.nan, (ends - table.records[start] if start else ends) / US_PER_S)

    return make


_MAKERS: dict[str, Callable[[RiderTable, str], Column]] = {
    "rider": _numbers,
    "leg": _legs,
    "class": _names,
    "origin": _names,
    "destination": _names,
    "weight": _numbers,
    "car": _names,
    "arrived": _seconds("arrived_us"),
    "boarded": _seconds("boarded_us"),
    "alighted": _seconds("alighted_us"),
    "wait": _seconds("served_us", "arrived_us"),
    "transit": _seconds("opened_us", "served_us"),
    "outcome": _names,
    "reason": _names,
    "group": _names,
    "bound_for": _names,
}
