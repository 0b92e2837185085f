"""A stop: it finds each rider their next leg and their queue, at a kiosk if the group has them."""

import math

from msgspec import structs

from hoistway.actors.busy_period import PopulationChanged
from hoistway.actors.commands import PressHallButton
from hoistway.actors.hall import Hall, Place, StopState
from hoistway.actors.layout import (
    ORDINARY,
    WALKING,
    Mode,
    Traits,
)
from hoistway.actors.messages import (
    BookingsEnded,
    CarBooked,
    CarFilled,
    CarRequested,
    ConditionsChanged,
    EndWaiting,
    Rider,
    RiderArrived,
    RiderSteppedOut,
    RiderUnserved,
)
from hoistway.actors.queues import Button
from hoistway.actors.routing import Choice, Router
from hoistway.runtime import Message, on, subscribes


class WalkEnded(Message, frozen=True):
    rider: Rider
    station: str | None = None  # Where they were counted, if not at this stop.


class Stop(Hall):
    def __init__(self, stop: str, router: Router) -> None:
        super().__init__(stop, router)
        # By class and end of trip, where there is no choice of group: the place of anyone light enough for every car.
        self._usual: dict[tuple[str, str], Place] = {}
        # By car, direction and class: where a kiosk sends a rider.
        self._lines: dict[tuple[str, int, str], Place] = {}

    def resume(self, state: StopState) -> None:
        self.state = state
        self._routes = self._router.under(state.conditions)

    @on(RiderArrived)
    def take_in(self, arrived: RiderArrived) -> None:
        rider = arrived.rider
        place = self._usual.get((rider.rider_class, rider.bound_for))
        if place is None or rider.weight > self._routes.capacities_kg[0]:
            traits, layout = self._router.classes.of(rider.rider_class), self._router.layout
            if layout.building_of(rider.bound_for) is not layout.building_of(self._stop):
                self._set_out(rider, traits)
                return
            may_start = rider.bound_for != self._stop and (traits.stops is None or self._stop in traits.stops)
            place = self._route(rider, traits) if may_start else None
            if place is None:
                if reason := self._router.obstacle(self._stop, rider.bound_for, traits, rider.weight):
                    self.publish(RiderUnserved(rider, reason))
                    return
                place = self._place(None, rider.bound_for, traits)
        if PopulationChanged in self.topics:
            self.publish(PopulationChanged(place[0].station, rider.rider_class, 1))
        self._join(rider, place)

    def _set_out(self, rider: Rider, traits: Traits) -> None:
        """For another building. A trip that would end with the walk ends with the last ride instead."""
        layout = self._router.layout
        if reason := self._router.obstacle(self._stop, rider.bound_for, traits, rider.weight):
            self.publish(RiderUnserved(rider, reason))
        elif (lobby := layout.home[self._stop].lobby) == self._stop:
            self.start_walk(RiderSteppedOut(rider))
        else:
            if rider.bound_for == layout.home[rider.bound_for].lobby:
                rider = structs.replace(rider, bound_for=lobby)
            self._join(rider, self._find_place(rider, None, None))

    @on(RiderSteppedOut)
    def start_walk(self, stepped: RiderSteppedOut) -> None:
        """To another car here or, from a lobby, to another building."""
        rider, layout, to, station = stepped.rider, self._router.layout, self._stop, None
        walk_us = layout.walks_us[layout.number[to]]
        if layout.way_out(to, rider.bound_for) == to:
            to, station = layout.home[rider.bound_for].lobby, WALKING
            walk_us = layout.crossings_us[self._stop, to]
        self._count(rider, None, station or self.name)
        onward = structs.replace(rider, origin=to, destination=rider.bound_for, arrived_us=self.clock.now_us + walk_us)
        self.at_us(onward.arrived_us, WalkEnded(onward, station), layout.addresses[to])

    @on(WalkEnded)
    def end_walk(self, walked: WalkEnded) -> None:
        self._join(walked.rider, self._find_place(walked.rider, walked.station or self.name, None))

    @subscribes(ConditionsChanged)
    def route_again(self, changed: ConditionsChanged) -> None:
        state = self.state
        state.conditions = changed.conditions
        state.changes += 1
        self._routes = routes = self._router.under(changed.conditions)
        self._usual.clear()
        state.doorways = [each for each in state.doorways if each.car == routes.specs[each.car.name]]
        for rider, button in sorted(self._empty_queues(), key=lambda each: (each[0].arrived_us, each[0].id)):
            place = self._find_place(rider, button.station, button.group)
            if button.booked and self._booking_holds(rider, button, place):
                self._enqueue(
                    rider, self._place(Choice(str(button.group), button.cars, 1.0), place[2], place[1].traits, True)
                )
                continue
            self._end_bookings(button, [rider])
            if place[0].group in routes.kiosk_groups:
                self._ask_kiosk(rider, place)
            else:
                self._enqueue(rider, place)
        for button in state.buttons:
            button.pressed &= self._stop not in routes.closed
            if not button.lit:
                for queue in button.queues:
                    self._board_open_cars(button, queue)
            self._match_light(button)

    @on(PressHallButton)
    def press(self, press: PressHallButton) -> None:
        cars = [car for car in self._routes.specs.values() if car.group == press.group]
        able = tuple(car.name for car in cars if car.can_leave(self._stop, press.way))
        serves = self._routes.specs[able[0]].serves
        onward = serves[serves.index(self._stop) + press.way]
        choice = Choice(str(press.group), None if len(able) == len(cars) else able, 1.0)
        button, _, _ = self._place(choice, onward, ORDINARY)
        now_us = self.clock.now_us
        open_already = any(each.closes_us > now_us and button.suits(each) for each in self.state.doorways)
        if not open_already and self._stop not in self._routes.closed:
            button.pressed = True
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
        plain = traits.stops is None and self._router.layout.way_out(self._stop, rider.bound_for) == rider.bound_for
        if plain and rider.weight <= self._routes.capacities_kg[0]:
            self._usual[rider.rider_class, rider.bound_for] = place
        return place

    def _next_in_rotation(self, choices: tuple[Choice, ...]) -> Choice:
        credit = self.state.credit
        for choice in choices:
            credit[choice.group] = credit.get(choice.group, 0.0) + choice.share
        chosen = max(choices, key=lambda choice: credit[choice.group])
        credit[chosen.group] -= 1.0
        return chosen

    def _find_place(self, rider: Rider, station: str | None, group: str | None) -> Place:
        """For someone who was counted at `station`. If nothing can take them, they wait for service."""
        traits = self._router.classes.of(rider.rider_class)
        place = self._route(rider, traits, keeping=group) or self._place(None, rider.bound_for, traits)
        self._count(rider, station, place[0].station)
        return place

    def _join(self, rider: Rider, place: Place) -> None:
        button, queue, _ = place
        if button.group in self._routes.kiosk_groups:
            self._ask_kiosk(rider, place)
            return
        self._enqueue(rider, place)
        if len(queue.riders) == 1:
            self._call_or_board(button, queue)

    # Kiosks

    def _ask_kiosk(self, rider: Rider, place: Place) -> None:
        button, queue, to = place
        if rider.destination != to:
            rider = structs.replace(rider, destination=to)
        self.state.at_kiosk[rider.id] = rider, button, queue.traits, self.state.changes
        self.send(button.dispatcher, CarRequested(rider.id, self._stop, to, button.cars))

    @on(CarBooked)
    def wait_for_car(self, booked: CarBooked) -> None:
        rider, asked, traits, changes = self.state.at_kiosk.pop(booked.ticket)
        if changes != self.state.changes or booked.car is None:
            # The building changed while the kiosk was thinking.
            self.send(asked.dispatcher, BookingsEnded([rider.id], None))
            self._join(rider, self._find_place(rider, asked.station, asked.group))
            return
        key = booked.car, asked.direction, rider.rider_class
        if key not in self._lines:
            self._lines[key] = self._place(
                Choice(str(asked.group), (booked.car,), 1.0), rider.destination, traits, True
            )
        button, queue, _ = self._lines[key]
        self._enqueue(rider, (button, queue, rider.destination))
        if len(queue.riders) == 1:
            self._call_or_board(button, queue, rider.arrived_us)

    @on(CarFilled)
    def book_again(self, filled: CarFilled) -> None:
        """At most a carload ask for another car. The rest of a longer queue would be no better off, and keep theirs."""
        most = math.ceil(self._routes.specs[filled.car].seats)
        for button in list(self.state.buttons):
            if button.booked and button.cars == (filled.car,) and button.direction == filled.direction:
                # Once an instant, or riders who are given the same full car again would ask for ever.
                if button.rebooked_us == self.clock.now_us:
                    continue
                button.rebooked_us = self.clock.now_us
                for queue in button.queues:
                    for rider in queue.take_up_to(min(len(queue.riders), queue.head + most)):
                        self._end_bookings(button, [rider])
                        self._join(rider, self._find_place(rider, button.station, button.group))
                self._match_light(button)

    def _booking_holds(self, rider: Rider, booked: Button, place: Place) -> bool:
        (car,), (button, _, to) = booked.cars or (), place
        return (
            (button.group, to) == (booked.group, rider.destination)
            and button.group in self._routes.kiosk_groups
            and self._routes.specs[car].mode is Mode.NORMAL
            and (button.cars is None or car in button.cars)
        )
