"""A group's controller: it keeps the view up to date, and gives out calls and parking places."""

from hoistway.actors.dispatch import STRATEGIES
from hoistway.actors.dispatch.demand import Demand
from hoistway.actors.dispatch.parking import parking_moves
from hoistway.actors.dispatch.view import Assignment, CarView, GroupView, call_key
from hoistway.actors.layout import DOWN, STANDARD_RIDER_KG, UP, GroupSpec, Layout, car_address
from hoistway.actors.messages import (
    AnswerCall,
    CallAnswered,
    CallMade,
    CarDeparted,
    CarHalted,
    CarLoaded,
    CarOpened,
    CarRetargeted,
    DropCall,
    Park,
)
from hoistway.runtime import US_PER_S, Actor, on

# A call changes cars only for a clear gain, so that it does not flit between two.
WORTH_MOVING_S = 3.0


class Dispatcher(Actor):
    def __init__(self, group: GroupSpec, layout: Layout) -> None:
        self.state = GroupView([CarView.of(car, layout) for car in group.cars], Demand([0.0] * len(layout.names)))
        self._strategy = STRATEGIES[group.dispatcher](self.state, layout)
        self._names, self._number = layout.names, layout.number
        self._cars = {car.spec.name: car for car in self.state.cars}
        self._addresses = [car_address(car.name) for car in group.cars]
        self._everyone = range(len(group.cars))

    @on(CallMade)
    def assign(self, call: CallMade) -> None:
        stop = self._number[call.stop]
        if call.left_by is not None:
            car = self._cars[call.left_by]
            car.full, car.boarding, car.heading, car.route = True, True, call.direction, None
        index, _ = self._strategy.cheapest(self._everyone, stop, call.direction, self.clock.now_us)
        self._give(stop, call.direction, index)

    @on(CallAnswered)
    def clear(self, answer: CallAnswered) -> None:
        call = self.state.calls.pop(call_key(self._number[answer.stop], answer.direction))
        holder, car = self.state.cars[call.car], self._cars[answer.car]
        holder.toggle_call(call.stop, call.direction)
        car.boarding, car.heading, car.route = True, call.direction, None
        # A car forgets the call that it opens for, unless it was told of it later in the same instant.
        if holder is not car or call.given_us == self.clock.now_us:
            self.send(self._addresses[call.car], DropCall(answer.stop, call.direction))

    @on(CarDeparted)
    def note_departure(self, departed: CarDeparted) -> None:
        car = self._cars[departed.car]
        target = car.target = self._number[departed.target]
        car.heading = UP if target > car.at else DOWN
        car.departed_us = self.clock.now_us
        car.leaves = car.departed_us / US_PER_S
        car.halted = car.boarding = False
        car.load_kg, car.full, car.route = departed.load_kg, departed.full, None
        if departed.full and (car.ups or car.downs):
            self._relieve(car)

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
        riders = max(len(buttons) or 1, (loaded.load_kg - car.load_kg) / STANDARD_RIDER_KG)
        self.state.demand.note(now, car.at, car.heading, riders, buttons)
        car.load_kg = loaded.load_kg
        car.route = car.parking = None
        if loaded.full:
            car.full = True
        if car.leaves < now + car.leaving_s:
            car.leaves = now + car.leaving_s

    @on(CarHalted)
    def find_work(self, halted: CarHalted) -> None:
        car = self._cars[halted.car]
        car.at = self._number[halted.stop]
        car.target = car.route = car.parking = None
        car.heading, car.load_kg, car.leaves = 0, 0.0, self.now
        car.halted, car.boarding, car.full = True, False, False
        if car.ups or car.downs or self._take_over(self._addresses.index(car_address(halted.car))):
            return
        for idle, stop in parking_moves(self.state, self.now):
            idle.parking = stop
            self.send(car_address(idle.spec.name), Park(self._names[stop]))

    def _give(self, stop: int, direction: int, index: int) -> None:
        self.state.calls[call_key(stop, direction)] = Assignment(stop, direction, index, self.clock.now_us)
        car = self.state.cars[index]
        car.toggle_call(stop, direction)
        car.parking = None
        self.send(self._addresses[index], AnswerCall(self._names[stop], direction))

    def _move(self, call: Assignment, index: int) -> None:
        self.state.cars[call.car].toggle_call(call.stop, call.direction)
        self.send(self._addresses[call.car], DropCall(self._names[call.stop], call.direction))
        self._give(call.stop, call.direction, index)

    def _gain(self, call: Assignment, others: list[int]) -> tuple[float, int]:
        """What the best of these cars would save by taking a call from the car that has it."""
        holder, now_us = self.state.cars[call.car], self.clock.now_us
        route = holder.route
        holder.toggle_call(call.stop, call.direction)
        _, staying = self._strategy.cheapest([call.car], call.stop, call.direction, now_us)
        holder.toggle_call(call.stop, call.direction)
        holder.route = route
        best, moving = self._strategy.cheapest(others, call.stop, call.direction, now_us)
        return staying - moving, best

    def _relieve(self, full: CarView) -> None:
        """A full car passes its calls by, so offer them to the cars with room."""
        if others := [index for index, car in enumerate(self.state.cars) if not car.full]:
            for call in [call for call in self.state.calls.values() if self.state.cars[call.car] is full]:
                gain, best = self._gain(call, others)
                if gain > WORTH_MOVING_S:
                    self._move(call, best)

    def _take_over(self, idle: int) -> bool:
        """Give an idle car the call that gains most by it, if any does."""
        chosen, most = None, WORTH_MOVING_S
        for call in self.state.calls.values():
            gain, _ = self._gain(call, [idle])
            if gain > most:
                chosen, most = call, gain
        if chosen:
            self._move(chosen, idle)
        return chosen is not None
