"""The actor that turns population deltas into busy periods."""

from collections.abc import Iterator, Mapping, Sequence

from msgspec import Struct, field

from hoistway.actors.busy_tracker import BusyPeriods, Target, Tracked
from hoistway.runtime import Actor, InstantSettled, Message, Started, on, subscribes, to_seconds, to_us


class PopulationChanged(Message, frozen=True):
    """A population delta: a station gained or lost riders of one class. Their `source`, if given, lost as many."""

    station: str
    rider_class: str
    change: int
    source: str | None = None


class WarmupEnded(Message, frozen=True):
    pass


class BusyPeriod(Struct, frozen=True):
    """The busy periods of one order at one target, in seconds. A `rider_class` of None is all classes together."""

    target: str
    rider_class: str | None = field(name="class")
    order: int
    count: int
    mean: float | None
    max: float | None
    time_share: float
    open_for: float | None


class BusyState(Struct):
    classes: list[str]
    tracked: Tracked


class BusyPeriodActor(Actor):
    """Measures each named set of stations, over all classes and for each class that turns up."""

    def __init__(self, targets: Mapping[str, Sequence[str]], orders: int = 10, warmup: float = 0.0) -> None:
        # Targets with the same stations are tracked once, under the name of the first.
        firsts: dict[frozenset[str], str] = {}
        self._tracked_as = {name: firsts.setdefault(frozenset(targets[name]), name) for name in targets}
        self._targets = targets = {name: targets[name] for name in firsts.values()}
        self._warmup_us = to_us(warmup)
        self._classes: list[str] = []
        self.tracker = BusyPeriods((Target(_key(name, None), targets[name]) for name in targets), orders, start=0)

    def saved_state(self) -> BusyState:
        return BusyState(self._classes, self.tracker.tracked())

    def resume(self, state: BusyState) -> None:
        for rider_class in state.classes:
            self._add_class(rider_class)
        self.tracker.resume(state.tracked)

    @on(Started)
    def start(self, _: Started) -> None:
        # Set first, this timer precedes every delta of its instant, so the reset falls between two instants.
        if self._warmup_us:
            self.at_us(self._warmup_us, WarmupEnded())

    @subscribes(PopulationChanged)
    def count(self, delta: PopulationChanged) -> None:
        rider_class, now_us = delta.rider_class, self.clock.now_us
        if rider_class not in self._classes:
            self._add_class(rider_class)
        left = delta.source is not None and self.tracker.track(delta.source, rider_class, -delta.change, now_us)
        if self.tracker.track(delta.station, rider_class, delta.change, now_us) or left:
            self.notify_when_settled(last=True)

    @on(InstantSettled)
    def commit_exits(self, _: InstantSettled) -> None:
        self.tracker.commit()

    @on(WarmupEnded)
    def forget(self, _: WarmupEnded) -> None:
        self.tracker.reset(self.clock.now_us)

    def finish(self, end_us: int | None = None) -> list[BusyPeriod]:
        """Commit what is pending, and give a row for each order reached. The run ended at `end_us`, or else now."""
        self.tracker.commit(max(self.tracker.time, self.clock.now_us if end_us is None else end_us))
        return [
            row
            for name in self._tracked_as
            for each in (None, *sorted(self._classes))
            for row in self._rows(name, each)
        ]

    def _rows(self, name: str, rider_class: str | None) -> Iterator[BusyPeriod]:
        key = _key(self._tracked_as[name], rider_class if len(self._classes) > 1 else None)
        for order in range(1, self.tracker.orders + 1):
            seen = self.tracker.measure(key, order)
            if not seen.time_share and seen.open_for is None:
                return
            lengths_us = seen.mean, seen.max, seen.open_for
            mean, longest, open_for = (None if us is None else to_seconds(us) for us in lengths_us)
            yield BusyPeriod(name, rider_class, order, seen.count, mean, longest, seen.time_share or 0.0, open_for)

    def _add_class(self, newcomer: str) -> None:
        # A lone class's figures are those of all classes, so it is tracked apart only once a second one turns up.
        for name, stations in self._targets.items():
            if len(self._classes) == 1:
                first = self._classes[0]
                self.tracker.add(Target(_key(name, first), stations, first), history_of=_key(name, None))
            if self._classes:
                self.tracker.add(Target(_key(name, newcomer), stations, newcomer))
        self._classes.append(newcomer)


def _key(target: str, rider_class: str | None) -> str:
    return repr((target, rider_class))
