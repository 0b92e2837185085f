"""Everything that one run needs, checked as a whole."""

import os
from collections.abc import Iterable, Mapping

from msgspec import Struct, structs

from hoistway.actors.layout import GroupSpec, Layout, car_address, stop_address
from hoistway.actors.traffic import Arrival
from hoistway.inputs.building import plan_groups, plan_layout
from hoistway.inputs.errors import at, in_file
from hoistway.inputs.loading import ScenarioLike, checked, load_scenario
from hoistway.inputs.scenario import Scenario
from hoistway.inputs.text import Names, clean_name
from hoistway.inputs.times import Start, parse_length, parse_start
from hoistway.inputs.traffic import Sources, positive_length
from hoistway.runtime import to_us

OwnSources = Mapping[str, Iterable[Arrival]]


class Plan(Struct, frozen=True):
    scenario: Scenario
    name: str
    start: Start
    duration_us: int | None
    warmup_us: int
    cooldown_us: int
    layout: Layout
    groups: list[GroupSpec]
    sources: Sources
    targets: dict[str, list[str]]

    @property
    def cars(self) -> list[str]:
        return [car.name for group in self.groups for car in group.cars]


def make_plan(given: ScenarioLike, seed: int | None = None, own_sources: OwnSources | None = None) -> Plan:
    """Raises `InputError` for the first thing that is wrong."""
    with in_file(os.fspath(given) if isinstance(given, str | os.PathLike) else "scenario"):
        scenario = load_scenario(given) if isinstance(given, str | os.PathLike) else checked(given)
        if seed is not None:
            scenario = checked(structs.replace(scenario, seed=seed))
        return _plan(scenario, own_sources or {})


def _plan(scenario: Scenario, own_sources: OwnSources) -> Plan:
    with at("name"):
        name = clean_name("Building" if scenario.name is None else scenario.name)
    with at("start"):
        start = Start() if scenario.start is None else parse_start(scenario.start)
    with at("duration"):
        duration = None if scenario.duration is None else positive_length(scenario.duration)
    with at("warmup"):
        warmup = parse_length(scenario.warmup)
    with at("cooldown"):
        cooldown = parse_length(scenario.cooldown)
    with at("building"):
        layout = plan_layout(scenario.building)
    groups = plan_groups(scenario.groups, layout)
    with at("busy_periods"):
        targets = _targets(scenario.busy_periods.sets, layout, groups)

    sources = Sources(layout, start, duration, scenario.seed)
    for index, traffic in enumerate(scenario.traffic):
        with at(f"traffic[{index}]"):
            sources.add_planned(traffic)
    for own, source in own_sources.items():
        with at(f"sources[{own!r}]"):
            sources.add_own(own, source)

    length = duration or (sources.last_listed if scenario.traffic and not own_sources else None)
    if length is not None and 0 < warmup + cooldown >= length:
        with at("warmup" if warmup >= cooldown else "cooldown"):
            raise ValueError(
                f"warmup ({warmup:g} s) and cooldown ({cooldown:g} s) leave nothing to measure"
                f" of a duration of {length:g} s"
            )
    duration_us = None if duration is None else to_us(duration)
    return Plan(scenario, name, start, duration_us, to_us(warmup), to_us(cooldown), layout, groups, sources, targets)


def _targets(sets: Mapping[str, list[str]], layout: Layout, groups: list[GroupSpec]) -> dict[str, list[str]]:
    stops = [stop_address(stop) for stop in layout.names]
    cars = [car_address(car.name) for group in groups for car in group.cars]
    whole = {"building": stops + cars, "waiting": stops}
    single = {station: [station] for station in stops + cars}
    stations = Names("station", single)
    for given, members in sets.items():
        with at("sets"):
            if (name := clean_name(given)) in whole or name in single:
                raise ValueError(f"there is already a target named {name!r}")
            with at(name):
                whole[name] = [stations[member] for member in members]
    return whole | single
