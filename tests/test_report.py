"""What the report and the viewer show, without a browser."""

import random
import re

import numpy as np
import pytest
import trio

import hoistway
from hoistway import Arrival
from hoistway.report import figures, to_html
from hoistway.viewer.recording import Recording
from tests.buildings import random_operation
from tests.helpers import EXAMPLES, busy_traffic, campus, plain


def lead(html):
    return re.findall(r'<p class="answer (\w*)">(.*?)</p>', html)


def test_the_charts_show_the_run():
    # One rider waits at 3 from 0 s, is served at 8 s and aboard at 10 s. The car flies on from 16 s to 28 s.
    charts = figures(hoistway.run(plain(), sources={"s": [Arrival(0, 3, 8)]}))
    times, heights = charts["space_time"].axes[0].lines[0].get_data()
    assert np.interp([0, 4, 8, 16, 22, 28], times, heights) == pytest.approx([0, 6, 12, 12, 22, 32])
    queued = charts["queues"].axes[1].images[0].get_array().filled(0)
    assert (queued[3, 0], queued.sum()) == (1, 1)
    demand, waits = charts["demand_and_waits"].axes
    assert [each.get_data().values.tolist() for each in (*demand.patches, *waits.patches)] == [[1], [8], [8]]


def test_a_client_can_check_the_demand_and_the_round_trip():
    building = {"floors": 2, "floor_height": 4.0, "basements": 1, "population": 50, "entrances": {"0": 3, "-1": 1}}
    scenario = plain(capacity_persons=5) | {"duration": "10min", "building": building}
    html = to_html(hoistway.run(scenario | {"traffic": [{"template": "office_morning"}]}))
    assert "12% of the people in five minutes: 85% incoming, 10% outgoing, 5% interfloor" in html
    assert "25% at -1, 75% at 0" in html
    # Two flights of 4 s and two visits of 8 s, with four riders each time.
    assert "<td>up-peak theory</td><td>24.0</td><td>24.0</td><td>50.0</td>" in html


def test_an_overloaded_report_says_so_first_and_marks_open_busy_periods():
    scenario = busy_traffic("15min", cars=1) | {
        "criteria": "office",
        "events": [{"at": 0, "type": "CloseStop", "stop": 5}],
    }
    html = to_html(hoistway.run(scenario, seed=7))
    (criteria, overload, lost, still_open, *_) = lead(html)
    assert "deliver only" in lost[1]
    assert (criteria[0], "does not meet its criteria" in criteria[1], "is overloaded" in overload[1]) == (
        "bad",
        True,
        True,
    )
    assert "still open" in still_open[1]
    assert re.search(r"with seed 7, under hoistway \d", html)


@pytest.mark.parametrize("scenario", [plain(2), busy_traffic("2min") | {"keep_riders": False}])
def test_a_run_with_little_to_show_still_has_a_report(scenario):
    assert "The building" in to_html(hoistway.run(scenario))


@pytest.mark.parametrize(
    ("words", "answer"),
    [
        (["run", "--replications", "2"], "2 runs of about"),
        (["compare", "--dispatchers", "etd,sector", "--replications", "3"], "sector: journeys are .* longer"),
        (["size", "--cars", "1..4", "--replications", "2"], "that meet the criteria"),
    ],
)
def test_a_study_s_report_leads_with_its_answer_and_has_intervals(command, tmp_path, words, answer):
    done = command(words[0], EXAMPLES / "survey.toml", *words[1:], "--report", "r.html")
    assert done.returncode == 0, done.stderr
    html = (tmp_path / "r.html").read_text(encoding="utf-8")
    assert re.search(answer, lead(html)[0][1])
    assert ("±" in html, "Where the cars were" in html, str(EXAMPLES) in html) == (True, True, False)


def test_a_bad_criterion_is_refused_before_the_run():
    with pytest.raises(hoistway.InputError, match=r"criteria: unknown measure 'wait.avg'"):
        hoistway.run(plain(top={"criteria": {"wait.avg": 20}}))


def test_results_show_themselves_in_a_notebook():
    assert "<svg" in hoistway.run(busy_traffic("2min"))._repr_html_()
    assert "±" in hoistway.replicate(busy_traffic("2min"), 2)._repr_html_()


@pytest.mark.parametrize("seed", range(12))
def test_a_recording_s_frames_are_what_the_live_building_showed(seed, tmp_path):
    scenario, _, trips = random_operation(random.Random(seed), "etd")
    scenario["events"] = [each for each in scenario["events"] if type(each).__name__ != "ChangeCar"]

    async def watch():
        seen = {}
        async with hoistway.open_simulation(scenario, sources={"s": trips}, trace=tmp_path / "t") as sim:
            for tenths in range(3, 3000, 37):
                await sim.run_until(tenths / 10)
                seen[tenths * 100_000] = await sim.cars()
            await sim.finish()
        return seen

    seen, timeline = trio.run(watch), Recording(tmp_path / "t").timeline
    for now_us, cars in seen.items():
        for live, shown in zip(cars.values(), timeline.frame(now_us)["cars"].values(), strict=True):
            assert (shown.position, shown.doors, shown.mode) == (pytest.approx(live.position), live.doors, live.mode)
            assert shown.load_kg == pytest.approx(live.load_kg)


def test_someone_who_sets_off_on_foot_is_not_left_waiting_in_the_picture(tmp_path):
    hoistway.run(campus(), sources={"s": [Arrival(0, "a/0", "b/3")]}, trace=tmp_path / "t")
    timeline = Recording(tmp_path / "t").timeline
    for seconds, stops in ((50, []), (101, ["b/0"]), (500, [])):
        assert [stop for stop, queue in timeline.frame(seconds * 10**6)["queues"].items() if queue["riders"]] == stops
