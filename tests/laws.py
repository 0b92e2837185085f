"""What must hold of any run, worked out from its rider table by code that shares nothing with the actors."""

import math
from collections import Counter, defaultdict
from itertools import groupby, pairwise

import numpy as np
import pytest

from tests.helpers import legs_of

SLACK = 1e-5


def least_flight_time(distance, car):
    """No flight beats the one with unlimited jerk."""
    mean_limit = 2 / (1 / car["acceleration"] + 1 / car.get("deceleration", car["acceleration"]))
    peak = min(car["speed"], math.sqrt(distance * mean_limit))
    return distance / peak + peak / mean_limit


def check_car(legs, car, heights, may_turn_back=False):
    steps = sorted(
        [(leg.alighted, False, leg.destination, index) for index, leg in enumerate(legs)]
        + [(leg.boarded, True, leg.origin, index) for index, leg in enumerate(legs)]
    )
    inside = set()
    for (now, boards, stop, index), (then, _, following, _) in pairwise(steps):
        (inside.add if boards else inside.remove)(index)
        assert len(inside) <= car.get("capacity_persons", math.inf)
        assert sum(legs[each].weight for each in inside) <= car["capacity_kg"] + SLACK
        if following == stop:
            assert then - now >= car["transfer_time"] - SLACK
            continue
        rise = heights[following] - heights[stop]
        doors = car["door_close"] + car["start_delay"] + car["door_open"] + car["transfer_time"]
        assert then - now >= doors + least_flight_time(abs(rise), car) - SLACK
        assert may_turn_back or all(
            (heights[legs[each].destination] - heights[following]) * rise >= 0 for each in inside
        )


def periods_of(stays, order):
    """The lengths of the stretches in which `order` or more of these (from, to) stays overlap."""
    starts, ends = (np.sort(column) for column in zip(*stays, strict=True))
    instants = np.unique([starts, ends])
    busy = np.searchsorted(starts, instants, "right") - np.searchsorted(ends, instants, "right") >= order
    edges = instants[np.flatnonzero(np.diff(busy, prepend=False))]
    return edges[1::2] - edges[::2]


def check_busy_periods(result, legs, orders=10):
    """Someone who changes cars is at the stop from the instant that they alight."""

    def left(leg):
        return leg.boarded if leg.car else round(leg.arrived + leg.wait, 6)

    entered = {(leg.rider, 1): leg.arrived for leg in legs if leg.leg == 1}
    entered |= {(leg.rider, leg.leg + 1): leg.alighted for leg in legs}
    stays = defaultdict(list)
    for leg in legs:
        for rider_class in (None, leg.rider_class):
            for target in (f"stop:{leg.origin}", "waiting", "building"):
                stays[target, rider_class].append((entered[leg.rider, leg.leg], left(leg)))
            if not leg.car:
                continue
            for target in (f"car:{leg.car}", "building"):
                stays[target, rider_class].append((leg.boarded, leg.alighted))
    expected = {
        (*key, order): (len(lengths), lengths.mean(), lengths.max(), lengths.sum() / result.ended)
        for key, spans in stays.items()
        for order in range(1, orders + 1)
        if len(lengths := periods_of(spans, order))
    }
    reported = {
        (row.target, row.rider_class, row.order): (row.count, row.mean, row.max, row.time_share)
        for row in result.busy_periods
        if row.target in ("waiting", "building") or row.target.startswith(("stop:", "car:"))
    }
    assert reported.keys() == expected.keys()
    assert np.allclose([reported[key] for key in expected], list(expected.values()), atol=SLACK)


def check_run(result, car, heights, riders=None):
    legs = legs_of(result)
    counts = result.counts
    assert counts.arrived == counts.delivered + counts.abandoned + counts.unserved == (riders or counts.arrived)
    assert [leg.rider for leg in legs] == list(range(1, counts.arrived + 1))
    rides = defaultdict(list)
    for leg in legs:
        impossible = leg.origin == leg.destination or leg.weight > car["capacity_kg"]
        assert leg.outcome == ("unserved" if impossible else "delivered")
        if not impossible:
            assert leg.wait >= 0
            assert leg.arrived + leg.wait <= leg.boarded + SLACK
            assert leg.arrived + leg.wait + leg.transit + car["door_open"] <= leg.alighted + SLACK
            rides[leg.car].append(leg)
    for carried in rides.values():
        check_car(carried, car, heights)
    if delivered := [leg for carried in rides.values() for leg in carried]:
        assert result.wait.mean == pytest.approx(np.mean([leg.wait for leg in delivered]))
        check_busy_periods(result, delivered)


def check_trips(result, trips, walk):
    """Each rider's legs join up, from their origin to exactly one ending."""
    legs = legs_of(result)
    by_rider = [list(own) for _, own in groupby(legs, lambda leg: leg.rider)]
    assert len(by_rider) == len(trips) == result.counts.arrived
    for trip, (*changes, last) in zip(trips, by_rider, strict=True):
        place, time = str(trip.origin), trip.time
        for leg in (*changes, last):
            assert (leg.origin, leg.bound_for, leg.arrived) == (place, str(trip.destination), pytest.approx(time))
            assert (leg.outcome == "transferred") == (leg is not last)
            place, time = leg.destination, leg.alighted + walk
        assert last.outcome != "delivered" or last.destination == last.bound_for
        assert (last.outcome == "unserved") == bool(last.reason)
    endings = Counter(own[-1].outcome for own in by_rider)
    assert all(getattr(result.counts, ending) == endings[ending] for ending in ("delivered", "abandoned", "unserved"))
    return legs
