"""Busy periods from population deltas, with no runtime needed.

A busy period of order n lasts from the instant that a target's count rises to n or more until the instant that it
falls below n (Daduna, J. ACM 35(3), 1988).
"""

import copy
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from msgspec import Struct

Key = str | int
_DUSK = math.inf


class Target(Struct, frozen=True):
    """A set of stations, counting one class of rider or, with None, all."""

    name: str
    stations: Sequence[Key]
    rider_class: Key | None = None


class Measured(Struct, frozen=True):
    """One target's busy periods of one order. `count`, `mean` and `max` cover the periods that have ended."""

    count: int
    mean: float | None
    max: float | None
    time_share: float | None
    open_for: float | None


@dataclass(slots=True)
class Level:
    """One order of one target."""

    start: float = 0
    began_before_reset: bool = False
    count: int = 0
    total: float = 0
    longest: float = 0
    time_in_dropped: float = 0


@dataclass(slots=True)
class Tally:
    """One target. The first `open` of its levels have a period in progress."""

    population: int = 0
    open: int = 0
    levels: list[Level] = field(default_factory=list)


class Tracked(Struct):
    """All that a tracker has measured."""

    time: float
    since: float
    tallies: dict[str, Tally]
    populations: list[tuple[Key, Key, int]]


class _Cell:
    """One class at one station, and the targets that count it."""

    __slots__ = ("population", "rider_class", "station", "tallies")

    def __init__(self, station: Key, rider_class: Key, tallies: list[Tally]) -> None:
        self.station = station
        self.rider_class = rider_class
        self.tallies = tallies
        self.population = 0


class BusyPeriods:
    """Measures the busy periods of orders 1 to `orders` for each target, in whatever unit of time it is given.

    An exit is held until time advances or `commit` is called, so the order of deltas within an instant never matters.
    Shares of time are counted from `start`, or else from the first delta.
    """

    def __init__(self, targets: Iterable[Target], orders: int = 10, start: float | None = None) -> None:
        if not isinstance(orders, int) or orders < 0:
            raise ValueError(f"orders must be a whole number, 0 or more, not {orders!r}")
        self.orders = orders
        self.time = -math.inf if start is None else start
        self._since = self.time
        self._tallies: dict[str, Tally] = {}
        self._counted_by: dict[Key, list[tuple[Key | None, Tally]]] = {}
        self._cells: dict[Key, dict[Key, _Cell]] = {}
        self._exits: list[Tally] = []
        self._overdrawn: list[_Cell] = []
        for target in targets:
            self.add(target)

    def add(self, target: Target, history_of: str | None = None) -> None:
        """Add a target that has counted nobody so far, or exactly the same riders as the target `history_of`."""
        if target.name in self._tallies:
            raise ValueError(f"two targets are named {target.name!r}")
        if isinstance(target.stations, str):
            raise TypeError(f"the stations of {target.name!r} must be a list, not one string")
        tally = self._tallies[target.name] = Tally() if history_of is None else copy.deepcopy(self._tally(history_of))
        if tally.population < tally.open:
            self._exits.append(tally)
        for station in dict.fromkeys(target.stations):
            self._counted_by.setdefault(station, []).append((target.rider_class, tally))
            for cell in self._cells.get(station, {}).values():
                if target.rider_class in (None, cell.rider_class):
                    cell.tallies.append(tally)

    def track(self, station: Key, rider_class: Key, change: int, time: float) -> bool:
        """Count one population delta. Returns whether it has left something for a commit to do."""
        if time != self.time:
            if self._exits or self._overdrawn or not self.time < time < _DUSK:
                self.commit(time)
            self.time = time
        try:
            cell = self._cells[station][rider_class]
        except KeyError:
            cell = self._new_cell(station, rider_class)
            if self._since == -math.inf:
                self.commit(time)
        cell.population += change
        if ending := cell.population < 0:
            self._overdrawn.append(cell)
        for tally in cell.tallies:
            population = tally.population = tally.population + change
            opened = tally.open
            if population < opened:
                self._exits.append(tally)
                ending = True
                continue
            while opened < population and opened < self.orders:
                try:
                    tally.levels[opened].start = time
                except IndexError:
                    tally.levels.append(Level(time))
                opened = tally.open = opened + 1
        return ending

    def commit(self, time: float | None = None) -> None:
        """End the current instant, so that its exits count. With `time`, the clock then stands there."""
        now = self.time
        if time is not None and not (math.isfinite(time) and time >= now):
            raise ValueError(f"time must be finite and never go backwards, but went from {now} to {time}")
        if self._overdrawn:
            self._check_overdrawn()
        for tally in self._exits:
            while tally.open > tally.population:
                closing = tally.open = tally.open - 1
                level = tally.levels[closing]
                length = now - level.start
                if level.began_before_reset:
                    level.began_before_reset = False
                    level.time_in_dropped += length
                elif length:
                    level.count += 1
                    level.total += length
                    if length > level.longest:
                        level.longest = length
        self._exits.clear()
        if time is not None:
            self.time = time
            if self._since == -math.inf:
                self._since = time

    def reset(self, time: float | None = None) -> None:
        """End a warm-up, at `time` or the last delta: forget what was measured and keep the counts.

        A period in progress is left out of `count`, `mean` and `max` when it ends, as its start is forgotten.
        """
        self.commit(time)
        self._since = self.time
        for tally in self._tallies.values():
            tally.levels = [Level(self.time, began_before_reset=True) for _ in range(tally.open)]

    def tracked(self) -> Tracked:
        cells = [cell for by_class in self._cells.values() for cell in by_class.values()]
        populations = [(cell.station, cell.rider_class, cell.population) for cell in cells]
        return Tracked(self.time, self._since, self._tallies, populations)

    def resume(self, tracked: Tracked) -> None:
        """For a new tracker with the same targets."""
        self.time, self._since = tracked.time, tracked.since
        for name, tally in self._tallies.items():
            saved = tracked.tallies[name]
            tally.population, tally.open, tally.levels = saved.population, saved.open, saved.levels
        self._exits = [tally for tally in self._tallies.values() if tally.population < tally.open]
        for station, rider_class, population in tracked.populations:
            self._new_cell(station, rider_class).population = population

    def measure(self, target: str, order: int) -> Measured:
        tally = self._tally(target)
        if not 1 <= order <= self.orders:
            raise ValueError(f"order {order} is not measured: orders is {self.orders}")
        level = tally.levels[order - 1] if order <= len(tally.levels) else Level()
        open_for = self.time - level.start if order <= tally.open else None
        busy = level.total + level.time_in_dropped + (open_for or 0)
        return Measured(
            count=level.count,
            mean=level.total / level.count if level.count else None,
            max=level.longest if level.count else None,
            time_share=busy / (self.time - self._since) if self.time > self._since else None,
            open_for=open_for,
        )

    def count(self, target: str, order: int) -> int:
        return self.measure(target, order).count

    def mean(self, target: str, order: int) -> float | None:
        """The mean of the periods that have ended. `measure` also shows whether a longer one is still open."""
        return self.measure(target, order).mean

    def _tally(self, target: str) -> Tally:
        if target not in self._tallies:
            raise KeyError(f"there is no target named {target!r}")
        return self._tallies[target]

    def _new_cell(self, station: Key, rider_class: Key) -> _Cell:
        tallies = [tally for counted, tally in self._counted_by.get(station, ()) if counted in (None, rider_class)]
        cell = self._cells.setdefault(station, {})[rider_class] = _Cell(station, rider_class, tallies)
        return cell

    def _check_overdrawn(self) -> None:
        for cell in self._overdrawn:
            if cell.population < 0:
                raise ValueError(
                    f"station {cell.station!r} holds {cell.population} of class {cell.rider_class!r}"
                    f" at the end of instant {self.time}"
                )
        self._overdrawn.clear()
