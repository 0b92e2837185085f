"""Destination control: each rider is given the car in which their own two stops add the least time for everyone."""

import math
from bisect import bisect_left
from collections.abc import Sequence

from hoistway.actors.dispatch.demand import PRESSURE_S
from hoistway.actors.dispatch.etd import Etd, EtdParameters
from hoistway.actors.dispatch.itinerary import plan_itinerary
from hoistway.actors.dispatch.strategy import Amount, Parameters, Strategy
from hoistway.actors.dispatch.view import Call, CarView, GroupView, Itinerary
from hoistway.actors.layout import DOWN, UP, Control, Layout
from hoistway.actors.motion import Flights
from hoistway.runtime import US_PER_S


class DestinationParameters(Parameters, frozen=True, kw_only=True):
    """Fitted to generated buildings. The unit of cost is one second of the new rider's journey."""

    wait: Amount = 0.55  # The extra weight of their wait,
    impatience: Amount = 0.001  # and that of its square.
    others: Amount = 1.33  # On delays to those who are booked or aboard.
    added_time: Amount = 0.44  # On the time added to the car's tour.
    car_time: Amount = 0.86  # On that again, for riders still to come,
    long_tour: Amount = 0.019  # more so if the tour is long,
    shared_stop: Amount = 0.56  # and less at a stop that they will need too.
    late_pickup: Amount = 0.09  # On a wait that their stops would lengthen,
    long_ride: Amount = 0.57  # likewise a ride,
    homeward: Amount = 1.35  # and on ending farther from a busy lobby.
    load: Amount = 0.56  # On each other rider in the car,
    overbooking: Amount = 200.0  # and each for whom there would be no seat.


class Destination(Strategy[DestinationParameters]):
    control = Control.KIOSKS
    tuning = DestinationParameters

    def __init__(self, group: GroupView, layout: Layout, parameters: DestinationParameters | None = None) -> None:
        super().__init__(group, layout, parameters)
        self._buttons = Etd(group, layout, EtdParameters())

    def cheapest(self, cars: Sequence[int], call: Call, now_us: int) -> tuple[int, float]:
        """For hall calls that are left from before a switch to kiosks."""
        return self._buttons.cheapest(cars, call, now_us)

    def book(self, cars: Sequence[int], origin: int, destination: int, now_us: int) -> tuple[int, float]:
        now, views, weights, demand = now_us / US_PER_S, self.group.cars, self.parameters, self.group.demand
        direction, count = UP if destination > origin else DOWN, len(self.layout.names)
        along = origin if direction == UP else count - 1 - origin
        scale, lobby = demand.scale(now), demand.lobby
        pressure, lobby_pressure = demand.pressures(scale, len(views))
        per_second = weights.added_time + weights.car_time * pressure
        shared = weights.shared_stop * demand.rate(origin, direction, scale) * PRESSURE_S / len(views)
        best, least = cars[0], math.inf
        for index in cars:
            car, flights = views[index], self.flights[index]
            fly, begins, plan = flights.seconds, car.leaves - now, car.route
            if begins < 0.0 and car.target is None:
                begins = 0.0
            if type(plan) is not Itinerary:
                soonest = (1.0 + weights.wait) * (begins + fly[car.at][origin])
                if car.at != origin and soonest + car.visit_s + fly[origin][destination] >= least:
                    continue
                plan = plan_itinerary(car, flights, count, weights.wait)
            key, after, wait, leaves, added = _pick_up(
                car, flights, plan, origin, direction, along, count, begins, now_us
            )
            cost = wait * (weights.wait + weights.impatience * wait + weights.late_pickup * pressure)
            cost += added * (weights.others * plan.affected[after - 1] - shared)
            if cost + wait >= least:
                continue

            stops, off = plan.stops, bisect_left(plan.keys, key + abs(destination - origin), after)
            before, left = (origin, leaves) if off == after else (stops[off - 1], plan.leaves[off - 1] + added)
            arrives = left + fly[before][destination]
            if off == len(stops):
                added += arrives + car.visit_s - left
                end = stops[-1] if plan.heading else car.first_stop(flights, now_us)
                cost += weights.homeward * lobby_pressure * (fly[destination][lobby] - fly[end][lobby])
            elif stops[off] != destination:
                more = fly[before][destination] + car.visit_s + fly[destination][stops[off]] - fly[before][stops[off]]
                added += more
                cost += weights.others * more * plan.affected[off - 1]
            future = weights.long_tour * added * (begins + plan.leaves[-1] + added / 2)
            cost += begins + arrives + added * per_second + pressure * (future + weights.long_ride * (arrives - leaves))
            if cost >= least:
                continue
            fullest = max(plan.aboard[after - 1 : off])
            cost += weights.load * fullest + weights.overbooking * max(0.0, fullest + 1.0 - car.seats)
            if cost < least:
                best, least = index, cost
        return best, least


def _pick_up(
    car: CarView,
    flights: Flights,
    plan: Itinerary,
    origin: int,
    direction: int,
    along: int,
    count: int,
    begins: float,
    now_us: int,
) -> tuple[int, int, float, float, float]:
    """Where a rider fits into an itinerary that `begins` this long from now.

    That is their key; the entry that follows it; their wait; when the car leaves with them; and the time that it adds.
    """
    fly, stops = flights.seconds, plan.stops
    if (
        car.target is None
        and car.at == origin
        and begins > car.leaving_s
        and car.heading != -direction
        and not car.full
    ):
        return along, 1, 0.0, 0.0, 0.0
    if not plan.heading:
        reached = fly[car.at][origin]
        if car.target is not None and not car.can_open_at(origin, flights, now_us):
            turn = car.first_stop(flights, now_us)
            reached = fly[car.at][turn] + fly[turn][origin]
        # The part of a parking flight that is already flown costs nothing.
        return along, 1, begins + reached, reached + car.visit_s, min(begins, 0.0) + reached + car.visit_s
    if direction != plan.heading:
        key = count + along
    elif (origin - car.at) * direction >= 0 and car.can_open_at(origin, flights, now_us):
        key = along
    else:
        key = 2 * count + along
    at = bisect_left(plan.keys, key, 1)
    if at < len(stops) and stops[at] == origin:
        return key, at + 1, begins + plan.reached[at], plan.leaves[at], 0.0
    before = stops[at - 1]
    if at > 1 and before == origin:
        return key, at, begins + plan.reached[at - 1], plan.leaves[at - 1], 0.0
    reached = plan.leaves[at - 1] + fly[before][origin]
    added = fly[before][origin] + car.visit_s
    if at < len(stops):
        added += fly[origin][stops[at]] - fly[before][stops[at]]
    return key, at, begins + reached, reached + car.visit_s, added
