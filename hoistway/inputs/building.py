"""A scenario's stops and groups, checked and turned into what the actors need."""

from collections.abc import Iterable
from itertools import pairwise

from hoistway.actors.dispatch import STRATEGIES
from hoistway.actors.layout import CarSpec, GroupSpec, Layout
from hoistway.actors.motion import Motion
from hoistway.inputs import limits
from hoistway.inputs.errors import at, unknown
from hoistway.inputs.scenario import Building, Group, Name
from hoistway.inputs.text import Names, clean_name
from hoistway.runtime import to_us

_FLOOR_HEIGHT = 4.0
_SAME_HEIGHT = 0.0005


def plan_layout(building: Building) -> Layout:
    if building.stops is None:
        if building.floors is None:
            raise ValueError("give floors or stops")
        stops = [(str(floor), floor * (building.floor_height or _FLOOR_HEIGHT)) for floor in range(building.floors)]
    elif building.floors is not None or building.floor_height is not None:
        raise ValueError("give stops, or floors and floor_height, not both")
    else:
        stops = []
        for index, stop in enumerate(building.stops):
            with at(f"stops[{index}].name"):
                stops.append((clean_name(stop.name), stop.position))
    with at("stops"):
        names = Names("stop", (name for name, _ in stops))
        for (lower, low), (upper, high) in pairwise(sorted(stops, key=lambda stop: stop[1])):
            if high - low < _SAME_HEIGHT:
                raise ValueError(f"{lower!r} and {upper!r} are at the same height, position {low:g}")
    with at("lobby"):
        return Layout(dict(stops), None if building.lobby is None else names[building.lobby])


def plan_groups(groups: list[Group], layout: Layout) -> list[GroupSpec]:
    with at("groups"):
        if (cars := sum(group.cars for group in groups)) > limits.CARS:
            raise ValueError(f"there are {cars:,} cars, and the limit is {limits.CARS}")
    specs = []
    for index, group in enumerate(groups):
        with at(f"groups[{index}]"):
            specs.append(_plan_group(group, "main" if len(groups) == 1 else f"group{index + 1}", layout))
    with at("groups"):
        Names("group", (spec.name for spec in specs))
    return specs


def stops_in(entries: Iterable[Name], layout: Layout) -> tuple[str, ...]:
    """The stops that a list such as `["G", "10..19"]` names, lowest first."""
    names = Names("stop", layout.names)
    chosen: set[str] = set()
    for entry in entries:
        first, dots, last = str(entry).partition("..")
        if dots and entry not in layout.number:
            low, high = sorted(layout.number[names[end]] for end in (first, last))
            chosen.update(layout.names[low : high + 1])
        else:
            chosen.add(names[entry])
    return tuple(name for name in layout.names if name in chosen)


def _plan_group(group: Group, default_name: str, layout: Layout) -> GroupSpec:
    with at("name"):
        name = clean_name(default_name if group.name is None else group.name)
    with at("dispatcher"):
        if group.dispatcher not in STRATEGIES:
            raise unknown("dispatcher", group.dispatcher, STRATEGIES)
    with at("serves"):
        serves = layout.names if group.serves is None else stops_in(group.serves, layout)
        if len(serves) < 2:
            raise ValueError("a car needs at least two stops")
    cars = (
        CarSpec(
            name=f"{name}-{number}",
            group=name,
            serves=serves,
            start=layout.nearest(layout.lobby, serves),
            motion=Motion(group.speed, group.acceleration, group.deceleration or group.acceleration, group.jerk),
            capacity_kg=group.capacity_kg,
            capacity_persons=group.capacity_persons or limits.RIDERS,
            door_open_us=to_us(group.door_open),
            door_close_us=to_us(group.door_close),
            door_dwell_us=to_us(group.door_dwell),
            transfer_us=to_us(group.transfer_time),
            start_delay_us=to_us(group.start_delay),
        )
        for number in range(1, group.cars + 1)
    )
    return GroupSpec(name, group.dispatcher, tuple(cars))
