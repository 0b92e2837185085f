"""Portfolios, workers, clusters, and studies that are killed."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from contextlib import closing, suppress

import pytest
import trio
from distributed import LocalCluster

import hoistway
from tests.helpers import busy_traffic, plain

SHORT = busy_traffic("5min")


class InTurn:
    turn = 0

    def __call__(self, call, cars):
        self.turn += 1
        return cars[self.turn % len(cars)].name


def portfolio():
    failing = SHORT | {"name": "failing", "groups": [{"dispatcher": f"{__file__}:gives_nobody"}]}
    return [SHORT | {"seed": 1}, failing, "missing.toml", SHORT | {"seed": 2}]


def gives_nobody(call, cars):
    return "nobody"


def check_entries(entries):
    one, failing, missing, two = sorted(entries, key=lambda entry: entry.place)
    assert [one.result, two.result] == [hoistway.run(SHORT, seed=seed) for seed in (1, 2)]
    assert (failing.name, "no car 'nobody'" in str(failing.error), failing.result) == ("failing", True, None)
    assert (missing.name, type(missing.error)) == ("missing.toml", hoistway.InputError)


@pytest.mark.parametrize("workers", [1, 2])
def test_a_portfolio_equals_its_solo_runs_and_keeps_the_rest_when_one_fails(workers):
    check_entries(list(hoistway.run_portfolio(portfolio(), workers=workers)))


def test_a_portfolio_in_an_event_loop_gives_results_as_they_finish():

    async def main():
        async with hoistway.open_portfolio([busy_traffic("9000h"), *portfolio()]) as entries:
            return [await entries.receive() for _ in range(4)]

    check_entries(trio.run(main))


def test_a_portfolio_on_the_command_line(command, tmp_path):
    for name in "ab":
        (tmp_path / f"{name}.json").write_text(json.dumps(SHORT | {"seed": ord(name)}))
    done = command("run", "a.json", "gone.toml", "b.json")
    assert (done.returncode, [line.split()[0] for line in done.stdout.strip().splitlines()[-3:]]) == (
        2,
        ["a", "gone.toml", "b"],
    )
    lines = [json.loads(line) for line in command("run", "a.json", "b.json", "--json").stdout.splitlines()]
    assert lines[1]["result"] == json.loads(command("run", "b.json", "--json").stdout)


def test_a_portfolio_s_table_tells_namesakes_apart_and_gives_each_verdict(command, tmp_path):
    for file, limit in (("a.json", 1000), ("b.json", 0.1)):
        (tmp_path / file).write_text(json.dumps(SHORT | {"name": "Same", "criteria": {"wait.mean": limit}}))
    rows = command("run", "a.json", "b.json", env=os.environ | {"COLUMNS": "200"}).stdout.strip().splitlines()[-2:]
    assert [(row.split()[0], row.split()[-2]) for row in rows] == [("a.json", "meets"), ("b.json", "misses")]


@pytest.mark.filterwarnings("ignore::ResourceWarning")
def test_serial_pool_and_dask_agree_and_lists_travel_with_the_job(tmp_path):
    scenario = SHORT | {"traffic": [*SHORT["traffic"], {"file": tmp_path / "in.csv"}]}

    def study(**where):
        (tmp_path / "in.csv").write_text("time,from,to\n3,1,7\n")
        lose_the_list = {"progress": lambda _: (tmp_path / "in.csv").unlink(missing_ok=True)}
        return hoistway.replicate(scenario, 30, precision=0.12, dispatcher=InTurn, **where, **lose_the_list)

    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    }
    with LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        local_directory=str(tmp_path),
        worker_dashboard_address="127.0.0.1:0",
        **local,
    ) as cluster:
        on_dask = study(cluster=cluster.scheduler_address)
        assert cluster.scheduler.n_tasks >= on_dask.replications
    assert study(workers=1) == study(workers=2) == study(workers=3) == on_dask


def test_a_script_needs_no_main_guard(tmp_path):
    study = f"hoistway.replicate({SHORT}, 3, workers=2, dispatcher=lambda call, cars: cars[0].name)"
    script = f"import hoistway\nfrom math import inf\nprint({study}.replications)"
    (tmp_path / "script.py").write_text(script)
    done = subprocess.run([sys.executable, "script.py"], cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert (done.stdout, done.stderr) == ("3\n", "")


def test_a_killed_worker_s_run_is_tried_again_but_not_for_ever(tmp_path):
    def dies_once(call, cars):
        with suppress(FileExistsError):
            (tmp_path / "died").mkdir()
            os._exit(1)
        return cars[0].name

    def dies_in_a_tall_building(call, cars):
        return os._exit(1) if call.position > 50 else cars[0].name

    survivor = hoistway.replicate(SHORT, 4, dispatcher=dies_once, workers=2)
    assert survivor == hoistway.replicate(SHORT, 4, dispatcher=lambda call, cars: cars[0].name, workers=1)
    tall = SHORT | plain(40)
    entries = hoistway.run_portfolio([tall, SHORT, SHORT], dispatcher=dies_in_a_tall_building, workers=2)
    errors = [str(entry.error) for entry in sorted(entries, key=lambda entry: entry.place)]
    assert (errors[0].startswith("its worker process died 3 times"), errors[1:]) == (True, ["None"] * 2)


def saved_runs(folder):
    for path in folder.rglob("*.study"):
        with suppress(sqlite3.Error), closing(sqlite3.connect(path)) as base:
            return base.execute("select count(*) from runs").fetchone()[0]
    return 0


@pytest.mark.skipif(sys.platform != "linux", reason="needs POSIX signals, and XDG_CACHE_HOME")
@pytest.mark.parametrize("stop", ["SIGKILL", "SIGINT"])
def test_a_study_that_is_killed_halfway_resumes_to_the_same_result(command, tmp_path, stop):
    (tmp_path / "s.json").write_text(json.dumps(scenario := busy_traffic("30min") | {"name": "s"}))
    words = ["run", "s.json", "--replications", "30", "--json", "--workers", "1"]
    with subprocess.Popen(
        [sys.executable, "-m", "hoistway", *words], cwd=tmp_path, stderr=subprocess.DEVNULL
    ) as process:
        while saved_runs(tmp_path) < 10 and process.poll() is None:
            time.sleep(0.005)
        process.send_signal(getattr(signal, stop))
    saved, done = saved_runs(tmp_path), command(*words)
    assert 10 <= saved < 30
    assert f"{saved} runs were saved already" in done.stderr
    assert (done.stdout.strip(), saved_runs(tmp_path)) == (hoistway.replicate(scenario, 30, workers=1).to_json(), 0)


def test_saved_runs_of_another_scenario_list_or_dispatcher_are_not_mixed_in(tmp_path):
    def resumed(scenario, **options):
        seen = []
        hoistway.replicate(scenario, 2, save=tmp_path / "s.study", progress=seen.append, **options)
        return seen[-1].resumed

    listed = SHORT | {"traffic": [*SHORT["traffic"], {"file": tmp_path / "in.csv"}]}
    own = f"{tmp_path}/own.py:choose"
    counts = [resumed(SHORT), resumed(SHORT), resumed(SHORT, seed=1), resumed(busy_traffic("5min", speed=2.1))]
    for number in (1, 1, 2):
        (tmp_path / "in.csv").write_text(f"time,from,to\n3,{number},7\n")
        (tmp_path / "own.py").write_text(f"def choose(call, cars):\n    return cars[{number}].name")
        counts += [resumed(listed), resumed(SHORT, dispatcher=own)]
    assert counts == [0, 2, 0, 0, 0, 0, 2, 2, 0, 0]


def test_a_file_that_is_no_study_is_left_alone(tmp_path):
    (tmp_path / "notes").write_text("Do not lose these. " * 20)
    with pytest.raises(hoistway.InputError, match="notes: cannot keep a study's runs there"):
        hoistway.replicate(SHORT, 2, save=tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "Do not lose these. " * 20
