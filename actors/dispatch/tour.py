"""The expected cost of a car's whole tour, with the riders behind its buttons estimated from recent demand."""

from bisect import bisect_left
from typing import Annotated

from msgspec import Meta

from hoistway.actors.dispatch.strategy import Amount, Parameters
from hoistway.actors.dispatch.view import Call, CarView, GroupView, call_key
from hoistway.actors.layout import STANDARD_RIDER_KG, UP
from hoistway.actors.motion import Flights
from hoistway.actors.sweep import heading_from, highest, lowest
from hoistway.runtime import US_PER_S

_GRACE_S = 15.0


class TourWeights(Parameters, frozen=True, kw_only=True):
    """Fitted to generated buildings. The unit of cost is one rider's second in a car."""

    worth_moving: Annotated[float, Meta(ge=0.1, le=1e6)] = 0.5
    wait: Amount = 0.85  # On a call's wait,
    down_peak: Amount = 2.4  # more so as trips share the lobby, so that the choice of car hardly alters the ride,
    impatience: Amount = 0.004  # on its square,
    joiners: Amount = 0.4  # on those expected to join it,
    long_wait: Amount = 2.45  # and steeply once it is this many times the usual wait, and then some.
    companions: Amount = 6.6  # Seconds of arrivals that come with whoever presses a button.
    drift: Amount = 0.05  # How much later than planned a car runs, for each unit of pressure.
    car_time: Amount = 1.2  # For riders still to come: on the length of the tour,
    long_tour: Amount = 0.01  # on its square,
    visit: Amount = 1.1  # on each stop,
    homeward: Amount = 2.1  # and on the flight back to a busy lobby.
    load: Amount = 0.02  # On the square of the riders aboard.
    left_behind: Amount = 80.0  # On each rider who would not fit,
    roomy: Amount = 0.87  # in this share of the seats.
    spacing: Amount = 0.7  # The share of the interval that is kept between departures from a busy lobby.


class Tour:
    """Plays a car's three sweeps through with expected numbers of riders. It keeps nothing between two prices.

    Riders aboard are of three kinds: `known` have pressed a button, `homing` are expected to go to the lobby, and
    `loose` may go to any stop ahead.
    """

    def __init__(self, group: GroupView, served: list[int], stops: int, weights: TourWeights) -> None:
        self._group, self._served, self._weights = group, served, weights
        self._rank = [min(bisect_left(served, stop), len(served) - 1) for stop in range(stops)]
        self._known = self._homing = self._loose = self._time = self._cost = self._visits = 0.0
        self._at = self._heading = 0
        self._open = False

    def stand_at(self, now_us: int) -> None:
        """Take in the time and the demand, before pricing anything."""
        demand, weights = self._group.demand, self._weights
        self._now_us, self._now = now_us, now_us / US_PER_S
        self._scale = demand.scale(self._now)
        self._pressure, self._lobby_pressure = demand.pressures(self._scale, len(self._group.cars))
        self._on_wait = weights.wait + weights.down_peak * demand.lobby_bound() ** 4
        self._too_long = weights.long_wait * demand.usual_wait + _GRACE_S

    def rate(self, call: Call) -> float:
        return self._group.demand.rate(call.stop, call.direction, self._scale)

    def wait_cost(self, call: Call, rate: float, answered: float) -> float:
        weights = self._weights
        wait = answered - call.made_us / US_PER_S
        if answered > self._now:
            wait += (answered - self._now) * weights.drift * self._pressure
        steep = (wait / self._too_long) ** 6
        return wait * (self._on_wait + wait * (weights.joiners * rate + weights.impatience) + steep)

    def price(self, car: CarView, flights: Flights, ups: int, downs: int) -> float:
        """The cost of serving these hall calls and the car's riders."""
        demand, weights, now = self._group.demand, self._weights, self._now
        homeward, drops, moving = weights.homeward * self._lobby_pressure, car.car_calls, car.target is not None
        loaded = bool(drops or car.boarding)
        if not (loaded or ups or downs):
            return homeward * flights.seconds[car.at if car.target is None else car.target][demand.lobby]

        self._car, self._fly = car, flights.seconds
        self._time = car.leaves if moving or car.leaves > now else now
        self._at, self._open = car.at, False
        heading = self._heading = car.heading if loaded or moving else heading_from(car.at, car.heading, 0, ups, downs)
        self._known = car.load_kg / STANDARD_RIDER_KG if drops else 0.0
        self._homing = self._loose = self._cost = self._visits = 0.0
        if car.boarding and not drops:
            self._take_in(car.seats if car.full else 1.0 + demand.boarded[car.at] * self._scale * weights.companions)

        start = car.first_stop(flights, self._now_us) if moving else car.at + heading * loaded
        same, opposite, onward = (ups, downs, -1 << start) if heading == UP else (downs, ups, (1 << start + 1) - 1)
        first = 0 if car.full else same & onward
        self._sweep(drops, first, opposite | (1 << start if moving else 0))
        if opposite or same != first:
            self._sweep(0, opposite, same ^ first)
            if same != first or self._homing:
                self._sweep(0, same ^ first, 0)
        length = self._time - now
        future = length * (weights.car_time + weights.long_tour * length) + weights.visit * self._visits
        return self._cost + self._pressure * future + homeward * self._fly[self._at][demand.lobby]

    def _sweep(self, drops: int, picks: int, turning: int) -> None:
        """Set riders down at `drops`, take others up at `picks`, and go at least as far as the calls in `turning`."""
        car, lobby = self._car, self._group.demand.lobby
        each_drop = self._known / drops.bit_count() if drops else 0.0
        ahead, nearest = drops | picks, lowest if self._heading == UP else highest
        while ahead := ahead | (1 << lobby if self._homing else 0):
            stop = nearest(ahead)
            ahead ^= (here := 1 << stop)
            if stop != self._at:
                self._fly_to(stop)
            transfers, chance, picking = 0.0, 1.0, picks & here
            if drops & here:
                transfers = each_drop
                self._known -= each_drop
            if stop == lobby:
                if not (drops | picks) & here:
                    chance = min(1.0, self._homing)
                transfers += self._homing
                self._homing = 0.0
            if picking:
                transfers += self._answer(stop)
            opening = 0.0 if self._open else chance
            stay = opening * car.visit_s + car.overrun_s(transfers)
            # Someone who boards as the car turns round still sits through the rest of the visit.
            sat = car.visit_s if self._open and picking else stay
            self._cost += sat * (self._known + self._homing + self._loose)
            self._time += stay
            self._visits += opening
            self._open = True
        self._run_out(turning)

    def _stops_left(self) -> int:
        return len(self._served) - 1 - self._rank[self._at] if self._heading == UP else self._rank[self._at]

    def _fly_to(self, stop: int) -> None:
        seconds, gone = self._fly[self._at][stop], 0.0
        if self._loose:
            left, hop = self._stops_left(), abs(self._rank[stop] - self._rank[self._at])
            on_the_way = (hop - 1) * (1.0 - (1.0 - 1.0 / left) ** self._loose)
            seconds += self._car.stop_s * on_the_way
            self._visits += on_the_way
            gone = self._loose * hop / left
        self._cost += seconds * (self._known + self._homing + self._loose - gone / 2)
        self._loose -= gone
        self._time += seconds
        self._at, self._open = stop, False

    def _answer(self, stop: int) -> float:
        """Price a call's wait. Returns how many are expected to get in."""
        weights, call = self._weights, self._group.calls[call_key(stop, self._heading)][0]
        rate = self.rate(call)
        self._cost += self.wait_cost(call, rate, self._time)
        gathering = self._now - call.made_us / US_PER_S + weights.companions
        entering = 1.0 + rate * gathering
        self._take_in(entering)
        aboard = self._known + self._homing + self._loose
        self._cost += weights.load * aboard * aboard
        if (over := aboard - weights.roomy * self._car.seats) > 0.0:
            self._cost += weights.left_behind * min(over, entering)
        return entering

    def _take_in(self, riders: float) -> None:
        demand = self._group.demand
        homing = riders * demand.homing if (demand.lobby - self._at) * self._heading > 0 else 0.0
        self._homing += homing
        self._loose += riders - homing

    def _run_out(self, turning: int) -> None:
        """Set down the loose riders, by the classical probable stops and highest reversal, and turn round."""
        car, heading, loose = self._car, self._heading, self._loose
        end, stops, stopping = self._at, 0.0, 0.0
        if loose > 0.01 and (left := self._stops_left()):
            here = self._rank[self._at]
            stops = left * (1.0 - (1.0 - 1.0 / left) ** loose) if left > 1 else min(1.0, loose)
            farthest = round((left + 1) * loose / (loose + 1.0)) or 1
            end = self._served[here + heading * (farthest if farthest < left else left)]
            midway = self._served[here + heading * ((left + 1) // 2)]
            sat = car.stop_s * (stops - 1.0) if stops > 1.0 else 0.0
            self._cost += loose * (self._fly[self._at][midway] + sat / 2)
            # The flight to the last stop has its braking in it already.
            stopping = car.stop_s * stops - (car.stop_s - car.visit_s) * (stops if stops < 1.0 else 1.0)
        if turning and ((turn := (highest if heading == UP else lowest)(turning)) - end) * heading > 0:
            end, stopping = turn, car.stop_s * stops
        if end != self._at:
            self._time += self._fly[self._at][end] + stopping
            self._at, self._open = end, False
        self._visits += stops
        self._heading, self._known, self._loose = -heading, 0.0, 0.0
