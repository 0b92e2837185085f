"""Strategies that go by position and direction alone, with no regard for stops on the way."""

import math
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Annotated

from msgspec import Meta

from hoistway.actors.dispatch.strategy import Amount, Parameters, Strategy, Tuning
from hoistway.actors.dispatch.view import Call
from hoistway.actors.layout import UP, Control
from hoistway.actors.sweep import highest, lowest


class ByDistance(Strategy[Tuning]):
    """Takes the car with the fewest metres to go, and a full one only if all are full."""

    @abstractmethod
    def metres(self, index: int, call: Call, now_us: int) -> float: ...

    @cached_property
    def shaft(self) -> float:
        return self.layout.positions[self.served[-1]] - self.layout.positions[self.served[0]]

    def cheapest(self, cars: Sequence[int], call: Call, now_us: int) -> tuple[int, float]:
        views, best, least = self.group.cars, cars[0], math.inf
        for index in cars:
            metres = self.metres(index, call, now_us)
            if metres < least and views[index].full:
                metres += 1e7 * self.shaft
            if metres < least:
                best, least = index, metres
        return best, least / views[best].spec.motion.speed

    def sweeping(self, index: int, call: Call, now_us: int, ends: int = 0) -> float:
        """The metres to a call for a car that sweeps on to its last call, or to `ends`, before it turns round."""
        car, flights, stop, positions = self.group.cars[index], self.flights[index], call.stop, self.layout.positions
        here = car.first_stop(flights, now_us)
        if not (car.heading and car.busy) or (call.direction == car.heading and car.can_open_at(stop, flights, now_us)):
            return abs(positions[stop] - positions[here])
        far, back = (highest, lowest) if car.heading == UP else (lowest, highest)
        halls = car.ups | car.downs | 1 << stop | ends
        work = halls | car.car_calls | 1 << here
        if car.boarding and not car.car_calls:
            work |= 1 << self.group.demand.terminals[car.heading]  # Whoever is getting in might go all the way.
        turn = positions[far(work)]
        if call.direction != car.heading:
            return abs(turn - positions[here]) + abs(turn - positions[stop])
        second_turn = positions[back(halls)]
        return abs(turn - positions[here]) + abs(turn - second_turn) + abs(positions[stop] - second_turn)


class Look(ByDistance[Parameters]):
    """The car that gets there first by sweeping on to its last call, and only then turning round."""

    tuning = Parameters

    def metres(self, index: int, call: Call, now_us: int) -> float:
        return self.sweeping(index, call, now_us)


class Scan(ByDistance[Parameters]):
    """As `Look`, but a car with work to do turns only at the ends of its shaft."""

    control = Control.FULL_SWEEPS
    tuning = Parameters

    def metres(self, index: int, call: Call, now_us: int) -> float:
        car, positions = self.group.cars[index], self.layout.positions
        ends = {way: self.layout.number[car.spec.serves[-(way == UP)]] for way in (UP, -UP)}
        if car.heading and car.busy:
            return self.sweeping(index, call, now_us, 1 << ends[UP] | 1 << ends[-UP])
        here = car.first_stop(self.flights[index], now_us)
        turn = here if (call.stop - here) * call.direction >= 0 else ends[-call.direction]
        return abs(positions[turn] - positions[here]) + abs(positions[call.stop] - positions[turn])


class NearestCarParameters(Parameters, frozen=True, kw_only=True):
    opposite_way: Amount = 0.5  # In lengths of the shaft.


class NearestCar(ByDistance[NearestCarParameters]):
    """The nearest car that is idle or coming this way. One that is going away comes after all of those."""

    tuning = NearestCarParameters

    def metres(self, index: int, call: Call, now_us: int) -> float:
        car, flights, positions = self.group.cars[index], self.flights[index], self.layout.positions
        metres = abs(positions[call.stop] - positions[car.first_stop(flights, now_us)])
        if not car.can_open_at(call.stop, flights, now_us):
            return (1.5 + self.parameters.opposite_way) * self.shaft - metres / 2
        if car.heading == -call.direction and car.busy:
            return metres + self.parameters.opposite_way * self.shaft
        return metres


class SectorParameters(Parameters, frozen=True, kw_only=True):
    sectors: Annotated[int, Meta(ge=1, le=1000)] | None = None  # By default, one for each car.


class Sector(ByDistance[SectorParameters]):
    """The stops other than the lobby are split into equal runs, and each car answers and parks in its own."""

    tuning = SectorParameters

    @cached_property
    def _sectors(self) -> list[list[int]]:
        """By car. Where there are more cars than sectors, they share."""
        stops, cars = [stop for stop in self.served if stop != self.group.demand.lobby], len(self.group.cars)
        count = min(self.parameters.sectors or cars, cars, len(stops))
        sectors = [stops[len(stops) * n // count : len(stops) * (n + 1) // count] for n in range(count)]
        return [sectors[count * index // cars] for index in range(cars)]

    def metres(self, index: int, call: Call, now_us: int) -> float:
        sector = self._sectors[index]
        own = call.stop == self.group.demand.lobby or sector[0] <= call.stop <= sector[-1]
        return self.sweeping(index, call, now_us) + (0.0 if own else 4 * self.shaft)

    def posts(self) -> list[int]:
        return [sector[len(sector) // 2] for sector in self._sectors]
