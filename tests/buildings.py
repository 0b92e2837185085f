"""Random buildings for property tests."""

import hoistway
from hoistway import commands
from hoistway.actors.dispatch import STRATEGIES
from tests.helpers import PLAIN


def random_operation(draw, dispatcher):
    """A building of overlapping groups and unlike cars, with every kind of rider and of command."""
    stops = list(range(draw.randint(2, 10)))

    def some_stops():
        return draw.sample(stops, draw.randint(2, len(stops)))

    def car():
        return {"capacity_kg": draw.choice([100, 300, 1000])} | (
            {"serves": some_stops()} if draw.random() < 0.3 else {}
        )

    groups = [
        PLAIN
        | {
            "name": name,
            "serves": some_stops(),
            "dispatcher": dispatcher,
            "cars": [car() for _ in range(draw.randint(1, 3))],
        }
        | {
            "capacity_persons": draw.randint(1, 6),
            "bypass_load": draw.choice([0.5, 1]),
            "transfer_time": draw.choice([0, 1, 3]),
        }
        | {key: draw.choice([0, 1, 2]) for key in ("door_open", "door_close", "door_dwell")}
        for name in "abc"[: draw.randint(1, 3)]
    ]
    cars = {f"{group['name']}-{n}": group | each for group in groups for n, each in enumerate(group["cars"], 1)}
    events, span = [], draw.choice([5, 60, 400])
    for _ in range(draw.randint(0, 12)):
        name, stop, at = draw.choice(list(cars)), draw.choice(stops), draw.randrange(span)
        back = at + draw.choice([0, 1, 7, 100])
        order = commands.SendCar(name, draw.choice(cars[name]["serves"]), at=at)
        events += draw.choice(
            [
                [commands.TakeOutOfService(name, at=at), commands.ReturnToService(name, at=back)],
                [commands.StartIndependentService(name, at=at), order, commands.ReturnToService(name, at=back)],
                [commands.StartInspection(name, at=at), order, commands.ReturnToService(name, at=back)],
                [commands.CloseStop(stop, at=at), commands.ReopenStop(stop, at=back)],
                [commands.PressCarButton(name, order.stop, at=at)],
                [commands.PressHallButton(min(cars[name]["serves"]), "up", name[0], at=at)],
                [commands.PressHallButton(max(cars[name]["serves"]), "down", at=at)],
                [commands.HoldDoors(name, draw.choice([0, 1, 20]), at=at)],
                [
                    commands.ChangeCar(name, speed=1, capacity_kg=60, at=at),
                    commands.ChangeCar(name, capacity_kg=cars[name]["capacity_kg"], at=back),
                ],
                [commands.SwitchDispatcher(name[0], draw.choice(list(STRATEGIES)), at=at)],
            ]
        )
    classes = {
        "wide": {"space": 2, "transfer_time": draw.choice([0, 4]), "stops": some_stops()},
        "hasty": {"patience": draw.choice([1, 10, 60]), "crowd_limit": 0.4},
        "goods": {"groups": ["a"]},
    }
    trips = [
        hoistway.Arrival(
            time, *draw.choices(stops, k=2), draw.choice([40, 75, 200]), draw.choice(["plain", "plain", *classes])
        )
        for time in sorted(draw.randrange(span) for _ in range(draw.randint(1, 80)))
    ]
    building = {"floors": len(stops), "walk_time": draw.choice([0, 5])}
    return {"building": building, "groups": groups, "classes": classes, "events": events}, cars, trips
