"""The smallest case of each kind of fault that other lift simulators have shipped, under every dispatcher."""

import hoistway
from tests.helpers import Run, legs_of, plain


def test_a_full_car_leaves_and_the_second_rider_calls_again(dispatcher):
    run = Run(plain(dispatcher=dispatcher, capacity_persons=1), [(0, 0, 2), (0, 0, 2)])
    assert [stop for _, stop in run.openings] == ["0", "2", "0", "2"]
    assert run.result.counts.delivered == 2


def test_nobody_boards_a_car_going_the_wrong_way(dispatcher):
    run = Run(plain(dispatcher=dispatcher), [(0, 3, 1), (0, 3, 0), (9, 1, 3)])
    assert [stop for _, stop in run.openings] == ["3", "1", "0", "1", "3"]
    assert run.legs[2].boarded > run.legs[1].alighted


def test_someone_too_heavy_blocks_nobody(dispatcher):
    heavy, light = Run(plain(dispatcher=dispatcher, capacity_kg=100), [(0, 0, 2, 150), (0, 0, 2, 70)]).legs
    assert (heavy.outcome, heavy.reason, light.outcome, light.wait) == ("unserved", "too_heavy", "delivered", 0)


def test_a_car_turns_round_with_its_doors_open(dispatcher):
    run = Run(plain(dispatcher=dispatcher), [(0, 0, 9), (1, 9, 0)])
    assert [stop for _, stop in run.openings] == ["0", "9", "0"]
    assert run.legs[1].boarded == run.legs[0].alighted


def test_one_call_moves_one_car(dispatcher):
    run = Run(plain(dispatcher=dispatcher, cars=3), [(0, 5, 2)])
    assert len({message.car for _, message in run.seen("CarDeparted")}) == 1


def test_a_parked_car_serves_its_own_stop_without_moving(dispatcher):
    run = Run(plain(dispatcher=dispatcher, cars=2), [(0, 0, 4), (100, 4, 1)])
    assert (run.legs[1].wait, run.legs[1].car) == (0, run.legs[0].car)


def test_a_car_does_not_reverse_under_a_rider(dispatcher):
    shuttle = [(t, 1, 2) if t % 2 else (t, 2, 1) for t in range(1, 300, 3)]
    run = Run(plain(dispatcher=dispatcher), [(0, 0, 9), *shuttle])
    stops = [int(stop) for now, stop in run.openings if now < run.legs[0].alighted]
    assert stops == sorted(set(stops))


def test_a_far_call_is_answered_under_steady_lobby_traffic(dispatcher):
    lobby = [(t, 0, 1 + t % 2) for t in range(0, 3000, 3)]
    run = Run(plain(dispatcher=dispatcher, cars=2), [*lobby, (500.5, 9, 0)])
    (far,) = [leg for leg in run.legs if leg.origin == "9"]
    assert far.wait < 100


def test_a_bank_that_cannot_reach_the_destination_is_not_sent(dispatcher):
    scenario = plain(dispatcher=dispatcher, name="low", serves=["0..4"])
    scenario["groups"].append(scenario["groups"][0] | {"name": "high", "serves": ["3..9"]})
    run = Run(scenario, [(0, 0, 4), (50, 4, 8)])
    assert [leg.car for leg in run.legs] == ["low-1", "high-1"]
    assert {message.car for now, message in run.seen("CarOpened") if now >= 50} == {"high-1"}


def test_a_list_with_a_pointless_row_and_rows_out_of_order(dispatcher, tmp_path):
    (tmp_path / "list.csv").write_text("time,origin,destination\n50,3,3\n90,0,2\n10,1,0\n")
    result = hoistway.run(plain(dispatcher=dispatcher, top={"traffic": [{"file": tmp_path / "list.csv"}]}))
    seen = [(leg.arrived, leg.outcome, leg.reason) for leg in legs_of(result)]
    assert seen == [(10, "delivered", ""), (50, "unserved", "same_stop"), (90, "delivered", "")]
