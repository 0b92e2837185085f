import json
import math
import tomllib

import numpy as np
import pytest

import hoistway
from hoistway import Building, Group, InputError, Scenario, Traffic
from tests.helpers import plain

GOOD = """\
name = "Büro"
duration = "10min"

[building]
floors = 6

[[groups]]
cars = 2

[[traffic]]
per_hour = 300
"""


def run_file(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return hoistway.run(path)


def test_toml_json_and_python_are_one_scenario(tmp_path):
    built = Scenario(
        name="Büro",
        duration=600,
        building=Building(floors=np.int64(6)),
        groups=[Group(cars=2)],
        traffic=[Traffic(mean_interval="12s")],
    )
    expected = hoistway.run(built)
    assert expected.counts.delivered > 30
    assert run_file(tmp_path / "a.json", json.dumps(tomllib.loads(GOOD))) == expected
    for encoding in ("utf-8", "utf-8-sig", "utf-16", "cp1252"):
        assert run_file(tmp_path / "a.toml", GOOD.replace("\n", "\r\n").encode(encoding)) == expected


@pytest.mark.parametrize("typed", [5400, "5400", "5400s", "90min", "1.5h", "1h 30min", "1:30:00", "90 Minutes"])
def test_lengths_of_time(typed):
    assert hoistway.run(plain(top={"duration": typed})).ended == 5400


def test_bare_times_and_numbers_as_stop_names(tmp_path):
    text = """
    start = 08:00:00
    duration = 01:00:00
    building = { floors = 4, lobby = 2 }
    groups = [{ serves = [0, "1..3"], jerk = inf }]
    traffic = [{ schedule = [{ from = 08:30:00, to = "08:40", pattern = "up_peak", per_hour = 3000 }] }]
    """
    riders = run_file(tmp_path / "a.toml", text).riders
    assert 1800 <= riders["arrived"].min() < 1820 < 2380 < riders["arrived"].max() < 2400
    assert np.mean(riders["origin"] == "2") > 0.75


POSITIVE = ["cars", "speed", "acceleration", "deceleration", "jerk", "capacity_kg", "capacity_persons"]
PAUSES = ["door_open", "door_close", "door_dwell", "transfer_time", "start_delay"]
WRONG = [0, -1, math.nan, math.inf, "fast", True]


@pytest.mark.parametrize("key", POSITIVE + PAUSES)
def test_group_values_are_checked_in_python_too(key):
    for value in WRONG:
        if (key, value) != ("jerk", math.inf) and (key in POSITIVE or value != 0):
            with pytest.raises(InputError, match=rf"^scenario: groups\[0\]\.{key}: must be .*, not {value!r}$"):
                hoistway.run(Scenario(building=Building(floors=3), groups=[Group(**{key: value})]))


@pytest.mark.parametrize("value", WRONG)
def test_other_values_are_checked(value):
    for place, change in {
        "duration": {"duration": value},
        "building.floors": {"building": {"floors": value}},
        "building.floor_height": {"building": {"floors": 3, "floor_height": value}},
        "per_hour": {"traffic": [{"per_hour": value}]},
        "mean_interval": {"traffic": [{"mean_interval": value}]},
        r"weight\[1\]": {"traffic": [{"per_hour": 1, "weight": [60, value]}]},
    }.items():
        with pytest.raises(InputError, match=f"{place}: "):
            hoistway.run(plain(top={"duration": 60} | change))


def stops(*pairs):
    return {"building": {"stops": [{"name": name, "position": position} for name, position in pairs]}}


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"durration": 5}, "unknown key 'durration'; did you mean 'duration'?"),
        ({"groups": [{}, {"sped": 2}]}, "groups[1]: unknown key 'sped'; did you mean 'speed'?"),
        (
            {"traffic": [{"schedule": [{"form": 0}]}]},
            "traffic[0].schedule[0]: unknown key 'form'; did you mean 'from'?",
        ),
        ({"groups": {"cars": 2}}, "in TOML, write [[groups]]"),
        ({"groups": [{"dispatcher": "ETD"}]}, "groups[0].dispatcher: unknown dispatcher 'ETD'; did you mean 'etd'?"),
        ({"groups": [{"serves": ["0", "5..10"]}]}, "groups[0].serves: unknown stop '10'"),
        ({"groups": [{"serves": ["0"]}]}, "groups[0].serves: a car needs at least two stops"),
        ({"groups": [{"name": "a"}, {"name": "a"}]}, "'a' is used twice"),
        ({"groups": [{"cars": 300}, {"cars": 300}]}, "600 cars, and the limit is 500"),
        ({"building": {}}, "building: give floors or stops"),
        ({"building": {"floors": 10**9}}, "building.floors: must be at most 1,000"),
        ({"building": {"floors": 3, "lobby": "G"}}, "building.lobby: unknown stop 'G'; choose from 0, 1, 2"),
        (stops(("G", 0), ("M", 0.0)), "building.stops: 'G' and 'M' are at the same height"),
        (stops(("G", 0), ("g", 4)), "'g' is used twice"),
        (stops(("G", 0), ("1", math.nan)), "building.stops[1].position: must be"),
        (stops(("G", 0), ("\x1b[2J", 4)), "building.stops[1].name: the name '\\x1b[2J' holds a control character"),
        ({"warmup": "2h"}, "warmup: warmup (7200 s) and cooldown (0 s) leave nothing to measure"),
        ({"warmup": 20, "cooldown": 40}, "cooldown: "),
        ({"warmup": "-5min"}, "warmup: must be from 0 to"),
        ({"warmup": "08:10"}, "warmup: '08:10' could be hours or minutes"),
        ({"building": {"floors": 3, "duration": 5}}, "'duration' belongs at the top"),
        ({"groups": [{"serves": ["5-9"]}]}, "a range is written '5..9'"),
        ({"groups": [{"parking": "lobbby"}]}, "groups[0].parking: unknown parking policy 'lobbby'"),
        (
            {"groups": [{"parameters": {"joiner": 1}}]},
            "groups[0].parameters: unknown key 'joiner'; did you mean 'joiners'?",
        ),
        ({"groups": [{"parameters": {"joiners": -1}}]}, "groups[0].parameters.joiners: must be at least 0"),
        ({"seed": -1}, "seed: must be at least 0, not -1"),
        ({"duration": None, "traffic": [{"per_hour": 5}]}, "traffic[0]: random traffic never ends"),
        ({"traffic": [{"pattern": "mixed"}]}, "traffic[0]: give a rate"),
        ({"traffic": [{"pattern": "uppeak"}]}, "traffic[0].pattern: unknown pattern 'uppeak'; did you mean 'up_peak'?"),
        ({"traffic": [{"per_hour": 5, "mean_interval": 5}]}, "not both"),
        ({"traffic": [{"per_hour": 1e11}]}, "the limit is 20,000,000"),
        ({"traffic": [{"schedule": [{"from": 9, "to": 3}]}]}, "traffic[0].schedule[0]: a period must end after it"),
        ({"traffic": [{"file": "gone.csv"}]}, "traffic[0].file: there is no file 'gone.csv'"),
        ({"traffic": [{"file": "a.csv", "per_hour": 5}]}, "per_hour does not go with file"),
        ({"busy_periods": {"sets": {"low": ["stop:99"]}}}, "busy_periods.sets.low: unknown station 'stop:99'"),
        ({"busy_periods": {"sets": {"waiting": ["stop:1"]}}}, "already a target named 'waiting'"),
        ({"busy_periods": {"sets": {"low": "stop:1"}}}, "busy_periods.sets.low: must be a list, not 'stop:1'"),
    ],
)
def test_a_mistake_is_named(change, message):
    with pytest.raises(InputError) as caught:
        hoistway.run(plain(top={"duration": 60} | change))
    assert message in str(caught.value)


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.toml", "[building]\nfloors = = 3", "a.toml: this is not valid TOML: .*line 2"),
        ("a.toml", "", "a.toml: the key 'building' is missing"),
        ("a.toml", "a = " + "[" * 5000, "not valid TOML"),
        ("a.json", '{\n"building": }', "a.json: this is not valid JSON: .*line 2"),
        ("a.json", '{"seed": 1, "seed": 2}', "'seed' is given twice"),
        ("a.json", "[]", "must be a table"),
    ],
    ids=range(6),
)
def test_a_broken_file_is_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        run_file(tmp_path / name, content)
