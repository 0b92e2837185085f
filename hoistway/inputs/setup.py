"""A plan as data that needs no file and no code: the scenario, with its traffic already read."""

from collections.abc import Callable, Iterable, Mapping
from pathlib import PurePath
from typing import Any

import msgspec
import numpy as np
from msgspec import Struct, structs

from hoistway.actors.dispatch import STRATEGIES
from hoistway.actors.dispatch.own import Chooser
from hoistway.actors.layout import Layout
from hoistway.actors.traffic import Arrival, PassengerList, PoissonSource
from hoistway.actors.traffic.poisson import PoissonState
from hoistway.actors.traffic.settings import Settings
from hoistway.inputs.building import group_name
from hoistway.inputs.checking import checked
from hoistway.inputs.errors import at, shown
from hoistway.inputs.loading import with_files
from hoistway.inputs.plan import Plan, make_plan
from hoistway.inputs.scenario import Group, Scenario
from hoistway.inputs.sources import OwnSource

_COLUMNS = {"times": "<f8", "origins": "<i2", "destinations": "<i2", "weights": "<f8", "classes": "<i2"}


class Listed(Struct, frozen=True, tag=True):
    stops: list[str]
    class_names: list[str]
    columns: dict[str, bytes]


class Drawn(Struct, frozen=True, tag=True):
    name: str
    rider_class: str
    within: list[str] | None
    state: PoissonState
    lobby: str
    stops: dict[str, tuple[float, float, float]]  # Position, population and share as an entrance.


class Streamed(Struct, frozen=True, tag=True):
    """The program's own iterator."""

    awaited: bool


class Setup(Struct, frozen=True):
    scenario: dict[str, Any]
    sources: dict[str, Listed | Drawn | Streamed]
    classes: list[str]  # As they are spelled.

    @classmethod
    def of(cls, plan: Plan) -> "Setup":
        sources = {
            name: _describe(source, name in plan.sources.awaited) for name, source in plan.sources.by_name.items()
        }
        return cls(portable(plan.scenario), sources, list(dict.fromkeys(plan.sources.spellings.values())))

    def own_groups(self) -> dict[str, Group]:
        """Those whose dispatcher is a program's own."""
        groups = checked(self.scenario, Scenario).groups
        return {group_name(groups, n): group for n, group in enumerate(groups) if group.dispatcher not in STRATEGIES}

    def reseeded(self, seed: int) -> "Setup":
        drawn = self._with_settings(lambda settings: structs.replace(settings, seed=seed))
        return structs.replace(drawn, scenario=self.scenario | {"seed": seed})

    def scaled(self, factor: float) -> "Setup":
        return self._with_settings(lambda settings: settings.scaled(factor))

    def _with_settings(self, change: Callable[[Settings], Settings]) -> "Setup":
        """For one that has not started."""
        drawn = {name: each for name, each in self.sources.items() if isinstance(each, Drawn)}
        changed = {
            name: structs.replace(each, state=PoissonState(change(each.state.settings))) for name, each in drawn.items()
        }
        return structs.replace(self, sources=self.sources | changed)

    def building(self) -> Plan:
        """For its stops and cars alone."""
        return make_plan(
            structs.replace(checked(self.scenario, Scenario), traffic=[]), None, dict.fromkeys(self.own_groups(), "etd")
        )

    def plan(self, choosers: Mapping[str, Chooser], streams: Mapping[str, OwnSource]) -> Plan:
        """Whatever files the scenario names, none is opened."""
        scenario = checked(self.scenario, Scenario)
        own = {name: choosers[name] for name in self.own_groups()}
        plan = make_plan(structs.replace(scenario, traffic=[]), None, own)
        for name in self.classes:
            plan.sources.spellings[name]
        for name, source in self.sources.items():
            if isinstance(source, Streamed):
                plan.sources.add_own(name, streams[name])
                if source.awaited:
                    plan.sources.awaited.setdefault(name, None)
            else:
                with at(f"source {shown(name)}"):
                    plan.sources.add_ready(name, _rebuild(source))
        groups = [
            structs.replace(new, dispatcher=old.dispatcher)
            for new, old in zip(plan.groups, scenario.groups, strict=True)
        ]
        return structs.replace(plan, scenario=scenario, groups=groups)


def portable(scenario: Scenario) -> dict[str, Any]:
    """With files known by their bare names, so that it says nothing of the machine, and with no empty keys."""

    def pruned(value: Any) -> Any:
        if isinstance(value, dict):
            return {
                key: each if key == "parameters" else pruned(each) for key, each in value.items() if each is not None
            }
        return list(map(pruned, value)) if isinstance(value, list | tuple) else value

    plain: dict[str, Any] = pruned(msgspec.to_builtins(with_files(scenario, lambda name: PurePath(name).name)))
    return plain


def _describe(source: Iterable[Arrival], awaited: bool) -> Listed | Drawn | Streamed:
    if isinstance(source, PassengerList):
        columns = {name: getattr(source, name).astype(kind).tobytes() for name, kind in _COLUMNS.items()}
        return Listed(list(source.stops), list(source.class_names), columns)
    if not isinstance(source, PoissonSource):
        return Streamed(awaited)
    layout, within = source.layout, None if source.within is None else sorted(source.within)
    figures = zip(map(float, layout.positions), layout.populations, layout.entrances, strict=True)
    stops = dict(zip(layout.names, figures, strict=True))
    return Drawn(source.name, source.rider_class, within, source.state, layout.lobby, stops)


def _rebuild(source: Listed | Drawn) -> PassengerList | PoissonSource:
    if isinstance(source, Listed):
        columns: dict[str, Any] = {name: np.frombuffer(source.columns[name], kind) for name, kind in _COLUMNS.items()}
        return PassengerList(source.stops, source.class_names, **columns)
    positions, populations, entrances = ({stop: each[n] for stop, each in source.stops.items()} for n in range(3))
    own = Layout(positions, source.lobby, populations=populations, entrances=entrances)
    poisson = PoissonSource(own, rider_class=source.rider_class, name=source.name, within=source.within, per_hour=0)
    poisson.resume(structs.replace(source.state))
    return poisson
