"""The commands that make many runs."""

import json
import re
import tomllib
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import msgspec
from cyclopts import Parameter

from hoistway.cli.outputs import AsJson, Report, reporting, show
from hoistway.cli.placing import HERE, Placing
from hoistway.cli.terminal import printable, say, utf8_stdout
from hoistway.inputs.criteria import Criteria, given_limits
from hoistway.inputs.errors import InputError, in_file
from hoistway.inputs.loading import load_scenario
from hoistway.inputs.plan import make_plan
from hoistway.inputs.times import parse_length
from hoistway.output import csv_cell, replacing
from hoistway.studies import Entry, capacity, comparison, portfolio, sizing, sweeps
from hoistway.studies.replication import USUAL_REPLICATIONS
from hoistway.studies.runner import Where

_MOST_IN_A_RANGE = 10_000


def compare(
    scenarios: list[Path],
    /,
    *,
    dispatchers: str | None = None,
    replications: int = USUAL_REPLICATIONS,
    seed: int | None = None,
    as_json: AsJson = False,
    report: Report = None,
    placing: Placing = HERE,
) -> None:
    """Compare designs or dispatchers on the same riders, each against the first.

    Parameters
    ----------
    dispatchers
        With commas between, as in etd,lookahead,mine.py:choose.
    """
    with reporting(report, scenarios) as write, placing.where(report) as where:
        names = [name.strip() for name in dispatchers.split(",")] if dispatchers else []
        found = comparison.compare(scenarios, names, replications=replications, seed=seed, **where)
        write(found)
    show(found, as_json)


def sweep(
    scenario: Path,
    /,
    *,
    settings: Annotated[list[str], Parameter(name="--set", json_list=False)],
    output: Annotated[Path | None, Parameter(alias="-o")] = None,
    replications: int = 1,
    seed: int | None = None,
    placing: Placing = HERE,
) -> None:
    """Run every combination of some keys' values, and write a CSV row for each run.

    Parameters
    ----------
    settings
        A key and its values, as in groups.cars=4..6 or groups.dispatcher=etd,look. May be repeated.
    output
        The file to write, instead of standard output.
    """
    values = {}
    for setting in settings:
        key, equals, listed = setting.partition("=")
        with in_file(f"--set {setting}"):
            if not equals or key.strip() in values:
                raise ValueError("give each key once, with its values, as in groups.cars=4,5,6")
            values[key.strip()] = _values(listed)
    plan = make_plan(scenario)
    for notice in plan.notices:
        say(notice)
    with placing.where(output) as where, replacing(output, plan.files) if output else utf8_stdout() as file:
        for number, row in enumerate(sweeps.sweep(scenario, values, replications=replications, seed=seed, **where)):
            if not number:
                print(*map(_cell, row), sep=",", file=file)
            print(*map(_cell, row.values()), sep=",", file=file)


def size(
    scenario: Path,
    /,
    *,
    criteria: str | None = None,
    limits: Annotated[list[str] | None, Parameter(name="--max")] = None,
    cars: str | None = None,
    speeds: str | None = None,
    capacities: str | None = None,
    group: str | None = None,
    demand: bool = False,
    exhaustive: bool = False,
    replications: int = USUAL_REPLICATIONS,
    seed: int | None = None,
    dispatcher: str | None = None,
    as_json: AsJson = False,
    report: Report = None,
    placing: Placing = HERE,
) -> None:
    """List the smallest designs that meet some criteria.

    Parameters
    ----------
    criteria
        Figures to start from: office, hotel or residential. By default the scenario's, or with no --max, office.
    limits
        A limit, as in wait.mean=25 or wait.p90=1min. May be repeated.
    cars
        Choices, as in 4..10; by default 1..24.
    speeds
        Choices in m/s, as in 2.5,3.5.
    capacities
        Choices in kg, as in 1275,1600.
    group
        The one to size, if there are several.
    demand
        Instead, find the highest demand that the design as it is handles.
    exhaustive
        Run every design in full.
    """
    chosen = _criteria(criteria or load_scenario(scenario).criteria, limits) or None
    common: dict[str, Any] = {"replications": replications, "seed": seed, "dispatcher": dispatcher}
    choices: dict[str, Any] = {
        key: _numbers(key, text)
        for key, text in (("cars", cars), ("speeds", speeds), ("capacities", capacities))
        if text
    }
    if demand and (choices or group or exhaustive):
        raise InputError("--demand takes the design as it is, with no --cars, --speeds, --capacities or --group")
    found: capacity.Capacity | sizing.Sizing
    with reporting(report, [scenario]) as write, placing.where(report) as where:
        if demand:
            found = capacity.highest_demand(scenario, chosen, **common, **where)
        else:
            found = sizing.size(scenario, chosen, group=group, exhaustive=exhaustive, **choices, **common, **where)
        write(found)
    show(found, as_json)


def _criteria(preset: Criteria | None, limits: list[str] | None) -> dict[str, float]:
    with in_file("--criteria"):
        chosen = given_limits(preset) if preset else {}
    for limit in limits or ():
        measure, equals, most = limit.rpartition("=")
        with in_file(f"--max {limit}"):
            if not equals or sum(each.startswith(measure + "=") for each in limits or ()) > 1:
                raise ValueError("give each measure once, with its limit, as in wait.mean=25")
            chosen[measure.strip()] = float(most[:-1]) / 100 if most.endswith("%") else parse_length(most)
    return chosen


def run_many(scenarios: list[Path], seed: int | None, dispatcher: str | None, as_json: bool, placing: Placing) -> int:
    """A line for each building as it finishes, and then one table."""
    entries: list[Entry] = []
    where = Where(workers=placing.workers, cluster=placing.cluster)
    for entry in portfolio.run_portfolio(scenarios, seed=seed, dispatcher=dispatcher, **where):
        entries.append(entry)
        file = scenarios[entry.place]
        if entry.result is None:
            say(f"{file}: {str(entry.error).removeprefix(f'{file}: ')}")
        else:
            for notice in entry.result.notices:
                say(notice)
            say(f"{file}: done, {len(entries)} of {len(scenarios)}")
        if as_json:
            result = entry.result and msgspec.Raw(entry.result.to_json().encode())
            line = {"file": printable(file), "result": result, "error": entry.error and printable(entry.error)}
            with utf8_stdout() as out:
                print(msgspec.json.encode(line).decode(), file=out)
    if not as_json:
        show(sorted(entries, key=lambda entry: entry.place), False)
    return max(2 if isinstance(entry.error, InputError) else int(entry.error is not None) for entry in entries)


def _values(text: str) -> list[Any]:
    """As TOML where it is TOML, and otherwise as words. `4..6` is 4, 5, 6."""
    with suppress(tomllib.TOMLDecodeError):
        return list(tomllib.loads(f"values = [{text}]")["values"])
    values: list[Any] = []
    for word in map(str.strip, text.split(",")):
        if ends := re.fullmatch(r"(\d{1,9})\.\.(\d{1,9})", word):
            if not 0 < len(span := range(int(ends[1]), int(ends[2]) + 1)) <= _MOST_IN_A_RANGE:
                raise ValueError(f"a range goes upward, and has at most {_MOST_IN_A_RANGE:,} values")
            values += span
        else:
            values += _values(word) if re.fullmatch(r"-?(0|[1-9]\d*)(\.\d+)?", word) else [word]
    return values


def _numbers(option: str, text: str) -> list[Any]:
    with in_file(f"--{option}"):
        if not all(type(each) in (int, float) for each in _values(text)):
            raise ValueError(f"give numbers, as in 4,6,8 or 4..8, not {text!r}")
    return _values(text)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() and abs(value) < 1e15 else repr(value)
    if isinstance(value, list | dict):
        value = json.dumps(value, default=str)
    return "" if value is None else csv_cell(printable(value))
