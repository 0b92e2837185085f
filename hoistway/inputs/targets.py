"""The sets of stations whose busy periods are measured."""

from collections.abc import Mapping

from hoistway.actors.layout import (
    WALKING,
    GroupSpec,
    car_address,
    queue_station,
    stop_address,
)
from hoistway.actors.routing import Router
from hoistway.inputs.errors import at
from hoistway.inputs.text import Names, clean_name


def plan_targets(sets: Mapping[str, list[str]], router: Router, groups: list[GroupSpec]) -> dict[str, list[str]]:
    """The stations of each target. A stop that groups share has one station for each, and its own for the rest."""
    stops = {stop_address(stop): [stop_address(stop)] for stop in router.layout.names}
    cars: dict[str, list[str]] = {}
    banks = {}
    for group in groups:
        own_cars = {car_address(car.name): [car_address(car.name)] for car in group.cars}
        cars |= own_cars
        banks[f"group:{group.name}"] = bank = list(own_cars)
        for stop in sorted(group.serves):
            shared = stop in router.shared_stops
            bank.append(queue_station(stop, group.name) if shared else stop_address(stop))
            stops[stop_address(stop)] += bank[-1:] if shared else []
    waiting = [station for stations in stops.values() for station in stations]
    buildings = {
        f"building:{name}": [station for stop in building.names for station in stops[stop_address(stop)]]
        + [car_address(car.name) for group in groups for car in group.cars if car.start in building.number]
        for name, building in router.layout.buildings.items()
    }
    walking = {WALKING: [WALKING]} if buildings else {}
    wide = {"building": [*waiting, *cars, *walking], "waiting": waiting}
    narrow = buildings | walking | banks | stops | cars
    members = Names("station", narrow)
    for given, names in sets.items():
        with at("sets"):
            if (name := clean_name(given)) in wide or name in narrow:
                raise ValueError(f"there is already a target named {name!r}")
            with at(name):
                wide[name] = [station for each in names for station in narrow[members[each]]]
    return wide | narrow
