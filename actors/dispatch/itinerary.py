"""The stops that a car will make, where kiosks have said who is going where."""

from hoistway.actors.dispatch.view import CarView, Itinerary
from hoistway.actors.layout import UP
from hoistway.actors.motion import Flights
from hoistway.actors.sweep import heading_from


def plan_itinerary(car: CarView, flights: Flights, count: int, wait_weight: float) -> Itinerary:
    """Keep the answer on the car until something changes. A key is `count` for each turn, plus the stops along."""
    heading = car.heading if car.drops or car.picks else 0
    if not heading and car.picks:
        ups = sum(1 << key - 1 for key in car.picks if key > 0)
        heading = heading_from(car.at, 0, 0, ups, sum(1 << -key - 1 for key in car.picks if key < 0))
    top = count - 1
    start = car.at + heading if car.target is None and car.drops else car.at if car.target is None else car.target
    # By key: the stop, and how many get out and in.
    visits = {stop if heading == UP else top - stop: [stop, riders, 0] for stop, riders in car.drops.items()}
    aboard, waiting = float(sum(car.drops.values())), 0
    for call, riders_to in car.picks.items():
        stop, direction = (call - 1, 1) if call > 0 else (-call - 1, -1)
        base = count if direction != heading else 0 if (stop - start) * heading >= 0 else 2 * count
        if direction != UP:
            base += top
        entering = 0
        for destination, riders in riders_to.items():
            entering += riders
            if (key := base + direction * destination) in visits:
                visits[key][1] += riders
            else:
                visits[key] = [destination, riders, 0]
        waiting += entering
        if (key := base + direction * stop) in visits:
            visits[key][2] += entering
        else:
            visits[key] = [stop, 0, entering]

    keys, stops, reached, leaves, loads = [-1], [car.at], [0.0], [0.0], [aboard]
    held_up = aboard + waiting * (1.0 + wait_weight)
    affected = [held_up]
    fly, here, time = flights.seconds, car.at, 0.0
    for key in sorted(visits):
        stop, out, into = visits[key]
        if stop == here and len(keys) > 1:  # It turns round with its doors open.
            reached.append(reached[-1])
        else:
            time += fly[here][stop]
            reached.append(time)
            time += car.visit_s
        time += car.overrun_s(out + into)
        here, aboard, held_up = stop, aboard + into - out, held_up - out - into * wait_weight
        keys.append(key)
        stops.append(stop)
        leaves.append(time)
        loads.append(aboard)
        affected.append(held_up)
    plan = car.route = Itinerary(heading, keys, stops, reached, leaves, loads, affected)
    return plan
