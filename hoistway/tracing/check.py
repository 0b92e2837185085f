"""The laws that every run obeys, checked from its messages alone. Nothing here shares logic with the actors."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from msgspec import Struct

from hoistway.actors import messages as m
from hoistway.actors.elevator import FlightEnded, VisitEnded
from hoistway.actors.layout import CarSpec
from hoistway.actors.stop import WalkEnded
from hoistway.runtime import Delivery
from hoistway.runtime.message import UNKNOWN

MOST_VIOLATIONS = 100
_SLACK = 1e-6


class Violation(Struct, frozen=True):
    seq: int
    time: float
    law: str  # order, riders, capacity or doors
    detail: str


class _Car(Struct):
    spec: CarSpec
    doing: str | None  # standing, open or flying; None until a resumed trace shows it.
    opened: CarSpec  # Places given out at an opening are honoured even if the car is changed meanwhile.
    aboard: dict[int, tuple[float, float]] = {}


def check(
    deliveries: Iterable[Delivery], cars: Sequence[CarSpec], resumed: bool, finished: Callable[[], bool]
) -> list[Violation]:
    """A `resumed` trace began with riders in the building. `finished` says, at the end, whether all must have left."""
    laws, found, last = _Laws(cars, resumed), [], None
    for each in deliveries:
        found += [Violation(each.seq, each.time, law, detail) for law, detail in laws.broken_by(each, last)]
        last = each
        if len(found) >= MOST_VIOLATIONS:
            return found
    if last and finished():
        lost = list(laws.places.items())[:MOST_VIOLATIONS]
        found += [
            Violation(last.seq, last.time, "riders", f"rider {rider} never left {place}") for rider, place in lost
        ]
    return found


class _Laws:
    def __init__(self, cars: Sequence[CarSpec], resumed: bool) -> None:
        self.places: dict[int, str] = {}  # Where each rider in the building is.
        self._planned = {car.name: car for car in cars}
        self._cars = {f"car:{car.name}": _Car(car, None if resumed else "standing", car) for car in cars}
        self._resumed = resumed
        self._arrived = set[int]()
        self._rated = not resumed

    def broken_by(self, each: Delivery, last: Delivery | None) -> Iterator[tuple[str, str]]:
        if last and each.now_us < last.now_us:
            yield "order", f"time went back from {last.time} s"
        if last and each.seq != last.seq + 1:
            yield "order", f"the message before this is number {last.seq}"
        if each.cause is not None and each.cause >= each.seq:
            yield "order", f"its cause, {each.cause}, is not earlier"
        match each.message:
            case m.RiderArrived(rider):
                if rider.id in self._arrived:
                    yield "riders", f"rider {rider.id} arrived twice"
                self._arrived.add(rider.id)
                self.places[rider.id] = each.recipient
            case WalkEnded(rider):
                yield from self._move(rider.id, each.sender, each.recipient)
            case m.RiderUnserved(rider) | m.RiderGaveUp(rider) if each.recipient == "recorder":
                yield from self._move(rider.id, each.sender, None)
            case m.ConditionsChanged(conditions) if car := self._cars.get(each.recipient):
                car.spec = next(
                    (new for new in conditions.cars if new.name == car.spec.name), self._planned[car.spec.name]
                )
                self._rated = True
            case _ if car := self._cars.get(each.recipient):
                yield from self._to_car(each, car)
            case _ if not each.recipient.startswith("dispatcher:"):
                pass  # A subscriber's copy.
            case m.CarDeparted() | m.CarOpened() | m.CarHalted() if car := self._cars.get(each.sender):
                if car.doing in ("open", "flying"):
                    yield "doors", f"{each.type} from {car.spec.name}, which is still {car.doing}"
                car.doing = {m.CarDeparted: "flying", m.CarOpened: "open"}.get(type(each.message), "standing")
                car.opened = car.spec if car.doing != "open" else car.opened

    def _to_car(self, each: Delivery, car: _Car) -> Iterator[tuple[str, str]]:
        name, message = car.spec.name, each.message
        if isinstance(message, FlightEnded | VisitEnded):
            if car.doing not in (None, "flying" if isinstance(message, FlightEnded) else "open"):
                yield "doors", f"{each.type} for {name}, which is {car.doing}"
            car.doing = "standing"
        elif isinstance(message, m.RidersBoarded | m.RidersAlighted) and car.doing not in (None, "open"):
            # Through doors that take no time, a rider is out before the car has said that they opened.
            at_once = isinstance(message, m.RidersAlighted) and message.opened_us == each.now_us
            if car.doing == "flying" or not at_once:
                yield "doors", f"{each.type} while {name} is {car.doing}"
        if isinstance(message, m.RidersBoarded):
            for rider in message.riders:
                yield from self._move(rider.id, each.sender, each.recipient)
                car.aboard[rider.id] = rider.weight, message.space
            kg, places = map(sum, zip((0.0, 0.0), *car.aboard.values(), strict=True))
            if self._rated and kg > max(car.spec.capacity_kg, car.opened.capacity_kg) + _SLACK:
                yield "capacity", f"{name} holds {kg:g} kg, and is rated for {car.spec.capacity_kg:g}"
            if self._rated and places > max(car.spec.capacity_persons, car.opened.capacity_persons) + _SLACK:
                yield "capacity", f"{name} holds {places:g} places, and is rated for {car.spec.capacity_persons}"
        elif isinstance(message, m.RidersAlighted):
            for ride in message.rides:
                onward = None if ride.rider.bound_for == message.stop else f"stop:{message.stop}"
                yield from self._move(ride.rider.id, each.recipient, onward)
                car.aboard.pop(ride.rider.id, None)

    def _move(self, rider: int, origin: str, to: str | None) -> Iterator[tuple[str, str]]:
        place = self.places.pop(rider, None)
        if origin not in (place, UNKNOWN) and not (self._resumed and rider not in self._arrived):
            yield "riders", f"rider {rider} left {origin}, but was {f'at {place}' if place else 'not in the building'}"
        self._arrived.add(rider)
        if to:
            self.places[rider] = to
