"""How long a car's work will take, including the stops that those still waiting will ask for."""

from hoistway.actors.dispatch.demand import Demand
from hoistway.actors.dispatch.view import CarView, Route
from hoistway.actors.layout import UP
from hoistway.actors.motion import Flights
from hoistway.actors.sweep import heading_from

# How much nearer to the end of the shaft each further rider takes the expected turning point.
_FARTHER_PER_RIDER = 0.25
# What a car will be given, on top of its present calls, before it has turned round twice.
_STOPS_YET_TO_COME = 1.5


def approach(
    car: CarView, flights: Flights, demand: Demand, stop: int, direction: int, now_us: int, now: float
) -> tuple[float, int, int, int, int]:
    """How a car would get to a new call.

    That is the wait; where the sweep that serves it starts; that sweep's car calls and hall calls; and later calls.
    """
    fly, wait = flights.seconds, car.leaves - now
    if wait < 0.0 and car.target is None:
        wait = 0.0
    if not (car.car_calls or car.ups or car.downs or car.boarding):
        if car.target is None or car.can_open_at(stop, flights, now_us):
            return wait + fly[car.at][stop], stop, 0, 0, 0
        turn = car.first_stop(flights, now_us)
        return wait + fly[car.at][turn] + fly[turn][stop], stop, 0, 0, 0
    route = car.route
    if type(route) is not Route:
        route = plan_route(car, flights, demand)
    if direction != route.heading:
        start, drops, picks, later = route.turn, 0, route.second, route.third
        wait += route.turn_s
    elif not car.full and (stop - car.at) * direction >= 0 and car.can_open_at(stop, flights, now_us):
        start, drops, picks, later = car.at, car.car_calls, route.first, route.second | route.third
    else:
        start, stops = sweep_end(demand, -direction, route.turn, 0, route.second, route.third)
        wait += route.turn_s + fly[route.turn][start] + car.stop_s * (stops + _STOPS_YET_TO_COME)
        drops, picks, later = 0, route.third, 0
    behind = (1 << stop) - 1 if direction == UP else -2 << stop
    return wait + fly[start][stop] + car.stop_s * ((drops | picks) & behind).bit_count(), start, drops, picks, later


def plan_route(car: CarView, flights: Flights, demand: Demand) -> Route:
    """Sort a busy car's calls into sweeps, and keep the answer on the car until something changes."""
    heading = car.heading or heading_from(car.at, 0, 0, car.ups, car.downs)
    edge = car.at if car.target is None else car.target
    # A car that stands with riders in it does not reopen, so a call at that stop waits for the next time round.
    start = edge + heading if car.target is None and (car.car_calls or car.boarding) else edge
    if heading == UP:
        same, opposite, onward = car.ups, car.downs, -1 << start
    else:
        same, opposite, onward = car.downs, car.ups, (1 << start + 1) - 1
    first = 0 if car.full else same & onward
    entering = (car.seats if car.full else 1.0) if car.boarding and not car.car_calls else 0.0
    turn, stops = sweep_end(demand, heading, edge, car.car_calls, first, opposite, entering)
    turn_s = flights.seconds[car.at][turn] + car.stop_s * stops
    route = car.route = Route(heading, first, opposite, same ^ first, turn, turn_s)
    return route


def sweep_end(
    demand: Demand, heading: int, start: int, drops: int, picks: int, turning: int, entering: float = 0.0
) -> tuple[int, float]:
    """Where a sweep is expected to end, and how many stops it makes on the way.

    It sets riders down at `drops`, takes others up at `picks` and `entering` more at its start, and goes at least as
    far as the calls in `turning`.
    """
    known = drops | picks | turning | 1 << start
    end = (known if heading == UP else known & -known).bit_length() - 1
    stops = (drops | picks).bit_count()
    if not (picks or entering):
        return end, stops
    riders = picks.bit_count() + entering
    last = (picks if heading == UP else picks & -picks).bit_length() - 1 if picks else start
    terminal = demand.terminals[heading]
    short = (1.0 - demand.reach[heading]) / (1.0 + _FARTHER_PER_RIDER * (riders - 1.0))
    reach = terminal - round((terminal - last) * short)
    return reach if (reach - end) * heading > 0 else end, stops + riders * demand.new_stops[heading]
