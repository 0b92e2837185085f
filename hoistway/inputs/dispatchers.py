"""Each group's dispatcher: a built-in one and its parameters, or a user's own from Python or from a file."""

import inspect
import os
import runpy
import sys
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Any

from msgspec import structs

from hoistway.actors.dispatch import STRATEGIES
from hoistway.actors.dispatch.own import AsyncChooser, Chooser
from hoistway.inputs.building import group_name
from hoistway.inputs.checking import checked
from hoistway.inputs.errors import at, shown, unknown
from hoistway.inputs.scenario import Group, Scenario
from hoistway.inputs.text import Names
from hoistway.runtime.errors import described

OneDispatcher = str | Chooser | AsyncChooser | type[Chooser] | type[AsyncChooser]
DispatcherChoice = OneDispatcher | Mapping[str, OneDispatcher] | None


def plan_dispatchers(scenario: Scenario, choice: DispatcherChoice) -> tuple[Scenario, list[Chooser | None]]:
    """The scenario with a program's choice written in, and by group, the user's own dispatcher if it has one."""
    names = []
    for index in range(len(scenario.groups)):
        with at(f"groups[{index}]"):
            names.append(group_name(scenario.groups, index))
    chosen = dict.fromkeys(names, choice)
    if isinstance(choice, Mapping):
        with at("dispatcher"):
            spelled = Names("group", names)
            chosen = dict.fromkeys(names) | {spelled[name]: each for name, each in choice.items()}
    groups, choosers = [], []
    for index, (group, name) in enumerate(zip(scenario.groups, names, strict=True)):
        with at(f"groups[{index}]"):
            group, chooser = _plan(group, chosen[name])
        groups.append(group)
        choosers.append(chooser)
    return structs.replace(scenario, groups=groups), choosers


def check_built_in(name: str, parameters: Mapping[str, Any]) -> None:
    with at("dispatcher"):
        if name not in STRATEGIES:
            hint = '; name your own as "file.py:name"' * bool({".", ":"} & set(name))
            raise ValueError(f"{unknown('dispatcher', name, STRATEGIES)}{hint}")
    with at("parameters"):
        checked(parameters, STRATEGIES[name].tuning)


def _plan(group: Group, choice: object) -> tuple[Group, Chooser | None]:
    if choice is not None and choice != group.dispatcher:
        # The scenario's parameters were meant for the dispatcher that it names.
        name = choice if isinstance(choice, str) else f"{getattr(choice, '__name__', type(choice).__name__)}()"
        group = structs.replace(group, dispatcher=name, parameters={})
    if (choice is None or isinstance(choice, str)) and ".py:" not in group.dispatcher:
        check_built_in(group.dispatcher, group.parameters)
        return group, None
    return group, own_chooser(group.dispatcher if choice is None else choice, group)


def own_chooser(choice: object, group: Group) -> Chooser:
    """From a function, a class or "file.py:name", with the group's parameters."""
    with at("dispatcher"):
        own = _load(choice) if isinstance(choice, str) and ".py:" in choice else choice
        if not callable(own):
            raise ValueError(f"must be a name, a function or a class, not {shown(own)}")
        try:
            chooser: Chooser = own(**group.parameters) if isinstance(own, type) else partial(own, **group.parameters)
            bare, keywords = (chooser, {}) if isinstance(own, type) else (own, group.parameters)
            inspect.signature(bare).bind(None, None, **keywords)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{group.dispatcher} must take a call, the cars and its parameters: {error}") from None
    return chooser


def _load(reference: str) -> object:
    file, _, name = reference.rpartition(":")
    if not os.path.isfile(file):  # Path.is_file raises for too long a name.
        raise ValueError(f"there is no file {file!r}")
    sys.path.insert(0, folder := str(Path(file).resolve().parent))  # As for a script, so it can import its neighbours.
    try:
        found = runpy.run_path(file, run_name="hoistway_dispatcher")
    except Exception as error:
        raise ValueError(f"{file} failed to load: {described(error)}") from error
    finally:
        sys.path.remove(folder)
    if name not in found:
        raise unknown("name", name, [key for key, value in found.items() if callable(value)])
    return found[name]
