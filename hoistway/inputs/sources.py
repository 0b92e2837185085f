"""A scenario's traffic, and a program's own, checked and turned into named sources."""

import copy
import math
import os
from collections.abc import AsyncIterable, Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

from msgspec import structs

from hoistway.actors.layout import DEFAULT_CLASS, Layout
from hoistway.actors.traffic import Arrival, Later, Mix, PassengerList, PoissonSource, Schedule
from hoistway.actors.traffic.settings import Settings
from hoistway.inputs import limits
from hoistway.inputs.building import building_named, weight_range
from hoistway.inputs.campus import trips_between
from hoistway.inputs.context import Context
from hoistway.inputs.demand import PATTERN_KEYS, RATE_KEYS, given_keys, per_hour, plan_profile, plan_schedule
from hoistway.inputs.errors import at, in_file, shown, unknown
from hoistway.inputs.passenger_list import read_passenger_list
from hoistway.inputs.scenario import Traffic
from hoistway.inputs.survey import Profile, read_survey
from hoistway.inputs.text import Classes, clean_name, fold
from hoistway.inputs.times import DAY_S, parse_moment
from hoistway.inputs.waiting import AwaitedSource

OwnSource = Iterable[Arrival | Later] | AsyncIterable[Arrival | Later]

SPAWNED = "spawned"
_TRIP_KEYS = (*PATTERN_KEYS, "template", "schedule", "hour")
_RANDOM_KEYS = (*_TRIP_KEYS, *RATE_KEYS, "weight", "batch", "slot")


class Sources:
    """The sources of one run by name, and what is known of them before it starts."""

    def __init__(self, context: Context, seed: int) -> None:
        self.by_name: dict[str, Iterable[Any]] = {}
        self.awaited: dict[str, AwaitedSource[Arrival | Later] | None] = {}  # None if another simulation owns it.
        self.expected_riders = 0.0
        self.last_arrival = 0.0  # As far as lists and schedules show.
        self._context = context
        self._seed = seed
        self._folded_names = {SPAWNED}

    def check_size(self, planned: Iterable[Traffic]) -> None:
        """Each different pattern of each source has a table with a cell for every pair of stops."""
        cells, campus = 0, self._context.layout
        for index, traffic in enumerate(planned):
            if not given_keys(traffic, ("riders", "file")):
                with at(f"traffic[{index}]"):
                    layout = building_named(traffic.building, campus) if traffic.to is None else campus
                demands = [traffic, *(traffic.schedule if isinstance(traffic.schedule, list) else ())]
                patterns = {repr([each.template, each.pattern, each.mix, each.matrix]) for each in demands}
                cells += len(layout.names) ** 2 * len(patterns)
        if cells > limits.TRIP_CELLS:
            raise ValueError(
                f"traffic: stops squared, times sources and their patterns, come to {cells:,},"
                f" and the limit is {limits.TRIP_CELLS:,}"
            )

    def add_planned(self, traffic: Traffic) -> None:
        with at("class"):
            traffic = structs.replace(traffic, rider_class=self._context.spellings[traffic.rider_class])
        with at("name"):
            name = self._claim(self._default_name(traffic) if traffic.name is None else clean_name(traffic.name))
        campus = self._context.layout
        with self._context.inside(building_named(traffic.building, campus)):
            if traffic.to is not None:
                self._add_crossing(name, traffic, campus)
            elif self._context.layout.buildings and not given_keys(traffic, ("riders", "file", "matrix")):
                raise ValueError(f"say which building these riders are in: {', '.join(campus.buildings)}")
            else:
                self._add_of_its_kind(name, traffic)

    def _add_crossing(self, name: str, traffic: Traffic, campus: Layout) -> None:
        here, there = self._context.layout, building_named(traffic.to, campus, key="to")
        slots = traffic.schedule if isinstance(traffic.schedule, list) else []
        stray = [key for each in (traffic, *slots) for key in given_keys(each, (*PATTERN_KEYS, "template"))]
        stray += given_keys(traffic, ("riders", "file", "survey")) + ['"office_day"'] * isinstance(
            traffic.schedule, str
        )
        if here is campus or here is there or stray:
            raise ValueError(f"{stray[0]} does not go with to" if stray else "to needs a building, and another one")
        trips, schedule = trips_between(here, there), plan_schedule(traffic, self._context)
        schedule = Schedule(tuple(structs.replace(period, pattern=trips) for period in schedule.periods), trips)
        self._add_poisson(name, traffic, schedule, plan_profile(traffic, self._context), campus)

    def _add_of_its_kind(self, name: str, traffic: Traffic) -> None:
        if traffic.riders is not None:
            self._add_written(name, traffic)
        elif traffic.file is not None:
            self._add_list(name, traffic)
        elif traffic.survey is not None:
            self._add_survey(name, traffic)
        else:
            if stray := given_keys(traffic, ("columns", "slot") if traffic.matrix else ("columns", "slot", "decimal")):
                raise ValueError(f"{stray[0]} needs a {'survey' if stray[0] == 'slot' else 'file or a survey'}")
            self._add_poisson(
                name, traffic, plan_schedule(traffic, self._context), plan_profile(traffic, self._context)
            )

    def add_own(self, name: str, source: OwnSource) -> None:
        name = self._claim(clean_name(name))
        if isinstance(source, AsyncIterable):
            source = self.awaited[name] = AwaitedSource(source)
        if not isinstance(source, Iterable):
            raise ValueError(f"a source is an iterable of Arrival objects, not {shown(source)}")
        if not isinstance(source, PoissonSource):
            self.by_name[name] = self._checked_stream(iter(source))
            return
        for stop in source.layout.names:
            if stop not in self._context.layout.number:
                raise unknown("stop", stop, self._context.layout.names)
        if (spelled := self._context.spellings[source.rider_class]) != source.rider_class:
            raise ValueError(f"the class {source.rider_class!r} is spelled {spelled!r} elsewhere")
        # A copy, so that one source gives the same riders to every run.
        source = copy.copy(source)
        source.state = copy.copy(source.state)
        self._keep_poisson(name, source)

    def add_ready(self, name: str, source: PassengerList | PoissonSource) -> None:
        """One that was read and checked before."""
        if isinstance(source, PassengerList):
            self._keep_list(self._claim(name), source)
        else:
            self._keep_poisson(self._claim(name), source)

    @property
    def spellings(self) -> Classes:
        return self._context.spellings

    def check_change(self, settings: Settings, now: float) -> None:
        if (
            settings.expected_arrivals(
                now, now + DAY_S if self._context.endless else self._context.duration or math.inf
            )
            > limits.RIDERS
        ):
            raise ValueError(f"that comes to more than {limits.RIDERS:,} riders, which is the limit")

    def checked(self, arrival: Arrival) -> Arrival:
        """An arrival from a program, with its names as the scenario spells them and its weight filled in."""
        if not isinstance(arrival, Arrival):
            raise ValueError(f"a source gives Arrival objects, not {shown(arrival)}")
        stops, rider_class = self._context.stops, self._context.spellings[arrival.rider_class]
        weight = self._context.usual_weight(rider_class) if arrival.weight is None else float(arrival.weight)
        if not 0 < weight <= limits.WEIGHT_KG:
            raise ValueError(f"weight must be more than 0 and at most {limits.WEIGHT_KG:,.0f} kg, not {weight}")
        return Arrival(float(arrival.time), stops[arrival.origin], stops[arrival.destination], weight, rider_class)

    def _checked_stream(self, source: Iterator[Arrival | Later]) -> Iterator[Arrival | Later]:
        previous = 0.0
        for number, given in enumerate(source, 1):
            try:
                if number > limits.RIDERS and not self._context.endless:
                    raise ValueError(f"the limit is {limits.RIDERS:,} riders; an endless source needs a duration")
                if not isinstance(given, Later):
                    given = self.checked(given)
                    if not previous <= given.time <= limits.DURATION_S:
                        raise ValueError(
                            f"time must be from {previous} s, the last one, to the limit, not {given.time}"
                        )
                    previous = given.time
            except ValueError:
                with in_file(f"arrival {number}"):
                    raise
            yield given

    def _claim(self, name: str) -> str:
        if fold(name) in self._folded_names:
            raise ValueError(f"there is already a source named {name!r}")
        self._folded_names.add(fold(name))
        return name

    def _default_name(self, traffic: Traffic) -> str:
        """From what the source is, never from its place in the list: the name picks its random stream."""
        kinds = given_keys(traffic, ("riders", "file", "survey", "schedule", "template", "pattern", "mix", "matrix"))
        name = "uniform"
        if kinds:
            named = kinds[0] in ("schedule", "template", "pattern") and isinstance(getattr(traffic, kinds[0]), str)
            name = getattr(traffic, kinds[0]) if named else kinds[0].replace("file", "list")
        if traffic.rider_class != DEFAULT_CLASS:
            name = f"{traffic.rider_class}-{name}"
        name = "-".join(clean_name(part) for part in (traffic.building, traffic.to, name) if part is not None)
        numbered = (name if n == 1 else f"{name}-{n}" for n in count(1))
        return next(each for each in numbered if fold(each) not in self._folded_names)

    def _add_list(self, name: str, traffic: Traffic) -> None:
        if stray := given_keys(traffic, _RANDOM_KEYS):
            raise ValueError(f"{stray[0]} does not go with file")
        self._keep_list(name, read_passenger_list(_existing(traffic, "file"), traffic, self._context))

    def _add_written(self, name: str, traffic: Traffic) -> None:
        if stray := given_keys(traffic, (*_RANDOM_KEYS, "file", "columns", "decimal")):
            raise ValueError(f"{stray[0]} does not go with riders")
        arrivals, context = [], self._context
        for index, each in enumerate(traffic.riders or ()):
            with at(f"riders[{index}]"):
                time, rider_class = parse_moment(each.time, context.start), each.rider_class or traffic.rider_class
                arrivals.append(
                    self.checked(Arrival(time, str(each.origin), str(each.destination), each.weight, rider_class))
                )
        context.note_cut(name, sum(each.time >= (context.duration or math.inf) for each in arrivals), len(arrivals))
        self._keep_list(name, PassengerList.of(arrivals, context.layout.names))

    def _keep_list(self, name: str, riders: PassengerList) -> None:
        self.by_name[name] = riders
        self._count(float((riders.times < (self._context.duration or math.inf)).sum()), riders.times.max(initial=0.0))

    def _add_survey(self, name: str, traffic: Traffic) -> None:
        profiles = read_survey(_existing(traffic, "survey"), traffic, self._context)
        if "count" in profiles:
            self._add_poisson(name, traffic, plan_schedule(traffic, self._context), profiles["count"])
            return
        if stray := given_keys(traffic, _TRIP_KEYS):
            raise ValueError(f"{stray[0]} does not go with a survey that counts {' and '.join(profiles)} riders itself")
        for flow, profile in profiles.items():
            self._add_poisson(self._claim(f"{name}-{flow}"), traffic, Schedule(fallback=Mix(**{flow: 1})), profile)

    def _add_poisson(
        self, name: str, traffic: Traffic, schedule: Schedule, profile: Profile | None, across: Layout | None = None
    ) -> None:
        traits, rate = self._context.classes.of(traffic.rider_class), per_hour(traffic, self._context)
        if rate == 0 and not any(period.per_hour for period in schedule.periods):
            with at(given_keys(traffic, RATE_KEYS)[0]):
                raise ValueError("must be more than 0, or nobody arrives")
        source = PoissonSource(
            across or self._context.layout,
            rider_class=traffic.rider_class,
            name=fold(name),
            within=traits.stops,
            schedule=schedule,
            per_hour=rate,
            profile=profile,
            weight=weight_range(traffic.weight) or traits.weight,
            batch=traffic.batch,
            seed=self._seed,
        )
        self._keep_poisson(name, source)

    def _keep_poisson(self, name: str, source: PoissonSource) -> None:
        stretches, duration = source.state.settings.stretches_from(0), self._context.duration
        last = max((stretch.end for stretch in stretches if stretch.rate or stretch.slope), default=0.0)
        if self._context.endless:  # The limit on riders is then on those of one day.
            last = min(last, DAY_S)
        if duration is None and last == math.inf:
            raise ValueError("random traffic never ends, so the scenario needs a duration")
        expected = sum(stretch.expected_by(duration or last) for stretch in stretches)
        self.by_name[name] = source
        self._count(expected, last)

    def _count(self, riders: float, last: float) -> None:
        self.last_arrival = max(self.last_arrival, last)
        self.expected_riders += riders
        if self.expected_riders > limits.RIDERS:
            raise ValueError(
                f"the traffic comes to about {self.expected_riders:,.0f} riders, and the limit is {limits.RIDERS:,}"
            )


def _existing(traffic: Traffic, key: str) -> Path:
    with at(key):
        if not os.path.isfile(path := Path(getattr(traffic, key))):  # Path.is_file raises for too long a name.
            raise ValueError(f"there is no file {str(path)!r}")
    return path
