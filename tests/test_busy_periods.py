import json
import runpy

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import hoistway
from hoistway import BusyPeriods, Target
from tests.helpers import EXAMPLES, ROOT, Run, busy_row, plain
from tests.laws import periods_of

# P(count >= n) over the rate of steps from n - 1 to n.
THEORY = {
    "M/M/1": (2, 2, 2, 2),
    "M/M/3": (4, 1.5, 1, 1),
    "M/M/inf": (3.194528, 1.097264, 0.597264, 0.395896),
    "M/D/1": (2, 1.082988, 0.865243, 0.807201),
    "tandem": (34 / 7, 254 / 77, 1774 / 637, 11894 / 4697),
    "closed cycle": (41 / 16, 25 / 16, 13 / 12, 5 / 8),
}


@pytest.mark.parametrize("name", THEORY)
async def test_queues_agree_with_theory(name):
    example = runpy.run_path(str(EXAMPLES / "queueing.py"))
    runs = [await example["mean_busy_periods"](example["NETWORKS"][name], 12_000, seed) for seed in range(16)]
    half_width = stats.sem(runs) * stats.t.ppf(0.9995, len(runs) - 1)
    assert all(abs(np.mean(runs, axis=0) - THEORY[name]) < half_width)
    assert all(half_width < 0.15 * np.array(THEORY[name]))


@pytest.mark.parametrize("number", range(1, 9))
def test_streams_match_the_line_solver(number):
    stream = json.loads((ROOT / "tests/data/busy_streams" / f"stream_{number:02}.json").read_text())
    periods = BusyPeriods([Target(t["name"], t["stations"], t["class"]) for t in stream["targets"]], stream["orders"])
    for kind, *details in stream["events"]:
        if kind == "T":
            periods.track(*details)
        else:
            (periods.reset if kind == "R" else periods.commit)()
    assert stream["expected"]
    for row in stream["expected"]:
        assert periods.count(row["target"], row["order"]) == row["count"]
        assert periods.mean(row["target"], row["order"]) == (row["mean"] if row["count"] else None)


def tracked(*deltas, stations=(0, 1), rider_class=None):
    periods = BusyPeriods([Target("t", stations, rider_class)], orders=3)
    for station, change, time in deltas:
        periods.track(station, "staff", change, time)
    return periods


@given(st.lists(st.tuples(st.integers(0, 30), st.integers(0, 6), st.integers(1, 3)), min_size=1), st.randoms())
def test_any_order_within_an_instant_and_any_size_of_delta(stays, random):
    deltas = [(0, n, start) for start, _, n in stays] + [(0, -n, start + length) for start, length, n in stays]
    random.shuffle(deltas)
    periods = tracked(*sorted(deltas, key=lambda delta: delta[2]))
    periods.commit()
    for order in (1, 2, 3):
        lengths = periods_of([(start, start + length) for start, length, n in stays for _ in range(n)], order)
        assert periods.count("t", order) == len(lengths)
        assert periods.mean("t", order) == (pytest.approx(lengths.mean()) if len(lengths) else None)


def test_an_exit_counts_only_once_the_clock_advances():
    periods = tracked((0, +1, 1), (0, -1, 3), (1, +1, 3), (1, -1, 7))
    assert periods.count("t", 1) == 0
    periods.track(9, "staff", +1, 8)
    assert (periods.count("t", 1), periods.mean("t", 1)) == (1, 6)


def test_a_station_listed_twice_counts_once_and_other_classes_not_at_all():
    twice = tracked((0, +1, 1), (0, -1, 3), stations=[0, 0])
    other = tracked((0, +1, 1), (0, -1, 3), rider_class="goods")
    twice.commit(), other.commit()
    assert (twice.mean("t", 1), twice.mean("t", 2), other.mean("t", 1)) == (2, None, None)


def test_reset_keeps_counts_and_drops_the_period_in_progress():
    periods = tracked((0, +1, 0), (0, -1, 1), (0, +1, 2))
    periods.reset(10)
    for change, time in [(+1, 11), (-1, 12), (-1, 14), (+1, 15), (-1, 20)]:
        periods.track(0, "staff", change, time)
    periods.commit()
    first = periods.measure("t", 1)
    assert (first.count, first.mean, first.time_share, periods.mean("t", 2)) == (1, 5, 0.9, 1)


def test_an_open_period_shows_its_age_and_its_share():
    periods = tracked((0, +1, 0), (0, -1, 1), (0, +1, 2))
    periods.commit(100)
    seen = periods.measure("t", 1)
    assert (seen.mean, seen.open_for, seen.time_share) == (1, 98, 0.99)


@pytest.mark.parametrize("time", [4, float("nan"), float("inf")])
def test_time_must_go_forward(time):
    with pytest.raises(ValueError, match="never go backwards"):
        tracked((0, +1, 5), (0, +1, time))


def test_a_count_below_zero_is_an_error_even_if_its_target_hides_it():
    periods = tracked((0, +1, 1), (1, -1, 2))
    with pytest.raises(ValueError, match="station 1 holds -1"):
        periods.commit()


def test_a_building_is_busy_without_a_break_from_queue_to_car():
    sets = {"busy_periods": {"sets": {"both": ["stop:1", "car:main-1", "stop:1"]}}}
    result = Run(plain(top=sets), [(0, 1, 2)]).result
    means = {
        target: busy_row(result, target).mean for target in ("stop:1", "waiting", "car:main-1", "building", "both")
    }
    assert means == {"stop:1": 6, "waiting": 6, "car:main-1": 12, "building": 18, "both": 18}
    assert busy_row(result, "building", rider_class="default").mean == 18


async def test_a_rider_spawned_at_the_instant_of_an_exit_continues_the_period():
    async with hoistway.open_simulation(plain()) as sim:
        await sim.spawn(0, 1)
        await sim.run_until(14)
        await sim.spawn(1, 2)
        result = await sim.finish()
    assert result.riders["alighted"][0] == 14
    assert busy_row(result, "building").count == 1


def test_warmup_drops_what_began_before_it_and_keeps_what_begins_at_it():
    result = Run(plain(top={"warmup": 100, "duration": 200}), [(0, 0, 1), (99, 1, 2), (100, 5, 4)]).result
    assert busy_row(result, "stop:1").count == 0
    assert busy_row(result, "stop:1").time_share == 1 / 100
    assert busy_row(result, "stop:5").count == 1
    assert not [row for row in result.busy_periods if row.target == "stop:0"]


def test_zero_orders_publishes_no_deltas():
    run = Run(plain(top={"busy_periods": {"orders": 0}}), [(0, 0, 1)])
    assert (run.result.busy_periods, run.seen("PopulationChanged"), run.result.counts.delivered) == ([], [], 1)
