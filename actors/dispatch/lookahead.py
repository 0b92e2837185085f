"""The most that can be done with up and down buttons: price whole tours, and revise until a car commits."""

import math
from collections.abc import Iterator, Sequence

from hoistway.actors.dispatch.estimator import approach
from hoistway.actors.dispatch.strategy import Strategy, Verdict
from hoistway.actors.dispatch.tour import Tour, TourWeights
from hoistway.actors.dispatch.view import Call, GroupView, Outlook
from hoistway.actors.layout import UP, Layout
from hoistway.actors.sweep import highest, lowest
from hoistway.runtime import US_PER_S

# With this many riders to a departure, half of the spacing applies. A shorter pause than the least is not made.
_RIDERS_FOR_HALF = 2.0
_LEAST_PAUSE_S = 0.5
# Each departure revises that car's calls and this many others, so that a huge group is not slowed by their number.
_OLDEST_REVISED = 16


class Lookahead(Strategy[TourWeights]):
    tuning = TourWeights
    times_calls = True

    def __init__(self, group: GroupView, layout: Layout, parameters: TourWeights | None = None) -> None:
        super().__init__(group, layout, parameters)
        self._tour = Tour(group, self.served, len(layout.names), self.parameters)

    def cheapest(self, cars: Sequence[int], call: Call, now_us: int, least: float = math.inf) -> tuple[int, float]:
        """Cars that cannot cost less than `least` are passed over."""
        now, views, tour = now_us / US_PER_S, self.group.cars, self._tour
        up, down = (1 << call.stop, 0) if call.direction == UP else (0, 1 << call.stop)
        tour.stand_at(now_us)
        best, rate = cars[0], tour.rate(call)
        for soonest, index in sorted([(self._soonest(index, call, now), index) for index in cars]):
            if tour.wait_cost(call, rate, soonest) >= least:
                break
            car = views[index]
            cost = tour.price(car, self.flights[index], car.ups | up, car.downs | down) - self._outlook(index, now_us)
            if cost < least:
                best, least = index, cost
        return best, least

    def better_car(self, others: Sequence[int], call: Call, now_us: int) -> tuple[float, int]:
        assert call.car is not None
        holder, (up, down) = (
            self.group.cars[call.car],
            (1 << call.stop, 0) if call.direction == UP else (0, 1 << call.stop),
        )
        self._tour.stand_at(now_us)
        without = self._tour.price(holder, self.flights[call.car], holder.ups & ~up, holder.downs & ~down)
        to_beat = self._outlook(call.car, now_us) - without - self.parameters.worth_moving
        best, moving = self.cheapest(others, call, now_us, to_beat)
        return to_beat - moving, best

    def choose(self, cars: Sequence[int], call: Call, now_us: int) -> Verdict:
        best, cost = self.cheapest(cars, call, now_us)
        car = self.group.cars[best]
        standing_by = call.stop == self.group.demand.lobby == car.at and car.halted and not car.busy
        if standing_by and (pause := self._pause_at_lobby(cars, call, now_us)) > _LEAST_PAUSE_S:
            return None, pause
        return best, cost

    def doubts(self, departed: int, free: Sequence[int], now_us: int) -> Iterator[tuple[Call, Sequence[int]]]:
        calls = [call for calls in self.group.calls.values() for call in calls]
        for age, call in enumerate(calls):
            if age < _OLDEST_REVISED or call.car == departed:
                yield call, free

    def _soonest(self, index: int, call: Call, now: float) -> float:
        """No sooner can a car get there than by setting its riders down first, unless the call is on their way."""
        car, fly, stop = self.group.cars[index], self.flights[index].seconds, call.stop
        leaves = car.leaves if car.target is not None or car.leaves > now else now
        if not car.car_calls or (call.direction == car.heading and (stop - car.at) * car.heading > 0):
            return leaves + fly[car.at][stop]
        last = highest(car.car_calls) if car.heading == UP else lowest(car.car_calls)
        return leaves + fly[car.at][last] + fly[last][stop] + car.visit_s * (car.car_calls & ~(1 << stop)).bit_count()

    def _outlook(self, index: int, now_us: int) -> float:
        car = self.group.cars[index]
        if type(known := car.route) is not Outlook or known.now_us != now_us:
            known = car.route = Outlook(now_us, self._tour.price(car, self.flights[index], car.ups, car.downs))
        return known.cost

    def _pause_at_lobby(self, cars: Sequence[int], call: Call, now_us: int) -> float:
        """Cars that leave in a bunch leave a long gap, and then a crowd. Even departures share the riders out."""
        group, now = self.group, now_us / US_PER_S
        arrivals = sorted(
            approach(group.cars[index], self.flights[index], group.demand, call.stop, call.direction, now_us, now)[0]
            for index in cars
        )
        since = now - group.lobby_opened
        interval = max((since + arrival) / count for count, arrival in enumerate(arrivals, 1))
        riders = group.demand.boarded[call.stop] * group.demand.scale(now) * interval
        return self.parameters.spacing * interval * riders / (riders + _RIDERS_FOR_HALF) - since
