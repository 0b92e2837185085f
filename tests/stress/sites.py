"""The property tests' random buildings, made odder, and joined into campuses."""

import math
from itertools import accumulate

from msgspec import Struct, structs

import hoistway
from hoistway import commands
from hoistway.actors.dispatch import STRATEGIES
from hoistway.actors.dispatch.parking import POLICIES
from hoistway.actors.traffic import PATTERNS
from hoistway.runtime.plain import as_data
from tests.buildings import random_operation
from tests.helpers import PLAIN

_PAUSES = [0, 0.000001, 0.1, 1 / 3, 1, 2.7, 15]


class Site(Struct):
    scenario: dict
    cars: dict  # The settings of each, by name.
    heights: dict
    trips: list
    lasting: bool = False  # Whether some outage never ends.

    def written_out(self):
        """As a file would have it, with its riders."""
        riders = [
            dict(zip(("time", "origin", "destination", "weight", "class"), structs.astuple(trip), strict=True))
            for trip in self.trips
        ]
        data = as_data(self.scenario | {"traffic": [{"riders": riders}]})
        data["events"] = [{key: each for key, each in event.items() if each is not None} for event in data["events"]]
        return data


def random_site(draw):
    if draw.random() < 0.25:
        site = _campus(draw, {name: _building(draw) for name in "xyz"[: draw.randint(2, 3)]})
    else:
        site = _building(draw)
    if draw.random() < 0.25:
        site.lasting = True
        site.scenario["events"] += [
            commands.TakeOutOfService(draw.choice(list(site.cars)), at=600),
            commands.CloseStop(draw.choice(list(site.heights)), at=draw.randrange(100)),
        ]
    return site


def with_random_traffic(draw, site):
    """The scenario with Poisson traffic in place of its trips, which become the riders that this gives."""
    where = {"building": "x"} if "buildings" in site.scenario else {}
    traffic = [
        where
        | {"pattern": draw.choice(list(PATTERNS)), "per_hour": draw.choice([300, 1500]), "batch": draw.choice([1, 3])}
        | {"class": draw.choice(["plain", "hasty", "goods"])}
    ]
    scenario = site.scenario | {"duration": 300, "seed": draw.randrange(2**32), "traffic": traffic}
    (source,) = hoistway.sources_of(scenario).values()
    site.trips = list(source.until(300))
    return scenario


def _building(draw):
    scenario, _, trips = random_operation(draw, "etd")
    floors, groups = scenario["building"].pop("floors"), scenario["groups"]
    rises = [draw.choice([0.5, 3, 4, 4, 4, 30]) for _ in range(floors - 1)]
    heights = {str(n): height for n, height in enumerate(accumulate(rises, initial=draw.choice([0, -4])))}
    scenario["building"]["stops"] = [{"name": name, "position": height} for name, height in heights.items()]
    if draw.random() < 0.1:  # No car serves these, but they push the others past the 64th bit of a mask.
        scenario["building"]["stops"] += [{"name": f"B{n}", "position": -10 * n} for n in range(1, 65)]
    if floors > 3 and draw.random() < 0.4:
        sky = draw.randint(2, floors - 2)
        zones = {"shuttle": [0, sky], "low": list(range(sky)), "high": list(range(sky, floors))}
        groups += [PLAIN | {"name": name, "serves": zone, "cars": [{}, {}]} for name, zone in zones.items()]
    for group in groups:
        group |= {"dispatcher": draw.choice(list(STRATEGIES)), "parking": draw.choice(list(POLICIES))}
        if draw.random() < 0.5:
            group |= {key: draw.choice(_PAUSES) for key in ("door_open", "door_close", "door_dwell", "start_delay")}
            # No slower than what ChangeCar sets, so that the laws can take this as the car's top speed.
            group |= {"speed": draw.choice([1, 2.5, 8]), "jerk": draw.choice([0.4, 1.5, math.inf])}
    return Site(scenario, _cars(groups), heights, trips)


def _cars(groups):
    return {f"{group['name']}-{n}": group | car for group in groups for n, car in enumerate(group["cars"], 1)}


def _campus(draw, parts):
    buildings, groups, events, heights, trips = [], [], [], {}, []
    for name, part in parts.items():
        buildings.append(part.scenario["building"] | {"name": name})
        groups += [group | {"name": name + group["name"], "building": name} for group in part.scenario["groups"]]
        events += [_moved(event, name) for event in part.scenario["events"]]
        heights |= {f"{name}/{stop}": height for stop, height in part.heights.items()}
    for name, part in parts.items():
        for trip in part.trips:
            destination = draw.choice([f"{name}/{trip.destination}", draw.choice(list(heights))])
            trips.append(structs.replace(trip, origin=f"{name}/{trip.origin}", destination=destination))
    walks = [{"between": ["x", name], "time": draw.choice([0, 1, 90])} for name in list(parts)[1:]]
    classes = parts["x"].scenario["classes"]
    classes["wide"]["stops"] = draw.sample(list(heights), len(heights) - 1)
    classes["goods"]["groups"] = [f"{name}a" for name in parts]
    scenario = {"buildings": buildings, "groups": groups, "classes": classes, "events": events}
    scenario["walks"] = walks[: draw.randint(1, 2)]
    return Site(scenario, _cars(groups), heights, sorted(trips, key=lambda trip: trip.time))


def _moved(command, building):
    prefixes = {"car": building, "group": building, "stop": f"{building}/"}
    given = {key: name for key in prefixes if (name := getattr(command, key, None)) is not None}
    return structs.replace(command, **{key: f"{prefixes[key]}{name}" for key, name in given.items()})
