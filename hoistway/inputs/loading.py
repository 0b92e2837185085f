"""From a file or from Python objects to a `Scenario` whose keys, types and ranges are right."""

import json
import os
import re
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

from msgspec import structs

from hoistway.inputs import limits
from hoistway.inputs.checking import (
    checked,
    without_repeats,
)
from hoistway.inputs.errors import in_file
from hoistway.inputs.scenario import Demand, Scenario, Traffic
from hoistway.inputs.text import read_text

ScenarioLike = Scenario | Mapping[str, Any] | str | os.PathLike[str]
AnyDemand = TypeVar("AnyDemand", bound=Demand)

_UNQUOTED = re.compile(r"[=\[{,] *(\d\d?:\d\d[^:]|\w{1,20}\.\.\w)")


def load_scenario(path: str | os.PathLike[str]) -> Scenario:
    """Read a TOML or JSON scenario. The files that it names are looked for beside it."""
    path = Path(path)
    with in_file(path):
        text = read_text(path, limits.SCENARIO_BYTES)
        form = "JSON" if path.suffix.lower() == ".json" else "TOML"
        try:
            data = json.loads(text, object_pairs_hook=without_repeats) if form == "JSON" else tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            hint = "; times such as 08:00 and ranges such as 1..9 need quotes" * bool(_UNQUOTED.search(text))
            raise ValueError(f"this is not valid {form}: {error}{hint}") from None
        scenario = checked(data, Scenario)
    scenario = with_files(scenario, lambda name: str(path.parent / name))
    return structs.replace(scenario, name=path.stem if scenario.name is None else scenario.name)


def with_files(scenario: Scenario, rename: Callable[[str], str]) -> Scenario:
    """The scenario with each file that it names renamed."""
    groups = [
        structs.replace(group, dispatcher=rename(group.dispatcher)) if ".py:" in group.dispatcher else group
        for group in scenario.groups
    ]
    return structs.replace(scenario, groups=groups, traffic=[_renamed(each, rename) for each in scenario.traffic])


def _renamed(demand: AnyDemand, rename: Callable[[str], str]) -> AnyDemand:
    moved: dict[str, object] = {key: rename(name) for key, name in _own_files(demand).items()}
    if isinstance(demand, Traffic) and isinstance(demand.schedule, list):
        moved["schedule"] = [_renamed(slot, rename) for slot in demand.schedule]
    return structs.replace(demand, **moved)


def _own_files(demand: Demand) -> dict[str, str]:
    return {key: name for key in ("file", "survey", "matrix") if isinstance(name := getattr(demand, key, None), str)}


def files_named(scenario: Scenario) -> list[Path]:
    """Those of its traffic, and of its own dispatchers."""
    names: list[str] = []

    def note(name: str) -> str:
        names.append(name)
        return name

    with_files(scenario, note)
    return [Path(name.rpartition(":")[0] if ".py:" in name else name) for name in names]
