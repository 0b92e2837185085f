"""The classical up-peak calculation: every car leaves the lobby with the same load, and comes back empty."""

import math
from collections import defaultdict
from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from hoistway.actors.layout import ORDINARY, STANDARD_RIDER_KG, CarSpec, GroupSpec, Layout, Traits
from hoistway.actors.motion import Motion
from hoistway.actors.routing import Router
from hoistway.measures.statistics import Array
from hoistway.runtime import to_seconds

# Designers allow for cars that leave four fifths full.
USUAL_LOADING = 0.8


class UpPeak(Struct, frozen=True):
    """Metres and seconds. Handling capacity is riders in five minutes, also as a percentage of those served."""

    riders_per_trip: float
    probable_stops: float
    highest_reversal: float
    round_trip_time: float
    interval: float
    handling_capacity: float
    handling_capacity_percent: float | None


def lobby_of(group: GroupSpec, layout: Layout) -> tuple[str, int]:
    """A group's lobby, and the way that its cars leave there."""
    lobby = group.lobby(layout)
    return lobby, -1 if lobby == max(group.serves, key=layout.height) else 1


def calculate_up_peak(group: GroupSpec, router: Router, loading: float = USUAL_LOADING) -> UpPeak | None:
    """Cars that differ are worked out one by one. None if nobody coming in would use the group."""
    layout = router.layout
    lobby, direction = lobby_of(group, layout)
    people = _people_by_stop(group, router)
    trips: dict[object, tuple[float, float, float, float]] = {}
    cars = []
    for car in group.cars:
        onward = {stop: (layout.height(stop) - layout.height(lobby)) * direction for stop in car.serves}
        served = {rise: people[stop] for stop, rise in onward.items() if rise > 0 and people.get(stop)}
        if served and lobby in car.serves:
            alike = car.serves, car.motion, car.seats, car.visit_us, car.transfer_us, car.door_dwell_us
            if alike not in trips:
                trips[alike] = _round_trip(car, served, max(1.0, loading * car.seats))
            cars.append(trips[alike])
    if not cars:
        return None
    riders, stops, reversal, seconds = np.array(cars).T
    capacity = float((300 * riders / seconds).sum())
    percent = 100 * capacity / sum(people.values()) if any(layout.populations) else None
    means = float(riders.mean()), float(stops.mean()), float(reversal.mean()), float(seconds.mean())
    return UpPeak(*means, float(1 / (1 / seconds).sum()), capacity, percent)


def _people_by_stop(group: GroupSpec, router: Router) -> dict[str, float]:
    """How many of those who come in at the lobby get out of this group's cars at each stop."""
    layout, routes = router.layout.building_of(group.cars[0].start), router.planned
    # A group kept for some classes is worked out as if everyone were of the first.
    traits = next(
        (
            each
            for each in (router.classes.others, *router.classes.named.values())
            if each.groups is None or group.name in each.groups
        ),
        ORDINARY,
    )
    traits = Traits(groups=traits.groups)
    people: dict[str, float] = defaultdict(float)
    for floor, count in zip(layout.names, layout.attraction, strict=True):
        here = layout.lobby
        while count and here != floor and (to := routes.next_stop(here, floor, traits, STANDARD_RIDER_KG)):
            for choice in routes.choices(here, to, traits, STANDARD_RIDER_KG):
                if choice.group == group.name:
                    people[to] += count * choice.share
            here = to
    return people


def _round_trip(car: CarSpec, people: Mapping[float, float], riders: float) -> tuple[float, float, float, float]:
    """`people` is by height above the lobby. Each rider picks a floor independently, in proportion to it."""
    heights = np.array([0.0, *sorted(people)])
    shares = np.array([0.0, *(people[height] for height in sorted(people))]) / sum(people.values())
    up_to = np.cumsum(shares)

    def nobody_for(share: Array) -> Array:
        return np.asarray(np.clip(1 - share, 0, 1) ** riders)

    stops = float((1 - nobody_for(shares)).sum())
    highest = np.diff(nobody_for(1 - up_to), prepend=0.0)
    # A flight from one floor to a higher one needs a stop at both (the lobby always has one) and none between.
    low, high = np.triu_indices(len(heights), 1)
    between = up_to[high - 1] - up_to[low]
    flown = nobody_for(between) - nobody_for(between + shares[high])
    flown -= (nobody_for(between + shares[low]) - nobody_for(between + shares[low] + shares[high])) * (low > 0)
    flying = flown @ _flight_times(car.motion, heights[high] - heights[low]) + highest @ _flight_times(
        car.motion, heights
    )

    dwell, transfer = to_seconds(car.door_dwell_us), to_seconds(car.transfer_us)
    doors = (stops + 1) * to_seconds(car.door_open_us + car.leaving_us)
    standing = max(dwell, riders * transfer) + riders * transfer + _idle_dwell(shares[1:], riders, dwell, transfer)
    return riders, stops, float(highest @ heights), float(flying + doors + standing)


def _flight_times(motion: Motion, distances: Array) -> Array:
    different, which = np.unique(distances, return_inverse=True)
    times: Array = np.array([motion.flight_time(distance) for distance in different.tolist()])[which]
    return times


def _idle_dwell(shares: Array, riders: float, dwell: float, transfer: float) -> float:
    """Time that the doors stand open above the lobby after the last rider is out."""
    if not transfer:
        return dwell * float((1 - (1 - shares) ** riders).sum())
    if len(shares) == 1:
        return max(0.0, dwell - riders * transfer)
    idle = 0.0
    for leaving in range(1, min(math.floor(riders), math.floor(dwell / transfer), 1000) + 1):
        ways = math.lgamma(riders + 1) - math.lgamma(leaving + 1) - math.lgamma(riders - leaving + 1)
        chances = np.exp(ways + leaving * np.log(shares) + (riders - leaving) * np.log1p(-shares))
        idle += float(chances.sum()) * (dwell - leaving * transfer)
    return idle
