"""What a program can see of a building while it runs."""

from collections import OrderedDict
from collections.abc import Callable
from typing import Literal

import numpy as np
from msgspec import Struct

from hoistway.actors.car_state import FLYING, VISITING, CarState
from hoistway.actors.layout import DOWN, UP, CarSpec, Layout, stop_address
from hoistway.actors.records import DELIVERED, NEVER, OUTCOMES, REASONS, RECORD, TRANSFERRED
from hoistway.actors.stop import Stop
from hoistway.runtime import to_seconds

OUTCOMES_KEPT = 10_000
Doors = Literal["shut", "opening", "open", "closing"]


class CarNow(Struct, frozen=True):
    """`stop` is where it stands or, in flight, the one that it left for `target`."""

    name: str
    mode: str
    stop: str
    target: str | None
    position: float
    heading: int
    doors: Doors
    riders: list[int]
    load_kg: float
    car_calls: list[str]


class QueueNow(Struct, frozen=True):
    """How many wait to go each way, how many for service to return, and which hall buttons are lit."""

    up: int
    down: int
    stranded: int
    up_lit: bool
    down_lit: bool
    closed: bool = False


class Outcome(Struct, frozen=True):
    """How a trip ended. `wait` and `transit` add up the legs that were ridden, and `journey` needs a delivery."""

    rider: int
    outcome: str
    reason: str
    cars: list[str]
    arrived: float
    wait: float
    transit: float
    journey: float | None


def doors_at(spec: CarSpec, opened_us: int, closes_us: int, now_us: int) -> Doors:
    if now_us >= closes_us:
        return "closing" if now_us < closes_us + spec.door_close_us else "shut"
    return "opening" if now_us < opened_us + spec.door_open_us else "open"


def car_now(car: CarState, layout: Layout, now_us: int) -> CarNow:
    spec, flying, position = car.spec, car.phase is FLYING, layout.elevation(car.at)
    if flying:
        distance = abs(layout.elevation(car.target) - position)
        position += car.heading * car.motion.covered(distance, to_seconds(now_us - car.since_us))
    return CarNow(
        name=spec.name,
        mode=spec.mode.value,
        stop=layout.names[car.at],
        target=layout.names[car.target] if flying else None,
        position=position,
        heading=car.heading,
        doors=doors_at(spec, car.since_us, car.closes_us, now_us) if car.phase is VISITING else "shut",
        riders=sorted(ride.rider.id for rides in car.aboard.values() for ride in rides),
        load_kg=car.load_kg,
        car_calls=[layout.names[stop] for stop in sorted(car.aboard)],
    )


def queue_now(stop: Stop) -> QueueNow:
    waiting, lit = dict.fromkeys((UP, DOWN, 0), 0), set()
    for button in stop.state.buttons:
        waiting[button.direction] += sum(len(queue.riders) - queue.head for queue in button.queues)
        lit |= {button.direction} if button.lit else set()
    closed = stop.name in map(stop_address, stop.state.conditions.closed)
    return QueueNow(waiting[UP], waiting[DOWN], waiting[0], UP in lit, DOWN in lit, closed)


class Followed:
    """The trips of spawned riders: those under way, and the latest to have ended."""

    def __init__(self, cars: list[str], on_end: Callable[[int], object]) -> None:
        self.under_way: dict[int, bytes] = {}
        self.ended: OrderedDict[int, Outcome] = OrderedDict()
        self._cars, self._on_end = cars, on_end

    def note_leg(self, rider: int, record: bytes) -> None:
        if rider not in self.under_way:
            return
        self.under_way[rider] += record
        legs = np.frombuffer(self.under_way[rider], RECORD)
        if (last := legs[-1])["outcome"] == TRANSFERRED:
            return
        del self.under_way[rider]
        rides, began = legs[legs["car"] != NEVER], int(legs["arrived_us"][0])
        self.ended[rider] = Outcome(
            rider=rider,
            outcome=OUTCOMES[last["outcome"]],
            reason=REASONS[last["reason"]],
            cars=[self._cars[number] for number in rides["car"]],
            arrived=to_seconds(began),
            wait=to_seconds(int((rides["served_us"] - rides["arrived_us"]).sum())),
            transit=to_seconds(int((rides["opened_us"] - rides["served_us"]).sum())),
            journey=to_seconds(int(last["alighted_us"]) - began) if last["outcome"] == DELIVERED else None,
        )
        if len(self.ended) > OUTCOMES_KEPT:
            self.ended.popitem(last=False)
        self._on_end(rider)
