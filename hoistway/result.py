"""What a run found."""

from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from importlib import import_module
from typing import Any

import msgspec
import numpy as np
from msgspec import field, structs

from hoistway.actors.busy_period import BusyPeriod
from hoistway.actors.car_state import CarState
from hoistway.actors.routing import Router
from hoistway.extras import MissingExtraError
from hoistway.inputs.criteria import UNDELIVERED
from hoistway.inputs.plan import Plan
from hoistway.inputs.setup import portable
from hoistway.inputs.times import clock_text
from hoistway.measures.cars import CarLog, CarWork, round_trips, work_of
from hoistway.measures.overload import Overload, find_overload, too_long_us
from hoistway.measures.riders import Legs, Measures
from hoistway.measures.statistics import SLOT_US, Statistics, Window
from hoistway.measures.up_peak import UpPeak, calculate_up_peak, lobby_of
from hoistway.rider_table import RiderTable
from hoistway.runtime import to_seconds, to_us


class GroupMeasures(Measures, frozen=True):
    overloaded: bool
    work: CarWork
    round_trip_time: Statistics
    interval: Statistics
    up_peak: UpPeak | None


class Document(Measures, frozen=True):
    """A result as JSON. The keys with defaults are left out if the riders were not kept."""

    name: str
    seed: int
    start: str
    ended: float
    overloaded: bool
    fallbacks: dict[str, int]
    busy_periods: list[BusyPeriod]
    overload: Overload | None = None
    work: CarWork | None = None
    by_class: dict[str, Measures] = field(default_factory=dict)
    by_group: dict[str, GroupMeasures] = field(default_factory=dict)
    by_building: dict[str, Measures] = field(default_factory=dict)
    by_car: dict[str, CarWork] = field(default_factory=dict)
    by_stop: dict[str, Measures] = field(default_factory=dict)
    by_slot: dict[str, Measures] = field(default_factory=dict)


_FROM_RECORDS = {each.name for each in structs.fields(Document) if not each.required}


class Result:
    """The overall measures are attributes. The breakdowns are worked out when first read."""

    def __init__(
        self,
        plan: Plan,
        riders: RiderTable | Measures,
        cars: list[CarState],
        busy_periods: list[BusyPeriod],
        ended_us: int,
        fallbacks: dict[str, int],
    ) -> None:
        self.name = plan.name
        self.seed = plan.scenario.seed
        self.start = plan.start.seconds
        self.ended = to_seconds(ended_us)
        self.notices = plan.notices
        self.fallbacks = fallbacks
        self._riders = riders if isinstance(riders, RiderTable) else None
        self.busy_periods = busy_periods
        self.criteria, self.keeps_riders = plan.criteria, plan.keeps_riders
        self.layout, self.groups, self.cars, self._classes = plan.layout, plan.groups, cars, plan.router.classes
        self._scenario = plan.scenario

        end_us = ended_us
        if plan.cooldown_us:
            end_us = (plan.duration_us or int(self.riders.records["arrived_us"].max(initial=0))) - plan.cooldown_us
        self._window = Window(plan.warmup_us, end_us, plan.cooldown_us > 0)
        self.overall = overall = riders if isinstance(riders, Measures) else self.legs.overall()
        self.counts = overall.riders
        self.wait = overall.wait
        self.transit = overall.transit
        self.time_to_destination = overall.time_to_destination
        self.journey = overall.journey
        self.waits_over = overall.waits_over
        self.worst_five_minutes = overall.worst_five_minutes
        self.queue = overall.queue
        self.handling_capacity = overall.handling_capacity

    @property
    def riders(self) -> RiderTable:
        return self._kept()

    def clock(self, seconds: float) -> str:
        """A time in the run as the wall clock shows it."""
        return clock_text(self.start + seconds)

    @property
    def overload(self) -> Overload | None:
        """That of the group that fell furthest behind, if any did."""
        return max(self._overloads.values(), key=lambda overload: overload.mean_wait, default=None)

    @cached_property
    def _overloads(self) -> dict[str, Overload]:
        records, rode, found = self.riders.records, self.legs.rode, {}
        for number, group in enumerate(self.groups):
            carload = min(car.seats for car in group.cars)
            if overload := find_overload(group.name, records, rode & (records["group"] == number), carload):
                found[group.name] = overload
        return found

    @property
    def overloaded(self) -> bool:
        if self._riders is None:
            return to_us(self.wait.mean or 0) > too_long_us(to_us(self.transit.mean or 0))
        return self.overload is not None

    @cached_property
    def by_class(self) -> dict[str, Measures]:
        return dict(sorted(self._by("class").items()))

    @cached_property
    def by_stop(self) -> dict[str, Measures]:
        """Legs by the stop where they began, and trips by where their first leg did."""
        return self._by("origin")

    @cached_property
    def by_building(self) -> dict[str, Measures]:
        """On a campus, and counted as `by_stop` is."""
        buildings = self.layout.buildings
        numbers = np.repeat(np.arange(len(buildings)), [len(each.names) for each in buildings.values()] or 0)
        origins = self.riders.records["origin"]
        return dict(zip(buildings, self.legs.by(numbers[origins], len(buildings)), strict=True)) if buildings else {}

    @cached_property
    def by_slot(self) -> dict[str, Measures]:
        """By what the clock read at the start of each five minutes in which anyone arrived or boarded."""
        return {self.clock(to_seconds(slot * SLOT_US)): each for slot, each in self.legs.by_slot().items()}

    @cached_property
    def by_group(self) -> dict[str, GroupMeasures]:
        groups, router = {}, Router(self.layout, self.groups, self._classes)
        for group, measures in zip(self.groups, self.legs.by_group(len(self.groups)), strict=True):
            logs = [self.logs[car.name] for car in group.cars]
            lobby, direction = lobby_of(group, self.layout)
            round_trip, interval = round_trips(logs, self.layout.number[lobby], direction)
            calculated = calculate_up_peak(group, router)
            groups[group.name] = GroupMeasures(
                **structs.asdict(measures),
                overloaded=group.name in self._overloads,
                work=work_of(logs),
                round_trip_time=round_trip,
                interval=interval,
                up_peak=calculated,
            )
        return groups

    @cached_property
    def by_car(self) -> dict[str, CarWork]:
        return {car: work_of([log]) for car, log in self.logs.items()}

    @cached_property
    def work(self) -> CarWork:
        """That of all cars together."""
        return work_of(list(self.logs.values()))

    @property
    def scenario(self) -> dict[str, Any]:
        """What was run, as plain data."""
        return portable(self._scenario)

    def figures(self, parts: Iterable[str] = ()) -> dict[str, float]:
        """The overall measures, and those of these breakdowns, by names such as "wait.mean"."""
        tree = structs.asdict(self.overall) | {part: getattr(self, part) for part in parts}
        lost = self.counts.arrived - self.counts.delivered
        return dict(_leaves(msgspec.to_builtins(tree), "")) | {UNDELIVERED: lost / max(1, self.counts.arrived)}

    def _repr_html_(self) -> str | None:
        return as_html(self)

    def to_json(self) -> str:
        """What `--json` prints. `riders` holds the counts there, and the rider table is left out."""
        head = {"name": self.name, "seed": self.seed, "start": self.clock(0), "ended": self.ended}
        later = [key for key in Document.__struct_fields__ if key not in (*head, *Measures.__struct_fields__)]
        kept = {key: getattr(self, key) for key in later if self._riders is not None or key not in _FROM_RECORDS}
        return msgspec.json.encode(head | structs.asdict(self.overall) | kept).decode()

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Result) and self._riders == other._riders and self.to_json() == other.to_json()

    def __repr__(self) -> str:
        return f"<Result {self.name!r}: {self.counts}, wait {self.wait}>"

    def _kept(self) -> RiderTable:
        if self._riders is None:
            raise ValueError("this run has only overall measures, as it was endless or had keep_riders = false")
        return self._riders

    @property
    def legs(self) -> Legs:
        return Legs(self.riders.records, self._window, to_us(self.ended))

    def _by(self, column: str) -> dict[str, Measures]:
        names = self.riders.names[column]
        return dict(zip(names, self.legs.by(self.riders.records[column], len(names)), strict=True))

    @cached_property
    def logs(self) -> dict[str, CarLog]:
        self._kept()
        return {car.spec.name: CarLog(car, self.layout, self._window) for car in self.cars}


def as_html(found: object) -> str | None:
    """For a notebook, which falls back on `repr` without the report's extra. That layer is above this one."""
    try:
        return str(import_module("hoistway.report.document").to_fragment(found))
    except MissingExtraError:
        return None


def _leaves(tree: Mapping[Any, Any], prefix: str) -> Iterator[tuple[str, float]]:
    for key, value in tree.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        elif isinstance(value, int | float):
            yield f"{prefix}{key}", float(value)
