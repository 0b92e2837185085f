"""A stop: its queues, its hall buttons, and who goes through which open door."""

from collections.abc import Sequence

from msgspec import Struct

from hoistway.actors.busy_period import PopulationChanged
from hoistway.actors.layout import DOWN, UP, GroupSpec, Layout, car_address, dispatcher_address
from hoistway.actors.messages import (
    BoardingOffered,
    CallAnswered,
    CallMade,
    HoldDoors,
    Rider,
    RiderArrived,
    RidersBoarded,
    RiderUnserved,
)
from hoistway.runtime import Actor, on

# Sums of weights carry rounding errors, which must not turn away a rider who fits exactly.
_SLACK_KG = 1e-7


class Queue(Struct):
    """Riders for one group going one way. Those before `head` have gone, so leaving costs the same in any crowd."""

    group: str
    direction: int
    riders: list[Rider] = []
    head: int = 0


class Doorway(Struct):
    """A car that has offered boarding, and what is left of its offer."""

    car: str
    group: str
    heading: int
    room_kg: float
    room_persons: int
    transfer_us: int
    free_us: int
    closes_us: int


class StopState(Struct):
    queues: list[Queue]
    doorways: list[Doorway] = []


class Stop(Actor):
    """Between messages, a queue's button is lit exactly when someone is in it."""

    def __init__(self, stop: str, layout: Layout, groups: Sequence[GroupSpec]) -> None:
        self._stop = stop
        self._layout = layout
        self._groups = [group for group in groups if stop in group.cars[0].serves]
        self._choices: dict[str, list[tuple[float, Queue]]] = {}
        self.state = StopState([Queue(group.name, way) for group in self._groups for way in (UP, DOWN)])

    @on(RiderArrived)
    def join_queue(self, arrived: RiderArrived) -> None:
        rider = arrived.rider
        queue = self._queue_for(rider)
        if queue is None:
            return
        if self.has_subscribers(PopulationChanged):
            self.publish(PopulationChanged(self.name, rider.rider_class, 1))
        queue.riders.append(rider)
        if len(queue.riders) > 1:
            return
        now_us, left_by = self.clock.now_us, None
        for doorway in self.state.doorways:
            if now_us < doorway.closes_us and doorway.group == queue.group and doorway.heading != -queue.direction:
                self._admit(queue, doorway)
                if not queue.riders:
                    return
                left_by = doorway.car
        self.send(dispatcher_address(queue.group), CallMade(self._stop, queue.direction, left_by))

    @on(BoardingOffered)
    def board(self, offer: BoardingOffered) -> None:
        state, now_us = self.state, self.clock.now_us
        doorway = Doorway(
            offer.car,
            offer.group,
            offer.heading,
            offer.room_kg,
            offer.room_persons,
            offer.transfer_us,
            offer.free_us,
            offer.closes_us,
        )
        doorways = state.doorways
        while doorways and doorways[0].closes_us <= now_us:
            del doorways[0]
        doorways.append(doorway)
        oldest = None
        for queue in state.queues:
            if not queue.riders or queue.group != offer.group or queue.direction == -offer.heading:
                continue
            if oldest is None or queue.riders[queue.head].id < oldest.riders[oldest.head].id:
                oldest = queue
        if oldest is not None:
            dispatcher = dispatcher_address(offer.group)
            self.send(dispatcher, CallAnswered(self._stop, oldest.direction, offer.car))
            self._admit(oldest, doorway)
            if oldest.riders:
                self.send(dispatcher, CallMade(self._stop, oldest.direction, offer.car))

    def _admit(self, queue: Queue, doorway: Doorway) -> None:
        """Give places, in order of arrival, to all who fit. Each is aboard when their transfer ends."""
        riders, head = queue.riders, queue.head
        end, room_kg = head, doorway.room_kg
        last = min(len(riders), head + doorway.room_persons)
        while end < last and riders[end].weight <= room_kg + _SLACK_KG:
            room_kg -= riders[end].weight
            end += 1
        if end == head:
            return
        admitted = riders[head:end]
        if 2 * end >= len(riders):
            del riders[:end]
            end = 0
        queue.head = end

        car, free_us = car_address(doorway.car), max(doorway.free_us, self.clock.now_us)
        if doorway.transfer_us:
            for rider in admitted:
                free_us += doorway.transfer_us
                self.at_us(free_us, RidersBoarded([rider]), car)
        else:
            self.at_us(free_us, RidersBoarded(admitted), car)
        doorway.heading = queue.direction
        doorway.room_kg = room_kg
        doorway.room_persons -= len(admitted)
        doorway.free_us = free_us
        if free_us > doorway.closes_us:
            doorway.closes_us = free_us
            self.send(car, HoldDoors(free_us))

    def _queue_for(self, rider: Rider) -> Queue | None:
        choices = self._choices.get(rider.destination)
        if choices is None:
            choices = self._choices[rider.destination] = self._ways_to(rider.destination)
        if len(choices) == 1 and rider.weight <= choices[0][0]:
            return choices[0][1]
        if able := [queue for capacity_kg, queue in choices if rider.weight <= capacity_kg]:
            return able[rider.id % len(able)]
        reason = "same_stop" if rider.destination == self._stop else "too_heavy" if choices else "no_route"
        self.publish(RiderUnserved(rider, reason))
        return None

    def _ways_to(self, destination: str) -> list[tuple[float, Queue]]:
        rise = self._layout.number[destination] - self._layout.number[self._stop]
        capacity_kg = {
            group.name: group.cars[0].capacity_kg for group in self._groups if destination in group.cars[0].serves
        }
        return [
            (capacity_kg[queue.group], queue)
            for queue in self.state.queues
            if queue.group in capacity_kg and queue.direction * rise > 0
        ]
