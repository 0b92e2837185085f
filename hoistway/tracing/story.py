"""One rider's time in the building, in plain words."""

from concurrent.futures import ThreadPoolExecutor

import trio
from msgspec import Struct, structs

from hoistway.actors import messages as m
from hoistway.actors.dispatch.dispatcher import Choice
from hoistway.actors.layout import UP, Layout, Mode
from hoistway.actors.records import REASON_WORDS
from hoistway.actors.stop import WalkEnded
from hoistway.inputs.plan import Plan
from hoistway.runtime import Delivery, to_seconds
from hoistway.runtime.trace.format import Filter
from hoistway.runtime.trace.reader import TraceReader
from hoistway.snapshot import Snapshot
from hoistway.tracing.replay import replay

_RIVALS_SHOWN = 4
_AROUND = {
    "AnswerCall",
    "DropCall",
    "CallAnswered",
    "CarDeparted",
    "CarOpened",
    "CarRetargeted",
    "Reserve",
    "ConditionsChanged",
}


class Event(Struct, frozen=True):
    time: float
    seq: int  # The message that shows it.
    text: str


class _Told(Struct):
    """An event, with the call that it concerns, if any, and the car and message whose costs belong with it."""

    delivery: Delivery
    text: str
    direction: int | None = None
    car: str | None = None
    priced: bool = False


def longest_waiter(reader: TraceReader) -> int:
    lines = (line for line in reader.lines() if line.type == "RidersAlighted" and line.recipient == "recorder")
    alighted = (each for line in lines if isinstance(each := reader.delivery(line).message, m.RidersAlighted))
    rides = (ride for each in alighted for ride in each.rides)
    if (longest := max(rides, key=lambda ride: ride.served_us - ride.rider.arrived_us, default=None)) is None:
        raise ValueError("nobody rides a car in this trace")
    return longest.rider.id


def story(reader: TraceReader, rider: int) -> list[Event]:
    teller, mentions = _Teller(Snapshot.decode(reader.setup()).building(), rider), Filter(riders=[rider]).keeps
    for line in reader.lines():
        if line.seq is not None and (line.type in _AROUND or mentions(line)):
            try:
                teller.hear(reader.delivery(line))
            except (KeyError, StopIteration):
                raise ValueError(f"message {line.seq} does not fit the building") from None
        if teller.over:
            break
    else:
        teller.end_wait(None, None)
    if not teller.told:
        raise ValueError(f"rider {rider} is not in this trace")
    choices = _choices(reader, [each.delivery.cause or 0 for each in teller.told if each.priced])
    events = []
    for each in teller.told:
        costs = (
            choice.costs
            for choice in choices.get(each.delivery.cause or 0, ())
            if each.priced and (choice.ticket == rider or (choice.ticket is None and _asks(each.delivery, choice)))
        )
        events.append(Event(each.delivery.time, each.delivery.seq, each.text + _against(each.car, next(costs, {}))))
    return sorted(events, key=lambda event: event.seq)


def _asks(delivery: Delivery, choice: Choice) -> bool:
    return delivery.message == m.AnswerCall(choice.stop, choice.direction)


def _against(car: str | None, costs: dict[str, float]) -> str:
    if car not in costs:
        return ""
    rivals = sorted((cost, name) for name, cost in costs.items() if name != car)
    listed = ", ".join(f"{name} {cost:.1f}" for cost, name in rivals[:_RIVALS_SHOWN])
    more = f" and {len(rivals) - _RIVALS_SHOWN} dearer" * (len(rivals) > _RIVALS_SHOWN)
    return f", at a cost of {costs[car or '']:.1f}" + (f" against {listed}{more}" if rivals else "")


def _choices(reader: TraceReader, during: list[int]) -> dict[int, list[Choice]]:
    """Pricing every car would slow each recording, so costs come from a replay, for as far as that holds."""
    found: dict[int, list[Choice]] = {seq: [] for seq in during}
    if not during:
        return found
    # In a thread, so that it works inside an event loop too.
    with ThreadPoolExecutor(1) as thread:
        done = thread.submit(trio.run, replay, reader, max(during), found).result()
    return found if done.same else {}


class _Teller:
    def __init__(self, plan: Plan, rider: int) -> None:
        self.told: list[_Told] = []
        self.over = False
        self._layout: Layout = plan.layout
        self._groups = {car.name: car.group for car in plan.cars}
        self._modes = dict.fromkeys(self._groups, Mode.NORMAL)
        self._id = rider
        self._rider: m.Rider | None = None  # While they wait.
        self._booked: str | None = None
        self._answered_us = 0
        self._motions = {car.name: car.motion for car in plan.cars}
        self._waiting: list[_Told] = []  # Their way and their group are known only once they board.
        self._holders: dict[tuple[str, int, str], Delivery] = {}
        self._flights: dict[str, tuple[Delivery, m.CarDeparted, _Told | None]] = {}

    def hear(self, each: Delivery) -> None:
        car = each.recipient.removeprefix("car:")
        match each.message:
            case m.CarOpened() | m.CarDeparted() | m.CarRetargeted() if not each.recipient.startswith("dispatcher:"):
                pass  # A subscriber's copy.
            case m.AnswerCall(stop, direction):
                self._holders[stop, direction, car] = each
                self._about_call(each, stop, direction, car, f"The call went to {car}", priced=True)
            case m.DropCall(stop, direction):
                self._holders.pop((stop, direction, car), None)
                self._about_call(each, stop, direction, car, f"The call was taken from {car}")
            case m.CallAnswered(stop, direction, _, car):
                self._holders.pop((stop, direction, car), None)
                self._about_call(each, stop, direction, car, f"{car} opened its doors there")
                if self._rider and stop == self._rider.origin:
                    self._answered_us = each.now_us
            case m.CarOpened(car, elsewhere, heading) if self._rider:
                where = (
                    "opened there to go the other way" if elsewhere == self._rider.origin else f"stopped at {elsewhere}"
                )
                for stop, direction, _ in [key for key in self._holders if key[2] == car]:
                    if elsewhere != stop or heading == -direction:
                        self._about_call(each, stop, direction, car, f"{car} had the call, but {where}")
            case m.Reserve(True):
                for stop, direction, _ in [key for key in self._holders if key[2] == car]:
                    self._about_call(each, stop, direction, car, f"The call was overdue, so {car} was kept for it")
            case m.CarDeparted() as departed:
                self._note_flight(each, departed)
            case m.CarRetargeted(car, target) if car in self._flights:
                start, departed, told = self._flights.pop(car)
                self._waiting = [other for other in self._waiting if other is not told]
                self._note_flight(start, structs.replace(departed, target=target))
            case m.ConditionsChanged(conditions) if car in self._modes:
                mode = next((spec.mode for spec in conditions.cars if spec.name == car), Mode.NORMAL)
                if mode is not self._modes[car]:
                    self._modes[car] = mode
                    self._waiting += [_Told(each, f"{car} changed to {mode.value.replace('_', ' ')}", car=car)] * bool(
                        self._rider
                    )
            case _:
                self._hear_of_rider(each)

    def end_wait(self, direction: int | None, car: str | None) -> None:
        if self._rider and direction is None:
            direction = self._way(self._rider.origin, self._layout.way_out(self._rider.origin, self._rider.bound_for))
        self.told += [
            each
            for each in self._waiting
            if each.direction in (None, direction)
            and (car is None or self._groups.get(each.car or car) == self._groups.get(car))
        ]
        self._rider, self._waiting, self._booked = None, [], None

    def _hear_of_rider(self, each: Delivery) -> None:
        match each.message:
            case m.RiderArrived(rider):
                who = f"{rider.rider_class}, {rider.weight:.0f} kg"
                self._start_wait(
                    each, rider, f"Rider {rider.id} ({who}) arrived at {rider.origin}, bound for {rider.bound_for}"
                )
            case WalkEnded(rider):
                self._start_wait(each, rider, f"They finished walking, and waited again at {rider.origin}")
            case m.CarBooked(_, car) if car:
                # With a kiosk, only their own car matters.
                self._waiting = self._waiting if self._booked else []
                self._waiting.append(_Told(each, f"The kiosk gave them {car}", None, car, priced=True))
                self._booked = car
            case m.RidersBoarded(riders):
                rider, car = next(one for one in riders if one.id == self._id), each.recipient.removeprefix("car:")
                self._forget_passes_to_come(rider, max(self._answered_us, rider.arrived_us))
                self.end_wait(self._way(rider.origin, rider.destination), car)
                after = each.time - to_seconds(rider.arrived_us)
                self.told.append(
                    _Told(each, f"They were aboard {car} for {rider.destination}, {after:.1f} s after they came")
                )
            case m.RidersAlighted(car, stop, rides, opened_us) if each.recipient == "recorder":
                ride = next(one for one in rides if one.rider.id == self._id)
                wait, transit = ride.served_us - ride.rider.arrived_us, opened_us - ride.served_us
                self.over = stop == ride.rider.bound_for
                text = f"They got out at {stop}" + ("" if self.over else ", to go on")
                self.told.append(
                    _Told(each, f"{text}: wait {to_seconds(wait):.1f} s, transit {to_seconds(transit):.1f} s")
                )
            case m.RiderGaveUp() | m.RiderUnserved() as left if each.recipient == "recorder":
                self.end_wait(None, None)
                self.over = True
                why = (
                    f"were unserved: {REASON_WORDS.get(left.reason)}"
                    if isinstance(left, m.RiderUnserved)
                    else "gave up"
                )
                self.told.append(_Told(each, f"They {why}"))

    def _start_wait(self, each: Delivery, rider: m.Rider, text: str) -> None:
        self.told.append(_Told(each, text))
        self._rider = rider
        for (stop, direction, car), given in self._holders.items():
            self._about_call(given, stop, direction, car, f"An earlier call there went to {car}", priced=True)

    def _about_call(self, each: Delivery, stop: str, direction: int, car: str, text: str, priced: bool = False) -> None:
        told_by_kiosk = self._booked and isinstance(each.message, m.AnswerCall | m.DropCall)
        if self._rider and stop == self._rider.origin and self._booked in (None, car) and not told_by_kiosk:
            self._waiting.append(_Told(each, text, direction, car, priced))

    def _note_flight(self, each: Delivery, departed: m.CarDeparted) -> None:
        told, number, target = None, self._layout.number, departed.target
        if self._rider and each.now_us >= self._rider.arrived_us and self._booked in (None, departed.car):
            start, here, end = number[departed.stop], number[self._rider.origin], number[target]
            load = f"{'full, ' * departed.full}with {departed.load_kg:.0f} kg"
            if start == here:
                told = _Told(each, f"{departed.car} left without them, {load}")
            elif min(start, end) < here < max(start, end):
                told = _Told(
                    each, f"{departed.car} left {departed.stop} {load}, and passed them on its way to {target}"
                )
        if told:
            told.direction, told.car = self._way(departed.stop, target), departed.car
            self._waiting.append(told)
        self._flights[departed.car] = each, departed, told

    def _forget_passes_to_come(self, rider: m.Rider, served_us: int) -> None:
        """A car that had not yet reached them when their own opened did not miss them."""
        height = self._layout.height
        for start, departed, told in self._flights.values():
            rise, to_them = (abs(height(stop) - height(departed.stop)) for stop in (departed.target, rider.origin))
            flown = to_seconds(served_us - start.now_us)
            if flown < 0 or self._motions[departed.car].covered(rise, flown) < min(rise, to_them):
                self._waiting = [other for other in self._waiting if other is not told]

    def _way(self, origin: str, destination: str) -> int:
        return UP if self._layout.number[destination] > self._layout.number[origin] else -UP
