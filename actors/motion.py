"""Flights from rest to rest, limited by speed, acceleration, deceleration and jerk, in closed form."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from functools import cache, lru_cache
from typing import TypeVar

from msgspec import Struct

from hoistway.runtime import to_us

Cell = TypeVar("Cell")
_FEW_STOPS = 64


class Motion(Struct, frozen=True):
    """A drive's limits in metres and seconds. An infinite jerk gives a trapezoidal profile."""

    speed: float
    acceleration: float
    deceleration: float
    jerk: float

    def flight_time(self, distance: float) -> float:
        peak = self.peak_speed(distance)
        if not peak:
            return 0.0
        # A ramp is symmetric about its middle, so it covers the ground that half its time would at the peak speed.
        return distance / peak + (self._ramp(peak, self.acceleration) + self._ramp(peak, self.deceleration)) / 2

    def commit_time(self, distance: float) -> float:
        """How long a flight of this distance is the same as every longer one."""
        peak = self.peak_speed(distance)
        if peak == self.speed:
            return self.flight_time(distance) - self._ramp(peak, self.deceleration)
        easing_off = min(self.acceleration / self.jerk, math.sqrt(peak / self.jerk))
        return self._ramp(peak, self.acceleration) - easing_off

    def covered(self, distance: float, elapsed: float) -> float:
        """The metres flown this long after setting off."""
        peak, left = self.peak_speed(distance), self.flight_time(distance) - elapsed
        if left < self._ramp(peak, self.deceleration):
            return distance - self._from_rest(peak, self.deceleration, max(0.0, left))
        return self._from_rest(peak, self.acceleration, elapsed)

    def _from_rest(self, peak: float, limit: float, elapsed: float) -> float:
        ramp, easing = self._ramp(peak, limit), min(limit / self.jerk, math.sqrt(peak / self.jerk))
        if elapsed > ramp / 2:  # A ramp's speed is symmetric about its middle.
            return peak * (elapsed - ramp / 2) + self._from_rest(peak, limit, max(0.0, ramp - elapsed))
        most = peak / (ramp - easing)
        if elapsed < easing:
            return most * elapsed**3 / (6 * easing)
        return most * (easing**2 / 6 + elapsed * (elapsed - easing) / 2)

    def ramps(self, distance: float) -> tuple[float, float, float]:
        """A flight's peak speed, and the metres that it takes to reach it and to brake from it."""
        peak = self.peak_speed(distance)
        return peak, peak * self._ramp(peak, self.acceleration) / 2, peak * self._ramp(peak, self.deceleration) / 2

    def peak_speed(self, distance: float) -> float:
        gentle, firm = sorted((self.acceleration, self.deceleration))
        jerk = self.jerk
        if distance >= self._ramps_distance(self.speed):
            return self.speed
        if distance >= self._ramps_distance(firm**2 / jerk):  # Both ramps reach their limit.
            square, linear = (1 / gentle + 1 / firm) / 2, (gentle + firm) / (2 * jerk)
            return (math.sqrt(linear**2 + 4 * square * distance) - linear) / (2 * square)
        if distance >= self._ramps_distance(gentle**2 / jerk):  # Only the gentler one does.
            linear = gentle / math.sqrt(jerk)
            return ((math.sqrt(linear**2 + 4 * math.sqrt(2 * gentle * distance)) - linear) / 2) ** 2
        return math.cbrt(distance**2 * jerk / 4)

    def _ramp(self, speed: float, limit: float) -> float:
        """The time between rest and this speed."""
        if speed * self.jerk < limit**2:
            return 2 * math.sqrt(speed / self.jerk)
        return speed / limit + limit / self.jerk

    def _ramps_distance(self, speed: float) -> float:
        return speed * (self._ramp(speed, self.acceleration) + self._ramp(speed, self.deceleration)) / 2


class _Rows(dict[int, list[Cell]]):
    """A row is filled when first read, so a tall building pays only for those it uses."""

    def __init__(self, positions: tuple[float, ...], of_rise: Callable[[float], Cell]) -> None:
        self._positions = positions
        self._of_rise = cache(of_rise)

    def __missing__(self, origin: int) -> list[Cell]:
        start = self._positions[origin]
        row = self[origin] = [self._of_rise(end - start) for end in self._positions]
        return row


def _table(positions: tuple[float, ...], of_rise: Callable[[float], Cell]) -> list[list[Cell]] | _Rows[Cell]:
    """From stop to stop. A small one is filled at once, as a list is the quicker to read."""
    rows = _Rows(positions, of_rise)
    return [rows[origin] for origin in range(len(positions))] if len(positions) <= _FEW_STOPS else rows


class Flights:
    """One drive's flights between every two stops, which are numbered from the lowest."""

    def __init__(self, positions: tuple[float, ...], motion: Motion) -> None:
        self.seconds = _table(positions, lambda rise: motion.flight_time(abs(rise)))
        self.us = _table(positions, lambda rise: max(1, to_us(motion.flight_time(abs(rise)))))
        # Negative below the origin, so that each row is sorted.
        self._commit_us = _table(positions, lambda rise: to_us(math.copysign(motion.commit_time(abs(rise)), rise)))

    def nearest_stoppable(self, origin: int, target: int, elapsed_us: int) -> int | None:
        """The first stop that a car in flight can still choose, or None once it is committed to its target."""
        row = self._commit_us[origin]
        if elapsed_us > abs(row[target]):
            return None
        if target > origin:
            return bisect_left(row, elapsed_us, origin + 1)
        return bisect_right(row, -elapsed_us, 0, origin) - 1


@lru_cache(maxsize=64)
def flights_between(positions: tuple[float, ...], motion: Motion) -> Flights:
    """The table never changes, so equal cars share one."""
    return Flights(positions, motion)
