"""A scenario's traffic, and a program's own, checked and turned into sources."""

import math
from collections.abc import Iterable, Iterator
from datetime import date
from itertools import count
from pathlib import Path

from msgspec import structs

from hoistway.actors.layout import DEFAULT_CLASS, Layout
from hoistway.actors.traffic import PATTERNS, Arrival, PassengerList, Period, PoissonSource, Schedule, office_day
from hoistway.actors.traffic.poisson import DEFAULT_WEIGHT_KG
from hoistway.inputs import limits
from hoistway.inputs.errors import at, in_file, shown, unknown
from hoistway.inputs.passenger_list import read_passenger_list
from hoistway.inputs.scenario import Slot, Traffic
from hoistway.inputs.text import Classes, Names, clean_name, fold
from hoistway.inputs.times import Start, clock_text, parse_length, parse_moment

SPAWNED = "spawned"
_FILE_KEYS = ("file", "columns", "decimal")
_POISSON_KEYS = ("pattern", "schedule", "fallback", "hour", "per_hour", "mean_interval", "weight")


class Sources:
    """The sources of one run by name, and what is known of them before it starts."""

    def __init__(self, layout: Layout, start: Start, duration: float | None, seed: int) -> None:
        self.by_name: dict[str, Iterable[Arrival]] = {}
        self.notices: list[str] = []
        self.expected_riders = 0.0
        self.last_listed = 0.0
        self._layout = layout
        self._start = start
        self._duration = duration
        self._seed = seed
        self._stops = Names("stop", layout.names)
        self._classes = Classes()
        self._folded_names = {SPAWNED}
        self._first_day: date | None = None

    def add_planned(self, traffic: Traffic) -> None:
        with at("class"):
            traffic = structs.replace(traffic, rider_class=self._classes[traffic.rider_class])
        listed = traffic.file is not None
        for key in _POISSON_KEYS if listed else _FILE_KEYS:
            if getattr(traffic, key) is not None:
                raise ValueError(f"{key} does not go with file" if listed else f"{key} needs a file")
        with at("name"):
            name = self._claim(self._default_name(traffic) if traffic.name is None else clean_name(traffic.name))
        self.by_name[name] = self._passenger_list(traffic) if listed else self._poisson(traffic, name)
        if self.expected_riders > limits.RIDERS:
            raise ValueError(
                f"the traffic comes to about {self.expected_riders:,.0f} riders, and the limit is {limits.RIDERS:,}"
            )

    def add_own(self, name: str, source: Iterable[Arrival]) -> None:
        if isinstance(source, PoissonSource):
            self._count_poisson(source)
            for stop in source.layout.names:
                if stop not in self._layout.number:
                    raise unknown("stop", stop, self._layout.names)
            self.by_name[self._claim(clean_name(name))] = source
        else:
            self.by_name[self._claim(clean_name(name))] = self._checked_stream(iter(source))

    def checked(self, arrival: Arrival) -> Arrival:
        """An arrival from a program, with its names as the scenario spells them."""
        if not isinstance(arrival, Arrival):
            raise ValueError(f"a source gives Arrival objects, not {shown(arrival)}")
        if not 0 < arrival.weight <= limits.WEIGHT_KG:
            raise ValueError(f"weight must be more than 0 and at most {limits.WEIGHT_KG:,.0f} kg, not {arrival.weight}")
        origin, destination = self._stops[arrival.origin], self._stops[arrival.destination]
        return Arrival(
            float(arrival.time), origin, destination, float(arrival.weight), self._classes[arrival.rider_class]
        )

    def _checked_stream(self, source: Iterator[Arrival]) -> Iterator[Arrival]:
        previous = 0.0
        for number, given in enumerate(source, 1):
            try:
                arrival = self.checked(given)
                if not previous <= arrival.time <= limits.DURATION_S:
                    raise ValueError(f"time must be from {previous} s, the last one, to the limit, not {arrival.time}")
                if number > limits.RIDERS:
                    raise ValueError(f"the limit is {limits.RIDERS:,} riders; an endless source needs a duration")
            except ValueError:
                with in_file(f"arrival {number}"):
                    raise
            previous = arrival.time
            yield arrival

    def _claim(self, name: str) -> str:
        if self._is_taken(name):
            raise ValueError(f"there is already a source named {name!r}")
        self._folded_names.add(fold(name))
        return name

    def _is_taken(self, name: str) -> bool:
        return fold(name) in self._folded_names

    def _default_name(self, traffic: Traffic) -> str:
        """From what the source is, never from its place in the list: the name picks its random stream."""
        if traffic.file is not None:
            name = "list"
        else:
            name = (
                "schedule" if isinstance(traffic.schedule, list) else traffic.schedule or traffic.pattern or "uniform"
            )
        if traffic.rider_class != DEFAULT_CLASS:
            name = f"{traffic.rider_class}-{name}"
        return next(each for n in count(1) if not self._is_taken(each := name if n == 1 else f"{name}-{n}"))

    def _passenger_list(self, traffic: Traffic) -> PassengerList:
        path = Path(traffic.file or "")
        with at("file"):
            if not path.is_file():
                raise ValueError(f"there is no file {str(path)!r}")
        read = read_passenger_list(path, traffic, self._layout, self._start, self._classes)
        if read.first_day and self._first_day not in (None, read.first_day):
            raise ValueError(
                f"{path} begins on {read.first_day} and another list on {self._first_day};"
                f' say when the run starts, as in start = "{self._first_day} 08:00"'
            )
        self._first_day = self._first_day or read.first_day
        if read.ignored_columns:
            self.notices.append(f"{path}: not using the columns {', '.join(map(shown, read.ignored_columns))}")
        times = read.riders.times
        late = int((times >= (self._duration or math.inf)).sum())
        if late and late == len(times):
            raise ValueError(
                f"everyone in {path} arrives after duration has ended, the first at"
                f" {clock_text(self._start.seconds + times[0])}; set start, or lengthen duration"
            )
        if late:
            self.notices.append(
                f"{path}: {late:,} of {len(times):,} riders arrive after duration ends, and are left out"
            )
        self.expected_riders += len(times) - late
        self.last_listed = max(self.last_listed, times.max(initial=0.0))
        return read.riders

    def _poisson(self, traffic: Traffic, name: str) -> PoissonSource:
        weight = traffic.weight or DEFAULT_WEIGHT_KG
        source = PoissonSource(
            self._layout,
            schedule=self._schedule(traffic),
            per_hour=_per_hour(traffic),
            weight=(weight, weight) if isinstance(weight, float) else weight,
            rider_class=traffic.rider_class,
            seed=self._seed,
            name=fold(name),
        )
        self._count_poisson(source)
        return source

    def _count_poisson(self, source: PoissonSource) -> None:
        if self._duration is None:
            raise ValueError("random traffic never ends, so the scenario needs a duration")
        self.expected_riders += source.state.settings.expected_arrivals(0, self._duration)

    def _schedule(self, traffic: Traffic) -> Schedule:
        if traffic.pattern is not None and traffic.schedule is not None:
            raise ValueError("give pattern or schedule, not both; outside a schedule's ranges, fallback applies")
        if traffic.fallback is not None and traffic.schedule is None:
            raise ValueError("fallback needs a schedule")
        if traffic.hour is not None and not isinstance(traffic.schedule, str):
            raise ValueError('hour needs schedule = "office_day"')
        with at("pattern" if traffic.schedule is None else "fallback"):
            fallback = _pattern(traffic.pattern if traffic.schedule is None else traffic.fallback, "uniform")
        if isinstance(traffic.schedule, str):
            with at("schedule"):
                if traffic.schedule != "office_day":
                    raise unknown("schedule", traffic.schedule, ["office_day"])
            with at("hour"):
                return office_day(3600.0 if traffic.hour is None else positive_length(traffic.hour), fallback)
        periods = []
        for index, slot in enumerate(traffic.schedule or ()):
            with at(f"schedule[{index}]"):
                with at("from"):
                    begin = parse_moment(slot.start, self._start)
                with at("to"):
                    end = parse_moment(slot.end, self._start)
                with at("pattern"):
                    pattern = _pattern(slot.pattern, fallback)
                periods.append(Period(begin, end, pattern, _per_hour(slot)))
        return Schedule(tuple(periods), fallback)


def positive_length(value: float | str) -> float:
    if (seconds := parse_length(value)) < 1e-6:
        raise ValueError(f"must be more than 0, and at least a microsecond, not {shown(value)}")
    return seconds


def _pattern(name: str | None, default: str) -> str:
    if name is not None and name not in PATTERNS:
        raise unknown("pattern", name, PATTERNS)
    return name or default


def _per_hour(rated: Traffic | Slot) -> float | None:
    if rated.mean_interval is None:
        return rated.per_hour
    if rated.per_hour is not None:
        raise ValueError("give per_hour or mean_interval, not both")
    with at("mean_interval"):
        return 3600 / positive_length(rated.mean_interval)
