"""What a building is made of, already checked. Actors share these, and none changes them."""

from collections.abc import Iterable, Mapping

from msgspec import Struct

from hoistway.actors.motion import Motion

UP, DOWN = 1, -1
STANDARD_RIDER_KG = 75.0
DEFAULT_CLASS = "default"


class Layout:
    """The stops in order of height. Messages use their names; actors use their numbers, as bits of a mask."""

    def __init__(self, positions: Mapping[str, float], lobby: str | None = None) -> None:
        self.names = tuple(sorted(positions, key=positions.__getitem__))
        self.positions = tuple(positions[name] for name in self.names)
        self.number = {name: number for number, name in enumerate(self.names)}
        if lobby is None:
            lobby = next((name for name in self.names if positions[name] == 0), self.names[0])
        self.lobby = lobby
        self.addresses = {name: stop_address(name) for name in self.names}

    def mask(self, stops: Iterable[str]) -> int:
        return sum(1 << self.number[stop] for stop in set(stops))

    def nearest(self, stop: str, among: Iterable[str]) -> str:
        here = self.positions[self.number[stop]]
        return min(among, key=lambda other: abs(self.positions[self.number[other]] - here))


class CarSpec(Struct, frozen=True):
    name: str
    group: str
    serves: tuple[str, ...]
    start: str
    motion: Motion
    capacity_kg: float
    capacity_persons: int
    door_open_us: int
    door_close_us: int
    door_dwell_us: int
    transfer_us: int
    start_delay_us: int

    @property
    def seats(self) -> float:
        """How many ordinary riders it holds."""
        return min(float(self.capacity_persons), max(1.0, self.capacity_kg / STANDARD_RIDER_KG))


class GroupSpec(Struct, frozen=True):
    name: str
    dispatcher: str
    cars: tuple[CarSpec, ...]


def stop_address(stop: str) -> str:
    """The name of a stop's actor, which is also its name as a station."""
    return f"stop:{stop}"


def car_address(car: str) -> str:
    """The name of a car's actor, which is also its name as a station."""
    return f"car:{car}"


def dispatcher_address(group: str) -> str:
    return f"dispatcher:{group}"


def source_address(source: str) -> str:
    return f"source:{source}"
