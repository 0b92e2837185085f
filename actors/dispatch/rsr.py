"""Relative system response: the time for a car to answer, with bonuses and penalties for how the group would fare."""

import math
from collections.abc import Sequence

from hoistway.actors.dispatch.estimator import approach
from hoistway.actors.dispatch.strategy import Amount, Parameters, Strategy
from hoistway.actors.dispatch.view import Call
from hoistway.actors.layout import STANDARD_RIDER_KG
from hoistway.runtime import US_PER_S


class RsrParameters(Parameters, frozen=True, kw_only=True):
    """Seconds."""

    coincident_bonus: Amount = 20.0  # It stops there anyway.
    contiguous_bonus: Amount = 3.0  # It stops next door.
    load_penalty: Amount = 40.0  # For a full car, and less in proportion.
    call_penalty: Amount = 8.0  # For each hall call that it already has.
    start_penalty: Amount = 0.0  # It is idle, and would have to start.
    lobby_penalty: Amount = 4.0  # It is idle at the lobby, and would have to leave.


class Rsr(Strategy[RsrParameters]):
    tuning = RsrParameters

    def cheapest(self, cars: Sequence[int], call: Call, now_us: int) -> tuple[int, float]:
        weights, demand, stop = self.parameters, self.group.demand, call.stop
        best, least = cars[0], math.inf
        for index in cars:
            car = self.group.cars[index]
            response, _, drops, picks, _ = approach(
                car, self.flights[index], demand, stop, call.direction, now_us, now_us / US_PER_S
            )
            if (drops | picks) >> stop & 1:
                response -= weights.coincident_bonus
            elif (drops | picks) << 1 >> stop & 0b101:
                response -= weights.contiguous_bonus
            response += weights.load_penalty * car.load_kg / (car.seats * STANDARD_RIDER_KG)
            response += weights.call_penalty * (car.ups.bit_count() + car.downs.bit_count())
            if car.halted and not car.busy and car.at != stop:
                response += weights.start_penalty + (weights.lobby_penalty if car.at == demand.lobby else 0.0)
            if response < least:
                best, least = index, response
        return best, least
