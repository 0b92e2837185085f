"""Recording a run, and reading it back."""

import json
import math
import os
import re
import subprocess
import sys

import duckdb
import pytest

import hoistway
from hoistway import Filter, commands, open_trace
from hoistway.actors.messages import CallMade, RidersAlighted
from hoistway.runtime import Actor, Foreign, Message, on, subscribes
from tests.helpers import EXAMPLES, ROOT, busy_traffic, plain

ONE = {"one": [hoistway.Arrival(0, 3, 8)]}


@pytest.fixture(params=["t.jsonl", "t.jsonl.zst"])
def path(request, tmp_path):
    return tmp_path / request.param


def record(path, scenario, **options):
    hoistway.run(scenario, trace=path, **options)
    return open_trace(path)


def test_tracing_changes_no_result_and_keeps_every_message_as_it_was(path, dispatcher):
    events = [commands.ChangeCar("main-1", jerk=math.inf, speed=1, at=100)]
    scenario, seen = busy_traffic("5min", dispatcher=dispatcher) | {"events": events}, []
    assert hoistway.run(scenario, trace=path) == hoistway.run(scenario, observer=seen.append) == hoistway.run(scenario)
    assert list(open_trace(path)) == seen
    assert [each.seq for each in seen] == list(range(1, len(seen) + 1))


def test_the_same_run_gives_the_same_bytes_in_any_process_and_hosting(tmp_path, command):
    hoistway.run(EXAMPLES / "car_failure.toml", trace=tmp_path / "a", own_tasks=True)
    command("run", EXAMPLES / "car_failure.toml", "--trace", "b", env=os.environ | {"PYTHONHASHSEED": "7"})
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_why_follows_causes_through_messages_and_timers(path):
    trace = record(path, plain(), sources=ONE)
    boarded = next(trace.messages(Filter(types="RidersBoarded")))
    assert [(each.time, each.sender, each.type) for each in trace.why(boarded.seq)] == [
        (0, "outside", "Started"),
        (0, "source:one", "RiderDue"),
        (0, "source:one", "RiderArrived"),
        (0, "stop:3", "CallMade"),
        (0, "dispatcher:main", "AnswerCall"),
        (8, "car:main-1", "FlightEnded"),
        (8, "car:main-1", "BoardingOffered"),
        (10, "stop:3", "RidersBoarded"),
    ]
    assert [each.type for each in trace.why(boarded.seq, depth=2)] == ["BoardingOffered", "RidersBoarded"]
    with pytest.raises(hoistway.InputError, match="no message number 999"):
        trace.why(999)


@pytest.mark.parametrize(
    ("only", "wanted"),
    [
        (Filter(start=100, end=200), lambda each: 100 <= each.time <= 200),
        (Filter(actors="car:main-2"), lambda each: "car:main-2" in (each.sender, each.recipient)),
        (
            Filter(types=[CallMade, "Park"], end=200),
            lambda each: each.type in ("CallMade", "Park") and each.time <= 200,
        ),
        (Filter(riders=7), lambda each: re.search(r"(\bid|ticket)=7,|tickets=\[(\d+, )*7\b", repr(each.message))),
    ],
)
def test_a_filter_does_the_same_when_recording_and_when_reading(tmp_path, only, wanted):
    scenario = busy_traffic("5min", dispatcher="destination")
    whole, part = record(tmp_path / "a", scenario), record(tmp_path / "b", scenario, trace_only=only)
    assert list(whole.messages(only)) == list(part) == list(filter(wanted, whole)) != []
    assert part.replay().confirmed == whole.stats(only).messages
    with pytest.raises(hoistway.InputError, match="recorded with a filter"):
        part.check()


def test_json_tools_read_it_as_it_is(path):
    result = hoistway.run(busy_traffic("3h") | {"events": [commands.CloseStop(4, at="170min")]}, trace=path)
    query = "select count(*), max(payload.rider.weight::double) from read_ndjson(?) where type = 'RiderArrived'"
    assert duckdb.execute(query, [str(path)]).fetchone() == (result.counts.arrived, result.riders["weight"].max())


class Cheer(Message, frozen=True):
    loudness: float
    riders: tuple[int, ...] = ()


class Fan(Actor):
    @subscribes(RidersAlighted)
    def watch(self, alighted):
        self.cancel(self.after(1, Cheer(0.0)))
        self.after(2, Cheer(math.inf, (self.next_serial("rider"),)))

    @on(Cheer)
    async def cheer(self, _):
        self.send("operator", commands.HoldDoors("main-1", 1.0))


async def test_a_run_with_a_program_s_own_code_and_input_replays_without_them(path):
    def pick(call, cars):
        return {car.name: car.estimated_wait if car.heading else math.inf for car in cars if car.can_serve}

    sources = {"mine": (hoistway.Arrival(20 * n, 1, 5) for n in range(9))}
    async with hoistway.open_simulation(busy_traffic("5min"), trace=path, dispatcher=pick, sources=sources) as sim:
        await sim.run_until(30)
        sim.runtime.add("fan", Fan())
        await sim.spawn(9, 0)
        await sim.send(commands.TakeOutOfService("main-2", at=70))
        await sim.step_until(lambda each: each.type == "CarOpened")
        await sim.change_traffic("mixed", per_hour=300)
        await sim.finish()
    trace = open_trace(path)
    replay = await trace.replay_async()
    assert (replay.same, replay.confirmed) == (True, trace.stats().messages)
    assert trace.check() == []
    foreign, typed = (next(open_trace(path, types).messages(Filter(types=Cheer))).message for types in ([], [Cheer]))
    assert isinstance(foreign, Foreign)
    assert foreign.fields == {"loudness": "inf", "riders": list(typed.riders)}
    assert typed.loudness == math.inf


def test_a_trace_needs_neither_its_files_nor_its_code_and_runs_none(tmp_path):
    (tmp_path / "in.csv").write_text("time,from,to,badge\n0,1,2,secret\n9,4,0,secret\n")
    marker = tmp_path / "ran"
    (tmp_path / "d.py").write_text(f"open({str(marker)!r}, 'w').close()\nfirst = lambda call, cars: cars[0].name")
    scenario = plain(top={"traffic": [{"file": tmp_path / "in.csv"}]}, dispatcher=f"{tmp_path}/d.py:first")
    trace = record(tmp_path / "t", scenario)
    marker.unlink()
    (tmp_path / "in.csv").unlink()
    assert (trace.replay().same, trace.check(), len(trace.story(2)) > 3, marker.exists()) == (True, [], True, False)
    assert str(tmp_path) not in (tmp_path / "t").read_text()


def test_the_last_messages_come_with_a_failure(path, command, tmp_path):
    (tmp_path / "d.py").write_text("def bad(call, cars):\n    return 1 / 0")
    with pytest.raises(hoistway.SimulationError) as caught:
        hoistway.run(plain(), sources=ONE, dispatcher=f"{tmp_path}/d.py:bad", keep_last=3, trace=path)
    assert [each.type for each in caught.value.recent] == ["RiderArrived", "PopulationChanged", "CallMade"]
    assert (open_trace(path).complete, open_trace(path).replay().same) == (True, True)
    done = command("run", EXAMPLES / "hotel.toml", "--dispatcher", "d.py:bad", "--keep-last", "2")
    assert (done.returncode, len(done.stderr.splitlines())) == (1, 3)


@pytest.mark.parametrize("share", [0.3, 0.7, 0.99])
def test_a_trace_that_is_cut_short_is_read_as_far_as_it_goes(path, share):
    whole = list(record(path, busy_traffic()))
    path.write_bytes(path.read_bytes()[: int(share * path.stat().st_size) - 8])
    trace = open_trace(path)
    with pytest.warns(hoistway.IncompleteTraceWarning):
        part, replay, broken = list(trace), trace.replay(), trace.check()
    assert part == whole[: len(part)]
    assert len(part) > (share - 0.15) * len(whole)
    assert (trace.complete, replay.same, replay.confirmed, broken) == (False, True, len(part), [])


def test_a_killed_run_leaves_a_trace(path, command):
    program = (
        "import hoistway, os, sys\n"
        "hoistway.run(sys.argv[1], trace=sys.argv[2], observer=lambda each: each.seq == 5000 and os._exit(9))"
    )
    assert subprocess.run([sys.executable, "-c", program, EXAMPLES / "office.toml", path]).returncode == 9
    done = command("trace", "stats", path)
    assert (done.returncode, "incomplete" in done.stderr) == (0, True)
    assert int(re.search(r"([\d,]+) messages", done.stdout)[1].replace(",", "")) > 4000


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs a device that is always full")
def test_a_full_disk_is_one_message(command):
    done = command("run", EXAMPLES / "hotel.toml", "--trace", "/dev/full")
    assert (done.returncode, done.stderr.count("\n"), "No space left" in done.stderr) == (1, 1, True)


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: b"", "not a Hoistway trace"),
        (lambda data: b'{"a": 1}\n', "not a Hoistway trace"),
        (lambda data: bytes(range(256)) * 9, "not a Hoistway trace"),
        (lambda data: data.replace(b'"version":1', b'"version":2'), "has format 2, and this release reads up to 1"),
        (lambda data: data.replace(b'{"seq":9,', b'{"seq":9;'), r"line \d+ is damaged"),
        (lambda data: data.replace(b'"part":"', b'"part":"AAAA'), "not a Hoistway snapshot"),
        (lambda data: data.replace(b'{"seq":9,', b'{"seq":9999999999999999999999,'), r"line \d+ is damaged"),
        (lambda data: b"\x28\xb5\x2f\xfd" + data, "compression is damaged"),
    ],
)
def test_a_bad_file_gets_one_clear_message(tmp_path, spoil, complaint):
    record(path := tmp_path / "t", plain(), sources=ONE)
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(hoistway.InputError, match=f"^{re.escape(str(path))}: .*{complaint}"):
        open_trace(path).replay()


def test_a_trace_never_replaces_an_input(tmp_path):
    (tmp_path / "s.toml").write_text("building.floors = 3")
    with pytest.raises(hoistway.InputError, match="is an input of this run"):
        hoistway.run(tmp_path / "s.toml", trace=tmp_path / "s.toml")


def test_format_1_still_opens():
    trace = open_trace(ROOT / "tests/data/formats/trace-1.jsonl")
    raw = [json.loads(line) for line in trace.path.read_text().splitlines()]
    assert [(each.seq, each.type) for each in trace] == [(row["seq"], row["type"]) for row in raw if row["seq"]]
    assert not [each for each in trace if isinstance(each.message, Foreign)]
    assert (trace.complete, trace.check(), trace.scenario.name) == (True, [], "Format 1")
    assert trace.story(1)[-1].text.startswith("They got out")
