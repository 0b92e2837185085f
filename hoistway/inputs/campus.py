"""Several buildings as one layout, with the walks between their lobbies."""

import math

import numpy as np

from hoistway.actors.layout import Layout
from hoistway.actors.traffic import Trips
from hoistway.inputs import limits
from hoistway.inputs.building import plan_layout
from hoistway.inputs.errors import at
from hoistway.inputs.scenario import Scenario
from hoistway.inputs.text import Names, clean_name
from hoistway.inputs.times import parse_length
from hoistway.runtime import to_us

_CLEARANCE_M = 16


def plan_site(scenario: Scenario) -> Layout:
    """The stops of the one building, or of them all."""
    if scenario.buildings is None:
        if scenario.building is None or scenario.walks:
            raise ValueError("walks needs buildings" if scenario.building else "the key 'building' is missing")
        with at("building"):
            return plan_layout(scenario.building)
    if scenario.building is not None:
        raise ValueError("give building or buildings, not both")
    parts = []
    for index, building in enumerate(scenario.buildings):
        with at(f"buildings[{index}]"):
            if "/" in (name := clean_name(building.name)):
                raise ValueError("a building's name cannot have a / in it")
            parts.append((name, plan_layout(building).within(f"{name}/")))
            if sum(len(layout.names) for _, layout in parts) > limits.STOPS:
                raise ValueError(f"the buildings have more than {limits.STOPS:,} stops, which is the limit")
    with at("buildings"):
        Names("building", (name for name, _ in parts))
    return _joined(dict(parts), _crossings_us(scenario, dict(parts)))


def trips_between(origin: Layout, destination: Layout) -> Trips:
    """From the floors of one building to those of another, each by its population."""
    ends = [
        [(stop, share) for stop, share in zip(each.names, each.attraction, strict=True) if share]
        for each in (origin, destination)
    ]
    return Trips(tuple((start, end, pull * push) for start, push in ends[0] for end, pull in ends[1]))


def _joined(buildings: dict[str, Layout], crossings_us: dict[tuple[str, str], int]) -> Layout:
    """Stops are ordered by height, so each building is raised clear of the last. No car goes between two."""
    positions: dict[str, float] = {}
    for layout in buildings.values():
        raised = math.ceil(max(positions.values()) - layout.positions[0]) + _CLEARANCE_M if positions else 0
        positions |= {stop: position + raised for stop, position in zip(layout.names, layout.positions, strict=True)}
    populations, entrances, walks_us = (
        dict(zip(positions, (value for layout in buildings.values() for value in getattr(layout, key)), strict=True))
        for key in ("populations", "entrances", "walks_us")
    )
    lobby = next(iter(buildings.values())).lobby
    campus = Layout(positions, lobby, populations=populations, entrances=entrances, walks_us=walks_us)
    campus.divide(buildings, crossings_us)
    return campus


def _crossings_us(scenario: Scenario, buildings: dict[str, Layout]) -> dict[tuple[str, str], int]:
    """The shortest walk between each two lobbies that walks connect (Floyd-Warshall)."""
    names, order = Names("building", buildings), list(buildings)
    seconds = np.full((len(order),) * 2, np.inf)
    for index, walk in enumerate(scenario.walks):
        with at(f"walks[{index}]"):
            one, other = (order.index(names[name]) for name in walk.between)
            if one == other or np.isfinite(seconds[one, other]):
                raise ValueError("a walk joins two different buildings, and each pair has at most one")
            with at("time"):
                seconds[one, other] = seconds[other, one] = parse_length(walk.time)
    for via in range(len(order)):
        seconds = np.minimum(seconds, seconds[:, via, None] + seconds[via])
    lobbies = [layout.lobby for layout in buildings.values()]
    return {
        (lobbies[a], lobbies[b]): to_us(float(seconds[a, b])) for a, b in np.argwhere(np.isfinite(seconds)) if a != b
    }
