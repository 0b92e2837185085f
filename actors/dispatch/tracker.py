"""The half of a dispatcher that listens to its cars, and keeps the view up to date."""

from hoistway.actors.dispatch.demand import Demand
from hoistway.actors.dispatch.view import CarView, GroupView, call_key
from hoistway.actors.layout import DOWN, STANDARD_RIDER_KG, UP, GroupSpec, Layout
from hoistway.actors.messages import (
    BookingsEnded,
    CarDeparted,
    CarDiverted,
    CarHalted,
    CarLoaded,
    CarOpened,
    CarRetargeted,
    DoorsHeld,
)
from hoistway.actors.sweep import highest, lowest
from hoistway.runtime import US_PER_S, Actor, on


class Tracker(Actor):
    def __init__(self, group: GroupSpec, layout: Layout) -> None:
        self._layout = layout
        self._names, self._number = layout.names, layout.number
        self._indexes = {car.name: index for index, car in enumerate(group.cars)}
        served, nobody = layout.mask(group.serves), [0.0] * len(layout.names)
        terminals = {UP: highest(served), DOWN: lowest(served)}
        demand = Demand(nobody, terminals, layout.number[group.lobby(layout)], nobody.copy())
        cars = [CarView(car, layout.number[car.start]).fit(car, layout) for car in group.cars]
        self.resume(GroupView(group.dispatcher, group.parameters, cars, demand))

    def resume(self, state: GroupView) -> None:
        self.state = state
        self._cars = {car.spec.name: car for car in state.cars}

    def _set_off(self, car: CarView) -> None:
        """What the other half does about a departure,"""

    def _fell_behind(self, car: CarView) -> None:
        """about a car whose doors are held,"""

    def _halted(self, car: CarView) -> None:
        """and about one with nothing to do."""

    @on(CarDeparted)
    def note_departure(self, departed: CarDeparted) -> None:
        car = self._cars[departed.car]
        car.at = self._number[departed.stop]
        target = car.target = self._number[departed.target]
        car.heading = UP if target > car.at else DOWN
        car.departed_us = self.clock.now_us
        car.leaves = car.departed_us / US_PER_S
        car.halted = car.boarding = False
        car.load_kg, car.full, car.route = departed.load_kg, departed.full, None
        self._set_off(car)

    @on(CarRetargeted)
    def note_target(self, retargeted: CarRetargeted) -> None:
        car = self._cars[retargeted.car]
        car.target, car.route = self._number[retargeted.target], None

    @on(CarOpened)
    def note_opening(self, opened: CarOpened) -> None:
        car = self._cars[opened.car]
        at = car.at = self._number[opened.stop]
        if car.car_calls >> at & 1:
            # A guess, until the car weighs itself on leaving.
            car.load_kg -= car.load_kg / car.car_calls.bit_count()
            car.car_calls ^= 1 << at
            if car.drops:
                car.drops.pop(at, None)
        car.target = car.route = None
        car.heading = opened.heading
        car.halted = car.boarding = car.full = False
        car.leaves = self.clock.now_us / US_PER_S + car.visit_s

    @on(CarLoaded)
    def note_load(self, loaded: CarLoaded) -> None:
        car, now = self._cars[loaded.car], self.clock.now_us / US_PER_S
        buttons = []
        for name in loaded.buttons:
            buttons.append(button := self._number[name])
            car.car_calls |= 1 << button
            car.heading = UP if button > car.at else DOWN
        riders = (loaded.load_kg - car.load_kg) / STANDARD_RIDER_KG
        if riders < (fewest := float(len(buttons) or 1)):
            riders = fewest
        self.state.demand.note(now, car.at, car.heading, riders, buttons)
        car.load_kg = loaded.load_kg
        car.route = car.parking = None
        if loaded.full:
            car.full = True
        if car.leaves < now + car.leaving_s:
            car.leaves = now + car.leaving_s

    @on(CarDiverted)
    def note_diversion(self, diverted: CarDiverted) -> None:
        car = self._cars[diverted.car]
        car.car_calls, car.route = self._layout.mask(diverted.buttons), None
        car.drops = {stop: car.drops.get(stop, 1) for stop in map(self._number.__getitem__, diverted.buttons)}
        if car.car_calls and not car.heading:  # A button was pressed while it stood open with nowhere to go.
            car.heading = UP if car.car_calls >> car.at + 1 else DOWN

    @on(DoorsHeld)
    def note_delay(self, held: DoorsHeld) -> None:
        car = self._cars[held.car]
        car.leaves = held.until_us / US_PER_S + car.leaving_s
        self._fell_behind(car)

    @on(CarHalted)
    def note_halt(self, halted: CarHalted) -> None:
        car = self._cars[halted.car]
        car.at = self._number[halted.stop]
        car.target = car.route = car.parking = None
        car.heading, car.load_kg, car.leaves = 0, 0.0, self.now
        car.halted, car.boarding, car.full = True, False, False
        car.drops.clear()
        self._halted(car)

    @on(BookingsEnded)
    def note_bookings(self, ended: BookingsEnded) -> None:
        for ticket in ended.tickets:
            if (booking := self.state.bookings.pop(ticket, None)) is None:
                continue
            index, origin, destination = booking
            car, direction = self.state.cars[index], UP if destination > origin else DOWN
            key = call_key(origin, direction)
            riders_to = car.picks[key]
            riders_to[destination] -= 1
            if not riders_to[destination]:
                del riders_to[destination]
                if not riders_to:
                    del car.picks[key]
            car.route = None
            if ended.closes_us is not None:
                car.drops[destination] = car.drops.get(destination, 0) + 1
                car.heading, car.boarding, car.parking = direction, True, None
                car.leaves = ended.closes_us / US_PER_S + car.leaving_s
