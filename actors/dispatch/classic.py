"""Strategies that go by position and direction alone, with no regard for stops on the way."""

import math
from abc import abstractmethod
from collections.abc import Sequence

from hoistway.actors.dispatch.strategy import Strategy
from hoistway.actors.dispatch.view import CarView
from hoistway.actors.layout import UP
from hoistway.actors.motion import Flights
from hoistway.actors.sweep import highest, lowest


class ByDistance(Strategy):
    """Takes the car with the fewest metres to go, and a full one only if all are full."""

    @abstractmethod
    def metres(self, car: CarView, flights: Flights, stop: int, direction: int, now_us: int) -> float: ...

    @property
    def shaft(self) -> float:
        return self.layout.positions[-1] - self.layout.positions[0]

    def cheapest(self, cars: Sequence[int], stop: int, direction: int, now_us: int) -> tuple[int, float]:
        best, least = cars[0], math.inf
        for index in cars:
            car = self.group.cars[index]
            metres = self.metres(car, self.flights[index], stop, direction, now_us)
            if car.full:
                metres += 4 * self.shaft
            if metres < least:
                best, least = index, metres
        return best, least / self.group.cars[best].spec.motion.speed


class NearestCar(ByDistance):
    """The nearest car that is idle or coming this way. One that is going away comes after all of those."""

    def metres(self, car: CarView, flights: Flights, stop: int, direction: int, now_us: int) -> float:
        positions = self.layout.positions
        metres = abs(positions[stop] - positions[car.first_stop(flights, now_us)])
        if not car.can_open_at(stop, flights, now_us):
            return 2 * self.shaft - metres / 2
        if car.heading == -direction and car.car_calls | car.ups | car.downs:
            return metres + self.shaft / 2
        return metres


class Look(ByDistance):
    """The car that gets there first by sweeping on to its last call, and only then turning round."""

    def metres(self, car: CarView, flights: Flights, stop: int, direction: int, now_us: int) -> float:
        positions, here = self.layout.positions, car.first_stop(flights, now_us)
        work = car.car_calls | car.ups | car.downs
        if not (car.heading and (work or car.boarding)):
            return abs(positions[stop] - positions[here])
        if direction == car.heading and car.can_open_at(stop, flights, now_us):
            return abs(positions[stop] - positions[here])
        far, back = (highest, lowest) if car.heading == UP else (lowest, highest)
        if car.boarding and not car.car_calls:
            work |= 1 << far((1 << len(positions)) - 1)  # Whoever is getting in might go all the way.
        turn = positions[far(work | 1 << here | 1 << stop)]
        if direction != car.heading:
            return abs(turn - positions[here]) + abs(turn - positions[stop])
        second_turn = positions[back(car.ups | car.downs | 1 << stop)]
        return abs(turn - positions[here]) + abs(turn - second_turn) + abs(positions[stop] - second_turn)
