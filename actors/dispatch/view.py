"""What a controller knows of its group: buttons, car positions, loads and its own history. Stops are numbers."""

from dataclasses import dataclass, field
from typing import Any, Self

from msgspec import Struct

from hoistway.actors.dispatch.demand import Demand
from hoistway.actors.layout import UP, CarSpec, Layout
from hoistway.actors.motion import Flights
from hoistway.runtime import to_seconds

_TYPICAL_HOP_STOPS = 3


class Route(Struct, frozen=True, gc=False, tag=True):
    """A car's hall calls by the sweep that will serve them: this one, the way back, and the one after."""

    heading: int
    first: int
    second: int
    third: int
    turn: int  # Where the first sweep is expected to end,
    turn_s: float  # and how long after `CarView.leaves` the car will be ready to leave there.


class Itinerary(Struct, frozen=True, tag=True):
    """Every stop that a car with known riders will make. Entry 0 is where it is, and a key is a place in its sweeps."""

    heading: int
    keys: list[int]
    stops: list[int]
    reached: list[float]  # Seconds after `CarView.leaves`.
    leaves: list[float]
    aboard: list[float]  # On leaving.
    affected: list[float]  # The riders, weighted, whom a delay on leaving would hold up.


class Outlook(Struct, frozen=True, tag=True):
    """The expected cost of a car's work as it looked at one instant."""

    now_us: int
    cost: float


@dataclass(slots=True)
class CarView:
    spec: CarSpec
    at: int  # The stop where it stands, or that it last left.
    seats: float = 0.0
    leaving_s: float = 0.0
    visit_s: float = 0.0
    stop_s: float = 0.0  # A visit, and the time lost in braking and starting again.
    transfer_s: float = 0.0
    dwell_s: float = 0.0  # The time for transfers that `visit_s` has in it.
    target: int | None = None  # None unless in flight.
    heading: int = 0
    departed_us: int = 0
    leaves: float = 0.0  # When it left `at` or is expected to, in seconds.
    halted: bool = True
    boarding: bool = False  # It has answered a call at this visit.
    parking: int | None = None
    car_calls: int = 0
    ups: int = 0
    downs: int = 0
    load_kg: float = 0.0
    full: bool = False
    reserved_for: int | None = None  # The `call_key` of an overdue call.
    # With kiosks: how many are aboard for each stop, and by `call_key`, how many wait to go to each.
    drops: dict[int, int] = field(default_factory=dict)
    picks: dict[int, dict[int, int]] = field(default_factory=dict)
    route: Route | Itinerary | Outlook | None = None  # Dropped whenever any of the above changes.

    def fit(self, spec: CarSpec, layout: Layout) -> Self:
        """Take the constants from a spec."""
        travel = layout.height(spec.serves[-1]) - layout.height(spec.serves[0])
        hop = min(travel / 2, _TYPICAL_HOP_STOPS * travel / (len(spec.serves) - 1))
        self.spec, self.seats, self.route = spec, spec.seats, None
        self.leaving_s, self.visit_s = to_seconds(spec.leaving_us), to_seconds(spec.visit_us)
        self.stop_s = self.visit_s + 2 * spec.motion.flight_time(hop) - spec.motion.flight_time(2 * hop)
        self.transfer_s, self.dwell_s = (
            to_seconds(spec.transfer_us),
            to_seconds(max(spec.transfer_us, spec.door_dwell_us)),
        )
        return self

    def overrun_s(self, transfers: float) -> float:
        """How much longer than `visit_s` a visit takes with this many getting in and out."""
        seconds = transfers * self.transfer_s - self.dwell_s
        return seconds if seconds > 0.0 else 0.0

    @property
    def busy(self) -> bool:
        return bool(self.car_calls or self.ups or self.downs or self.boarding)

    def mark_call(self, stop: int, direction: int, has_it: bool) -> None:
        if direction == UP:
            self.ups = self.ups | 1 << stop if has_it else self.ups & ~(1 << stop)
        else:
            self.downs = self.downs | 1 << stop if has_it else self.downs & ~(1 << stop)
        self.route = None

    def first_stop(self, flights: Flights, now_us: int) -> int:
        """The stop where it stands, or the first at which it can."""
        if self.target is None:
            return self.at
        first = flights.nearest_stoppable(self.at, self.target, now_us - self.departed_us)
        return self.target if first is None else first

    def can_open_at(self, stop: int, flights: Flights, now_us: int) -> bool:
        """Whether it can open there without turning round."""
        if self.target is None:
            if stop == self.at:
                return not (self.car_calls or self.boarding)
            return (stop - self.at) * self.heading >= 0
        if (stop - self.target) * self.heading >= 0:
            return True
        return (stop - self.at) * self.heading > 0 and (stop - self.first_stop(flights, now_us)) * self.heading >= 0


class Call(Struct, gc=False):
    """A lit hall button, and the car that has had it since `given_us`, if any has."""

    stop: int
    direction: int
    suits: tuple[str, ...] | None
    made_us: int
    car: int | None = None
    given_us: int = 0
    doubted_us: int = 0
    put_off: int = 0


class GroupView(Struct):
    dispatcher: str
    parameters: dict[str, Any]
    cars: list[CarView]
    demand: Demand
    calls: dict[int, list[Call]] = {}  # By `call_key`. More than one only where some riders need particular cars.
    bookings: dict[int, tuple[int, int, int]] = {}  # By ticket: the car, the origin and the destination.
    reconsiders_us: int = -1  # When a timer will next have the deferred calls looked at.
    deferred: bool = False  # Whether some call may be without a car.
    priced: bool = False  # Whether a user's dispatcher answers with costs.
    fallbacks: int = 0  # How often it was too slow.
    lobby_opened: float = -1e9  # When a car last answered a call at the lobby.


def call_key(stop: int, direction: int) -> int:
    return (stop + 1) * direction
