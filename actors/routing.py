"""Which legs take a rider to the end of their trip. Sets of cars are bit masks, in the order of the plan."""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from hoistway.actors.layout import (
    ORDINARY,
    CarSpec,
    ClassTraits,
    Conditions,
    Control,
    GroupSpec,
    Layout,
    Mode,
    Traits,
    car_address,
)
from hoistway.actors.motion import flights_between
from hoistway.runtime import US_PER_S, to_seconds

# People dislike changing cars, so a change must save this much on top of its walk and its wait.
_RELUCTANCE_S = 30.0


class Choice(Struct, frozen=True):
    """A group that serves a leg: the cars in it that can (None for all), and its share of the riders."""

    group: str
    cars: tuple[str, ...] | None
    share: float


class Routes:
    """The ways through a building under one set of conditions."""

    def __init__(self, layout: Layout, cars: Sequence[CarSpec], closed: Sequence[str]) -> None:
        self.specs = {car.name: car for car in cars}
        self.closed = frozenset(closed)
        self.kiosk_groups = {car.group for car in cars if car.control is Control.KIOSKS}
        self.capacities_kg = sorted({car.capacity_kg for car in cars})
        self._layout = layout
        self._cars = cars
        self._in_service = self._mask([car.mode is Mode.NORMAL for car in cars])
        self._serving = dict.fromkeys(layout.names, 0)
        for serves in {car.serves for car in cars}:
            alike = self._mask([car.serves == serves for car in cars])
            for stop in set(serves) - self.closed:
                self._serving[stop] |= alike
        self._able = cache(self._find_able)
        self._choices = cache(self._find_choices)
        self._leg_times = lru_cache(maxsize=8)(self._find_leg_times)
        self._next_stops = cache(self._find_next_stops)

    def next_stop(self, origin: str, bound_for: str, traits: Traits, weight: float) -> str | None:
        """Where the first leg of the quickest route ends, or None if there is no route."""
        able, alike = self._able(traits, bisect_left(self.capacities_kg, weight))
        able, bound_for = able & self._in_service, self._layout.way_out(origin, bound_for)
        if origin == bound_for or not (self._serving[origin] & able and self._serving[bound_for] & able):
            return None
        if alike:
            return bound_for if traits.stops is None or bound_for in traits.stops else None
        stop = self._next_stops(able, traits.stops, self._layout.number[bound_for])[self._layout.number[origin]]
        return self._layout.names[stop] if stop >= 0 else None

    def choices(self, origin: str, destination: str, traits: Traits, weight: float) -> tuple[Choice, ...]:
        """The groups that can serve one leg now."""
        able, _ = self._able(traits, bisect_left(self.capacities_kg, weight))
        return self._choices(able & self._serving[origin] & self._serving[destination])

    def _mask(self, chosen: Sequence[bool]) -> int:
        return sum(1 << index for index, yes in enumerate(chosen) if yes)

    def _members(self, mask: int) -> Iterator[CarSpec]:
        return (car for index, car in enumerate(self._cars) if mask >> index & 1)

    def _find_able(self, traits: Traits, size: int) -> tuple[int, bool]:
        """The cars that a rider fits and may use, and whether all of them serve the same stops."""
        able = self._mask(
            [
                car.capacity_kg in self.capacities_kg[size:]
                and traits.space <= car.capacity_persons
                and (traits.groups is None or car.group in traits.groups)
                for car in self._cars
            ]
        )
        return able, len({car.serves for car in self._members(able)}) == 1

    def _find_choices(self, able: int) -> tuple[Choice, ...]:
        """Groups share a leg's riders in proportion to how many they can move in a given time."""
        rates: dict[str, float] = {}
        for car in self._members(able & self._in_service):
            rates[car.group] = rates.get(car.group, 0.0) + car.seats / self._round_trip(car)
        choices = []
        for group, rate in rates.items():
            cars = tuple(car.name for car in self._members(able) if car.group == group)
            whole = len(cars) == sum(car.group == group for car in self._cars)
            choices.append(Choice(group, None if whole else cars, rate / sum(rates.values())))
        return tuple(choices)

    def _stops_made(self, car: CarSpec) -> float:
        """A rough figure for a half-full car on its way out."""
        return min(len(car.serves) - 1.0, max(1.0, car.seats / 2))

    def _round_trip(self, car: CarSpec) -> float:
        travel = self._layout.height(car.serves[-1]) - self._layout.height(car.serves[0])
        return 2 * car.motion.flight_time(travel) + (self._stops_made(car) + 1) * to_seconds(car.visit_us)

    def _find_leg_times(self, able: int) -> NDArray[np.float64]:
        """Between every two stops: a typical wait, the flight, and the stops on the way, by the quickest cars."""
        layout = self._layout
        banks: dict[object, list[CarSpec]] = {}
        for car in self._members(able):
            banks.setdefault((car.group, car.serves, car.motion), []).append(car)
        times = np.full((len(layout.names),) * 2, np.inf)
        for car, *others in banks.values():
            stops = [layout.number[stop] for stop in car.serves if stop not in self.closed]
            flights = flights_between(layout.positions, car.motion).seconds
            flying = np.array([flights[stop] for stop in stops]).reshape(-1, len(layout.names))[:, stops]
            passed = np.abs(np.subtract.outer(np.arange(len(stops)), np.arange(len(stops))))
            stopping = passed * self._stops_made(car) / (len(car.serves) - 1) * to_seconds(car.visit_us)
            wait = self._round_trip(car) / (2 * (1 + len(others)))
            between = np.ix_(stops, stops)
            times[between] = np.minimum(times[between], wait + flying + stopping)
        np.fill_diagonal(times, np.inf)
        return times

    def _find_next_stops(self, able: int, allowed: tuple[str, ...] | None, end: int) -> NDArray[np.int16]:
        """From every stop, the next on the way to `end`, or -1. Each round allows one more leg (Bellman-Ford)."""
        layout, legs = self._layout, self._leg_times(able)
        barred = np.array([0.0 if allowed is None or stop in allowed else np.inf for stop in layout.names])
        changing = np.array(layout.walks_us) / US_PER_S + _RELUCTANCE_S
        changing[end] = 0.0
        remaining = np.full(len(legs), np.inf)
        remaining[end] = 0.0
        for _ in range(len(legs) + 1):
            totals = legs + (remaining + changing + barred)
            best = np.minimum(remaining, totals.min(axis=1))
            if np.array_equal(best, remaining):
                break
            remaining = best
        return np.where(np.isfinite(best), totals.argmin(axis=1), -1).astype(np.int16)


class Router:
    """A building's routes, as planned and under any conditions. It only keeps answers, so all stops can share one."""

    def __init__(self, layout: Layout, groups: Sequence[GroupSpec], classes: ClassTraits) -> None:
        self.layout = layout
        self.classes = classes
        self._cars = [car for group in groups for car in group.cars]
        self.addresses = {car.name: car_address(car.name) for car in self._cars}
        served = [group.serves for group in groups]
        self.shared_stops = {stop for stop in layout.names if sum(stop in serves for serves in served) > 1}
        self.planned = Routes(layout, self._cars, ())
        self._latest = Conditions(), self.planned

    def under(self, conditions: Conditions) -> Routes:
        if conditions != self._latest[0]:
            changed = {car.name: car for car in conditions.cars}
            cars = [changed.get(car.name, car) for car in self._cars]
            self._latest = conditions, Routes(self.layout, cars, conditions.closed)
        return self._latest[1]

    def obstacle(self, origin: str, bound_for: str, traits: Traits, weight: float) -> str | None:
        """Why the building as planned can never serve a trip, or None if it can."""
        if origin == bound_for:
            return "same_stop"
        routes, layout = self.planned, self.layout
        if layout.building_of(origin) is not layout.building_of(bound_for):
            leaves, enters = layout.home[origin].lobby, layout.home[bound_for].lobby
            if (leaves, enters) not in layout.crossings_us:
                return "no_route"
            rides = [ends for ends in ((origin, leaves), (enters, bound_for)) if ends[0] != ends[1]]
            return (
                next(filter(None, (self.obstacle(*ends, traits, weight) for ends in rides)), None)
                if rides
                else "no_ride"
            )
        if (traits.stops is None or origin in traits.stops) and routes.next_stop(origin, bound_for, traits, weight):
            return None
        if not routes.next_stop(origin, bound_for, ORDINARY, 0.0):
            return "no_route"
        return "not_allowed" if routes.next_stop(origin, bound_for, Traits(space=traits.space), weight) else "too_heavy"
