"""What the actors of a building say to each other.

Stops and cars go by their names. A direction or heading is 1 for up and -1 for down; a heading of 0 is neither.
"""

from msgspec import Struct

from hoistway.actors.layout import Conditions
from hoistway.runtime import Message


class Rider(Struct, frozen=True, gc=False):
    """One person on one leg of a trip."""

    id: int
    rider_class: str
    origin: str
    destination: str  # Of this leg.
    bound_for: str  # The end of the trip.
    weight: float
    arrived_us: int


class Ride(Struct, frozen=True, gc=False):
    """A rider in a car. Their wait ended at `served_us`."""

    rider: Rider
    served_us: int
    boarded_us: int
    space: float
    transfer_us: int | None  # None for the car's own.


# To a stop


class RiderArrived(Message, frozen=True):
    rider: Rider


class RiderSteppedOut(Message, frozen=True):
    """A rider has left a car here, short of the end of their trip."""

    rider: Rider


class CarBooked(Message, frozen=True):
    """A kiosk's answer. None if every car that could have gone has just left service."""

    ticket: int
    car: str | None


class CarFilled(Message, frozen=True):
    """The car that these riders were given has no room for them."""

    car: str
    direction: int


class EndWaiting(Message, frozen=True):
    """The run is over, so anyone still waiting will never be served."""


class BoardingOffered(Message, frozen=True):
    """A car's doors start to open. Riders may board from `free_us`, and must turn up before `closes_us`."""

    car: str
    heading: int
    room_kg: float
    room_places: float
    free_us: int
    closes_us: int


# To a car


class AnswerCall(Message, frozen=True):
    stop: str
    direction: int


class DropCall(Message, frozen=True):
    stop: str
    direction: int


class Park(Message, frozen=True):
    """Go and wait at this stop, unless there is a call to answer."""

    stop: str


class Reserve(Message, frozen=True):
    """While reserved, a car takes riders in only where it has a hall call."""

    reserved: bool


class KeepDoorsOpen(Message, frozen=True):
    until_us: int


class RidersBoarded(Message, frozen=True):
    """Riders of one kind are now in the car, and no longer in `station`."""

    riders: list[Rider]
    station: str
    space: float
    transfer_us: int | None


# To a dispatcher: only what a real controller is told


class CallMade(Message, frozen=True):
    """A hall button is pressed. It asks for one of `cars` or, with None, for any.

    Nobody has got away since `since_us`. If a car stands open there, `left_by` names it: it has no room for them.
    """

    stop: str
    direction: int
    cars: tuple[str, ...] | None
    since_us: int
    left_by: str | None = None


class CallAnswered(Message, frozen=True):
    stop: str
    direction: int
    cars: tuple[str, ...] | None
    car: str


class CallCancelled(Message, frozen=True):
    stop: str
    direction: int
    cars: tuple[str, ...] | None


class CarRequested(Message, frozen=True):
    """Someone has keyed their destination into a kiosk. Their ticket is their number as a rider."""

    ticket: int
    stop: str
    destination: str
    cars: tuple[str, ...] | None


class BookingsEnded(Message, frozen=True):
    """These riders no longer wait. If they are getting in, the doors start to close at `closes_us`."""

    tickets: list[int]
    closes_us: int | None


class CarDeparted(Message, frozen=True):
    car: str
    stop: str
    target: str
    load_kg: float
    full: bool


class CarRetargeted(Message, frozen=True):
    car: str
    target: str


class CarOpened(Message, frozen=True):
    """A car stands at a stop, and its doors start to open."""

    car: str
    stop: str
    heading: int


class CarLoaded(Message, frozen=True):
    """The load went up, and these car buttons are newly lit."""

    car: str
    buttons: list[str]
    load_kg: float
    full: bool


class CarDiverted(Message, frozen=True):
    """These car buttons are now the lit ones: a program pressed one, or riders will be set down short."""

    car: str
    buttons: list[str]


class DoorsHeld(Message, frozen=True):
    """The car's stop is told, too."""

    car: str
    until_us: int


class CarHalted(Message, frozen=True):
    """A car stands empty with its doors shut."""

    car: str
    stop: str


# Published


class RidersAlighted(Message, frozen=True):
    """These riders are out of a car whose doors started to open at `opened_us`."""

    car: str
    stop: str
    rides: list[Ride]
    opened_us: int


class RiderUnserved(Message, frozen=True):
    rider: Rider
    reason: str


class RiderGaveUp(Message, frozen=True):
    """`group` is the one that they waited for, or None if none could take them."""

    rider: Rider
    group: str | None


class ConditionsChanged(Message, frozen=True):
    conditions: Conditions
