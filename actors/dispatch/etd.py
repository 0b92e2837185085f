"""Estimated time to destination: each call goes to the car where it adds the least time for everyone."""

import math
from collections.abc import Sequence

from hoistway.actors.dispatch.estimator import plan_route, sweep_end
from hoistway.actors.dispatch.strategy import Strategy
from hoistway.actors.layout import STANDARD_RIDER_KG, UP
from hoistway.runtime import US_PER_S

# Weights, fitted to generated buildings; docs/dispatch.md says what each stands for.
JOINERS = 2.0
IMPATIENCE = 0.004
ABOARD = 0.3
PICKED_AFTER = 1.5
LATER_SWEEP = 4.0
SHARED_RIDE = 1.0
CROWDING = 15.0
ROOMY = 0.2
PICKED_BEFORE = 0.2
THIRD_SWEEP_S = 16.0
LEAVING_POST_S = 3.0


class Etd(Strategy):
    def cheapest(self, cars: Sequence[int], stop: int, direction: int, now_us: int) -> tuple[int, float]:
        now, views, demand = now_us / US_PER_S, self.group.cars, self.group.demand
        scale = demand.scale(now)
        # The longer the wait, the more people join it.
        growth = JOINERS * demand.boarded[stop] * scale + IMPATIENCE
        above, below = -2 << stop, (1 << stop) - 1
        ahead, behind = (above, below) if direction == UP else (below, above)
        best, least = cars[0], math.inf
        for index in cars:
            car, flights = views[index], self.flights[index]
            fly = flights.seconds
            wait = car.leaves - now
            if wait < 0.0 and car.target is None:
                wait = 0.0

            if not (car.car_calls or car.ups or car.downs or car.boarding):
                if car.target is None or car.can_open_at(stop, flights, now_us):
                    wait += fly[car.at][stop]
                else:
                    turn = car.first_stop(flights, now_us)
                    wait += fly[car.at][turn] + fly[turn][stop]
                cost = wait * (1.0 + growth * wait)
                if car.at != stop:
                    cost += LEAVING_POST_S * demand.boarded[car.at] * scale
                if cost < least:
                    best, least = index, cost
                continue

            # No route is quicker than flying straight there.
            if wait + fly[car.at][stop] >= least:
                continue
            route = car.route or plan_route(car, flights, demand)
            if direction != route.heading:
                start, drops, picks, later = route.turn, 0, route.second, route.third
                wait += route.turn_s
            elif not car.full and (stop - car.at) * direction >= 0 and car.can_open_at(stop, flights, now_us):
                start, drops, picks, later = car.at, car.car_calls, route.first, route.second | route.third
            else:
                wait += route.turn_s + THIRD_SWEEP_S
                if wait + fly[route.turn][stop] >= least:
                    continue
                start, stops = sweep_end(demand, -direction, route.turn, 0, route.second, route.third)
                wait += fly[route.turn][start] + car.stop_s * stops
                drops, picks, later = 0, route.third, 0
            stops_on_sweep = drops | picks
            wait += fly[start][stop] + car.stop_s * (stops_on_sweep & behind).bit_count()
            cost = wait * (1.0 + growth * wait)
            if cost >= least:
                continue

            picked_after = (picks & ahead).bit_count()
            aboard = PICKED_BEFORE * (picks & behind).bit_count()
            if drops & ahead:
                aboard += car.load_kg / STANDARD_RIDER_KG * (drops & ahead).bit_count() / drops.bit_count()
            waiting = PICKED_AFTER * picked_after + LATER_SWEEP * later.bit_count()
            delays = SHARED_RIDE * demand.new_stops[direction] * picked_after
            if stop != start and not stops_on_sweep >> stop & 1:
                delays += ABOARD * aboard + waiting
            if (start - stop) * direction > 0:
                cost += 2.0 * fly[start][stop] * waiting
            if (crowd := (aboard + 1.0) / car.seats - ROOMY) > 0.0:
                delays += CROWDING * crowd
            cost += car.stop_s * delays
            if cost < least:
                best, least = index, cost
        return best, least
