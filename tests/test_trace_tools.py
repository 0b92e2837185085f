"""Stories, replays, differences, checks and exports."""

import json
import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import hoistway
from hoistway import Arrival, Filter, open_trace
from tests.buildings import random_operation
from tests.helpers import EXAMPLES, busy_traffic, plain

TWO = {"two": [Arrival(0, 0, 4), Arrival(0, 0, 8)]}


@pytest.fixture
def record(tmp_path):
    def record(scenario, name="t", **options):
        hoistway.run(scenario, trace=tmp_path / name, **options)
        return open_trace(tmp_path / name)

    return record


def edited(trace, edit):
    rows = [json.loads(line) for line in trace.path.read_text().splitlines()]
    edit(lambda kind, nth=0: [row for row in rows if row["type"] == kind][nth], rows)
    trace.path.write_text("".join(json.dumps(row) + "\n" for row in rows))
    return open_trace(trace.path)


def test_the_story_of_someone_whom_a_full_car_passes(record):
    trips = {"trips": [Arrival(0, 0, 9), Arrival(3, 4, 6, 80, "staff")]}
    events = record(plain(capacity_persons=1), sources=trips).story(2)
    assert [(event.time, re.sub(r"cost of [\d.]+", "cost", event.text)) for event in events] == [
        (3, "Rider 2 (staff, 80 kg) arrived at 4, bound for 6"),
        (3, "The call went to main-1, at a cost"),
        (8, "main-1 left 0 full, with 75 kg, and passed them on its way to 9"),
        (28, "main-1 had the call, but stopped at 9"),
        (48, "main-1 opened its doors there"),
        (50, "They were aboard main-1 for 6, 47.0 s after they came"),
        (64, "They got out at 6: wait 45.0 s, transit 14.0 s"),
    ]


def test_a_car_that_had_not_reached_them_yet_did_not_pass_them(record):
    # main-2 leaves 0 at 8 s and is level with 7 at 23 s. By then main-1 has opened there, at 13 s.
    trace = record(plain(cars=[{"start": 9}, {}]), sources={"s": [Arrival(0, 0, 9), Arrival(7, 7, 8)]})
    told = [event.text for event in trace.story(2)]
    assert ("main-1 opened its doors there" in told, [text for text in told if "passed" in text]) == (True, [])


def test_a_story_gives_the_cost_of_each_car(record):
    # For idle cars, look's cost is the metres to go over the speed.
    trace = record(plain(dispatcher="look", cars=[{}, {"start": 9}, {"start": 6}]), sources={"s": [Arrival(0, 4, 0)]})
    assert trace.story(1)[1].text == "The call went to main-3, at a cost of 4.0 against main-1 8.0, main-2 10.0"


@settings(max_examples=12)
@given(seed=st.integers())
def test_any_run_replays_obeys_the_laws_and_has_stories(tmp_path_factory, dispatcher, seed):
    scenario, _, trips = random_operation(draw := random.Random(seed), dispatcher)
    path = tmp_path_factory.mktemp("trace") / "t"
    result, trace = hoistway.run(scenario, sources={"trips": trips}, trace=path), open_trace(path)
    assert (trace.replay().same, trace.check()) == (True, [])
    rider = draw.randint(1, len(trips))
    outcome = result.riders["outcome"][result.riders["rider"] == rider][-1]
    last = {"delivered": "They got out", "abandoned": "They gave up", "unserved": "They were unserved"}[outcome]
    assert trace.story(rider)[-1].text.startswith(last)


@pytest.mark.parametrize(
    ("edit", "law", "detail"),
    [
        (lambda row, rows: row("FlightEnded").update(time_us=1), "order", "time went back"),
        (lambda row, rows: rows.remove(row("CarLoaded")), "order", "the message before this"),
        (lambda row, rows: row("CarLoaded").update(cause=10**6), "order", "is not earlier"),
        (lambda row, rows: row("RiderArrived", 1)["payload"]["rider"].update(id=1), "riders", "arrived twice"),
        (lambda row, rows: row("RidersAlighted")["payload"].update(rides=[]), "riders", "never left car:main-1"),
        (lambda row, rows: row("RidersBoarded").update(sender="stop:5"), "riders", "but was at stop:0"),
        (lambda row, rows: row("RidersBoarded")["payload"]["riders"][0].update(weight=1e4), "capacity", "kg"),
        (lambda row, rows: row("RidersBoarded")["payload"].update(space=9), "capacity", "places"),
        (lambda row, rows: row("VisitEnded").update(type="Started"), "doors", "CarDeparted .* still open"),
        (lambda row, rows: row("FlightEnded").update(type="Started"), "doors", "CarOpened .* still flying"),
        (lambda row, rows: row("CarOpened").update(sender="nobody"), "doors", "RidersBoarded while"),
    ],
)
def test_each_planted_violation_is_caught(record, edit, law, detail):
    trace = record(plain(capacity_persons=4), sources=TWO)
    assert trace.check() == []
    assert any(each.law == law and re.search(detail, each.detail) for each in edited(trace, edit).check())


@pytest.mark.parametrize(
    "edit",
    [
        lambda row, rows: row("CarDeparted")["payload"].update(load_kg=1.0),
        lambda row, rows: row("CarDeparted").update(cause=1),
        lambda row, rows: row("CarDeparted").update(time_us=5),
        lambda row, rows: rows.remove(row("CarDeparted")),
    ],
)
def test_a_replay_finds_the_first_message_that_differs(record, edit):
    replay = edited(record(plain(), sources=TWO), edit).replay()
    assert (replay.same, replay.parting.found.type, replay.other_versions) == (False, "CarDeparted", {})
    assert replay.confirmed == replay.parting.found.seq - 1


def test_a_replay_that_fails_says_if_the_versions_differ_and_reading_still_works(record, command):
    def age(row, rows):
        rows[0]["payload"]["made_by"]["hoistway"] = "0.0.1"
        row("AnswerCall")["payload"]["stop"] = "2"

    trace = edited(record(plain(), sources=TWO), age)
    done = command("trace", "replay", trace.path)
    assert (done.returncode, "versions differ: it was recorded with hoistway 0.0.1" in done.stdout) == (1, True)
    assert trace.story(1)[-1].text.startswith("They got out at 4")


def test_diff_shows_where_two_runs_part(record, command):
    outage = {"events": [{"type": "TakeOutOfService", "car": "main-1", "at": 200}]}
    one, same, other = (record(busy_traffic() | top, name) for name, top in (("a", {}), ("b.zst", {}), ("c", outage)))
    found = one.diff(other, context=3)
    assert (one.diff(same), found.theirs.type, found.theirs.time) == (None, "TakeOutOfService", 200)
    assert [each.seq for each in [*found.before, found.ours]] == list(range(found.theirs.seq - 3, found.theirs.seq + 1))
    assert command("trace", "diff", "a", "b.zst").returncode == 0
    done = command("trace", "diff", "a", "c")
    assert (done.returncode, "differ in: events" in done.stdout) == (1, True)


def test_perfetto_has_tracks_slices_counters_and_arrows(record, tmp_path):
    trace = record(plain(), sources=TWO)
    trace.to_perfetto(tmp_path / "p.json")
    events = json.loads((tmp_path / "p.json").read_text())["traceEvents"]

    def having(phase):
        return [each for each in events if each["ph"] == phase]

    cars = [(each["name"], each["ts"] / 1e6, each["dur"] / 1e6) for each in having("X") if each["dur"] > 1]
    assert cars[:3] == [("doors at 0", 0, 8), ("flight to 4", 8, 10), ("doors at 4", 18, 8)]
    assert [each["args"]["riders"] for each in having("C") if each["name"] == "stop:0"] == [1, 2, 1, 0]
    assert {each["args"]["name"] for each in having("M")} >= set(trace.stats().by_recipient)
    caused = [each.seq for each in trace if each.cause]
    assert [each["id"] for each in having("s")] == [each["id"] for each in having("f")] == caused


def test_mermaid_shows_a_window_and_names_stay_text(record):
    trace = record(plain(name="<b>;x#"), sources=TWO)
    lines = trace.to_mermaid(Filter(8, 8)).splitlines()
    assert lines[:2] == ["sequenceDiagram", "    participant a1 as car#58;#60;b#62;#59;x#35;-1"]
    assert [line.split()[2] for line in lines if "->>" in line] == ["VisitEnded", "CarDeparted"]
    with pytest.raises(hoistway.InputError, match="1 to 300 messages"):
        record(busy_traffic()).to_mermaid()


def test_the_commands(command):
    only = ["--trace-only.from", "08:10", "--trace-only.to", "08:11"]
    assert command("run", EXAMPLES / "car_failure.toml", "--trace", "t.zst", *only).returncode == 0
    rows = [json.loads(line) for line in command("trace", "show", "t.zst", "--json").stdout.splitlines()]
    table = command("trace", "show", "t.zst", "--type", "CallMade").stdout.splitlines()[1:]
    assert [int(line.split()[0]) for line in table] == [row["seq"] for row in rows if row["type"] == "CallMade"] != []
    assert "did you mean 'CallMade'" in command("trace", "show", "t.zst", "--type", "CalMade").stderr
    assert command("trace", "show", "t.zst", "--from", "soon").returncode == 2
    assert command("trace", "replay", "t.zst").returncode == 0


def test_a_story_that_names_no_such_stop_is_an_input_error(record):
    trace = edited(
        record(plain(), sources=TWO), lambda row, rows: row("RidersBoarded")["payload"]["riders"][0].update(origin="x")
    )
    with pytest.raises(hoistway.InputError, match="does not fit the building"):
        trace.story(1)
