"""When a car will reach a stop, found by letting a copy of it run on in an empty building."""

import copy

from msgspec import structs

from hoistway.actors import messages
from hoistway.actors.car_state import FLYING, HALTED, VISITING, CarState
from hoistway.actors.elevator import Elevator, FlightEnded, VisitEnded
from hoistway.actors.layout import UP, Layout, Mode, car_address, dispatcher_address
from hoistway.runtime import Actor, Message, Started, on, open_runtime, to_seconds


class _Copy(Elevator):
    """Notes when it first gets to its goal. Given no call for that stop, it acts as if its car button were pressed."""

    def __init__(self, original: CarState, layout: Layout, goal: int) -> None:
        state = copy.deepcopy(structs.replace(original, flights=bytearray(), specs=[]))
        # Whoever is on their way out would otherwise stay for ever.
        rides = [ride for rides in state.aboard.values() for ride in rides]
        state.add_load(-state.persons, 0.0, 0.0)
        state.add_load(len(rides), sum(ride.space for ride in rides), sum(ride.rider.weight for ride in rides))
        super().__init__(state.spec, layout)
        self.resume(state)
        self.goal = goal
        self.reached_us: int | None = None

    @on(Started)
    def carry_on(self, _: Started) -> None:
        state = self.state
        if state.phase is FLYING:
            state.timer = self.at_us(state.since_us + self._flights.us[state.at][state.target], FlightEnded())
        elif state.phase is VISITING:
            state.timer = self.at_us(state.ends_us, VisitEnded())
        if state.spec.mode is Mode.NORMAL and not (state.car_calls | state.ups | state.downs) >> self.goal & 1:
            state.car_calls |= 1 << self.goal
        self._reconsider()

    def land(self, ended: FlightEnded) -> None:
        super().land(ended)
        if self.state.spec.mode is not Mode.NORMAL:
            self._note_place()

    def move_on(self, ended: VisitEnded | None = None) -> None:
        super().move_on(ended)
        if self.state.phase is HALTED:
            self._note_place()

    def _open(self, heading: int) -> None:
        state = self.state
        called = heading and (state.ups if heading == UP else state.downs) >> state.at & 1
        self._note_place()
        super()._open(heading)
        if called:
            self.send(self._layout.addresses[self._layout.names[state.at]], _OneBoards(state.spec.transfer_us))

    def _note_place(self) -> None:
        if self.reached_us is None and self.state.at == self.goal:
            self.reached_us = self.clock.now_us


class _OneBoards(Message, frozen=True):
    transfer_us: int


class _Bystander(Actor):
    """Stands in for a stop or the dispatcher."""

    @on(messages.BoardingOffered)
    def keep(self, offer: messages.BoardingOffered) -> None:
        self.offer = offer

    @on(_OneBoards)
    def board(self, one: _OneBoards) -> None:
        self.send(car_address(self.offer.car), messages.KeepDoorsOpen(self.offer.free_us + one.transfer_us))

    @on(messages.CarDeparted, messages.CarRetargeted, messages.CarOpened, messages.CarHalted, messages.CarDiverted)
    @on(messages.DoorsHeld, messages.RiderSteppedOut)
    def ignore(self, _: Message) -> None:
        pass


async def predict_arrival(car: CarState, layout: Layout, stop: str, now_us: int) -> int | None:
    """When the car's doors start to open there if nothing new comes up, or None if it cannot go there.

    It serves the calls that it has, and one rider is taken to board at each hall call.
    """
    goal = layout.number[stop]
    if stop not in car.spec.serves or car.closed >> goal & 1:
        return None
    if car.phase is VISITING and car.at == goal and now_us < car.closes_us:
        return now_us
    async with open_runtime() as runtime:
        await runtime.run(to_seconds(now_us))
        for name in (dispatcher_address(car.spec.group), *(layout.addresses[each] for each in car.spec.serves)):
            runtime.add(name, _Bystander())
        rehearsal = runtime.add(car_address(car.spec.name), _Copy(car, layout, goal))
        while rehearsal.reached_us is None and (due := runtime.peek()) is not None:
            await runtime.run(due)
        return rehearsal.reached_us
