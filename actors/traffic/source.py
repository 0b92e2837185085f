"""The actor that sends a source's riders to their stops."""

import sys
from collections.abc import Iterable
from itertools import islice

from msgspec import Struct

from hoistway.actors.layout import Layout
from hoistway.actors.messages import Rider, RiderArrived
from hoistway.actors.traffic.arrivals import Arrival, Later, PassengerList
from hoistway.actors.traffic.poisson import PoissonSource, PoissonState
from hoistway.actors.traffic.settings import Settings
from hoistway.runtime import US_PER_S, Actor, InstantSettled, Message, Started, on, to_us


class RiderDue(Message, frozen=True):
    pass


class SourceWoken(Message, frozen=True):
    pass


class EndTraffic(Message, frozen=True):
    """An endless run is being finished."""


class SpawnRider(Message, frozen=True):
    arrival: Arrival


class ChangeTraffic(Message, frozen=True):
    """Give a Poisson source new settings. Its next rider is drawn afresh from this instant."""

    settings: Settings


_RIDER_DUE = RiderDue()


class SourceState(Struct):
    upcoming: Arrival | None = None
    due_us: int = 0
    timer: int = 0
    drawn: int = 0


class TrafficSource(Actor):
    """Keeps one arrival in hand and a timer set for it. Arrivals from `end_us` on are never sent."""

    def __init__(self, source: Iterable[Arrival | Later], layout: Layout, end_us: int | None) -> None:
        self.state = SourceState()
        self.source = iter(source)
        self._listed = isinstance(source, PassengerList)
        self._addresses = layout.addresses
        self._end_us = sys.maxsize if end_us is None else end_us

    def resume(self, state: SourceState) -> None:
        """A list starts from its top. Any other source is given at the right place."""
        self.state = state
        if self._listed:
            self.source = islice(self.source, state.drawn, None)

    @on(Started, SourceWoken)
    def draw(self, _: Message | None = None) -> None:
        state, drawn = self.state, next(self.source, None)
        state.upcoming = None
        if drawn is None:
            return
        state.drawn += 1
        if type(drawn) is Arrival:
            state.due_us = round(drawn.time * US_PER_S)
            if state.due_us < self._end_us:
                state.upcoming, state.timer = drawn, self.at_us(state.due_us, _RIDER_DUE)
        elif isinstance(drawn, Later) and (due_us := self.clock.now_us + to_us(drawn.seconds)) < self._end_us:
            state.timer = self.at_us(due_us, SourceWoken())

    @on(EndTraffic)
    def end(self, _: EndTraffic) -> None:
        self.cancel(self.state.timer)
        self.state.upcoming = None

    @on(RiderDue, InstantSettled)
    def send_due_rider(self, message: RiderDue | InstantSettled) -> None:
        """Riders enter a settled building one by one, so it makes no difference how they are split into sources."""
        state = self.state
        if not self.is_settled() and isinstance(message, RiderDue):
            self.notify_when_settled()
        elif state.upcoming is not None and state.due_us == self.clock.now_us:
            self._send_rider(state.upcoming)
            self.draw()

    @on(SpawnRider)
    def spawn(self, spawn: SpawnRider) -> None:
        self._send_rider(spawn.arrival)

    def _send_rider(self, trip: Arrival) -> None:
        serial = self.next_serial("rider")
        assert trip.weight is not None
        rider = Rider(
            serial, trip.rider_class, trip.origin, trip.destination, trip.destination, trip.weight, self.clock.now_us
        )
        self.send(self._addresses[trip.origin], RiderArrived(rider))

    @on(ChangeTraffic)
    def change(self, change: ChangeTraffic) -> None:
        if not isinstance(self.source, PoissonSource):
            raise TypeError("only a Poisson source can be changed")
        self.source.resume(PoissonState(change.settings, changed=self.now))
        self.cancel(self.state.timer)
        self.draw()
