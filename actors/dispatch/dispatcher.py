"""A group's controller: it gives out calls, bookings and parking places, as its strategy advises."""

import math
from collections.abc import Callable, Sequence
from typing import Any

from msgspec import Struct

from hoistway.actors.commands import SwitchDispatcher
from hoistway.actors.dispatch import STRATEGIES
from hoistway.actors.dispatch.destination import Destination
from hoistway.actors.dispatch.own import Chooser, Own
from hoistway.actors.dispatch.parking import parking_moves
from hoistway.actors.dispatch.strategy import Strategy
from hoistway.actors.dispatch.tracker import Tracker
from hoistway.actors.dispatch.view import Call, CarView, GroupView, call_key
from hoistway.actors.layout import DOWN, UP, GroupSpec, Layout, Mode, car_address
from hoistway.actors.messages import (
    AnswerCall,
    CallAnswered,
    CallCancelled,
    CallMade,
    CarBooked,
    CarFilled,
    CarRequested,
    ConditionsChanged,
    DropCall,
    Park,
    Reserve,
)
from hoistway.runtime import US_PER_S, Message, on, subscribes, to_us

# A call that full cars keep passing gets a car to itself after a round trip, and no sooner than this.
_OVERDUE_S = 120.0


class Reconsider(Message, frozen=True):
    """It is time to look at the calls that were put off."""


class Choice(Struct, frozen=True):
    """Why a call went to a car: the cost of each that could take it, where the strategy says."""

    stop: str
    direction: int
    ticket: int | None
    costs: dict[str, float]


class Dispatcher(Tracker):
    """`own` is a user's dispatcher, for a group that does not name a built-in one."""

    _strategy: Strategy[Any]
    on_choice: Callable[[Choice], object] | None = None

    def __init__(self, group: GroupSpec, layout: Layout, own: Chooser | None = None) -> None:
        self._group = group
        self._own = own
        self._addresses = [car_address(car.name) for car in group.cars]
        super().__init__(group, layout)

    def resume(self, state: GroupView) -> None:
        super().resume(state)
        if self._own is None or state.dispatcher in STRATEGIES:
            self._strategy = STRATEGIES[state.dispatcher](state, self._layout)
        else:
            self._strategy = Own(state, self._layout, self._own)
        self._count_free_cars()

    def stranded(self) -> list[Call]:
        """The calls that no car has, though one could take them."""
        return [call for call in self._calls() if call.car is None and self._suited(call.suits, self._free)]

    # Hall buttons and kiosks

    @on(CallMade)
    def assign(self, made: CallMade) -> None:
        call = Call(self._number[made.stop], made.direction, made.cars, made.since_us)
        self.state.calls.setdefault(call_key(call.stop, call.direction), []).append(call)
        if made.left_by is not None:
            car = self._cars[made.left_by]
            car.full, car.boarding, car.heading, car.route = True, True, made.direction, None
            self._release_bookings(car, call)
        self._offer(call)

    @on(CallAnswered)
    def clear(self, answer: CallAnswered) -> None:
        call, car = self._put_out(answer), self._cars[answer.car]
        car.boarding, car.heading, car.route = True, call.direction, None
        if self._strategy.times_calls:
            self.state.demand.note_wait((self.clock.now_us - call.made_us) / US_PER_S)
            if call.stop == self.state.demand.lobby:
                self.state.lobby_opened = self.now
        # A car forgets the call that it opens for, unless it was told of it later in the same instant.
        self._take_back(call, tell=call.car != self._indexes[answer.car] or call.given_us == self.clock.now_us)

    @on(CallCancelled)
    def cancel_call(self, cancelled: CallCancelled) -> None:
        self._take_back(self._put_out(cancelled))

    @on(CarRequested)
    def book(self, request: CarRequested) -> None:
        cars = self._suited(request.cars, self._free) or self._suited(request.cars, self._in_service)
        name = None
        if cars and isinstance(self._strategy, Destination):
            origin, destination = self._number[request.stop], self._number[request.destination]
            book, now_us = self._strategy.book, self.clock.now_us
            index, _ = book(cars, origin, destination, now_us)
            if self.on_choice:
                costs = self._costs(cars, lambda one: book(one, origin, destination, now_us))
                self.on_choice(Choice(request.stop, UP if destination > origin else DOWN, request.ticket, costs))
            car, self.state.bookings[request.ticket] = self.state.cars[index], (index, origin, destination)
            riders_to = car.picks.setdefault(call_key(origin, UP if destination > origin else DOWN), {})
            riders_to[destination] = riders_to.get(destination, 0) + 1
            car.route, name = None, car.spec.name
        self.send(self._layout.addresses[request.stop], CarBooked(request.ticket, name))

    def _put_out(self, button: CallAnswered | CallCancelled) -> Call:
        key = call_key(self._number[button.stop], button.direction)
        calls = self.state.calls[key]
        if len(calls) == 1:
            return self.state.calls.pop(key)[0]
        return calls.pop([call.suits for call in calls].index(button.cars))

    def _release_bookings(self, car: CarView, call: Call) -> None:
        key = call_key(call.stop, call.direction)
        if key in car.picks and key != car.reserved_for:
            self.send(self._layout.addresses[self._names[call.stop]], CarFilled(car.spec.name, call.direction))

    # What cars report

    def _set_off(self, car: CarView) -> None:
        if car.full:
            self._rescue(car)
            self._fell_behind(car)
        elif self.state.calls:
            for call, others in self._strategy.doubts(self._indexes[car.spec.name], self._free, self.clock.now_us):
                self._move_if_better(call, others)
        if self.state.deferred:
            self.offer_deferred()

    def _fell_behind(self, car: CarView) -> None:
        """A car that is full or held will be late for its calls, so offer them to those with room."""
        if not (car.ups or car.downs):
            return
        holder, roomy = self._indexes[car.spec.name], [index for index in self._free if not self.state.cars[index].full]
        for call in self._calls():
            if call.car == holder:
                self._move_if_better(call, roomy)
                passing = car.target is not None and 0 < (call.stop - car.at) * car.heading < abs(car.target - car.at)
                if passing and call.direction == car.heading:
                    self._release_bookings(car, call)

    def _halted(self, car: CarView) -> None:
        if self.state.deferred:
            self.offer_deferred()
        if not (car.ups or car.downs or car.spec.mode is not Mode.NORMAL or self._take_over(car)):
            self._park(one_taken=False)

    # Commands

    @subscribes(ConditionsChanged)
    def adapt(self, changed: ConditionsChanged) -> None:
        specs = {spec.name: spec for spec in (*self._group.cars, *changed.conditions.cars)}
        for car in self.state.cars:
            if specs[car.spec.name] != car.spec:
                car.fit(specs[car.spec.name], self._layout).parking = None
        self.resume(self.state)
        for call in self._calls():
            if call.car not in self._in_service:
                self._take_back(call)
        self.offer_deferred()

    @on(SwitchDispatcher)
    def switch(self, switch: SwitchDispatcher) -> None:
        self.state.dispatcher, self.state.parameters = switch.dispatcher, switch.parameters
        self.resume(self.state)

    # Giving out calls

    def _calls(self) -> list[Call]:
        return [call for calls in self.state.calls.values() for call in calls]

    def _count_free_cars(self) -> None:
        self._in_service = [index for index, car in enumerate(self.state.cars) if car.spec.mode is Mode.NORMAL]
        self._free = [index for index in self._in_service if self.state.cars[index].reserved_for is None]

    def _suited(self, names: tuple[str, ...] | None, cars: Sequence[int]) -> Sequence[int]:
        return cars if names is None else [index for index in map(self._indexes.__getitem__, names) if index in cars]

    def _offer(self, call: Call) -> None:
        cars = self._free if call.suits is None else self._suited(call.suits, self._free)
        index, delay = self._strategy.choose(cars, call, self.clock.now_us) if cars else (None, math.inf)
        if index is not None:
            car = self.state.cars[index]
            was_idle = car.parking is not None or (car.halted and not (car.ups or car.downs))
            self._give(call, index)
            if was_idle:
                self._park(one_taken=True)
            return
        self.state.deferred = True
        # One timer serves all, as each look at the deferred calls would otherwise set a timer for every one of them.
        now_us = self.clock.now_us
        if delay < math.inf and not now_us < self.state.reconsiders_us <= now_us + to_us(delay):
            self.state.reconsiders_us = now_us + to_us(delay)
            self.at_us(self.state.reconsiders_us, Reconsider())

    @on(Reconsider)
    def offer_deferred(self, _: Reconsider | None = None) -> None:
        self.state.deferred = False
        for call in self._calls():
            if call.car is None:
                self._offer(call)

    def _costs(self, cars: Sequence[int], price: Callable[[list[int]], tuple[int, float]]) -> dict[str, float]:
        """Each car priced alone. Their cached routes are put back, so that asking changes nothing."""
        views = self.state.cars
        routes = [car.route for car in views]
        costs = {views[index].spec.name: price([index])[1] for index in cars}
        for car, route in zip(views, routes, strict=True):
            car.route = route
        return costs

    def _give(self, call: Call, index: int) -> None:
        if self.on_choice and not isinstance(self._strategy, Own):
            cars = self._suited(call.suits, self._free)
            costs = self._costs(cars, lambda one: self._strategy.cheapest(one, call, self.clock.now_us))
            self.on_choice(Choice(self._names[call.stop], call.direction, None, costs))
        call.car, call.given_us = index, self.clock.now_us
        car = self.state.cars[index]
        car.mark_call(call.stop, call.direction, True)
        car.parking = None
        self.send(self._addresses[index], AnswerCall(self._names[call.stop], call.direction))

    def _take_back(self, call: Call, tell: bool = True) -> None:
        index, call.car = call.car, None
        key = call_key(call.stop, call.direction)
        twins = self.state.calls.get(key)
        if index is None or (twins and any(twin.car == index for twin in twins)):
            return
        car = self.state.cars[index]
        car.mark_call(call.stop, call.direction, False)
        if tell:
            self.send(self._addresses[index], DropCall(self._names[call.stop], call.direction))
        if car.reserved_for == key:
            self._reserve(index, None)

    def _gain(self, call: Call, others: Sequence[int]) -> tuple[float, int]:
        others = [index for index in self._suited(call.suits, others) if index != call.car]
        if call.car is None or not others or self.state.cars[call.car].reserved_for is not None:
            return 0.0, 0
        return self._strategy.better_car(others, call, self.clock.now_us)

    def _move_if_better(self, call: Call, others: Sequence[int]) -> None:
        gain, best = self._gain(call, others)
        if gain > 0.0:
            self._take_back(call)
            self._give(call, best)

    def _take_over(self, idle: CarView) -> bool:
        """Give an idle car the call that gains most by it, if any does."""
        if not self.state.calls:
            return False
        chosen, most, index = None, 0.0, self._indexes[idle.spec.name]
        for call in self._calls():
            gain, _ = self._gain(call, [index])
            if gain > most:
                chosen, most = call, gain
        if chosen:
            self._take_back(chosen)
            self._give(chosen, index)
        return chosen is not None

    def _park(self, one_taken: bool) -> None:
        for index, stop in parking_moves(self._group.parking, self._strategy, self.now, one_taken):
            self.state.cars[index].parking = stop
            self.send(self._addresses[index], Park(self._names[stop]))

    # Calls that full cars keep passing

    def _rescue(self, full: CarView) -> None:
        """Give the oldest overdue call a car that takes nobody else in, and has no other call, until it gets there."""
        served, now_us = self._strategy.served, self.clock.now_us
        flying = 2 * self._strategy.flights[self._indexes[full.spec.name]].seconds[served[0]][served[-1]]
        round_trip = flying + full.stop_s * min(len(served), full.seats + 1)
        due_us = now_us - US_PER_S * max(_OVERDUE_S, round_trip)
        overdue = [call for call in self._calls() if call.made_us < due_us and call.car in self._free]
        if not overdue:
            return
        call = min(overdue, key=lambda call: call.made_us)
        assert call.car is not None
        for other in self._calls():
            if other.car == call.car and (other.stop, other.direction) != (call.stop, call.direction):
                self._take_back(other)
        self._reserve(call.car, call_key(call.stop, call.direction))

    def _reserve(self, index: int, key: int | None) -> None:
        self.state.cars[index].reserved_for = key
        self._count_free_cars()
        self.send(self._addresses[index], Reserve(key is not None))
        self.state.deferred = True
