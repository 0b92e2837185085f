"""Estimated time to destination: each call goes to the car where it adds the least time for everyone."""

import math
from collections.abc import Iterable, Sequence
from functools import partial

from hoistway.actors.dispatch.estimator import approach
from hoistway.actors.dispatch.strategy import Amount, Parameters, Strategy
from hoistway.actors.dispatch.view import Call, GroupView
from hoistway.actors.layout import STANDARD_RIDER_KG, UP, Layout
from hoistway.runtime import US_PER_S, to_us


class EtdParameters(Parameters, frozen=True, kw_only=True):
    """Weights, fitted to generated buildings. Waiters count for more than one, as others will join them."""

    joiners: Amount = 2.0  # On those expected to join the wait.
    impatience: Amount = 0.004  # On the square of the wait.
    aboard: Amount = 0.3  # On each rider aboard whom a new stop delays,
    same_sweep: Amount = 1.5  # each call farther on,
    later_sweep: Amount = 4.0  # and each call after the car turns.
    crowding: Amount = 15.0  # The stops that it is worth to avoid filling a car.
    late: Amount = 60.0  # Seconds with one car after which the oldest call may move.
    leaving_post: Amount = 3.0  # Seconds, for each rider a second at the stop that an idle car would leave.


# The share of a rider taken up earlier in the sweep who is still aboard, and the load below which a car feels empty.
_STILL_ABOARD = 0.2
_ROOMY = 0.2
_BETWEEN_DOUBTS_US = 15 * US_PER_S


class Etd(Strategy[EtdParameters]):
    tuning = EtdParameters

    def __init__(self, group: GroupView, layout: Layout, parameters: EtdParameters | None = None) -> None:
        super().__init__(group, layout, parameters)
        self._late_us = to_us(self.parameters.late)

    def doubts(self, departed: int, free: Sequence[int], now_us: int) -> Iterable[tuple[Call, Sequence[int]]]:
        """Only the oldest call is looked at again, and only when it is late, which costs next to nothing."""
        for calls in self.group.calls.values():
            call = calls[0]
            if now_us - call.given_us < self._late_us or now_us - call.doubted_us < _BETWEEN_DOUBTS_US:
                break
            call.doubted_us = now_us
            if call.car is not None:
                # Only to a car that is sooner, or it might be handed on for ever to spare those aboard.
                wait = partial(self._wait, call, now_us)
                to_beat = wait(call.car)
                return [(call, [index for index in free if wait(index) < to_beat])]
            break
        return ()

    def _wait(self, call: Call, now_us: int, index: int) -> float:
        car, flights = self.group.cars[index], self.flights[index]
        return approach(car, flights, self.group.demand, call.stop, call.direction, now_us, now_us / US_PER_S)[0]

    def cheapest(self, cars: Sequence[int], call: Call, now_us: int) -> tuple[int, float]:
        now, views, demand, weights = now_us / US_PER_S, self.group.cars, self.group.demand, self.parameters
        stop, direction, scale = call.stop, call.direction, demand.scale(now)
        growth = weights.joiners * demand.boarded[stop] * scale + weights.impatience
        ahead = -2 << stop if direction == UP else (1 << stop) - 1
        best, least = cars[0], math.inf
        for index in cars:
            car, flights = views[index], self.flights[index]
            # No route is quicker than flying straight there.
            soonest = car.leaves - now + flights.seconds[car.at][stop]
            if soonest > 0.0 and soonest * (1.0 + growth * soonest) >= least:
                continue
            wait, start, drops, picks, later = approach(car, flights, demand, stop, direction, now_us, now)
            cost = wait * (1.0 + growth * wait)
            if cost >= least:
                continue
            if car.halted and car.at != stop:
                cost += weights.leaving_post * demand.boarded[car.at] * scale
            if drops or picks or later:
                picked_after = (picks & ahead).bit_count()
                aboard = _STILL_ABOARD * (picks.bit_count() - picked_after)
                if drops & ahead:
                    aboard += car.load_kg / STANDARD_RIDER_KG * (drops & ahead).bit_count() / drops.bit_count()
                waiting = weights.same_sweep * picked_after + weights.later_sweep * later.bit_count()
                # Those taken up later share the ride, and one of each pair waits at the other's stop.
                delays = demand.new_stops[direction] * picked_after
                if stop != start and not (drops | picks) >> stop & 1:
                    delays += weights.aboard * aboard + waiting
                if (start - stop) * direction > 0:
                    cost += 2.0 * flights.seconds[start][stop] * waiting
                if (crowd := (aboard + 1.0) / car.seats - _ROOMY) > 0.0:
                    delays += weights.crowding * crowd
                cost += car.stop_s * delays
            if cost < least:
                best, least = index, cost
        return best, least
