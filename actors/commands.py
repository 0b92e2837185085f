"""How a building is operated. A scenario lists these as events, and a program can send the same during a run."""

from typing import Annotated, Any, Literal

from msgspec import Meta, field, structs

from hoistway.actors.layout import DOWN, UP, CarSpec
from hoistway.runtime import Message, to_us

Rate = Annotated[float, Meta(ge=0.001, le=1e9)]
Jerk = Annotated[float, Meta(ge=0.001)]
Pause = Annotated[float, Meta(ge=0, le=86_400)]
CapacityKg = Annotated[float, Meta(gt=0, le=1e9)]
CapacityPersons = Annotated[int, Meta(ge=1, le=1_000_000_000)]


class Command(Message, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """`at` is seconds into the run or a time of day. Without it, a command is carried out at once."""

    at: float | str | None = None


class TakeOutOfService(Command, frozen=True):
    """The car's riders get out at the next stop and carry on, and its calls go to other cars."""

    car: str


class ReturnToService(Command, frozen=True):
    """Ends an outage, independent service or an inspection."""

    car: str


class StartIndependentService(Command, frozen=True):
    """As out of service, but the car obeys SendCar, and opens its doors at each stop that it is sent to."""

    car: str


class StartInspection(Command, frozen=True):
    """As independent service, but no faster than this speed, and with the doors shut."""

    car: str
    speed: Rate = 0.6


class SendCar(Command, frozen=True):
    """A direct order to a car on independent service or inspection. Orders are carried out in turn."""

    car: str
    stop: str | int


class HoldDoors(Command, frozen=True):
    """Keeps the doors open this long: where the car stands or, if it is in flight, where it next lands."""

    car: str
    seconds: Pause


class ChangeCar(Command, frozen=True):
    """Changes the settings that are given. A flight under way keeps its limits, and riders aboard stay."""

    car: str
    speed: Rate | None = None
    acceleration: Rate | None = None
    deceleration: Rate | None = None
    jerk: Jerk | None = None
    capacity_kg: CapacityKg | None = None
    capacity_persons: CapacityPersons | None = None
    door_open: Pause | None = None
    door_close: Pause | None = None
    door_dwell: Pause | None = None
    transfer_time: Pause | None = None
    start_delay: Pause | None = None

    def applied_to(self, spec: CarSpec) -> CarSpec:
        given = {key: value for key, value in structs.asdict(self).items() if value is not None}
        motion = structs.replace(spec.motion, **{key: given[key] for key in given if hasattr(spec.motion, key)})
        capacities = {key: given[key] for key in given if key.startswith("capacity")}
        pauses = {name: to_us(given[key]) for key, name in PAUSE_FIELDS.items() if key in given}
        return structs.replace(spec, motion=motion, **capacities, **pauses)


class CloseStop(Command, frozen=True):
    """No car opens there. Riders from or to it wait until it reopens, and those aboard get out nearby to do so."""

    stop: str | int


class ReopenStop(Command, frozen=True):
    stop: str | int


class PressHallButton(Command, frozen=True):
    """A call with nobody behind it. Without a `group`, it is for the first that can go that way from there."""

    stop: str | int
    direction: Literal["up", "down"]
    group: str | int | None = None

    @property
    def way(self) -> int:
        return UP if self.direction == "up" else DOWN


class PressCarButton(Command, frozen=True):
    """The car opens there in its turn. Nothing happens if it is not in normal service, or the stop is closed."""

    car: str
    stop: str | int


class SwitchDispatcher(Command, frozen=True):
    """Calls already given out stay with their cars."""

    group: str | int
    dispatcher: str
    parameters: dict[str, Any] = field(default_factory=dict)


PAUSE_FIELDS = {
    "door_open": "door_open_us",
    "door_close": "door_close_us",
    "door_dwell": "door_dwell_us",
    "transfer_time": "transfer_us",
    "start_delay": "start_delay_us",
}
AnyCommand = (
    TakeOutOfService
    | ReturnToService
    | StartIndependentService
    | StartInspection
    | SendCar
    | HoldDoors
    | ChangeCar
    | CloseStop
    | ReopenStop
    | PressHallButton
    | PressCarButton
    | SwitchDispatcher
)
