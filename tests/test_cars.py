"""Timings worked out by hand. See `helpers.PLAIN`."""

import numpy as np
import pytest

import hoistway
from tests.helpers import Run, plain


def test_a_lone_rider_step_by_step():
    (leg,) = Run(plain(transfer_time=1.5, start_delay=0.5, door_close=3), [(10, 3, 8)]).legs
    opened = 10 + 8
    landed = opened + 2 + 4 + 3 + 0.5 + 12
    assert (leg.wait, leg.boarded, leg.transit, leg.alighted) == (8, opened + 3.5, landed - opened, landed + 3.5)


def test_riders_leave_then_board_and_transfers_outlast_the_dwell():
    legs = Run(plain(transfer_time=2), [(0, 0, 1)] * 3 + [(9, 1, 2)] * 2).legs
    assert [leg.boarded for leg in legs] == [4, 6, 8, 24, 26]
    assert [leg.alighted for leg in legs] == [18, 20, 22, 36, 38]


@pytest.mark.parametrize(("time", "wait", "boarded"), [(1, 0, 2), (5.999, 0, 5.999), (6, 18, 26), (7, 17, 26)])
def test_a_latecomer_boards_until_the_doors_start_to_close(time, wait, boarded):
    first, late = Run(plain(), [(0, 0, 1), (time, 0, 1)]).legs
    assert (first.alighted, late.wait, late.boarded) == (14, wait, boarded)


def test_a_latecomer_holds_the_doors_for_their_transfer():
    first, _ = Run(plain(transfer_time=1), [(0, 0, 1), (5.5, 0, 1)]).legs
    assert first.transit == 6.5 + 2 + 4


@pytest.mark.parametrize(("time", "opens"), [(8 + 8, 8 + 10), (8 + 8.001, 8 + 20 + 8 + 12)])
def test_a_car_in_flight_stops_only_where_it_can_still_brake(time, opens):
    _, hailer = Run(plain(), [(0, 0, 9), (time, 4, 5)]).legs
    assert hailer.arrived + hailer.wait == pytest.approx(opens)


def test_a_flight_is_lengthened_without_a_stop():
    assert Run(plain(), [(0, 5, 0), (3, 8, 0)]).openings[:2] == [(18, "8"), (34, "5")]


@pytest.mark.parametrize(("limit", "together"), [({"capacity_persons": 2}, 2), ({"capacity_kg": 210.3}, 3)])
def test_both_capacities_hold_and_boarding_is_in_order(limit, together):
    boarded = [leg.boarded for leg in Run(plain(**limit), [(0, 0, 1, 70.1)] * 4).legs]
    assert boarded == [2] * together + [26] * (4 - together)


def test_those_who_do_not_fit_call_a_second_car_at_once():
    legs = Run(plain(cars=2, capacity_persons=2), [(0, 0, 5)] * 4).legs
    assert [(leg.car, leg.wait) for leg in legs] == [("main-1", 0)] * 2 + [("main-2", 0)] * 2


def test_doors_that_take_no_time_still_let_riders_in():
    legs = Run(plain(door_open=0, door_dwell=0, door_close=0), [(0, 0, 1), (0, 0, 2), (1, 1, 2)]).legs
    assert [leg.alighted for leg in legs] == pytest.approx([4, 8, 8], abs=1e-5)


def test_a_group_starts_at_its_nearest_stop_to_the_lobby():
    assert Run(plain(serves=["4..9"]), [(0, 4, 9)]).openings[0] == (0, "4")


@pytest.mark.parametrize(("persons", "round_trip"), [(16, 172.093), (17, 177.377)])
def test_up_peak_round_trip(persons, round_trip):
    """Khaleel, Al-Sharif and Salahat (2013), recomputed for whole people."""
    heights = np.cumsum([0, 5.0, *[4.5] * 10, *[4.0] * 3])
    people = np.array([150, 150, *[100] * 10, 50, 50])
    group = {"cars": 1, "speed": 4, "jerk": 1, "door_dwell": 0, "capacity_kg": 5000, "capacity_persons": persons}
    stops = [{"name": floor, "position": height} for floor, height in enumerate(heights)]
    floors = np.random.default_rng(1).choice(np.arange(1, 15), 2500 * persons, p=people / people.sum())
    scenario = {"building": {"stops": stops}, "groups": [group], "busy_periods": {"orders": 0}}
    queue = (hoistway.Arrival(number // persons, 0, floor) for number, floor in enumerate(floors.tolist()))
    trips = np.diff(hoistway.run(scenario, sources={"lobby": queue}).riders["boarded"][::persons])
    half_width = 3.3 * trips.std() / np.sqrt(len(trips))
    assert abs(trips.mean() - round_trip) < half_width < 1
