"""What a building is made of, already checked. Actors share these, and none changes them."""

from collections.abc import Iterable, Mapping
from enum import Enum
from typing import Any

from msgspec import Struct

from hoistway.actors.motion import Motion

UP, DOWN = 1, -1
STANDARD_RIDER_KG = 75.0
DEFAULT_CLASS = "default"
OPERATOR = "operator"
WALKING = "walking"  # The station of those who are between two buildings.


class Layout:
    """The stops in order of height. Messages use their names; actors use their numbers, as bits of a mask."""

    def __init__(
        self,
        positions: Mapping[str, float],
        lobby: str | None = None,
        *,
        populations: Mapping[str, float] | None = None,
        entrances: Mapping[str, float] | None = None,
        walks_us: Mapping[str, int] | None = None,
    ) -> None:
        self.names = tuple(sorted(positions, key=positions.__getitem__))
        self.positions = tuple(positions[name] for name in self.names)
        self.number = {name: number for number, name in enumerate(self.names)}
        if lobby is None:
            lobby = next((name for name in self.names if positions[name] == 0), self.names[0])
        self.lobby = lobby
        self.populations = tuple((populations or {}).get(name, 0.0) for name in self.names)
        self.entrances = tuple((entrances or {lobby: 1.0}).get(name, 0.0) for name in self.names)
        self.walks_us = tuple((walks_us or {}).get(name, 0) for name in self.names)
        self.addresses = {name: stop_address(name) for name in self.names}
        self.prefix = ""  # What a building of a campus puts before its stops' own names.
        self.buildings: dict[str, Layout] = {}
        self.home: dict[str, Layout] = {}  # Each stop's building, on a campus.
        self.crossings_us: dict[tuple[str, str], int] = {}  # From lobby to lobby.

    def within(self, prefix: str) -> "Layout":
        """The same stops, named as a building of a campus has them."""

        def by_stop(values: tuple[Any, ...]) -> dict[str, Any]:
            return {prefix + name: value for name, value in zip(self.names, values, strict=True)}

        figures = {key: by_stop(getattr(self, key)) for key in ("populations", "entrances", "walks_us")}
        layout = Layout(by_stop(self.positions), prefix + self.lobby, **figures)
        layout.prefix = prefix
        return layout

    def divide(self, buildings: dict[str, "Layout"], crossings_us: dict[tuple[str, str], int]) -> None:
        """Make it a campus of these buildings."""
        self.buildings, self.crossings_us = buildings, crossings_us
        self.home = {stop: building for building in buildings.values() for stop in building.names}

    def building_of(self, stop: str) -> "Layout":
        return self.home.get(stop, self)

    def way_out(self, stop: str, bound_for: str) -> str:
        """Where a rider is going within this stop's building."""
        return bound_for if not self.home or self.home[stop] is self.home[bound_for] else self.home[stop].lobby

    def elevation(self, stop: int) -> float:
        """A stop's height in its own building."""
        return self.building_of(self.names[stop]).height(self.names[stop])

    @property
    def attraction(self) -> tuple[float, ...]:
        """How trips are shared among floors: by population or, where none is given, evenly outside the entrances."""
        return self.populations if any(self.populations) else tuple(float(not share) for share in self.entrances)

    def height(self, stop: str) -> float:
        return self.positions[self.number[stop]]

    def mask(self, stops: Iterable[str]) -> int:
        return sum(1 << self.number[stop] for stop in set(stops))

    def nearest(self, stop: str, among: Iterable[str]) -> str:
        return min(among, key=lambda other: abs(self.height(other) - self.height(stop)))


class Mode(Enum):
    """Only a car in normal service takes calls and riders."""

    NORMAL = "normal"
    OUT_OF_SERVICE = "out_of_service"
    INDEPENDENT = "independent"
    INSPECTION = "inspection"


class Control(Enum):
    """What a group's dispatcher asks of its cars and stops."""

    COLLECTIVE = "collective"
    FULL_SWEEPS = "full_sweeps"  # While it has work, a car turns only at the ends of its shaft.
    KIOSKS = "kiosks"  # Riders say where they are going, and are given a car.


class Drive(Struct, frozen=True):
    """What decides a car's use of energy."""

    car_kg: float
    counterweight_kg: float
    efficiency: float
    regeneration: float
    standby_w: float


class CarSpec(Struct, frozen=True):
    name: str
    group: str
    serves: tuple[str, ...]
    start: str
    motion: Motion
    drive: Drive
    capacity_kg: float
    capacity_persons: int
    bypass_load: float
    door_open_us: int
    door_close_us: int
    door_dwell_us: int
    transfer_us: int
    start_delay_us: int
    control: Control
    mode: Mode = Mode.NORMAL

    def can_leave(self, stop: str, direction: int) -> bool:
        return stop in self.serves and stop != self.serves[-1 if direction == UP else 0]

    @property
    def seats(self) -> float:
        """How many ordinary riders it holds."""
        return min(float(self.capacity_persons), max(1.0, self.capacity_kg / STANDARD_RIDER_KG))

    @property
    def leaving_us(self) -> int:
        """From the doors starting to close until it moves. Never zero, so a stop can always answer before it leaves."""
        return max(1, self.door_close_us + self.start_delay_us)

    @property
    def visit_us(self) -> int:
        """From the doors starting to open until it moves, with one transfer."""
        return self.door_open_us + max(self.door_dwell_us, self.transfer_us) + self.leaving_us


class GroupSpec(Struct, frozen=True):
    name: str
    dispatcher: str
    parameters: dict[str, Any]
    parking: str
    cars: tuple[CarSpec, ...]

    @property
    def serves(self) -> set[str]:
        return {stop for serves in {car.serves for car in self.cars} for stop in serves}

    def lobby(self, layout: Layout) -> str:
        """Its nearest stop to the building's lobby."""
        return layout.nearest(layout.building_of(self.cars[0].start).lobby, sorted(self.serves, key=layout.height))


class Traits(Struct, frozen=True):
    """How a class of rider differs from the ordinary. None means that it does not."""

    weight: tuple[float, float] | None = None
    space: float = 1.0
    transfer_us: int | None = None
    patience_us: int | None = None
    crowd_limit: float | None = None
    stops: tuple[str, ...] | None = None
    groups: tuple[str, ...] | None = None


ORDINARY = Traits()


class ClassTraits(Struct, frozen=True):
    named: dict[str, Traits] = {}
    others: Traits = ORDINARY

    def of(self, rider_class: str) -> Traits:
        return self.named.get(rider_class, self.others)


class Conditions(Struct, frozen=True):
    """How the building differs from its plan: the cars that have changed, and the stops that are closed."""

    cars: tuple[CarSpec, ...] = ()
    closed: tuple[str, ...] = ()


def stop_address(stop: str) -> str:
    """The name of a stop's actor, which is also its name as a station."""
    return f"stop:{stop}"


def queue_station(stop: str, group: str) -> str:
    """Where groups share a stop, the queue for each is a station of its own."""
    return f"queue:{stop!r} for {group!r}"


def car_address(car: str) -> str:
    """The name of a car's actor, which is also its name as a station."""
    return f"car:{car}"


def dispatcher_address(group: str) -> str:
    return f"dispatcher:{group}"


def source_address(source: str) -> str:
    return f"source:{source}"
