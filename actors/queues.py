"""Who waits at a stop, and which of them fit through an open door."""

from msgspec import Struct

from hoistway.actors.layout import CarSpec, Traits
from hoistway.actors.messages import Rider

# Sums carry rounding errors, which must not turn away a rider who fits exactly.
_SLACK = 1e-7


class Doorway(Struct):
    """A car that has offered boarding, and what is left of its offer."""

    car: CarSpec
    heading: int
    room_kg: float
    room_places: float
    free_us: int
    closes_us: int

    @property
    def fullness(self) -> float:
        return 1.0 - min(self.room_kg / self.car.capacity_kg, self.room_places / self.car.capacity_persons)


class Queue(Struct):
    """Riders of one kind, in order of arrival. Those before `head` have gone, so leaving costs the same in any crowd.

    Nobody passes the head of their own queue, but a trolley that does not fit holds up no other kind.
    """

    traits: Traits
    riders: list[Rider] = []
    head: int = 0
    timer: int = 0  # For the patience of whoever was at the head when it was set.

    def place_in_line(self) -> tuple[int, int]:
        first = self.riders[self.head]
        return first.arrived_us, first.id

    def take_those_who_fit(self, doorway: Doorway, most: int) -> list[Rider]:
        riders, space, crowd_limit = self.riders, self.traits.space, self.traits.crowd_limit
        end = self.head
        last = end + most if end + most < len(riders) else len(riders)
        while end < last and riders[end].weight <= doorway.room_kg + _SLACK and space <= doorway.room_places + _SLACK:
            if crowd_limit is not None and doorway.fullness > crowd_limit + _SLACK:
                break
            doorway.room_kg -= riders[end].weight
            doorway.room_places -= space
            end += 1
        return self.take_up_to(end)

    def take_arrivals_by(self, instant_us: int) -> list[Rider]:
        end = self.head
        while end < len(self.riders) and self.riders[end].arrived_us <= instant_us:
            end += 1
        return self.take_up_to(end)

    def take_up_to(self, end: int) -> list[Rider]:
        taken = self.riders[self.head : end]
        if 2 * end >= len(self.riders):
            del self.riders[:end]
            end = 0
        self.head = end
        return taken


class Button(Struct):
    """A hall button and the queues behind it. Riders whom only some of a group's cars can take have their own.

    Those whom nothing can take for now wait behind a button with no group, which is never lit.
    """

    group: str | None
    direction: int
    cars: tuple[str, ...] | None
    station: str
    dispatcher: str
    booked: bool  # Whether a kiosk sent these riders to wait for this one car.
    queues: list[Queue] = []
    lit: bool = False
    since_us: int = 0
    rebooked_us: int = -1
    pressed: bool = False  # By a program, and so lit whether or not anyone waits.

    def suits(self, doorway: Doorway) -> bool:
        car = doorway.car
        return (
            self.group == car.group and self.direction != -doorway.heading and (not self.cars or car.name in self.cars)
        )
