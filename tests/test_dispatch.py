import pytest

import hoistway
from tests.helpers import Run, plain


def test_the_nearer_of_two_idle_cars_answers(dispatcher):
    legs = Run(plain(dispatcher=dispatcher, cars=2), [(0, 0, 9), (100, 7, 8), (200, 2, 1)]).legs
    assert [(leg.car, leg.wait) for leg in legs[1:]] == [("main-1", 6), ("main-2", 6)]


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
