"""What the actors of a building say to each other.

Stops and cars go by their names. A direction or heading is 1 for up and -1 for down; a heading of 0 is neither.
"""

from msgspec import Struct

from hoistway.runtime import Message


class Rider(Struct, frozen=True, gc=False):
    """One person on one leg of a trip."""

    id: int
    rider_class: str
    origin: str
    destination: str
    weight: float
    arrived_us: int


class Ride(Struct, frozen=True, gc=False):
    """A rider in a car. Their wait ended at `served_us`."""

    rider: Rider
    served_us: int
    boarded_us: int


# To a stop


class RiderArrived(Message, frozen=True):
    rider: Rider


class BoardingOffered(Message, frozen=True):
    """A car's doors start to open. Riders may board from `free_us`, and must turn up before `closes_us`."""

    car: str
    group: str
    heading: int
    room_kg: float
    room_persons: int
    transfer_us: int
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


class HoldDoors(Message, frozen=True):
    until_us: int


class RidersBoarded(Message, frozen=True):
    riders: list[Rider]


# To a dispatcher: only what a real controller is told


class CallMade(Message, frozen=True):
    """A hall button is pressed. If a car stands open there, `left_by` names it: it has no room for them."""

    stop: str
    direction: int
    left_by: str | None = None


class CallAnswered(Message, frozen=True):
    stop: str
    direction: int
    car: str


class CarDeparted(Message, frozen=True):
    car: str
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


class CarHalted(Message, frozen=True):
    """A car stands empty with its doors shut."""

    car: str
    stop: str


# Published


class RidersAlighted(Message, frozen=True):
    """These riders are out of a car whose doors started to open at `opened_us`."""

    car: str
    rides: list[Ride]
    opened_us: int


class RiderUnserved(Message, frozen=True):
    rider: Rider
    reason: str
