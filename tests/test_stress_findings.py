"""The smallest case of each kind of fault that `tests/stress` has shown."""

import base64
import json
import math
import time
import tracemalloc

import pytest
from msgspec import Struct

import hoistway
from hoistway import Arrival, InputError, commands, open_simulation, open_snapshot, open_trace
from hoistway.runtime.packing import pack, unpack
from hoistway.runtime.trace.format import zstd
from hoistway.viewer.recording import Recording
from tests.helpers import plain

ONE = {"traffic": [{"riders": [{"time": 0, "origin": 3, "destination": 8}]}]}
TINY_STEP = {"0": 0, "1e-320": 600, "60": 600}


@pytest.fixture(autouse=True)
def in_its_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


# Scenarios


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"a` - at `$.b": 1}, r"scenario: unknown key 'a` - at `\$\.b'"),
        ({"events": [{"type": "a` - at `$.b"}]}, r"events\[0\]\.type: unknown command 'a` - at `\$\.b'"),
        ({"classes": {"\x1b[2J\n": {"space": 0}}}, r"classes\.\\x1b\[2J\\n\.space: must be at least 0\.1"),
        ({"classes": {"x" * 5000: {"space": 0}}}, r"classes\.x{382}\.\.\.x{300,400}\.space: must be at least"),
        ({"\ud800": 1}, r"'\\ud800' holds half of a Unicode character"),
        ({"criteria": {"by_class.\ud800": 1}}, "criteria: unknown measure"),
        ({"start": "2025-02-30 08:00"}, "start: '2025-02-30' is not a date"),
        ({"groups": [{"efficiency": 5e-324}]}, r"efficiency: must be at least 0\.001"),
        ({"traffic": [{"file": "x" * 5000}]}, "file: there is no file"),
        ({"groups": [{"dispatcher": "x" * 5000 + ".py:f"}]}, "dispatcher: there is no file"),
        ({"traffic": [{"matrix": "a\0", "per_hour": 1}]}, "name cannot hold a NUL"),
        ({"building": {"floors": 1000}, "traffic": [{"per_hour": 1}] * 201}, "come to 201,000,000, and the limit"),
    ],
)
def test_an_odd_scenario_gets_one_clear_line(change, complaint):
    with pytest.raises(InputError, match=complaint):
        hoistway.run(plain(top=change))


def test_a_written_list_may_be_empty():
    assert hoistway.run(plain(top={"traffic": [{"riders": []}]})).counts.arrived == 0


def test_points_of_a_profile_within_one_microsecond_are_a_step():
    step, flat = ({"traffic": [{"profile": profile}]} for profile in (TINY_STEP, {"0": 600, "60": 600}))
    assert hoistway.run(plain(top=step)) == hoistway.run(plain(top=flat))


# Tables


def source_from(tmp_path, key, text):
    (tmp_path / "t.csv").write_text(text)
    (source,) = hoistway.sources_of(plain(top={"traffic": [{key: "t.csv"}]})).values()
    return source


@pytest.mark.parametrize(
    "text",
    [
        "time,end,count\n0,300,10",
        "time (min),end,count\n0,5,10",
        "time (s),end (min),count\n0,5,10",
        "time (min);end;count\n0,0;5,0;10",
        "time (mm:ss),end,count\n00:00,05:00,10",
    ],
)
def test_a_survey_s_end_is_read_as_its_time_is(tmp_path, text):
    assert source_from(tmp_path, "survey", text).state.settings.profile == ((0, 0), (0, 120), (300, 120), (300, 0))


@pytest.mark.parametrize(
    ("key", "text", "complaint"),
    [
        ("survey", "time,end,count\n0,soon,1", r"line 2, column 2 \(end\): 'soon' is not a number"),
        ("survey", "time,end,count\n0,inf,1", r"line 2, column 2 \(end\): must be from 0 to"),
        ("survey", "time,end,count\n60,30,1", "line 2.*a slot must end after it starts"),
        ("survey", "time (s),count\n0,1\n1e-320,1", "line 3.*overlaps"),
        ("file", "time (d),from,to\n1e308,0,1", r"line 2, column 1 \(time\): must be from 0 to"),
        ("file", "time,from,to\n8:00" + " " * 100_000 + "x,0,1", "line 2.*is not a time"),
    ],
    ids=range(6),
)
def test_an_odd_cell_is_named_at_once(tmp_path, key, text, complaint):
    began = time.process_time()
    with pytest.raises(InputError, match=complaint):
        source_from(tmp_path, key, text)
    assert time.process_time() - began < 2


# Snapshots


async def test_a_building_of_more_than_64_stops_is_saved_forked_and_traced():
    scenario = plain(100, {"seed": 2**100, "traffic": [{"riders": [{"time": 0, "origin": 99, "destination": 70}]}]})
    async with open_simulation(scenario) as sim:
        await sim.run_until(1)
        await sim.save("s")
        async with sim.fork() as fork:
            assert await fork.finish() == (result := await sim.finish())
    async with open_snapshot("s", trace="t") as sim:
        assert await sim.finish() == result
    assert (result.wait.mean, (await open_trace("t").replay_async()).same) == (2 * 99 + 2, True)


class Wide(Struct):
    masks: tuple[int, ...]
    either: str | int
    log: bytearray
    anything: dict


def test_wide_integers_come_back_exactly():
    state = Wide((2**64, -(2**63) - 1, 2**71, -(2**71), 5), 2**999, bytearray(b"\0"), {1: 2**64, 2: math.inf})
    assert unpack(pack(state, "it"), Wide, "it") == state


async def test_opening_a_small_snapshot_takes_little_memory():
    async with open_simulation(plain()) as sim:
        await sim.save("s")
    tracemalloc.start()
    try:
        async with open_snapshot("s"):
            assert tracemalloc.get_traced_memory()[1] < 20e6
    finally:
        tracemalloc.stop()


def changed(snapshot, path, value):
    """With a checksum that is right."""

    def put(holder, key, *rest):
        if isinstance(holder, bytes):
            return pack(put(unpack(holder, dict, "it"), key, *rest), "it")
        holder[key] = put(holder[key], *rest) if rest else value
        return holder

    first, _, packed = snapshot.partition(b"\n")
    return first + b"\n" + zstd.compress(put(zstd.decompress(packed), *path))


STATES = "saved", "states"


@pytest.mark.parametrize(
    ("path", "value", "complaint"),
    [
        (("setup", "scenario", "building", "lobby"), "G", "building.lobby: unknown stop 'G'"),
        (("setup", "sources", "riders", "columns", "times"), b"\0", "source 'riders'"),
        ((*STATES, "operator", "cars", "main-1", "motion", "speed"), math.nan, "main-1 has a limit"),
        ((*STATES, "car:main-1", "spec", "name"), "other", "main-1 is not the car"),
        ((*STATES, "car:main-1", "at"), 10, "main-1 is outside the building"),
        ((*STATES, "car:main-1", "specs"), [], "main-1 has lost its history"),
        ((*STATES, "car:main-1", "flights"), b"\0", "a record of main-1 is cut short"),
        ((*STATES, "recorder", "classes"), {}, "a record of the recorder has an unknown class"),
    ],
)
async def test_a_snapshot_whose_content_is_wrong_is_refused_by_name(tmp_path, path, value, complaint):
    async with open_simulation(plain(top=ONE)) as sim:
        await sim.run_until(100)
        await sim.save(file := tmp_path / "s")
    file.write_bytes(changed(file.read_bytes(), path, value))
    with pytest.raises(InputError, match=f"^s: the snapshot is damaged.*{complaint}"):
        async with open_snapshot("s"):
            pass


# Traces


def trace_with(tmp_path, kind, edit):
    hoistway.run(plain(top=ONE), trace=(path := tmp_path / "t"))
    lines = [json.loads(line) for line in path.read_text().splitlines()]
    edit(line := next(line for line in lines if line["type"] == kind))
    path.write_text("".join(f"{json.dumps(each)}\n" for each in lines))
    return path, line["seq"]


def test_a_wrong_setup_names_the_trace(tmp_path):
    def edit(line):
        part = changed(base64.b64decode(line["payload"]["part"]), ("setup", "scenario", "building", "lobby"), "G")
        line["payload"]["part"] = base64.b64encode(part).decode()

    path, _ = trace_with(tmp_path, "SetupPart", edit)
    for read in (open_trace(path).check, open_trace(path).story, open_trace(path).replay, lambda: Recording(path)):
        with pytest.raises(InputError, match=r"/t: .*unknown stop 'G'"):
            read()


def test_the_viewer_refuses_a_stop_that_is_not_there(tmp_path):
    path, seq = trace_with(tmp_path, "CarOpened", lambda line: line["payload"].update(stop="G"))
    with pytest.raises(InputError, match=f"message {seq} names 'G'"):
        Recording(path)


def test_a_damaged_payload_is_named_by_its_message(tmp_path):
    path, seq = trace_with(tmp_path, "CallMade", lambda line: line["payload"].update(stop="here"))
    path.write_bytes(path.read_bytes().replace(b'"here"', b'"\xff"'))
    for read in (lambda: list(open_trace(path)), lambda: Recording(path).why(seq)):
        with pytest.raises(InputError, match=f"/t: message {seq} is damaged"):
            read()


# Actors


@pytest.mark.parametrize(("dispatcher", "trip", "wait"), [("etd", (0, 1), 0), ("lookahead", (1, 0), 11)])
def test_a_car_button_pressed_in_an_open_car_that_has_no_heading(dispatcher, trip, wait):
    """The doors are open until 7 s and shut at 9 s. The next floor is reached at 13 s."""
    events = [commands.HoldDoors("main-1", 1, at=1), commands.PressCarButton("main-1", 1, at=1)]
    scenario = plain(2, {"events": events}, dispatcher=dispatcher)
    assert hoistway.run(scenario, sources={"one": [Arrival(2, *trip)]}).wait.mean == wait


async def test_a_busy_period_that_opens_as_the_run_ends_is_the_same_in_a_fork():
    async with open_simulation(plain(top=ONE | {"events": [commands.CloseStop(3, at=0)]})) as sim:
        await sim.run_until(0)
        async with sim.fork() as fork:
            assert await fork.finish() == await sim.finish()
