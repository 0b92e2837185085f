"""How long a car's work will take, including the stops that those still waiting will ask for."""

from hoistway.actors.dispatch.demand import Demand
from hoistway.actors.dispatch.view import CarView, Route
from hoistway.actors.layout import UP
from hoistway.actors.motion import Flights
from hoistway.actors.sweep import heading_from

# How much nearer to the end of the shaft each further rider takes the expected turning point.
_FARTHER_PER_RIDER = 0.25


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
