"""Commands, as events and from a program. See `helpers.PLAIN` for the timings."""

import random

import pytest

import hoistway
from hoistway import InputError, commands
from tests.helpers import Run, busy_row, plain


def operated(*events, **group):
    listed = [
        {"at": at, "type": kind} | ({"car": "main-1"} if "Stop" not in kind else {}) | dict(*more)
        for at, kind, *more in events
    ]
    return plain(top={"events": listed}, **group)


def test_another_car_answers_when_the_assigned_one_is_taken_out(dispatcher):
    (leg,) = Run(operated((3, "TakeOutOfService"), cars=2, dispatcher=dispatcher), [(0, 4, 9)]).legs
    assert (leg.car, leg.wait) == ("main-2", 3 + 10)


def test_riders_get_out_at_the_next_stop_and_carry_on(dispatcher):
    run = Run(operated((13, "TakeOutOfService"), cars=2, dispatcher=dispatcher), [(0, 0, 9)])
    assert [(leg.car, leg.destination, leg.outcome) for leg in run.legs] == [
        ("main-1", "3", "transferred"),
        ("main-2", "9", "delivered"),
    ]
    assert (run.legs[0].alighted, run.legs[1].arrived, busy_row(run.result, "building").count) == (18, 28, 1)


def test_a_car_that_fails_while_loading_lets_everyone_out_again():
    legs = Run(operated((3, "TakeOutOfService"), cars=2, transfer_time=2), [(0, 0, 9)] * 2 + [(4, 0, 9)]).legs
    assert [(leg.rider, leg.car, leg.destination) for leg in legs] == [
        (1, "main-1", "0"),
        (1, "main-2", "9"),
        (2, "main-1", "0"),
        (2, "main-2", "9"),
        (3, "main-2", "9"),
    ]


def test_riders_wait_for_the_only_car_to_return(dispatcher):
    scenario = operated((0, "TakeOutOfService"), (100, "ReturnToService"), dispatcher=dispatcher)
    assert [leg.wait for leg in Run(scenario, [(0, 0, 1), (30, 0, 1)]).legs] == [100, 70]


def test_if_it_never_returns_they_are_unserved_and_the_period_stays_open():
    result = Run(operated((1, "TakeOutOfService")) | {"duration": 60}, [(0, 9, 1)]).result
    assert (result.riders["reason"][0], result.counts.unserved) == ("no_service", 1)
    assert (busy_row(result, "stop:9").open_for, result.queue.mean) == (60, 1)


def test_riders_move_to_another_group_that_serves_their_trip():
    scenario = operated((1, "TakeOutOfService"), name="main")
    scenario["groups"].append(scenario["groups"][0] | {"name": "spare"})
    (leg,) = Run(scenario, [(0, 9, 0)]).legs
    assert (leg.car, leg.wait) == ("spare-1", 21)


def test_no_car_opens_at_a_closed_stop(dispatcher):
    scenario = operated((10, "CloseStop", {"stop": 5}), (200, "ReopenStop", {"stop": 5}), dispatcher=dispatcher)
    run = Run(scenario, [(0, 0, 5), (9, 5, 9), (50, 1, 5)])
    assert [stop for now, stop in run.openings if now < 200] == ["0", "4"]
    assert [(leg.rider, leg.destination) for leg in run.legs] == [(1, "4"), (1, "5"), (2, "9"), (3, "5")]


def test_a_car_committed_to_a_stop_that_closes_comes_back_with_its_rider():
    run = Run(operated((27, "CloseStop", {"stop": 9})), [(0, 0, 9)])
    assert run.openings == [(0, "0"), (32, "8")]
    assert [(leg.outcome, leg.reason) for leg in run.legs] == [("transferred", ""), ("unserved", "stop_closed")]


def test_independent_service_follows_orders_and_takes_nobody():
    orders = [(1, "SendCar", {"stop": stop}) for stop in (5, 2)]
    run = Run(operated((0, "StartIndependentService"), *orders, (100, "ReturnToService")), [(2, 5, 0)])
    assert run.openings[:3] == [(13, "5"), (29, "2"), (108, "5")]


def test_inspection_is_slow_and_keeps_the_doors_shut():
    inspect = [(0, "StartInspection", {"speed": 0.5}), (0, "SendCar", {"stop": 5}), (100, "ReturnToService")]
    run = Run(operated(*inspect), [(100, 0, 1)])
    assert [now for now, _ in run.seen("FlightEnded")][:2] == [40.5, 112]
    assert run.openings[0] == (112, "0")


def test_held_doors_let_latecomers_in():
    first, late = Run(operated((3, "HoldDoors", {"seconds": 30})), [(0, 0, 1), (32, 0, 1)]).legs
    assert (late.boarded, first.alighted) == (32, 33 + 2 + 4 + 2)


def test_a_hold_in_flight_applies_at_the_next_stop_and_calls_go_elsewhere():
    run = Run(operated((9, "HoldDoors", {"seconds": 300}), cars=2), [(0, 0, 1), (0, 0, 9), (11, 2, 9)])
    assert (run.legs[1].alighted, run.legs[2].car) == (14 + 300 + 2 + 18 + 2, "main-2")


def test_a_change_of_speed_waits_for_the_flight_to_end():
    scenario = operated((10, "ChangeCar", {"speed": 1, "door_open": 3, "capacity_persons": 1}))
    legs = Run(scenario, [(0, 0, 5), (0, 0, 5), (100, 5, 0), (100, 5, 0)]).legs
    assert [leg.alighted for leg in legs[:3]] == [23, 23, 100 + 9 + 21 + 3]
    assert legs[3].boarded > legs[2].alighted


def test_switching_dispatcher():
    trips = [(100, 0, 19)] * 10 + [(113, 5, 6)]
    switch = {"events": [commands.SwitchDispatcher("main", "look", at=50)]}
    assert [Run(plain(20, top, cars=2), trips).legs[-1].car for top in (None, switch)] == ["main-2", "main-1"]


@pytest.mark.parametrize(("aboard", "stops"), [(2, True), (3, False)])
def test_a_car_above_its_bypass_load_passes_hall_calls(dispatcher, aboard, stops):
    run = Run(plain(bypass_load=0.2, dispatcher=dispatcher), [(0, 0, 9, 100)] * aboard + [(1, 4, 9)])
    assert (run.openings[1][1] == "4") == stops


async def test_a_program_s_commands_act_as_the_scenario_s_events_do():
    traffic = {"start": "09:00", "duration": 900, "traffic": [{"per_hour": 600}]}
    events = [commands.TakeOutOfService("main-2", at="09:05"), commands.ReturnToService("main-2", at=600)]
    async with hoistway.open_simulation(plain(top=traffic | {"events": events}, cars=3)) as sim:
        expected = await sim.finish()
    async with hoistway.open_simulation(plain(top=traffic, cars=3)) as sim:
        await sim.run_until(300)
        await sim.send(commands.TakeOutOfService("MAIN-2"))
        await sim.send(events[1])
        for wrong, words in [
            (commands.CloseStop(44), "CloseStop: stop: unknown stop '44'"),
            (commands.ChangeCar("main-1", speed=-1), "ChangeCar: speed: must be at least"),
            (commands.ReturnToService("main-1", at=5), "at: 5.0 has passed"),
        ]:
            with pytest.raises(InputError, match=words):
                await sim.send(wrong)
        assert await sim.finish() == expected
    used = expected.riders["boarded"][expected.riders["car"] == "main-2"]
    assert used.min() < 300 < 600 < used.max()
    assert not ((used > 305) & (used < 600)).any()


@pytest.mark.parametrize(
    ("event", "message"),
    [
        (
            {"at": 5, "type": "TakeOutOfServce", "car": "main-1"},
            "events[0].type: unknown command 'TakeOutOfServce'; did",
        ),
        ({"at": 5, "car": "main-1"}, "events[0]: the key 'type' is missing"),
        ({"type": "CloseStop", "stop": 1}, "events[0]: the key 'at' is missing"),
        ({"at": 5, "type": "ChangeCar", "car": "main-1", "sped": 1}, "unknown key 'sped'; did you mean 'speed'?"),
        ({"at": 5, "type": "ReturnToService", "car": "main-7"}, "events[0].car: unknown car 'main-7'"),
        ({"at": 5, "type": "SendCar", "car": "main-1", "stop": 3}, "only after StartIndependentService"),
        ({"at": "7:00", "type": "CloseStop", "stop": 1}, "events[0].at: '7:00' is before the start, 08:00"),
        ({"at": 5, "type": "SwitchDispatcher", "group": "main", "dispatcher": "x"}, "unknown dispatcher 'x'"),
    ],
)
def test_a_bad_event_is_named(event, message):
    with pytest.raises(InputError) as caught:
        hoistway.run(plain(top={"start": "8:00", "events": [event]}))
    assert message in str(caught.value)


async def test_a_lone_car_arrives_when_predicted(dispatcher):
    async with hoistway.open_simulation(plain(dispatcher=dispatcher, jerk=0.9)) as sim:
        before = await sim.predict_arrival("main-1", 7)
        await sim.spawn(7, 8)
        await sim.run_until(5)
        during = await sim.predict_arrival("main-1", 7)
        assert before == during == (await sim.finish()).wait.mean


@pytest.mark.parametrize("seed", range(20))
async def test_predictions_count_the_stops_on_the_way_and_change_nothing(seed):
    draw = random.Random(seed)
    async with hoistway.open_simulation(plain(transfer_time=1.7, jerk=1.1)) as sim:
        for destination in [9, *draw.choices(range(1, 10), k=6)]:
            await sim.spawn(0, destination)
        await sim.spawn(draw.randrange(1, 9), 9)
        await sim.run_until(draw.uniform(14, 40))
        predicted = await sim.predict_arrival("main-1", 9)
        assert predicted == pytest.approx((await sim.finish()).riders["transit"][0], abs=1e-6)


async def test_a_car_that_cannot_go_there_has_no_prediction():
    async with hoistway.open_simulation(operated((0, "TakeOutOfService"), cars=2, serves=["0..5"])) as sim:
        answers = [await sim.predict_arrival(*pair) for pair in [("main-1", 3), ("main-2", 8), ("main-2", 0)]]
    assert answers == [None, None, 0]
