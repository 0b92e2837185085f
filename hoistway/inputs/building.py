"""A scenario's stops, groups and classes of rider, checked and turned into what the actors need."""

from collections.abc import Iterable, Mapping
from itertools import pairwise
from typing import Any

from msgspec import structs

from hoistway.actors.commands import PAUSE_FIELDS
from hoistway.actors.dispatch import control_of
from hoistway.actors.dispatch.parking import POLICIES
from hoistway.actors.layout import ORDINARY, CarSpec, ClassTraits, Drive, GroupSpec, Layout, Traits
from hoistway.actors.motion import Motion
from hoistway.inputs import limits
from hoistway.inputs.errors import at, unknown
from hoistway.inputs.scenario import Building, Car, Group, Name, RiderClass, Scenario, Stop, Weights
from hoistway.inputs.text import Classes, Names, clean_name
from hoistway.inputs.times import positive_length
from hoistway.runtime import to_us

UNLIMITED_PERSONS = 1_000_000_000
_FLOOR_HEIGHT = 4.0
_SAME_HEIGHT = 0.0005
_CAR_KG_PER_CAPACITY = 1.2
_DEFAULT_CAR = Car(
    speed=2.5,
    acceleration=1.0,
    jerk=1.5,
    capacity_kg=1275.0,
    capacity_persons=UNLIMITED_PERSONS,
    bypass_load=1.0,
    door_open=2.0,
    door_close=3.0,
    door_dwell=3.0,
    transfer_time=1.2,
    start_delay=0.5,
    counterweight=0.5,
    efficiency=0.75,
    regeneration=0.0,
    standby_w=0.0,
)


def plan_layout(building: Building) -> Layout:
    stops = _stops(building)
    positions = {name: stop.position for name, stop in stops.items()}
    names = Names("stop", stops)
    with at("lobby"):
        bare = Layout(positions, None if building.lobby is None else names[building.lobby])
    with at("entrances"):
        entrances = {bare.lobby: 1.0} if building.entrances is None else _by_stop(building.entrances, bare)
        if not any(entrances.values()):
            raise ValueError("at least one needs a share above 0")
    with at("population"):
        if isinstance(building.population, dict):
            populations = _by_stop(building.population, bare)
        else:
            above = bare.names[bare.number[bare.lobby] + 1 :]
            populations = {name: building.population or 0.0 for name in above if not entrances.get(name)}
    populations |= {name: stop.population for name, stop in stops.items() if stop.population is not None}
    walks = {
        name: to_us(building.walk_time if stop.walk_time is None else stop.walk_time) for name, stop in stops.items()
    }
    return Layout(positions, bare.lobby, populations=populations, entrances=entrances, walks_us=walks)


def _stops(building: Building) -> dict[str, Stop]:
    if building.stops is None:
        if building.floors is None:
            raise ValueError("give floors or stops")
        floors = range(-(building.basements or 0), building.floors)
        if len(floors) > limits.STOPS:
            raise ValueError(f"there are {len(floors):,} stops, and the limit is {limits.STOPS:,}")
        return {str(n): Stop(name=n, position=n * (building.floor_height or _FLOOR_HEIGHT)) for n in floors}
    if (building.floors, building.floor_height, building.basements) != (None, None, None):
        raise ValueError("give stops, or floors with floor_height and basements, not both")
    stops = []
    for index, stop in enumerate(building.stops):
        with at(f"stops[{index}].name"):
            stops.append((clean_name(stop.name), stop))
    with at("stops"):
        Names("stop", (name for name, _ in stops))
        for (lower, low), (upper, high) in pairwise(sorted(stops, key=lambda stop: stop[1].position)):
            if high.position - low.position < _SAME_HEIGHT:
                raise ValueError(f"{lower!r} and {upper!r} are at the same height, position {low.position:g}")
    return dict(stops)


def _by_stop(given: Mapping[str, float], layout: Layout) -> dict[str, float]:
    """Later keys win, so that a range can have exceptions."""
    names = Names("stop", layout.names, layout.prefix)
    return {stop: value for key, value in given.items() for stop in _expand(key, layout, names)}


def stops_in(entries: Iterable[Name], layout: Layout) -> tuple[str, ...]:
    """The stops that a list such as `["G", "10..19"]` names, lowest first."""
    names = Names("stop", layout.names, layout.prefix)
    chosen = {stop for entry in entries for stop in _expand(entry, layout, names)}
    return tuple(name for name in layout.names if name in chosen)


def _expand(entry: Name, layout: Layout, names: Names) -> tuple[str, ...]:
    first, dots, last = str(entry).partition("..")
    if not dots or entry in layout.number:
        if not names.knows(first) and len(ends := first.split("-")) == 2 and all(map(names.knows, ends)):
            raise ValueError(f"unknown stop {first!r}; a range is written '{ends[0]}..{ends[1]}'")
        return (names[entry],)
    low, high = sorted(layout.number[names[end]] for end in (first, last))
    return layout.names[low : high + 1]


def plan_groups(groups: list[Group], layout: Layout) -> list[GroupSpec]:
    with at("groups"):
        count = sum(group.cars if isinstance(group.cars, int) else len(group.cars) for group in groups)
        if count > limits.CARS:
            raise ValueError(f"there are {count:,} cars, and the limit is {limits.CARS}")
    specs = []
    for index, group in enumerate(groups):
        with at(f"groups[{index}]"):
            specs.append(_plan_group(group, group_name(groups, index), building_named(group.building, layout, True)))
    with at("groups"):
        Names("group", (spec.name for spec in specs))
    return specs


def building_named(name: Name | None, layout: Layout, needed: bool = False, key: str = "building") -> Layout:
    """One building of a campus or, with no name, the whole layout."""
    with at(key):
        if name is None and needed and len(layout.buildings) > 1:
            raise ValueError(f"say which one it is in: {', '.join(layout.buildings)}")
        if name is None:
            return next(iter(layout.buildings.values())) if len(layout.buildings) == 1 else layout
        return layout.buildings[Names("building", layout.buildings)[name]]


def group_name(groups: list[Group], index: int) -> str:
    given = groups[index].name
    if given is None and [group.building for group in groups].count(groups[index].building) == 1:
        given = groups[index].building
    with at("name"):
        return ("main" if len(groups) == 1 else f"group{index + 1}") if given is None else clean_name(given)


def _plan_group(group: Group, name: str, layout: Layout) -> GroupSpec:
    with at("parking"):
        if group.parking not in POLICIES:
            raise unknown("parking policy", group.parking, POLICIES)
    shared = _over(
        group, _over(_DEFAULT_CAR, {"serves": layout.names, "control": control_of(group.dispatcher)}, layout), layout
    )
    if isinstance(group.cars, int):
        cars = [_plan_car(f"{name}-{n}", name, shared, layout) for n in range(1, group.cars + 1)]
    else:
        cars = []
        for index, car in enumerate(group.cars):
            with at(f"cars[{index}]"):
                cars.append(_plan_car(f"{name}-{index + 1}", name, _over(car, shared, layout), layout))
    return GroupSpec(name, group.dispatcher, group.parameters, group.parking, tuple(cars))


def _over(car: Car, inherited: dict[str, Any], layout: Layout) -> dict[str, Any]:
    settings = inherited | {key: value for key in Car.__struct_fields__ if (value := getattr(car, key)) is not None}
    with at("serves"):
        if car.serves is not None:
            settings["serves"] = stops_in(car.serves, layout)
        if len(settings["serves"]) < 2:
            raise ValueError("a car needs at least two stops")
    return settings


def _plan_car(name: str, group: str, given: dict[str, Any], layout: Layout) -> CarSpec:
    serves, capacity_kg = given["serves"], given["capacity_kg"]
    with at("start"):
        start = (
            Names("stop", layout.names, layout.prefix)[given["start"]]
            if "start" in given
            else layout.nearest(layout.lobby, serves)
        )
        if start not in serves:
            raise ValueError(f"{name} does not serve {start!r}")
    car_kg = given.get("car_kg", _CAR_KG_PER_CAPACITY * capacity_kg)
    counterweight_kg = car_kg + given["counterweight"] * capacity_kg
    acceleration = given["acceleration"]
    pauses: dict[str, Any] = {field: to_us(given[key]) for key, field in PAUSE_FIELDS.items()}
    return CarSpec(
        name=name,
        group=group,
        serves=serves,
        start=start,
        motion=Motion(given["speed"], acceleration, given.get("deceleration", acceleration), float(given["jerk"])),
        drive=Drive(car_kg, counterweight_kg, given["efficiency"], given["regeneration"], given["standby_w"]),
        capacity_kg=capacity_kg,
        capacity_persons=given["capacity_persons"],
        bypass_load=given["bypass_load"],
        control=given["control"],
        **pauses,
    )


def plan_classes(scenario: Scenario, spellings: Classes, layout: Layout, groups: list[GroupSpec]) -> ClassTraits:
    declared, classes = scenario.classes, {}
    with at("classes"):
        Names("class", declared)
        for name, given in declared.items():
            with at(spellings[name]):
                classes[spellings[name]] = _traits(given, layout, Names("group", (group.name for group in groups)))
    kept_for = {}
    for index, (given_group, group) in enumerate(zip(scenario.groups, groups, strict=True)):
        if given_group.classes is not None:
            with at(f"groups[{index}].classes"):
                kept_for[group.name] = [spellings[name] for name in given_group.classes]
    if not kept_for:
        return ClassTraits(classes)

    def kept_to(name: str | None, traits: Traits) -> Traits:
        usable = [group.name for group in groups] if traits.groups is None else traits.groups
        return structs.replace(traits, groups=tuple(group for group in usable if name in kept_for.get(group, [name])))

    named = {name: ORDINARY for names in kept_for.values() for name in names} | classes
    return ClassTraits({name: kept_to(name, traits) for name, traits in named.items()}, kept_to(None, ORDINARY))


def _traits(given: RiderClass, layout: Layout, groups: Names) -> Traits:
    with at("patience"):
        patience_us = None if given.patience is None else to_us(positive_length(given.patience))
    with at("stops"):
        stops = None if given.stops is None else stops_in(given.stops, layout)
    with at("groups"):
        allowed = None if given.groups is None else tuple(groups[name] for name in given.groups)
    transfer_us = None if given.transfer_time is None else to_us(given.transfer_time)
    return Traits(weight_range(given.weight), given.space, transfer_us, patience_us, given.crowd_limit, stops, allowed)


def weight_range(weight: Weights | None) -> tuple[float, float] | None:
    if isinstance(weight, list):
        return min(weight), max(weight)
    return None if weight is None else (weight, weight)
