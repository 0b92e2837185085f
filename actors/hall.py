"""A stop's landing: its queues, its hall buttons, and who goes through which open door."""

from bisect import insort

from msgspec import Struct, structs

from hoistway.actors.busy_period import PopulationChanged
from hoistway.actors.layout import (
    DOWN,
    UP,
    CarSpec,
    Conditions,
    Mode,
    Traits,
    dispatcher_address,
    queue_station,
)
from hoistway.actors.messages import (
    BoardingOffered,
    BookingsEnded,
    CallAnswered,
    CallCancelled,
    CallMade,
    DoorsHeld,
    KeepDoorsOpen,
    Rider,
    RiderGaveUp,
    RidersBoarded,
)
from hoistway.actors.queues import Button, Doorway, Queue
from hoistway.actors.routing import Choice, Router
from hoistway.runtime import Actor, Message, on

# A button, a queue behind it, and where the leg ends.
Place = tuple[Button, Queue, str]


class PatienceEnded(Message, frozen=True):
    button: int
    queue: int


class StopState(Struct):
    buttons: list[Button] = []
    doorways: list[Doorway] = []
    credit: dict[str, float] = {}  # Riders that each group is owed, where several serve a leg.
    # By ticket, and empty between instants: who asked, for which button, and after how many changes of conditions.
    at_kiosk: dict[int, tuple[Rider, Button, Traits, int]] = {}
    changes: int = 0
    conditions: Conditions = Conditions()


class Hall(Actor):
    """Between messages, a button is lit exactly when someone waits behind it or a program has pressed it."""

    def __init__(self, stop: str, router: Router) -> None:
        self.state = StopState()
        self._stop = stop
        self._router = router
        self._routes = router.planned

    @property
    def waiting(self) -> int:
        return sum(len(queue.riders) - queue.head for button in self.state.buttons for queue in button.queues)

    @on(BoardingOffered)
    def board(self, offer: BoardingOffered) -> None:
        state, now_us, car = self.state, self.clock.now_us, self._routes.specs[offer.car]
        if car.mode is not Mode.NORMAL:
            return
        doorway = Doorway(car, offer.heading, offer.room_kg, offer.room_places, offer.free_us, offer.closes_us)
        doorways = state.doorways
        while doorways and doorways[0].closes_us <= now_us:
            del doorways[0]
        doorways.append(doorway)
        lines = []
        for button in state.buttons:
            if button.lit and button.suits(doorway):
                for queue in button.queues:
                    if queue.riders:
                        lines.append((queue, button))
                if button.pressed:
                    button.pressed = False
                    if not any(queue.riders for queue in button.queues):
                        self._answer(button, car, True)
        if len(lines) == 1:
            queue, button = lines[0]
            self._answer(button, car, self._admit(queue, button, doorway, len(queue.riders)))
        elif lines:
            self._admit_in_turn(lines, doorway)

    @on(DoorsHeld)
    def extend_offer(self, held: DoorsHeld) -> None:
        for doorway in self.state.doorways:
            if doorway.car.name == held.car and doorway.closes_us > self.clock.now_us:
                doorway.closes_us = max(doorway.closes_us, held.until_us)

    @on(PatienceEnded)
    def let_go(self, ended: PatienceEnded) -> None:
        button = self.state.buttons[ended.button]
        queue = button.queues[ended.queue]
        gone = queue.take_arrivals_by(self.clock.now_us - (queue.traits.patience_us or 0))
        self._end_bookings(button, gone)
        for rider in gone:
            self._count(rider, button.station, None)
            self.publish(RiderGaveUp(rider, button.group))
        queue.timer = 0
        self._watch_patience(button, queue)
        self._match_light(button)

    def _place(self, choice: Choice | None, to: str, traits: Traits, booked: bool = False) -> Place:
        group, direction, cars = None, 0, None
        if choice:
            number = self._router.layout.number
            group, direction, cars = choice.group, UP if number[to] > number[self._stop] else DOWN, choice.cars
        for button in self.state.buttons:
            if (
                button.cars == cars
                and button.direction == direction
                and (button.group, button.booked) == (group, booked)
            ):
                break
        else:
            station = (
                queue_station(self._stop, group) if group and self._stop in self._router.shared_stops else self.name
            )
            self.state.buttons.append(
                button := Button(group, direction, cars, station, dispatcher_address(group or ""), booked)
            )
        for queue in button.queues:
            if queue.traits == traits:
                break
        else:
            button.queues.append(queue := Queue(traits))
        return button, queue, to

    def _enqueue(self, rider: Rider, place: Place) -> None:
        button, queue, to = place
        if rider.destination != to:
            rider = structs.replace(rider, destination=to)
        if queue.riders and rider.arrived_us < queue.riders[-1].arrived_us:
            # Someone moved from another car's queue keeps their turn.
            insort(queue.riders, rider, queue.head, key=lambda each: each.arrived_us)
            self._stop_watching(queue)
        else:
            queue.riders.append(rider)
        if queue.traits.patience_us is not None:
            self._watch_patience(button, queue)

    def _empty_queues(self) -> list[tuple[Rider, Button]]:
        waiting = []
        for button in self.state.buttons:
            for queue in button.queues:
                waiting += [(rider, button) for rider in queue.take_up_to(len(queue.riders))]
                self._stop_watching(queue)
        return waiting

    def _stop_watching(self, queue: Queue) -> None:
        if queue.timer:
            self.cancel(queue.timer)
            queue.timer = 0

    def _watch_patience(self, button: Button, queue: Queue) -> None:
        """All in a queue are equally patient, so one timer for its head is enough."""
        if queue.riders and not queue.timer:
            ended = PatienceEnded(self.state.buttons.index(button), button.queues.index(queue))
            queue.timer = self.at_us(queue.riders[queue.head].arrived_us + (queue.traits.patience_us or 0), ended)

    def _call_or_board(self, button: Button, queue: Queue, since_us: int | None = None) -> None:
        """For the first in a queue. Anyone behind them has only to wait."""
        doorways = self.state.doorways
        while doorways and doorways[0].closes_us <= self.clock.now_us:
            del doorways[0]
        left_by = self._board_open_cars(button, queue) if doorways else None
        if queue.riders:
            self._match_light(button, left_by, since_us)

    def _board_open_cars(self, button: Button, queue: Queue) -> str | None:
        """Returns a car that turned someone away, if any did."""
        left_by, now_us = None, self.clock.now_us
        for doorway in self.state.doorways:
            if now_us < doorway.closes_us and queue.riders and button.suits(doorway):
                self._admit(queue, button, doorway, len(queue.riders))
                left_by = doorway.car.name
        return left_by

    def _match_light(self, button: Button, left_by: str | None = None, since_us: int | None = None) -> None:
        wanted = button.pressed
        for queue in button.queues:
            if queue.riders:
                wanted = True
        if wanted is not button.lit and button.group is not None:
            button.lit = wanted
            if wanted:
                since_us = button.since_us = self.clock.now_us if since_us is None else since_us
                self.send(button.dispatcher, CallMade(self._stop, button.direction, button.cars, since_us, left_by))
            else:
                self.send(button.dispatcher, CallCancelled(self._stop, button.direction, button.cars))

    def _answer(self, button: Button, car: CarSpec, took_any: bool) -> None:
        """The light goes out, and anyone left behind presses again."""
        self.send(button.dispatcher, CallAnswered(self._stop, button.direction, button.cars, car.name))
        button.lit = False
        self._match_light(button, car.name, None if took_any else button.since_us)

    def _admit_in_turn(self, lines: list[tuple[Queue, Button]], doorway: Doorway) -> None:
        """From several queues, in order of arrival. The first in line decides the way of a car that has none."""
        direction = min(lines, key=_first_in_line)[1].direction
        lines = [line for line in lines if line[1].direction == direction]
        buttons, served = {id(button): button for _, button in lines}, set()
        while lines:
            queue, button = line = min(lines, key=_first_in_line)
            if admitted := self._admit(queue, button, doorway, 1):
                served.add(id(button))
            if not (admitted and queue.riders):
                lines = [other for other in lines if other is not line]
        for button in buttons.values():
            self._answer(button, doorway.car, id(button) in served)

    def _admit(self, queue: Queue, button: Button, doorway: Doorway, most: int) -> bool:
        """Give places to those who fit, up to `most`. Each is aboard when their transfer ends."""
        if not (admitted := queue.take_those_who_fit(doorway, most)):
            return False
        traits, car = queue.traits, self._router.addresses[doorway.car.name]
        free_us = doorway.free_us if doorway.free_us > self.clock.now_us else self.clock.now_us
        transfer_us = doorway.car.transfer_us if traits.transfer_us is None else traits.transfer_us
        for riders in ([rider] for rider in admitted) if transfer_us else (admitted,):
            free_us += transfer_us
            self.at_us(free_us, RidersBoarded(riders, button.station, traits.space, traits.transfer_us), car)
        doorway.heading = button.direction
        doorway.free_us = free_us
        if free_us > doorway.closes_us:
            doorway.closes_us = free_us
            self.send(car, KeepDoorsOpen(free_us))
        if button.booked:
            self._end_bookings(button, admitted, doorway.closes_us)
        return True

    def _end_bookings(self, button: Button, riders: list[Rider], closes_us: int | None = None) -> None:
        if button.booked and riders:
            self.send(button.dispatcher, BookingsEnded([rider.id for rider in riders], closes_us))

    def _count(self, rider: Rider, leaves: str | None, enters: str | None) -> None:
        for station, change in ((leaves, -1), (enters, 1)):
            if station and leaves != enters:
                self.publish(PopulationChanged(station, rider.rider_class, change))


def _first_in_line(line: tuple[Queue, Button]) -> tuple[int, int]:
    return line[0].place_in_line()
