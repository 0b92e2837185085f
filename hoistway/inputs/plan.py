"""Everything that one run needs, checked as a whole."""

import os
from collections.abc import Mapping
from pathlib import Path

from msgspec import Struct, structs

from hoistway.actors.dispatch.own import Chooser
from hoistway.actors.layout import (
    DEFAULT_CLASS,
    CarSpec,
    GroupSpec,
    Layout,
)
from hoistway.actors.operator import Event
from hoistway.actors.routing import Router
from hoistway.inputs.building import UNLIMITED_PERSONS, plan_classes, plan_groups
from hoistway.inputs.campus import plan_site
from hoistway.inputs.checking import checked
from hoistway.inputs.context import Context
from hoistway.inputs.criteria import limits_of
from hoistway.inputs.dispatchers import DispatcherChoice, plan_dispatchers
from hoistway.inputs.errors import at, in_file, unknown
from hoistway.inputs.events import CommandChecker
from hoistway.inputs.loading import ScenarioLike, files_named, load_scenario
from hoistway.inputs.scenario import Scenario
from hoistway.inputs.sources import OwnSource, Sources
from hoistway.inputs.targets import plan_targets
from hoistway.inputs.text import Classes, clean_name
from hoistway.inputs.times import Start, parse_length, parse_start, positive_length
from hoistway.inputs.unserved import unserved_notices
from hoistway.runtime import to_us

OwnSources = Mapping[str, OwnSource]


class Plan(Struct, frozen=True, kw_only=True):
    scenario: Scenario
    name: str
    start: Start
    duration_us: int | None
    warmup_us: int
    cooldown_us: int
    layout: Layout
    groups: list[GroupSpec]
    choosers: list[Chooser | None]  # By group.
    router: Router
    sources: Sources
    commands: CommandChecker
    events: list[Event]
    targets: dict[str, list[str]]
    criteria: dict[str, float]
    notices: list[str]
    files: list[Path] = []  # What it was read from, which no output may replace.

    @property
    def endless(self) -> bool:
        return self.scenario.duration == "endless"

    @property
    def keeps_riders(self) -> bool:
        return self.scenario.keep_riders and not self.endless

    @property
    def cars(self) -> list[CarSpec]:
        return [car for group in self.groups for car in group.cars]


def make_plan(
    given: ScenarioLike, own_sources: OwnSources | None = None, dispatcher: DispatcherChoice = None, **changes: object
) -> Plan:
    """`changes` that are not None replace keys of the scenario. Raises `InputError` for the first thing wrong."""
    with in_file(os.fspath(given) if isinstance(given, str | os.PathLike) else "scenario"):
        scenario = load_scenario(given) if isinstance(given, str | os.PathLike) else checked(given, Scenario)
        if changes := {key: value for key, value in changes.items() if value is not None}:
            scenario = checked(structs.replace(scenario, **changes), Scenario)
        if not isinstance(own_sources, Mapping | None):
            raise ValueError('sources are given by name, as in {"visitors": arrivals}')
        plan = _plan(scenario, own_sources or {}, dispatcher)
    itself = [Path(given)] if isinstance(given, str | os.PathLike) else []
    return structs.replace(plan, files=itself + files_named(plan.scenario))


def _plan(scenario: Scenario, own_sources: OwnSources, dispatcher: DispatcherChoice) -> Plan:
    with at("name"):
        name = clean_name("Building" if scenario.name is None else scenario.name)
    with at("start"):
        start = Start() if scenario.start is None else parse_start(scenario.start)
    with at("duration"):
        endless = scenario.duration == "endless"
        duration = None if scenario.duration is None or endless else positive_length(scenario.duration)
    with at("warmup"):
        warmup = parse_length(scenario.warmup)
    with at("cooldown"):
        cooldown = parse_length(scenario.cooldown)
    with at("criteria"):
        criteria = {} if scenario.criteria is None else limits_of(scenario.criteria)
    layout = plan_site(scenario)
    scenario, choosers = plan_dispatchers(scenario, dispatcher)
    groups, spellings = plan_groups(scenario.groups, layout), Classes()
    router = Router(layout, groups, classes := plan_classes(scenario, spellings, layout, groups))
    with at("busy_periods"):
        targets = plan_targets(scenario.busy_periods.sets, router, groups)
    commands = CommandChecker(layout, groups, start)
    events = commands.scheduled(scenario.events)
    context = Context(layout, start, duration, spellings, classes)
    context.endless = endless
    sources = _sources(scenario, own_sources, context, router)

    length = duration or (sources.last_arrival if scenario.traffic and not (own_sources or endless) else None)
    if cooldown and not duration and (endless or not scenario.keep_riders):
        with at("cooldown"):
            raise ValueError("without the riders' records, it needs a duration to count back from")
    if length is not None and 0 < warmup + cooldown >= length:
        with at("warmup" if warmup >= cooldown else "cooldown"):
            raise ValueError(
                f"warmup ({warmup:g} s) and cooldown ({cooldown:g} s) leave nothing to measure"
                f" of a duration of {length:g} s"
            )
    if duration and (late := sum(due_us > to_us(duration) for due_us, _ in events)) and late == len(events):
        context.notices.append("every event is after duration ends; check them against start and duration")
    if scenario.traffic and sources.expected_riders < 1 and not (own_sources or endless):
        context.notices.append("the traffic comes to less than one rider; check its times and rates, and duration")
    if any(traits.space != 1 for traits in classes.named.values()) and all(
        car.capacity_persons == UNLIMITED_PERSONS for group in groups for car in group.cars
    ):
        context.notices.append("a class's space counts against capacity_persons, which no car has")
    return Plan(
        scenario=scenario,
        name=name,
        start=start,
        duration_us=None if duration is None else to_us(duration),
        warmup_us=to_us(warmup),
        cooldown_us=to_us(cooldown),
        layout=layout,
        groups=groups,
        choosers=choosers,
        router=router,
        sources=sources,
        commands=commands,
        events=events,
        targets=targets,
        criteria=criteria,
        notices=context.notices,
    )


def _sources(scenario: Scenario, own_sources: OwnSources, context: Context, router: Router) -> Sources:
    sources = Sources(context, scenario.seed)
    sources.check_size(scenario.traffic)
    for index, traffic in enumerate(scenario.traffic):
        with at(f"traffic[{index}]"):
            sources.add_planned(traffic)
    for name, source in own_sources.items():
        with at(f"sources[{name!r}]"):
            sources.add_own(name, source)
    for name in sources.by_name:
        context.notices += unserved_notices(name, sources.by_name[name], router)
    for name in dict.fromkeys(context.spellings.values()):
        # Any class may go undeclared, but one that is nearly a declared one is probably a slip.
        if name not in (DEFAULT_CLASS, *context.classes.named) and "did you mean" in str(
            hint := unknown("class", name, context.classes.named)
        ):
            context.notices.append(f"{hint} Its riders are ordinary ones")
    return sources
