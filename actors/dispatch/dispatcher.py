"""A group's controller: it keeps the view up to date, and gives out calls and parking places."""

from hoistway.actors.commands import SwitchDispatcher
from hoistway.actors.dispatch import STRATEGIES
from hoistway.actors.dispatch.demand import Demand
from hoistway.actors.dispatch.parking import parking_moves
from hoistway.actors.dispatch.view import Call, CarView, GroupView, call_key
from hoistway.actors.layout import DOWN, STANDARD_RIDER_KG, UP, GroupSpec, Layout, Mode, car_address
from hoistway.actors.messages import (
    AnswerCall,
    CallAnswered,
    CallCancelled,
    CallMade,
    CarDeparted,
    CarDiverted,
    CarHalted,
    CarLoaded,
    CarOpened,
    CarRetargeted,
    ConditionsChanged,
    DoorsHeld,
    DropCall,
    Park,
)
from hoistway.actors.sweep import highest, lowest
from hoistway.runtime import US_PER_S, Actor, on, subscribes

# A call changes cars only for a clear gain, so that it does not flit between two.
WORTH_MOVING_S = 3.0


class Dispatcher(Actor):
    def __init__(self, group: GroupSpec, layout: Layout) -> None:
        self._planned = group.cars
        self._layout = layout
        self._names, self._number = layout.names, layout.number
        self._indexes = {car.name: index for index, car in enumerate(group.cars)}
        self._addresses = [car_address(car.name) for car in group.cars]
        served = layout.mask(group.serves)
        demand = Demand([0.0] * len(layout.names), {UP: highest(served), DOWN: lowest(served)})
        cars = [CarView(car, layout.number[car.start]).fit(car, layout) for car in group.cars]
        self.resume(GroupView(group.dispatcher, cars, demand))

    def resume(self, state: GroupView) -> None:
        self.state = state
        self._strategy = STRATEGIES[state.dispatcher](state, self._layout)
        self._cars = {car.spec.name: car for car in state.cars}
        self._in_service = [index for index, car in enumerate(state.cars) if car.spec.mode is Mode.NORMAL]

    # Hall buttons

    @on(CallMade)
    def assign(self, made: CallMade) -> None:
        if made.left_by is not None:
            car = self._cars[made.left_by]
            car.full, car.boarding, car.heading, car.route = True, True, made.direction, None
        call = Call(self._number[made.stop], made.direction, made.cars, self.clock.now_us)
        self.state.calls.setdefault(call_key(call.stop, call.direction), []).append(call)
        self._give_to_best(call)

    @on(CallAnswered)
    def clear(self, answer: CallAnswered) -> None:
        call, car = self._put_out(answer), self._cars[answer.car]
        car.boarding, car.heading, car.route = True, call.direction, None
        # A car forgets the call that it opens for, unless it was told of it later in the same instant.
        self._take_back(call, tell=call.car != self._indexes[answer.car] or call.given_us == self.clock.now_us)

    @on(CallCancelled)
    def cancel_call(self, cancelled: CallCancelled) -> None:
        self._take_back(self._put_out(cancelled))

    def _put_out(self, button: CallAnswered | CallCancelled) -> Call:
        key = call_key(self._number[button.stop], button.direction)
        calls = self.state.calls[key]
        if len(calls) == 1:
            return self.state.calls.pop(key)[0]
        return calls.pop([call.suits for call in calls].index(button.cars))

    # What cars report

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
        riders = (loaded.load_kg - car.load_kg) / STANDARD_RIDER_KG
        if riders < (fewest := len(buttons) or 1):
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

    @on(DoorsHeld)
    def note_delay(self, held: DoorsHeld) -> None:
        car = self._cars[held.car]
        car.leaves = held.until_us / US_PER_S + car.leaving_s
        self._relieve(car)

    @on(CarHalted)
    def find_work(self, halted: CarHalted) -> None:
        car = self._cars[halted.car]
        car.at = self._number[halted.stop]
        car.target = car.route = car.parking = None
        car.heading, car.load_kg, car.leaves = 0, 0.0, self.now
        car.halted, car.boarding, car.full = True, False, False
        if car.ups or car.downs or car.spec.mode is not Mode.NORMAL or self._take_over(self._indexes[halted.car]):
            return
        for idle, stop in parking_moves(self.state, self._layout, self.now):
            idle.parking = stop
            self.send(car_address(idle.spec.name), Park(self._names[stop]))

    # Commands

    @subscribes(ConditionsChanged)
    def adapt(self, changed: ConditionsChanged) -> None:
        specs = {spec.name: spec for spec in (*self._planned, *changed.conditions.cars)}
        for car in self.state.cars:
            if specs[car.spec.name] != car.spec:
                car.fit(specs[car.spec.name], self._layout).parking = None
        self.resume(self.state)
        for call in self._calls():
            if call.car not in self._in_service:
                self._take_back(call)
                self._give_to_best(call)

    @on(SwitchDispatcher)
    def switch(self, switch: SwitchDispatcher) -> None:
        self.state.dispatcher = switch.dispatcher
        self.resume(self.state)

    # Giving out calls

    def _calls(self) -> list[Call]:
        return [call for calls in self.state.calls.values() for call in calls]

    def _suited(self, call: Call, cars: list[int]) -> list[int]:
        suits = call.suits
        return cars if suits is None else [index for index in cars if self._planned[index].name in suits]

    def _give_to_best(self, call: Call) -> None:
        if cars := self._in_service if call.suits is None else self._suited(call, self._in_service):
            self._give(call, self._strategy.cheapest(cars, call.stop, call.direction, self.clock.now_us)[0])

    def _give(self, call: Call, index: int) -> None:
        call.car, call.given_us = index, self.clock.now_us
        car = self.state.cars[index]
        car.mark_call(call.stop, call.direction, True)
        car.parking = None
        self.send(self._addresses[index], AnswerCall(self._names[call.stop], call.direction))

    def _take_back(self, call: Call, tell: bool = True) -> None:
        holder, call.car = call.car, None
        twins = self.state.calls.get(call_key(call.stop, call.direction))
        if holder is not None and not (twins and any(twin.car == holder for twin in twins)):
            self.state.cars[holder].mark_call(call.stop, call.direction, False)
            if tell:
                self.send(self._addresses[holder], DropCall(self._names[call.stop], call.direction))

    def _gain(self, call: Call, others: list[int]) -> tuple[float, int]:
        """What the best of these cars would save by taking a call from the car that has it."""
        if call.car is None or not (others := self._suited(call, others)):
            return 0.0, 0
        holder, now_us = self.state.cars[call.car], self.clock.now_us
        route = holder.route
        holder.mark_call(call.stop, call.direction, False)
        _, staying = self._strategy.cheapest([call.car], call.stop, call.direction, now_us)
        holder.mark_call(call.stop, call.direction, True)
        holder.route = route
        best, moving = self._strategy.cheapest(others, call.stop, call.direction, now_us)
        return staying - moving, best

    def _relieve(self, car: CarView) -> None:
        """A car that is full or held will be late for its calls, so offer them to those with room."""
        holder = self._indexes[car.spec.name]
        others = [index for index in self._in_service if index != holder and not self.state.cars[index].full]
        for call in self._calls():
            if call.car == holder:
                gain, best = self._gain(call, others)
                if gain > WORTH_MOVING_S:
                    self._take_back(call)
                    self._give(call, best)

    def _take_over(self, idle: int) -> bool:
        """Give an idle car the call that gains most by it, if any does."""
        chosen, most = None, WORTH_MOVING_S
        for call in self._calls():
            gain, _ = self._gain(call, [idle])
            if gain > most:
                chosen, most = call, gain
        if chosen:
            self._take_back(chosen)
            self._give(chosen, idle)
        return chosen is not None
