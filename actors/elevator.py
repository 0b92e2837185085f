"""A car: its flights, its doors and the riders in it."""

from enum import Enum

from msgspec import Struct

from hoistway.actors.busy_period import PopulationChanged
from hoistway.actors.layout import DOWN, STANDARD_RIDER_KG, UP, CarSpec, Layout, dispatcher_address
from hoistway.actors.messages import (
    AnswerCall,
    BoardingOffered,
    CarDeparted,
    CarHalted,
    CarLoaded,
    CarOpened,
    CarRetargeted,
    DropCall,
    HoldDoors,
    Park,
    Ride,
    RidersAlighted,
    RidersBoarded,
)
from hoistway.actors.motion import flights_between
from hoistway.actors.sweep import heading_from, next_stop
from hoistway.runtime import Actor, Message, on


class Phase(Enum):
    HALTED = "halted"
    FLYING = "flying"
    VISITING = "visiting"


HALTED, FLYING, VISITING = Phase


class FlightEnded(Message, frozen=True):
    pass


class VisitEnded(Message, frozen=True):
    """The doors are shut and the start delay has passed."""


_FLIGHT_ENDED, _VISIT_ENDED = FlightEnded(), VisitEnded()


class CarState(Struct):
    at: int  # The stop where it stands, or that it last left.
    phase: Phase = HALTED
    since_us: int = 0  # When the flight or the visit began.
    timer: int = 0  # Ends the flight or the visit.
    heading: int = 0
    target: int = 0
    parking: int | None = None
    car_calls: int = 0
    ups: int = 0
    downs: int = 0
    aboard: dict[int, list[Ride]] = {}  # By destination.
    persons: int = 0
    load_kg: float = 0.0
    full: bool = False  # A full car passes hall calls.


class Elevator(Actor):
    """Serves its riders and the hall calls that it is given, under collective control."""

    def __init__(self, spec: CarSpec, layout: Layout) -> None:
        self.spec = spec
        self.state = CarState(at=layout.number[spec.start])
        self._layout = layout
        self._flights = flights_between(layout.positions, spec.motion)
        self._serves = layout.mask(spec.serves)
        self._dispatcher = dispatcher_address(spec.group)
        # A visit never takes no time at all, so the stop's answer always comes before the car leaves.
        self._leaving_us = max(1, spec.door_close_us + spec.start_delay_us)

    @on(AnswerCall)
    def answer(self, call: AnswerCall) -> None:
        state = self.state
        if call.direction == UP:
            state.ups |= 1 << self._layout.number[call.stop]
        else:
            state.downs |= 1 << self._layout.number[call.stop]
        state.parking = None
        self._reconsider()

    @on(DropCall)
    def drop(self, call: DropCall) -> None:
        self._forget_call(self._layout.number[call.stop], call.direction)
        self._reconsider()

    @on(Park)
    def park(self, order: Park) -> None:
        state = self.state
        if not state.car_calls | state.ups | state.downs:
            state.parking = self._layout.number[order.stop]
            self._reconsider()

    @on(HoldDoors)
    def hold_doors(self, hold: HoldDoors) -> None:
        self.cancel(self.state.timer)
        self.state.timer = self.at_us(hold.until_us + self._leaving_us, _VISIT_ENDED)

    @on(FlightEnded)
    def land(self, _: FlightEnded) -> None:
        state = self.state
        state.at = state.target
        if state.at in state.aboard:
            state.car_calls &= ~(1 << state.at)
            heading = heading_from(state.at, state.heading, state.car_calls, state.ups, state.downs)
            self._open(heading, state.aboard.pop(state.at))
        elif (state.ups if state.heading == UP else state.downs) >> state.at & 1:
            self._open(state.heading, [])
        elif not state.persons and (state.ups | state.downs) >> state.at & 1:
            self._open(-state.heading, [])
        else:
            self.move_on()

    @on(VisitEnded)
    def move_on(self, _: VisitEnded | None = None) -> None:
        """With the doors shut: open them again, fly, or halt. A car with riders in it never reopens."""
        state = self.state
        at = state.at
        ups, downs = (0, 0) if state.full else (state.ups, state.downs)
        if heading := heading_from(at, state.heading, state.car_calls, ups, downs):
            if not state.persons and (ups if heading == UP else downs) >> at & 1:
                self._open(heading, [])
                return
            target = next_stop(at + heading, heading, state.car_calls, ups, downs)
        else:
            target = state.parking
        if target is None or target == at:
            state.phase, state.heading, state.parking = HALTED, 0, None
            self.send(self._dispatcher, CarHalted(self.spec.name, self._layout.names[at]))
            return
        now_us = self.clock.now_us
        state.phase = FLYING
        state.since_us = now_us
        state.heading = UP if target > at else DOWN
        state.target = target
        state.timer = self.at_us(now_us + self._flights.us[at][target], _FLIGHT_ENDED)
        self.send(self._dispatcher, CarDeparted(self.spec.name, self._layout.names[target], state.load_kg, state.full))

    @on(RidersBoarded)
    def take_in(self, boarded: RidersBoarded) -> None:
        state, number, now_us = self.state, self._layout.number, self.clock.now_us
        opened_us, load_kg, counted = state.since_us, state.load_kg, self.has_subscribers(PopulationChanged)
        buttons = []
        for rider in boarded.riders:
            ride = Ride(rider, opened_us if opened_us > rider.arrived_us else rider.arrived_us, now_us)
            destination = number[rider.destination]
            if destination in state.aboard:
                state.aboard[destination].append(ride)
            else:
                state.aboard[destination] = [ride]
                state.car_calls |= 1 << destination
                buttons.append(rider.destination)
            load_kg += rider.weight
            if counted:
                self.publish(PopulationChanged(self._layout.addresses[rider.origin], rider.rider_class, -1))
                self.publish(PopulationChanged(self.name, rider.rider_class, 1))
        state.heading = UP if destination > state.at else DOWN
        state.parking = None
        self._set_load(state.persons + len(boarded.riders), load_kg)
        self.send(self._dispatcher, CarLoaded(self.spec.name, buttons, load_kg, state.full))

    @on(RidersAlighted)
    def let_out(self, alighted: RidersAlighted) -> None:
        state = self.state
        load_kg, counted = state.load_kg, self.has_subscribers(PopulationChanged)
        for ride in alighted.rides:
            load_kg -= ride.rider.weight
            if counted:
                self.publish(PopulationChanged(self.name, ride.rider.rider_class, -1))
        self._set_load(state.persons - len(alighted.rides), load_kg)
        self.publish(alighted)

    def _open(self, heading: int, leaving: list[Ride]) -> None:
        state, spec, now_us = self.state, self.spec, self.clock.now_us
        state.phase = VISITING
        state.since_us = now_us
        state.heading = heading
        self._forget_call(state.at, heading)
        free_us = now_us + spec.door_open_us
        closes_us = free_us + spec.door_dwell_us
        room_kg = spec.capacity_kg - state.load_kg
        for ride in leaving:
            room_kg += ride.rider.weight
            if spec.transfer_us:
                free_us += spec.transfer_us
                self.at_us(free_us, RidersAlighted(spec.name, [ride], now_us))
        if leaving and not spec.transfer_us:
            self.at_us(free_us, RidersAlighted(spec.name, leaving, now_us))
        if free_us > closes_us:
            closes_us = free_us
        state.timer = self.at_us(closes_us + self._leaving_us, _VISIT_ENDED)
        stop = self._layout.names[state.at]
        room = spec.capacity_persons - state.persons + len(leaving)
        self.send(self._dispatcher, CarOpened(spec.name, stop, heading))
        self.send(
            self._layout.addresses[stop],
            BoardingOffered(spec.name, spec.group, heading, room_kg, room, spec.transfer_us, free_us, closes_us),
        )

    def _reconsider(self) -> None:
        state = self.state
        if state.phase is HALTED:
            self.move_on()
        elif state.phase is FLYING and not state.full:
            self._retarget()

    def _retarget(self) -> None:
        state = self.state
        first = self._flights.nearest_stoppable(state.at, state.target, self.clock.now_us - state.since_us)
        if first is None:
            return
        target = next_stop(first, state.heading, state.car_calls, state.ups, state.downs)
        if target is None and state.parking is not None:
            target = next_stop(first, state.heading, 1 << state.parking, 0, 0)
        if target is None:
            target = next_stop(first, state.heading, self._serves, 0, 0)
        if target is not None and target != state.target:
            state.target = target
            self.cancel(state.timer)
            state.timer = self.at_us(state.since_us + self._flights.us[state.at][target], _FLIGHT_ENDED)
            self.send(self._dispatcher, CarRetargeted(self.spec.name, self._layout.names[target]))

    def _forget_call(self, stop: int, direction: int) -> None:
        if direction == UP:
            self.state.ups &= ~(1 << stop)
        elif direction == DOWN:
            self.state.downs &= ~(1 << stop)

    def _set_load(self, persons: int, load_kg: float) -> None:
        state = self.state
        state.persons = persons
        # Exactly zero when empty, so that rounding errors cannot build up over a run.
        state.load_kg = load_kg if persons else 0.0
        room_kg = self.spec.capacity_kg - load_kg
        state.full = persons == self.spec.capacity_persons or (
            room_kg < STANDARD_RIDER_KG and persons > 0 and room_kg * persons < load_kg
        )
