"""A stop: where its riders queue, its hall buttons, and who goes through which open door."""

from msgspec import Struct, structs

from hoistway.actors.busy_period import PopulationChanged
from hoistway.actors.layout import (
    DOWN,
    ORDINARY,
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
    CallAnswered,
    CallCancelled,
    CallMade,
    ConditionsChanged,
    DoorsHeld,
    EndWaiting,
    KeepDoorsOpen,
    Rider,
    RiderArrived,
    RiderGaveUp,
    RidersBoarded,
    RiderSteppedOut,
    RiderUnserved,
)
from hoistway.actors.queues import Button, Doorway, Queue
from hoistway.actors.routing import Choice, Router
from hoistway.runtime import Actor, Message, on, subscribes

# A button, a queue behind it, and where the leg ends.
Place = tuple[Button, Queue, str]


class WalkEnded(Message, frozen=True):
    rider: Rider


class PatienceEnded(Message, frozen=True):
    button: int
    queue: int


class StopState(Struct):
    buttons: list[Button] = []
    doorways: list[Doorway] = []
    credit: dict[str, float] = {}  # Riders that each group is owed, where several serve a leg.
    conditions: Conditions = Conditions()


class Stop(Actor):
    """Between messages, a group's button is lit exactly when someone waits behind it."""

    def __init__(self, stop: str, router: Router) -> None:
        self.state = StopState()
        self._stop = stop
        self._router = router
        self._routes = router.planned
        # By class and end of trip, where there is no choice of group: the place of anyone light enough for every car.
        self._usual: dict[tuple[str, str], Place] = {}

    @property
    def waiting(self) -> int:
        return sum(len(queue.riders) - queue.head for button in self.state.buttons for queue in button.queues)

    @on(RiderArrived)
    def take_in(self, arrived: RiderArrived) -> None:
        rider = arrived.rider
        place = self._usual.get((rider.rider_class, rider.bound_for))
        if place is None or rider.weight > self._routes.capacities_kg[0]:
            traits = self._router.classes.get(rider.rider_class, ORDINARY)
            may_start = rider.bound_for != self._stop and (traits.stops is None or self._stop in traits.stops)
            place = self._route(rider, traits) if may_start else None
            if place is None:
                if reason := self._router.obstacle(self._stop, rider.bound_for, traits, rider.weight):
                    self.publish(RiderUnserved(rider, reason))
                    return
                place = self._place(None, rider.bound_for, traits)
        if self.subscribers[PopulationChanged]:
            self.publish(PopulationChanged(place[0].station, rider.rider_class, 1))
        self._enqueue(rider, place)
        if len(place[1].riders) == 1:
            self._call_or_board(place[0], place[1])

    @on(RiderSteppedOut)
    def start_walk(self, stepped: RiderSteppedOut) -> None:
        rider, layout = stepped.rider, self._router.layout
        self._count(rider, None, self.name)
        there_us = self.clock.now_us + layout.walks_us[layout.number[self._stop]]
        onward = structs.replace(rider, origin=self._stop, destination=rider.bound_for, arrived_us=there_us)
        self.at_us(there_us, WalkEnded(onward))

    @on(WalkEnded)
    def end_walk(self, walked: WalkEnded) -> None:
        button, queue, _ = self._requeue(walked.rider, self.name, None)
        if len(queue.riders) == 1:
            self._call_or_board(button, queue)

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
        if len(lines) == 1:
            queue, button = lines[0]
            self._admit(queue, button, doorway, len(queue.riders))
            self._answer(button, car)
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
        for rider in queue.take_arrivals_by(self.clock.now_us - (queue.traits.patience_us or 0)):
            self._count(rider, button.station, None)
            self.publish(RiderGaveUp(rider, button.group))
        queue.timer = 0
        self._watch_patience(button, queue)
        self._match_light(button)

    @subscribes(ConditionsChanged)
    def route_again(self, changed: ConditionsChanged) -> None:
        state = self.state
        state.conditions = changed.conditions
        self._routes = routes = self._router.under(changed.conditions)
        self._usual.clear()
        state.doorways = [each for each in state.doorways if each.car == routes.specs[each.car.name]]
        for rider, button in sorted(self._empty_queues(), key=lambda each: (each[0].arrived_us, each[0].id)):
            self._requeue(rider, button.station, button.group)
        for button in state.buttons:
            if not button.lit:
                for queue in button.queues:
                    self._board_open_cars(button, queue)
            self._match_light(button)

    @on(EndWaiting)
    def give_up_on_all(self, _: EndWaiting) -> None:
        """They stay in the count of the stop, whose busy period therefore shows as still open."""
        for rider, _button in self._empty_queues():
            closed = self._routes.closed & {self._stop, rider.bound_for}
            self.publish(RiderUnserved(rider, "stop_closed" if closed else "no_service"))

    def _route(self, rider: Rider, traits: Traits, keeping: str | None = None) -> Place | None:
        """The place for a rider's next leg: with the group `keeping`, if that still serves it."""
        to = self._routes.next_stop(self._stop, rider.bound_for, traits, rider.weight)
        if to is None:
            return None
        choices = self._routes.choices(self._stop, to, traits, rider.weight)
        if len(choices) > 1:
            kept = next((choice for choice in choices if choice.group == keeping), None)
            return self._place(kept or self._next_in_rotation(choices), to, traits)
        place = self._place(choices[0], to, traits)
        if rider.weight <= self._routes.capacities_kg[0] and traits.stops is None:
            self._usual[rider.rider_class, rider.bound_for] = place
        return place

    def _next_in_rotation(self, choices: tuple[Choice, ...]) -> Choice:
        credit = self.state.credit
        for choice in choices:
            credit[choice.group] = credit.get(choice.group, 0.0) + choice.share
        chosen = max(choices, key=lambda choice: credit[choice.group])
        credit[chosen.group] -= 1.0
        return chosen

    def _place(self, choice: Choice | None, to: str, traits: Traits) -> Place:
        group, direction, cars = None, 0, None
        if choice:
            number = self._router.layout.number
            group, direction, cars = choice.group, UP if number[to] > number[self._stop] else DOWN, choice.cars
        for button in self.state.buttons:
            if button.direction == direction and button.group == group and button.cars == cars:
                break
        else:
            station = (
                queue_station(self._stop, group) if group and self._stop in self._router.shared_stops else self.name
            )
            self.state.buttons.append(
                button := Button(group, direction, cars, station, dispatcher_address(group or ""))
            )
        for queue in button.queues:
            if queue.traits == traits:
                break
        else:
            button.queues.append(queue := Queue(traits))
        return button, queue, to

    def _requeue(self, rider: Rider, station: str, group: str | None) -> Place:
        """Find a place for someone who is already counted here, if only to wait for service."""
        traits = self._router.classes.get(rider.rider_class, ORDINARY)
        place = self._route(rider, traits, keeping=group) or self._place(None, rider.bound_for, traits)
        self._count(rider, station, place[0].station)
        self._enqueue(rider, place)
        return place

    def _enqueue(self, rider: Rider, place: Place) -> None:
        button, queue, to = place
        queue.riders.append(rider if rider.destination == to else structs.replace(rider, destination=to))
        if queue.traits.patience_us is not None:
            self._watch_patience(button, queue)

    def _empty_queues(self) -> list[tuple[Rider, Button]]:
        waiting = []
        for button in self.state.buttons:
            for queue in button.queues:
                waiting += [(rider, button) for rider in queue.take_up_to(len(queue.riders))]
                if queue.timer:
                    self.cancel(queue.timer)
                    queue.timer = 0
        return waiting

    def _watch_patience(self, button: Button, queue: Queue) -> None:
        """All in a queue are equally patient, so one timer for its head is enough."""
        if queue.riders and not queue.timer:
            ended = PatienceEnded(self.state.buttons.index(button), button.queues.index(queue))
            queue.timer = self.at_us(queue.riders[queue.head].arrived_us + (queue.traits.patience_us or 0), ended)

    def _call_or_board(self, button: Button, queue: Queue) -> None:
        """For the first in a queue. Anyone behind them has only to wait."""
        doorways = self.state.doorways
        while doorways and doorways[0].closes_us <= self.clock.now_us:
            del doorways[0]
        left_by = self._board_open_cars(button, queue) if doorways else None
        if queue.riders:
            self._match_light(button, left_by)

    def _board_open_cars(self, button: Button, queue: Queue) -> str | None:
        """Returns a car that turned someone away, if any did."""
        left_by, now_us = None, self.clock.now_us
        for doorway in self.state.doorways:
            if now_us < doorway.closes_us and queue.riders and button.suits(doorway):
                self._admit(queue, button, doorway, len(queue.riders))
                left_by = doorway.car.name
        return left_by

    def _match_light(self, button: Button, left_by: str | None = None) -> None:
        wanted = False
        for queue in button.queues:
            if queue.riders:
                wanted = True
        if wanted is not button.lit and button.group is not None:
            button.lit = wanted
            if wanted:
                self.send(button.dispatcher, CallMade(self._stop, button.direction, button.cars, left_by))
            else:
                self.send(button.dispatcher, CallCancelled(self._stop, button.direction, button.cars))

    def _answer(self, button: Button, car: CarSpec) -> None:
        """The light goes out, and anyone left behind presses again."""
        self.send(button.dispatcher, CallAnswered(self._stop, button.direction, button.cars, car.name))
        button.lit = False
        self._match_light(button, car.name)

    def _admit_in_turn(self, lines: list[tuple[Queue, Button]], doorway: Doorway) -> None:
        """From several queues, in order of arrival. The first in line decides the way of a car that has none."""
        direction = min(lines, key=_first_in_line)[1].direction
        lines = [line for line in lines if line[1].direction == direction]
        buttons = {id(button): button for _, button in lines}
        while lines:
            queue, button = line = min(lines, key=_first_in_line)
            if not (self._admit(queue, button, doorway, 1) and queue.riders):
                lines = [other for other in lines if other is not line]
        for button in buttons.values():
            self._answer(button, doorway.car)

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
        return True

    def _count(self, rider: Rider, leaves: str | None, enters: str | None) -> None:
        for station, change in ((leaves, -1), (enters, 1)):
            if station and leaves != enters:
                self.publish(PopulationChanged(station, rider.rider_class, change))


def _first_in_line(line: tuple[Queue, Button]) -> tuple[int, int]:
    return line[0].place_in_line()
