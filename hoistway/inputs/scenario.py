"""A scenario as its author writes it. Every field is a key of the TOML or JSON file."""

from typing import Annotated, Literal

from msgspec import Meta, Struct, field

from hoistway.actors.layout import DEFAULT_CLASS
from hoistway.inputs import limits

Name = str | int
Time = float | str
Rate = Annotated[float, Meta(ge=0.001, le=1e9)]
Pause = Annotated[float, Meta(ge=0, le=86_400)]
Weight = Annotated[float, Meta(gt=0, le=limits.WEIGHT_KG)]
# A list, because msgspec 0.23 crashes the interpreter on a union of a bounded number and a fixed tuple.
Weights = Weight | Annotated[list[Weight], Meta(min_length=2, max_length=2)]


class Section(Struct, kw_only=True, frozen=True, forbid_unknown_fields=True):
    pass


class Stop(Section, kw_only=True, frozen=True):
    name: Name
    position: Annotated[float, Meta(ge=-1e5, le=1e5)]
    population: Annotated[float, Meta(ge=0, le=1e7)] = 0.0


class Building(Section, kw_only=True, frozen=True):
    floors: Annotated[int, Meta(ge=2, le=limits.STOPS)] | None = None
    floor_height: Annotated[float, Meta(ge=0.001, le=1e4)] | None = None
    stops: Annotated[list[Stop], Meta(min_length=2, max_length=limits.STOPS)] | None = None
    lobby: Name | None = None


class Group(Section, kw_only=True, frozen=True):
    name: Name | None = None
    cars: Annotated[int, Meta(ge=1, le=limits.CARS)] = 4
    serves: list[Name] | None = None
    dispatcher: str = "etd"
    speed: Rate = 2.5
    acceleration: Rate = 1.0
    deceleration: Rate | None = None
    jerk: Annotated[float, Meta(ge=0.001)] = 1.5
    capacity_kg: Annotated[float, Meta(gt=0, le=1e9)] = 1275.0
    capacity_persons: Annotated[int, Meta(ge=1, le=limits.RIDERS)] | None = None
    door_open: Pause = 2.0
    door_close: Pause = 3.0
    door_dwell: Pause = 3.0
    transfer_time: Pause = 1.2
    start_delay: Pause = 0.5


class Slot(Section, kw_only=True, frozen=True):
    """One range of a schedule."""

    start: Time = field(name="from")
    end: Time = field(name="to")
    pattern: str | None = None
    per_hour: Annotated[float, Meta(ge=0, le=1e12)] | None = None
    mean_interval: Time | None = None


class Traffic(Section, kw_only=True, frozen=True):
    name: Name | None = None
    rider_class: str = field(default=DEFAULT_CLASS, name="class")
    pattern: str | None = None
    schedule: str | Annotated[list[Slot], Meta(max_length=limits.PERIODS)] | None = None
    fallback: str | None = None
    hour: Time | None = None
    per_hour: Annotated[float, Meta(gt=0, le=1e12)] | None = None
    mean_interval: Time | None = None
    weight: Weights | None = None
    file: str | None = None
    columns: list[str] | dict[str, str | Annotated[int, Meta(ge=1, le=1000)]] | None = None
    decimal: Literal[".", ","] | None = None


class BusyPeriodSettings(Section, kw_only=True, frozen=True):
    orders: Annotated[int, Meta(ge=0, le=limits.ORDERS)] = 10
    sets: Annotated[dict[str, Annotated[list[str], Meta(min_length=1)]], Meta(max_length=limits.SETS)] = {}


class Scenario(Section, kw_only=True, frozen=True):
    name: Name | None = None
    seed: Annotated[int, Meta(ge=0)] = 0
    start: str | None = None
    duration: Time | None = None
    warmup: Time = 0.0
    cooldown: Time = 0.0
    building: Building
    groups: Annotated[list[Group], Meta(min_length=1, max_length=limits.CARS)] = field(
        default_factory=lambda: [Group()]
    )
    traffic: Annotated[list[Traffic], Meta(max_length=limits.SOURCES)] = []
    busy_periods: BusyPeriodSettings = BusyPeriodSettings()
