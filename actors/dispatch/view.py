"""What a controller knows of its group: buttons, car positions, loads and its own history. Stops are numbers."""

from msgspec import Struct

from hoistway.actors.dispatch.demand import Demand
from hoistway.actors.layout import UP, CarSpec, Layout
from hoistway.actors.motion import Flights, flights_between
from hoistway.runtime import to_seconds

_TYPICAL_HOP_STOPS = 3


class Route(Struct, frozen=True, gc=False):
    """A car's hall calls by the sweep that will serve them: this one, the way back, and the one after."""

    heading: int
    first: int
    second: int
    third: int
    turn: int  # Where the first sweep is expected to end,
    turn_s: float  # and how long after `CarView.leaves` the car will be ready to leave there.


class CarView(Struct):
    spec: CarSpec
    seats: float
    leaving_s: float  # From the doors starting to close until the car moves.
    visit_s: float  # From the doors starting to open until it moves, with one transfer.
    stop_s: float  # A visit, and the time lost in braking and starting again.
    at: int  # The stop where it stands, or that it last left.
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
    route: Route | None = None  # Dropped whenever any of the above changes.

    @classmethod
    def of(cls, spec: CarSpec, layout: Layout) -> "CarView":
        leaving_s = to_seconds(spec.door_close_us + spec.start_delay_us)
        visit_s = to_seconds(spec.door_open_us + max(spec.door_dwell_us, spec.transfer_us)) + leaving_s
        hop = _TYPICAL_HOP_STOPS * (layout.positions[-1] - layout.positions[0]) / (len(layout.positions) - 1)
        stop_s = visit_s + 2 * spec.motion.flight_time(hop) - spec.motion.flight_time(2 * hop)
        return cls(spec, spec.seats, leaving_s, visit_s, stop_s, layout.number[spec.start])

    def toggle_call(self, stop: int, direction: int) -> None:
        if direction == UP:
            self.ups ^= 1 << stop
        else:
            self.downs ^= 1 << stop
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


class Assignment(Struct, gc=False):
    """A lit hall button, and the car that has had it since `given_us`."""

    stop: int
    direction: int
    car: int
    given_us: int


class GroupView(Struct):
    cars: list[CarView]
    demand: Demand
    calls: dict[int, Assignment] = {}  # By `call_key`.


def call_key(stop: int, direction: int) -> int:
    return (stop + 1) * direction


def flights_of(group: GroupView, layout: Layout) -> list[Flights]:
    return [flights_between(layout.positions, car.spec.motion) for car in group.cars]
