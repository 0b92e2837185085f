"""The most that can be done with up and down buttons: price whole tours, and revise until a car commits."""

import math
from collections.abc import Iterator, Sequence

from hoistway.actors.dispatch.estimator import approach
from hoistway.actors.dispatch.strategy import Strategy, Verdict
from hoistway.actors.dispatch.tour import Tour, TourWeights
from hoistway.actors.dispatch.view import Call, GroupView, Outlook
from hoistway.actors.layout import UP, Layout
from hoistway.runtime import US_PER_S

# With this many riders to a departure, half of the spacing applies. A shorter pause than the least is not made.
_RIDERS_FOR_HALF = 2.0
_LEAST_PAUSE_S = 0.5
# Each departure revises that car's calls and this many others, so that a huge group is not slowed by their number.
_OLDEST_REVISED = 16


class Lookahead(Strategy[TourWeights]):
    tuning = TourWeights
    times_calls = True

    def __init__(self, group: GroupView, layout: Layout) -> None:
        super().__init__(group, layout)
        self._tour = Tour(group, self.served, len(layout.names), self.parameters)

    def cheapest(self, cars: Sequence[int], call: Call, now_us: int) -> tuple[int, float]:
        now, price = now_us / US_PER_S, self._tour.price
        up, down = (1 << call.stop, 0) if call.direction == UP else (0, 1 << call.stop)
        best, least = cars[0], math.inf
        for index in cars:
            car, flights = self.group.cars[index], self.flights[index]
            if (car.leaves - now + flights.seconds[car.at][call.stop]) * self.parameters.wait >= least:
                continue
            before = car.route
            if type(before) is not Outlook or before.now_us != now_us:
                before = car.route = Outlook(now_us, price(car, flights, car.ups, car.downs, now_us))
            cost = price(car, flights, car.ups | up, car.downs | down, now_us) - before.cost
            if cost < least:
                best, least = index, cost
        return best, least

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
