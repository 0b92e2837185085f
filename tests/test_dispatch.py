import pytest

import hoistway
from hoistway.actors.dispatch import STRATEGIES
from tests.helpers import Run, legs_of, plain

BY_NEARNESS = pytest.mark.parametrize("dispatcher", [name for name in STRATEGIES if name not in ("sector", "scan")])


@BY_NEARNESS
def test_the_nearer_of_two_idle_cars_answers(dispatcher):
    legs = Run(plain(dispatcher=dispatcher, cars=2), [(0, 0, 9), (100, 7, 8), (200, 2, 1)]).legs
    assert [(leg.car, leg.wait) for leg in legs[1:]] == [("main-1", 6), ("main-2", 6)]


@BY_NEARNESS
def test_a_nearer_car_that_is_going_away_is_passed_over(dispatcher):
    legs = Run(plain(20, dispatcher=dispatcher, cars=2), [(0, 0, 19), (19, 4, 0)]).legs
    assert (legs[1].car, legs[1].wait) == ("main-2", 10)


@pytest.mark.parametrize(("dispatcher", "car"), [("nearest_car", "main-1"), ("look", "main-1"), ("etd", "main-2")])
def test_only_etd_counts_the_delay_to_those_aboard(dispatcher, car):
    legs = Run(plain(20, dispatcher=dispatcher, cars=2), [(0, 0, 19)] * 10 + [(13, 5, 6)]).legs
    assert legs[-1].car == car


def test_a_full_car_hands_its_calls_on(dispatcher):
    legs = Run(plain(dispatcher=dispatcher, cars=2, capacity_persons=2), [(0, 0, 9), (1, 3, 9), (3, 0, 9)]).legs
    assert legs[1].car == "main-2"
    assert legs[1].wait <= 8 + 8


def test_idle_cars_go_back_to_the_lobby_in_an_up_peak(dispatcher):
    legs = Run(plain(dispatcher=dispatcher, cars=2), [(40 * n, 0, 9) for n in range(40)]).legs
    assert {leg.wait for leg in legs[20:]} == {0}


def test_etd_gives_shorter_journeys_than_the_classics_over_a_day():
    def journey(dispatcher):
        traffic = {"duration": "9h", "traffic": [{"schedule": "office_day", "per_hour": 900}]}
        return hoistway.run(plain(16, traffic, cars=6, dispatcher=dispatcher)).journey.mean

    assert journey("etd") < min(journey("look"), journey("nearest_car"))


def test_scan_runs_on_to_the_end_of_the_shaft_and_look_does_not():
    trips = [(0, 0, 4), (9, 2, 0)]
    # Both leave 4 at 26 s. Look flies 2 floors; scan flies 5 up and 7 down.
    assert Run(plain(dispatcher="look"), trips).legs[1].wait == 26 + 6 - 9
    assert Run(plain(dispatcher="scan"), trips).legs[1].wait == 26 + 12 + 16 - 9


@pytest.mark.parametrize(("sectors", "cars"), [(None, "111222333"), (1, "111111111")])
def test_each_car_answers_its_own_sector(sectors, cars):
    scenario = plain(dispatcher="sector", cars=3, parking="stay", parameters={"sectors": sectors})
    legs = Run(scenario, [(100 * floor, floor, 0) for floor in range(1, 10)]).legs
    assert "".join(leg.car[-1] for leg in legs) == cars


@pytest.mark.parametrize(("bonus", "car"), [(0, "main-2"), (60, "main-1")])
def test_rsr_favours_a_car_that_stops_there_anyway(bonus, car):
    scenario = plain(dispatcher="rsr", cars=[{}, {"start": 9}], parameters={"coincident_bonus": bonus})
    assert Run(scenario, [(0, 0, 8), (3, 8, 9)]).legs[1].car == car


@pytest.mark.parametrize(
    ("group", "complaint"),
    [
        ({"parameters": {"joiner": 1}}, r"groups\[0\].parameters: .*joiner.*did you mean 'joiners'"),
        ({"parameters": {"joiners": -1}}, r"groups\[0\].parameters.joiners: must be at least 0"),
        ({"dispatcher": "look", "parameters": {"joiners": 1}}, "unknown key 'joiners'"),
        ({"dispatcher": "lookahed"}, "did you mean 'lookahead'"),
        ({"parking": "spred"}, "did you mean 'spread'"),
    ],
)
def test_bad_settings_are_named(group, complaint):
    with pytest.raises(hoistway.InputError, match=complaint):
        hoistway.run(plain(**group))


def test_lookahead_moves_a_call_when_its_car_turns_out_to_be_going_far():
    # The call at 4 goes to the car at 5, whose rider then presses 19.
    trips = [(0, 5, 19), (1, 4, 0)]
    run = Run(plain(20, dispatcher="lookahead", cars=[{"start": 5}, {"start": 19}], door_dwell=1), trips)
    assert run.legs[1].car == "main-2"


@pytest.mark.parametrize(("parking", "stops"), [("stay", ["9", "9"]), ("lobby", ["0", "0"]), ("spread", ["2", "7"])])
def test_fixed_parking(parking, stops):
    run = Run(plain(cars=2, parking=parking, capacity_persons=1), [(0, 0, 9), (0, 0, 9)])
    assert sorted({message.car: message.stop for _, message in run.seen("CarHalted")}.values()) == stops


@pytest.mark.parametrize("parking", ["auto", "demand"])
def test_parking_follows_demand_from_an_up_peak_to_a_down_peak(parking):
    up, down = [(60 * n, 0, 5) for n in range(40)], [(2400 + 60 * n, 8, 0) for n in range(60)]
    legs = Run(plain(cars=2, parking=parking), up + down).legs
    assert {leg.wait for leg in legs[20:40] + legs[80:]} == {0}


def test_a_call_that_full_cars_keep_passing_is_not_starved(dispatcher):
    from_the_top = [(t, 9, 0) for t in range(0, 4000, 2)]
    run = Run(plain(dispatcher=dispatcher, cars=2, capacity_persons=4), [*from_the_top, (300.5, 3, 0)])
    (passed,) = [leg for leg in run.legs if leg.origin == "3"]
    assert run.result.overloaded
    assert passed.wait < 300


def test_kiosks_group_riders_by_destination():
    trips = [(n / 10, 0, (4, 15)[n % 2]) for n in range(12)]
    legs = Run(plain(20, dispatcher="destination", cars=2), trips).legs
    assert len({(leg.car, leg.destination) for leg in legs}) == len({leg.car for leg in legs}) == 2


def test_a_rider_boards_the_car_that_the_kiosk_gave_and_no_other():
    log = []
    scenario = plain(12, {"duration": "1h", "traffic": [{"pattern": "mixed", "per_hour": 700}]}, cars=4)
    result = hoistway.run(scenario, dispatcher="destination", observer=log.append)
    booked = [(each.message.ticket, each.message.car) for each in log if type(each.message).__name__ == "CarBooked"]
    assert sorted(booked) == [(leg.rider, leg.car) for leg in legs_of(result)]


def test_a_rider_whose_car_fails_is_given_another():
    events = [{"type": "TakeOutOfService", "car": "main-1", "at": 2}]
    run = Run(plain(top={"events": events}, dispatcher="destination", cars=[{"start": 9}, {}]), [(0, 7, 0)])
    assert [message.car for _, message in run.seen("CarBooked")] == ["main-1", "main-2"]
    assert run.legs[0].wait == 2 + 16


def test_a_rider_whose_car_fills_is_given_another():
    scenario = plain(dispatcher="destination", cars=2, capacity_kg=300)
    run = Run(scenario, [(0, 0, 9, 250), (0.5, 0, 9, 250)])
    assert [message.car for _, message in run.seen("CarBooked")][1:] == ["main-1", "main-2"]
    assert run.legs[1].wait == 0
