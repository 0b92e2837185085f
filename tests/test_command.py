import csv
import json
import os
import random
import signal
import subprocess
import sys
import time
import tomllib

import jsonschema
import pytest

from tests.helpers import EXAMPLES, plain

ENDLESS = plain(cars=4, top={"duration": "300d", "traffic": [{"per_hour": 600}]})
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and terminals")


@pytest.fixture
def save(tmp_path):
    def save(scenario, riders=None):
        if riders:
            (tmp_path / "in.csv").write_text(f"time,origin,destination,class\n{riders}", encoding="utf-8")
            scenario = scenario | {"traffic": [{"file": "in.csv"}]}
        (tmp_path / "s.json").write_text(json.dumps(scenario))
        return "s.json"

    return save


def test_the_office_example(command):
    done = command("run", EXAMPLES / "office.toml")
    assert (done.returncode, done.stderr) == (0, "")
    assert all(word in done.stdout for word in ("Head office", "Wait", "Journey", "Busy periods", "executive_floors"))
    assert "overloaded" not in done.stdout


def test_json_and_the_rider_table(command, save, tmp_path):
    done = command("run", save(plain(), "0.000001,1,2,staff\n50,3,3,staff"), "--json", "--riders", "out.csv")
    result = json.loads(done.stdout)
    assert result["riders"] == {"arrived": 2, "delivered": 1, "abandoned": 0, "unserved": 1}
    for measure, seconds in {"wait": 4, "transit": 12, "time_to_destination": 16}.items():
        assert result[measure].items() >= dict.fromkeys(["mean", "p50", "p90", "p95", "max"], seconds).items()
    period = {"order": 1, "count": 1, "mean": 18, "max": 18, "time_share": 0.36, "open_for": None}
    assert result["busy_periods"][0] == {"target": "building", "class": None} | period
    assert (tmp_path / "out.csv").read_text().splitlines() == [
        "rider,leg,class,origin,destination,weight,car,arrived,boarded,alighted,wait,transit,outcome,reason,group,bound_for",
        "1,1,staff,1,2,75.0,main-1,0.000001,6.000001,18.000001,4.000000,12.000000,delivered,,main,2",
        "2,1,staff,3,3,75.0,,50.000000,,,,,unserved,same_stop,,3",
    ]


def test_an_overloaded_building_is_called_so(command, save):
    done = command("run", save(plain(top={"duration": 600, "traffic": [{"per_hour": 3000}]})))
    assert "The building is overloaded" in done.stdout


def test_a_terminal_without_unicode_still_gets_a_summary(command, save):
    done = command("run", save(plain(top={"name": "Büro"}), "0,0,1,a"), env=os.environ | {"PYTHONIOENCODING": "ascii"})
    assert (done.returncode, done.stdout[:4]) == (0, "B?ro")


def test_names_stay_text(command, save, tmp_path):
    stops = [{"name": "-1", "position": -4}, {"name": "=1+1", "position": 0}]
    scenario = plain(name="@[/b]", top={"name": "[red]:smile:", "building": {"stops": stops}})
    done = command("run", save(scenario, '0,-1,=1+1,"-2+3,""x"""'), "--riders", "out.csv")
    assert done.stdout.startswith("[red]:smile:")
    (row,) = csv.DictReader((tmp_path / "out.csv").read_text().splitlines())
    assert [row[key] for key in ("origin", "destination", "car", "class")] == ["-1", "'=1+1", "'@[/b]-1", '\'-2+3,"x"']


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["gone.toml"], "gone.toml: cannot read it: No such file"),
        (["."], "is not a regular file"),
        (["s.json", "--seed", "-1"], "seed"),
        (["s.json", "--seed", "x"], "--seed"),
        (["s.json", "--jsno"], "--jsno"),
        (["s.json", "--riders", "no/folder.csv"], "folder.csv: cannot write it"),
        (["s.json", "--riders", "in.csv"], "in.csv: is an input of this run"),
        ([], "SCENARIO"),
    ],
)
def test_bad_input_gets_status_2_and_one_line(command, save, arguments, message):
    save(plain(), "0,0,1,a")
    done = command("run", *arguments)
    assert (done.returncode, done.stdout, len(done.stderr.splitlines())) == (2, "", 1)
    assert message in done.stderr


@posix_only
@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_ends_cleanly_and_keeps_the_old_file(save, tmp_path, stop):
    (tmp_path / "out.csv").write_text("old")
    words = [sys.executable, "-m", "hoistway", "run", save(ENDLESS), "--riders", "out.csv"]
    with subprocess.Popen(words, cwd=tmp_path, stderr=subprocess.PIPE, text=True) as process:
        while not list(tmp_path.glob(".*.part")) and process.poll() is None:
            time.sleep(0.02)
        time.sleep(0.2)
        process.send_signal(stop)
        assert (process.communicate(timeout=30)[1], process.returncode) == ("hoistway: interrupted\n", 130)
    assert {path.name for path in tmp_path.iterdir()} == {"s.json", "out.csv"}
    assert (tmp_path / "out.csv").read_text() == "old"


@posix_only
def test_a_long_run_shows_progress_on_a_terminal(save, tmp_path):
    ours, theirs = os.openpty()
    words = [sys.executable, "-m", "hoistway", "run", save(ENDLESS)]
    with subprocess.Popen(words, cwd=tmp_path, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        screen = b""
        while b"%" not in screen:
            screen += os.read(ours, 1000)
        process.kill()
    os.close(ours)
    assert b"Simulating" in screen


@pytest.mark.parametrize("example", ["hotel.toml", "survey.toml"])
def test_written_traffic_runs_to_the_same_result(command, example):
    assert command("traffic", EXAMPLES / example, "--seed", 4, "-o", "list.csv").returncode == 0
    direct = command("run", EXAMPLES / example, "--seed", 4, "--json")
    listed = command("run", EXAMPLES / example, "--seed", 4, "--json", "--traffic", "list.csv")
    assert (listed.stdout, listed.stderr) == (direct.stdout, "")
    assert json.loads(direct.stdout)["riders"]["delivered"] > 300


def test_it_does_so_even_where_lists_tie_and_names_are_guarded(command, save, tmp_path):
    draw = random.Random(1)
    for name in "ab":
        rows = (f"{draw.randrange(200)},{draw.randrange(5)},{draw.randrange(-1, 0)},={name}\n" for _ in range(150))
        (tmp_path / f"{name}.csv").write_text("time,from,to,class\n" + "".join(rows))
    both = {"building": {"floors": 5, "basements": 1}, "traffic": [{"file": "a.csv"}, {"file": "b.csv"}]}
    written = command("traffic", save(plain(top=both, cars=3))).stdout
    (tmp_path / "list.csv").write_text(written)
    assert ",-1,75.0,'=a\n" in written
    assert (
        command("run", "s.json", "--json").stdout == command("run", "s.json", "--json", "--traffic", "list.csv").stdout
    )


def test_the_starter_runs_and_overwrites_nothing(command, tmp_path):
    assert command("init").returncode == 0
    done = command("run", "scenario.toml")
    assert (done.returncode, done.stderr, "up-peak theory" in done.stdout) == (0, "", True)
    (tmp_path / "scenario.toml").write_text("mine")
    assert (command("init").returncode, (tmp_path / "scenario.toml").read_text()) == (2, "mine")


def test_the_schema_accepts_the_examples_and_refuses_mistakes(command):
    validator = jsonschema.Draft202012Validator(json.loads(command("schema").stdout))
    for path in EXAMPLES.glob("*.toml"):
        validator.validate(tomllib.loads(path.read_text(encoding="utf-8")))
    assert not validator.is_valid({"building": {"floors": 5}, "groups": [{"sped": 2}]})
    assert not validator.is_valid({"building": {"floors": 5}, "groups": [{"speed": -2}]})
