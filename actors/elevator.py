"""A car: its flights, its doors and the riders in it."""

from hoistway.actors.busy_period import PopulationChanged
from hoistway.actors.car_state import FLYING, HALTED, VISITING, CarState, pack_flight
from hoistway.actors.commands import HoldDoors, PressCarButton, SendCar
from hoistway.actors.layout import DOWN, UP, CarSpec, Control, Layout, Mode, dispatcher_address
from hoistway.actors.messages import (
    AnswerCall,
    BoardingOffered,
    CarDeparted,
    CarDiverted,
    CarHalted,
    CarLoaded,
    CarOpened,
    CarRetargeted,
    ConditionsChanged,
    DoorsHeld,
    DropCall,
    KeepDoorsOpen,
    Park,
    Reserve,
    Ride,
    Rider,
    RidersAlighted,
    RidersBoarded,
    RiderSteppedOut,
)
from hoistway.actors.motion import flights_between
from hoistway.actors.sweep import heading_from, heading_on_landing, highest, lowest, next_stop, refuge
from hoistway.runtime import Actor, Message, on, subscribes, to_us


class FlightEnded(Message, frozen=True):
    pass


class VisitEnded(Message, frozen=True):
    """The doors are shut and the start delay has passed."""


_FLIGHT_ENDED, _VISIT_ENDED = FlightEnded(), VisitEnded()
_NORMAL = Mode.NORMAL


class Elevator(Actor):
    """Serves its riders and the hall calls that it is given, under collective control."""

    def __init__(self, spec: CarSpec, layout: Layout, logs: bool = True) -> None:
        self._logs = logs
        self._planned = spec
        self._layout = layout
        self._serves = layout.mask(spec.serves)
        self._dispatcher = dispatcher_address(spec.group)
        self.resume(CarState(spec, spec.motion, layout.number[spec.start], specs=[(0, spec)]))

    def resume(self, state: CarState) -> None:
        self.state = state
        self._leaving_us = state.spec.leaving_us
        self._scans = int(state.spec.control is Control.FULL_SWEEPS)
        self._flights = flights_between(self._layout.positions, state.motion)

    def _report(self, fact: Message) -> None:
        self.send(self._dispatcher, fact)
        if type(fact) in self.topics:
            self.publish(fact)

    # Calls

    @on(AnswerCall)
    def answer(self, call: AnswerCall) -> None:
        state = self.state
        if state.spec.mode is _NORMAL:
            stop = 1 << self._layout.number[call.stop] & ~state.closed
            if call.direction == UP:
                state.ups |= stop
            else:
                state.downs |= stop
            state.parking = None
            self._reconsider()

    @on(DropCall)
    def drop(self, call: DropCall) -> None:
        self._forget_call(self._layout.number[call.stop], call.direction)
        self._reconsider()

    @on(Park)
    def park(self, order: Park) -> None:
        state = self.state
        if state.spec.mode is _NORMAL and not state.car_calls | state.ups | state.downs:
            state.parking = self._layout.number[order.stop]
            self._reconsider()

    @on(Reserve)
    def reserve(self, order: Reserve) -> None:
        self.state.reserved = order.reserved

    def _forget_call(self, stop: int, direction: int) -> None:
        if direction == UP:
            self.state.ups &= ~(1 << stop)
        elif direction == DOWN:
            self.state.downs &= ~(1 << stop)

    # Flights

    @on(FlightEnded)
    def land(self, _: FlightEnded) -> None:
        state = self.state
        departed_us, origin, at = state.since_us, state.at, state.target
        state.at = at
        if not (state.operated and self._open_as_told()):
            heading = heading_on_landing(
                at, state.heading, state.car_calls, state.ups, state.downs, self._scans and self._end(at)
            )
            if heading is None:
                self.move_on()
            else:
                self._open(heading)
        if self._logs:
            opened = state.phase is VISITING
            state.flights.extend(pack_flight(departed_us, state.load_kg, state.places, origin, at, opened))

    @on(VisitEnded)
    def move_on(self, _: VisitEnded | None = None) -> None:
        """With the doors shut: open them again, fly, or halt. A car with riders in it does not reopen for a call."""
        state = self.state
        if state.operated and self._open_as_told():
            return
        at = state.at
        ups, downs = (0, 0) if state.full else (state.ups, state.downs)
        car_calls = state.car_calls | (self._scans and self._end(at))
        if heading := heading_from(at, state.heading, car_calls, ups, downs):
            if not state.persons and (ups if heading == UP else downs) >> at & 1:
                self._open(heading)
                return
            if self._scans:
                state.heading = heading
                car_calls |= self._end(at)
            target = next_stop(at + heading, heading, car_calls, ups, downs)
            if target is None:  # Only a diversion sends riders back, past a call here that points the other way.
                target = next_stop(at - heading, -heading, state.car_calls, 0, 0)
        else:
            target = state.parking
        if target is None or target == at:
            state.phase, state.heading, state.parking = HALTED, 0, None
            self._report(CarHalted(state.spec.name, self._layout.names[at]))
            return
        now_us = self.clock.now_us
        state.phase = FLYING
        state.since_us = now_us
        state.heading = UP if target > at else DOWN
        state.target = target
        state.timer = self.at_us(now_us + self._flights.us[at][target], _FLIGHT_ENDED)
        names = self._layout.names
        self._report(CarDeparted(state.spec.name, names[at], names[target], state.load_kg, state.full))

    def _end(self, at: int) -> int:
        """Under full sweeps, the last stop ahead as a mask, for as long as there is work."""
        state = self.state
        if not state.heading or not state.car_calls & ~(1 << at) | state.ups | state.downs:
            return 0
        return 1 << (highest if state.heading == UP else lowest)(self._serves) & ~(1 << at)

    def _reconsider(self) -> None:
        state = self.state
        if state.phase is HALTED:
            self.move_on()
        elif state.phase is FLYING:
            first = self._flights.nearest_stoppable(state.at, state.target, self.clock.now_us - state.since_us)
            if first is not None:
                self._retarget(first)

    def _retarget(self, first: int) -> None:
        state = self.state
        if state.operated:
            self._divert(first)
        ups, downs = (0, 0) if state.full else (state.ups, state.downs)
        target = next_stop(first, state.heading, state.car_calls | (self._scans and self._end(state.at)), ups, downs)
        if target is None and state.parking is not None:
            target = next_stop(first, state.heading, 1 << state.parking, 0, 0)
        if target is None:
            target = next_stop(first, state.heading, self._serves, 0, 0)
        if target is not None and target != state.target:
            state.target = target
            self.cancel(state.timer)
            state.timer = self.at_us(state.since_us + self._flights.us[state.at][target], _FLIGHT_ENDED)
            self._report(CarRetargeted(state.spec.name, self._layout.names[target]))

    # Visits

    def _open(self, heading: int) -> None:
        state, now_us = self.state, self.clock.now_us
        spec, stop = state.spec, self._layout.names[state.at]
        state.phase = VISITING
        state.since_us = now_us
        state.heading = heading
        takes_riders = not state.reserved or (state.ups if heading == UP else state.downs) >> state.at & 1
        self._forget_call(state.at, heading)
        open_us = free_us = now_us + spec.door_open_us
        room_kg, room_places = spec.capacity_kg - state.load_kg, spec.capacity_persons - state.places
        if state.at in state.aboard:
            state.car_calls &= ~(1 << state.at)
            together: list[Ride] = []
            for ride in state.aboard.pop(state.at):
                room_kg += ride.rider.weight
                room_places += ride.space
                transfer_us = spec.transfer_us if ride.transfer_us is None else ride.transfer_us
                if transfer_us and together:
                    self.at_us(free_us, RidersAlighted(spec.name, stop, together, now_us))
                    together = []
                free_us += transfer_us
                together.append(ride)
            if together:
                self.at_us(free_us, RidersAlighted(spec.name, stop, together, now_us))
        closes_us = open_us + spec.door_dwell_us
        # Even doors that take no time stay open for the whole of this instant.
        self._close_at(free_us if free_us > closes_us else closes_us if closes_us > now_us else now_us + 1)
        self._report(CarOpened(spec.name, stop, heading))
        if takes_riders and spec.mode is _NORMAL:
            offer = BoardingOffered(spec.name, heading, room_kg, room_places, free_us, state.closes_us)
            self.send(self._layout.addresses[stop], offer)
        if state.hold_us:
            self._hold(open_us + state.hold_us)

    def _close_at(self, closes_us: int) -> None:
        state = self.state
        state.closes_us = closes_us
        state.ends_us = ends_us = closes_us + self._leaving_us
        state.timer = self.at_us(ends_us, _VISIT_ENDED)

    @on(KeepDoorsOpen)
    def keep_open(self, order: KeepDoorsOpen) -> None:
        if order.until_us > self.state.closes_us:
            self.cancel(self.state.timer)
            self._close_at(order.until_us)

    @on(RidersBoarded)
    def take_in(self, boarded: RidersBoarded) -> None:
        state, number, now_us = self.state, self._layout.number, self.clock.now_us
        opened_us, weight, buttons = state.since_us, 0.0, []
        for rider in boarded.riders:
            served_us = opened_us if opened_us > rider.arrived_us else rider.arrived_us
            ride = Ride(rider, served_us, now_us, boarded.space, boarded.transfer_us)
            destination = number[rider.destination]
            if destination in state.aboard:
                state.aboard[destination].append(ride)
            else:
                state.aboard[destination] = [ride]
                state.car_calls |= 1 << destination
                buttons.append(rider.destination)
            weight += rider.weight
        if PopulationChanged in self.topics:
            self._count(boarded.riders, 1, boarded.station)
        state.heading = UP if destination > state.at else DOWN
        state.parking = None
        state.add_load(len(boarded.riders), len(boarded.riders) * boarded.space, weight)
        self._report(CarLoaded(state.spec.name, buttons, state.load_kg, state.full))

    @on(RidersAlighted)
    def let_out(self, alighted: RidersAlighted) -> None:
        weight, places, riders = 0.0, 0.0, []
        self.publish(alighted)
        for ride in alighted.rides:
            riders.append(rider := ride.rider)
            weight += rider.weight
            places += ride.space
            if rider.bound_for != alighted.stop:
                self.send(self._layout.addresses[alighted.stop], RiderSteppedOut(rider))
        if PopulationChanged in self.topics:
            self._count(riders, -1, None)
        self.state.add_load(-len(riders), -places, -weight)

    def _count(self, riders: list[Rider], sign: int, source: str | None) -> None:
        if len(riders) == 1:
            self.publish(PopulationChanged(self.name, riders[0].rider_class, sign, source))
            return
        classes: dict[str, int] = {}
        for rider in riders:
            classes[rider.rider_class] = classes.get(rider.rider_class, 0) + sign
        for rider_class, change in classes.items():
            self.publish(PopulationChanged(self.name, rider_class, change, source))

    # Commands

    @subscribes(ConditionsChanged)
    def adapt(self, changed: ConditionsChanged) -> None:
        state = self.state
        spec = next((car for car in changed.conditions.cars if car.name == state.spec.name), self._planned)
        state.operated = True
        state.closed = self._layout.mask(changed.conditions.closed)
        wanted = ~state.closed if spec.mode is _NORMAL else 0
        state.ups &= wanted
        state.downs &= wanted
        if spec.mode is not state.spec.mode:
            state.orders, state.parking = [], None
        if spec != state.spec:
            state.spec = spec
            state.specs += [(self.clock.now_us, spec)] * self._logs
            state.add_load(0, 0.0, 0.0)
            self.resume(state)
        self._reconsider()

    @on(SendCar)
    def obey(self, order: SendCar) -> None:
        state = self.state
        if state.spec.mode in (Mode.INDEPENDENT, Mode.INSPECTION):
            state.orders.append(self._layout.number[str(order.stop)])
            state.parking = state.orders[0]
            self._reconsider()

    @on(PressCarButton)
    def press(self, press: PressCarButton) -> None:
        """It is served as a rider who weighs nothing would be."""
        state, stop = self.state, self._layout.number[str(press.stop)]
        open_there = state.phase is VISITING and state.at == stop
        if state.spec.mode is _NORMAL and not (open_there or state.closed >> stop & 1):
            state.operated, state.parking = True, None
            state.aboard.setdefault(stop, [])
            state.car_calls |= 1 << stop
            self._report_buttons()
            self._reconsider()

    @on(HoldDoors)
    def hold_doors(self, hold: HoldDoors) -> None:
        state, now_us = self.state, self.clock.now_us
        state.operated = True
        if state.phase is VISITING and now_us < state.closes_us:
            self._hold(max(now_us, state.since_us + state.spec.door_open_us) + to_us(hold.seconds))
        else:
            state.hold_us = max(state.hold_us, to_us(hold.seconds))
            self._reconsider()

    def _hold(self, until_us: int) -> None:
        state = self.state
        state.hold_us = 0
        self.keep_open(KeepDoorsOpen(until_us))
        for listener in (self._dispatcher, self._layout.addresses[self._layout.names[state.at]]):
            self.send(listener, DoorsHeld(state.spec.name, state.closes_us))

    def _open_as_told(self) -> bool:
        """Standing with the doors shut, catch up with commands. Returns whether one of them opened the doors."""
        state = self.state
        if state.motion != state.spec.motion:
            state.motion = state.spec.motion
            self.resume(state)
        self._divert(state.at)
        told = state.hold_us > 0
        while state.orders and state.orders[0] == state.at:
            del state.orders[0]
            told |= state.spec.mode is Mode.INDEPENDENT
        if state.orders:
            state.parking = state.orders[0]
        if state.at not in state.aboard and (not told or state.closed >> state.at & 1):
            return False
        self._open(heading_from(state.at, state.heading, state.car_calls & ~(1 << state.at), state.ups, state.downs))
        return True

    def _divert(self, first: int) -> None:
        """Find another stop, from `first` on, for riders who can no longer be taken to theirs."""
        state, before = self.state, self.state.car_calls
        for stop in list(state.aboard):
            if state.spec.mode is not _NORMAL or state.closed >> stop & 1:
                wanted = stop if state.spec.mode is _NORMAL else first
                state.move_riders(
                    stop, refuge(wanted, first, state.heading, self._serves & ~state.closed or self._serves)
                )
        if state.car_calls != before:
            self._report_buttons()

    def _report_buttons(self) -> None:
        lit = [self._layout.names[stop] for stop in self.state.aboard]
        self._report(CarDiverted(self.state.spec.name, lit))
