"""Replications, comparisons, sweeps and sizing."""

import json
from itertools import product

import numpy as np
import pandas
import pytest
from scipy import stats

import hoistway
from hoistway.studies import PooledMean
from hoistway.studies.intervals import mser5
from hoistway.studies.jobs import seed_of
from tests.helpers import EXAMPLES, PLAIN, busy_traffic, plain

SHORT = plain(top={"duration": "15min", "traffic": [{"pattern": "mixed", "per_hour": 400}]}, cars=3)
FLOOD = plain(top={"duration": "10min", "traffic": [{"per_hour": 2000}]})


def solo_runs(scenario, count, **options):
    return [hoistway.run(scenario, seed=seed_of(0, number), **options) for number in range(count)]


def test_intervals_cover_the_true_busy_period_of_mm1_95_times_in_100():
    """Arrivals at 0.5 and service at 1 give a mean busy period of 1 / (1 - 0.5)."""
    random, covered, studies = np.random.default_rng(1), 0, 400
    for _ in range(studies):
        pooled = PooledMean()
        for _ in range(8):
            arrivals, work = np.cumsum(random.exponential(2, 250)), np.cumsum(random.exponential(1, 250))
            departures = work + np.maximum.accumulate(arrivals - np.append(0, work[:-1]))
            periods = hoistway.BusyPeriods([hoistway.Target("queue", [0])], orders=1)
            for time, change in sorted([*product(arrivals.tolist(), [1]), *product(departures.tolist(), [-1])]):
                periods.track(0, 0, change, time)
            periods.commit()
            pooled.add(periods.count("queue", 1) * periods.mean("queue", 1), periods.count("queue", 1))
        covered += (interval := pooled.interval(8)).low <= 2 <= interval.high
    assert 0.92 <= covered / studies <= 0.98


def test_a_study_agrees_with_its_runs_taken_one_by_one():
    study, runs = hoistway.replicate(SHORT, 6, breakdowns=True), solo_runs(SHORT, 6)
    for measure, values in {
        "wait.p90": [run.wait.p90 for run in runs],
        "by_stop.0.queue.mean": [run.by_stop["0"].queue.mean for run in runs],
        "work.energy_kwh": [run.work.energy_kwh for run in runs],
    }.items():
        expected = stats.ttest_1samp(values, 0).confidence_interval()
        assert (study[measure].low, study[measure].high) == pytest.approx(tuple(expected))
    for row in (row for row in study.busy_periods if row.target == "waiting" and row.rider_class is None):
        seen = [
            each
            for run in runs
            for each in run.busy_periods
            if (each.target, each.rider_class, each.order) == ("waiting", None, row.order)
        ]
        assert row.mean.mean == pytest.approx(
            sum(each.count * each.mean for each in seen) / sum(each.count for each in seen)
        )
        shares = [each.time_share for each in seen] + [0] * (6 - len(seen))
        assert row.time_share.high == pytest.approx(stats.ttest_1samp(shares, 0).confidence_interval().high)


def test_it_stops_at_the_first_run_that_gives_the_wanted_precision():
    study = hoistway.replicate(SHORT, precision=0.04)
    shorter = hoistway.replicate(SHORT, study.replications - 1)["wait.mean"]
    assert study["wait.mean"].half_width / study["wait.mean"].mean <= 0.04 < shorter.half_width / shorter.mean
    assert "not known to within" in hoistway.replicate(SHORT, 10, precision=0.001).notices[0]


def test_an_overload_is_said_and_gets_no_interval():
    study = hoistway.replicate(FLOOD, precision=0.001)
    assert (study.overloaded, study.replications, study["wait.mean"].low) == (True, 10, None)
    assert study["riders.arrived"].low is not None


def test_a_list_alone_is_run_once():
    study = hoistway.replicate(plain(top={"traffic": [{"riders": [{"time": 0, "origin": 3, "destination": 0}]}]}), 50)
    assert (study.replications, study["wait.mean"].mean, "all from lists" in study.notices[0]) == (1, 8, True)


def test_mser_5_finds_the_end_of_a_transient():
    noise = np.random.default_rng(0).normal(size=2000)
    assert mser5(noise + 50 * (np.arange(2000) < 300)) == pytest.approx(300, abs=25)
    assert mser5(noise + np.arange(2000) / 10) is None


def test_automatic_warm_up_leaves_out_the_cars_first_climb():
    scenario = busy_traffic("1h", cars=4) | {"traffic": [{"pattern": "top_floor_peak", "per_hour": 500}]}
    scenario["building"] = {"floors": 10, "floor_height": 4.0}
    scenario["events"] = [{"type": "HoldDoors", "at": 0, "car": f"main-{n}", "seconds": 200} for n in (1, 2, 3, 4)]
    assert 200 < hoistway.replicate(scenario, 2, auto_warmup=True).warmup < 700
    with pytest.raises(hoistway.InputError, match="needs steady traffic"):
        hoistway.replicate(EXAMPLES / "office.toml", 2, auto_warmup=True)


def test_differences_are_paired():
    found = hoistway.compare(SHORT, ["etd", "sector", "etd"], replications=5)
    etd, sector = ([run.wait.mean for run in solo_runs(SHORT, 5, dispatcher=name)] for name in ("etd", "sector"))
    change = found.changes["sector"]["wait.mean"]
    assert (change.difference.low, change.difference.high) == pytest.approx(
        tuple(stats.ttest_rel(sector, etd).confidence_interval())
    )
    assert (change.verdict, found.changes["etd (2)"]["wait.mean"].verdict) == ("higher", "no clear difference")


def test_a_comparison_says_when_there_is_no_clear_difference_or_no_fair_one(command, tmp_path):
    for name, group, traffic in (("a", "", 400), ("b", "parameters.joiners = 2.3", 400), ("c", "cars = 1", 1500)):
        (tmp_path / f"{name}.toml").write_text(
            f"duration = 900\nbuilding.floors = 10\ngroups = [{{{group}}}]\ntraffic = [{{per_hour = {traffic}}}]"
        )
    done = command("compare", "a.toml", "b.toml", "c.toml", "--replications", "4")
    assert "b: no clear difference in journeys against a." in done.stdout
    assert "c is overloaded in 4 of 4 runs" in done.stdout
    assert "c does not have the same riders as a" in done.stderr


def test_pandas_reads_a_sweep_as_it_is(command, tmp_path):
    (tmp_path / "s.json").write_text(json.dumps(SHORT | {"groups": [{"name": "main"}]}))
    settings = ["groups.main.cars=2..3", "groups.dispatcher=etd,look", "traffic[0].weight=[50,70]", 'name="=1,2"']
    done = command(
        "sweep",
        "s.json",
        *(word for each in settings for word in ("--set", each)),
        "--replications",
        "2",
        "-o",
        "o.csv",
    )
    assert done.returncode == 0, done.stderr
    table = pandas.read_csv(tmp_path / "o.csv")
    last, traffic = table.iloc[-1], [SHORT["traffic"][0] | {"weight": [50, 70]}]
    expected = hoistway.run(
        SHORT | {"groups": [{"cars": 3, "dispatcher": "look"}], "traffic": traffic}, seed=int(last["seed"])
    )
    assert (len(table), last["name"], last["wait.mean"]) == (8, "'=1,2", pytest.approx(expected.wait.mean))
    assert [table[column].dtype.kind for column in ("groups.main.cars", "overloaded", "riders.arrived")] == list("ibi")


@pytest.mark.parametrize(
    ("values", "complaint"),
    [
        ({"groups.car": [2]}, "with groups.car = 2: groups.0.: unknown key 'car'; did you mean 'cars'"),
        ({"groups.cars": [2, 0]}, "with groups.cars = 0: .*at least 1"),
        ({"groups.3.cars": [2]}, "only 1 entries"),
        ({"duration.x": [2]}, "no such key"),
        ({"seed": range(20_000)}, "the limit is 10,000"),
    ],
)
def test_a_bad_sweep_is_refused_before_any_run(values, complaint):
    with pytest.raises(hoistway.InputError, match=complaint):
        hoistway.sweep(SHORT, values)


def test_sizing_gives_the_answer_of_the_full_grid_for_far_fewer_runs():
    choices = {"cars": range(1, 9), "speeds": [1, 2], "capacities": [300, 1000], "replications": 4, "workers": 1}
    quick, full = (hoistway.size(SHORT, {"wait.mean": 14}, exhaustive=each, **choices) for each in (False, True))
    passing = [
        (each.cars, each.speed, each.capacity_kg) for each in full.tried if each.checks["wait.mean"].value.mean <= 14
    ]
    least = [one for one in passing if not any(other != one and all(np.less_equal(other, one)) for other in passing)]
    assert [(each.cars, each.speed, each.capacity_kg) for each in quick.smallest] == least != []
    assert quick.smallest == full.smallest
    assert sum(each.runs for each in quick.tried) < sum(each.runs for each in full.tried) / 2.5
    assert hoistway.size(FLOOD, cars=[1], workers=1).tried[0].runs == 1


ZONES = {
    "duration": "15min",
    "criteria": {"wait.mean": 14},
    "building": {"floors": 10, "floor_height": 4.0},
    "groups": [PLAIN | {"name": "low", "serves": ["0..4"]}, PLAIN | {"name": "high", "serves": ["5..9"]}],
}


def zones(low_per_hour, low_cars, high_cars=1):
    """Two groups that share no stop and no rider."""
    low, high = ZONES["groups"]
    traffic = [
        {"name": "low", "matrix": {"0": {"4": 1}}, "per_hour": low_per_hour},
        {"name": "high", "matrix": {"5": {"9": 1}, "8": {"6": 1}, "6": {"5": 1}}, "per_hour": 300},
    ]
    return ZONES | {"groups": [low | {"cars": low_cars}, high | {"cars": high_cars}], "traffic": traffic}


def test_a_group_is_sized_as_if_the_others_were_not_there():
    alone = zones(1, 1)
    alone |= {"groups": alone["groups"][1:], "traffic": alone["traffic"][1:]}
    fewest = next(
        cars
        for cars in range(1, 6)
        if np.mean([run.wait.mean for run in solo_runs(alone | {"groups": [alone["groups"][0] | {"cars": cars}]}, 3)])
        <= 14
    )
    assert fewest > 1
    for neighbour in ((3000, 8), (3000, 1)):  # One that would hide a long wait, and one that is overloaded.
        found = hoistway.size(zones(*neighbour), group="high", cars=range(1, 6), replications=3, workers=1)
        assert [each.cars for each in found.smallest] == [fewest]


def test_a_summary_names_a_group_that_the_whole_would_hide(command, tmp_path):
    (tmp_path / "z.json").write_text(json.dumps(zones(3000, 8)).replace("Infinity", '"inf"'))
    words = " ".join(command("run", "z.json").stdout.split())
    assert ("The design meets its criteria" in words, "On its own, group high does not" in words) == (True, True)
    sized = command("size", "z.json", "--group", "high", "--cars", "2", "--max", "wait.p90=60", "--json")
    assert json.loads(sized.stdout)["criteria"] == {"wait.mean": 14, "wait.p90": 60, "undelivered": 0.01}


def test_a_dictionary_names_the_dispatchers_compared():
    found = hoistway.compare(SHORT, {"ours": "etd", "theirs": "look"}, replications=2, workers=1)
    assert (list(found.studies), list(found.changes)) == (["ours", "theirs"], ["theirs"])


def test_a_fault_in_a_dispatcher_that_has_travelled_still_has_its_line():
    def broken(call, cars):
        return cars[99]

    with pytest.raises(hoistway.SimulationError, match=rf"IndexError.* line {broken.__code__.co_firstlineno + 1}\)"):
        hoistway.replicate(SHORT, 2, dispatcher=broken, workers=1)


def test_the_highest_demand_passes_and_a_little_more_does_not():
    found = hoistway.highest_demand(SHORT, {"wait.mean": 20}, replications=3, workers=1)
    failing = min(factor for factor, verdict in found.tried.items() if not verdict.passes)
    waits = [
        hoistway.replicate(SHORT | {"traffic": [{"pattern": "mixed", "per_hour": 400 * factor}]}, 3)["wait.mean"].mean
        for factor in (found.factor, failing)
    ]
    assert (waits[0] <= 20 < waits[1], failing / found.factor <= 1.02) == (True, True)
    assert found.peak_per_hour == pytest.approx(400 * found.factor)


@pytest.mark.parametrize(
    ("words", "complaint"),
    [
        (["size", "--max", "wait.meen=20", "--cars", "6"], "did you mean 'wait.mean'"),
        (["size", "--criteria", "offices"], "did you mean 'office'"),
        (["size", "--cars", "many"], "--cars: give numbers"),
        (["compare"], "two or more"),
        (["run", "--replications", "0"], "replications: must be from 1"),
        (["run", "--precision", "5"], "between 0 and 1"),
        (["run", "--replications", "2", "--riders", "r.csv"], "--riders does not go with replications"),
    ],
)
def test_bad_options_get_status_2(command, words, complaint):
    done = command(words[0], EXAMPLES / "survey.toml", *words[1:])
    assert (done.returncode, complaint in done.stderr) == (2, True), done.stderr


def test_a_design_does_not_pass_by_losing_its_riders():
    hasty = FLOOD | {"classes": {"default": {"patience": 20}}}
    choices = {"cars": 1, "capacities": np.array([50, 1000]), "replications": 2}
    (nobody_fits, gives_up) = hoistway.size(hasty, {"wait.mean": 25}, **choices, exhaustive=True).tried
    assert (nobody_fits.passes, gives_up.passes, gives_up.checks["wait.mean"].margin > 0) == (False, False, True)
    assert hoistway.size(hasty, {"wait.mean": 25, "undelivered": 0.95}, **choices).smallest[0].capacity_kg == 1000


def test_a_report_does_not_replace_the_saved_runs(command):
    done = command("run", EXAMPLES / "survey.toml", "--replications", "2", "--save", "a", "--report", "a")
    assert (done.returncode, "a file of its own" in done.stderr) == (2, True)
