"""The actor that carries out commands, and tells everyone how the building now stands."""

from collections.abc import Sequence

from msgspec import Struct, structs

from hoistway.actors.commands import (
    ChangeCar,
    CloseStop,
    Command,
    HoldDoors,
    PressCarButton,
    PressHallButton,
    ReopenStop,
    ReturnToService,
    SendCar,
    StartIndependentService,
    StartInspection,
    SwitchDispatcher,
    TakeOutOfService,
)
from hoistway.actors.dispatch import control_of
from hoistway.actors.layout import CarSpec, Conditions, GroupSpec, Mode, car_address, dispatcher_address, stop_address
from hoistway.actors.messages import ConditionsChanged
from hoistway.runtime import Actor, Started, on

ModeCommand = TakeOutOfService | ReturnToService | StartIndependentService | StartInspection
MODE_AFTER: dict[type[Command], Mode] = {
    TakeOutOfService: Mode.OUT_OF_SERVICE,
    ReturnToService: Mode.NORMAL,
    StartIndependentService: Mode.INDEPENDENT,
    StartInspection: Mode.INSPECTION,
}


class OperatorState(Struct):
    cars: dict[str, CarSpec]
    speed_limits: dict[str, float] = {}
    closed: list[str] = []


class Operator(Actor):
    def __init__(self, groups: Sequence[GroupSpec], events: Sequence[tuple[int, Command]]) -> None:
        self._planned = {car.name: car for group in groups for car in group.cars}
        self._events = events
        self.state = OperatorState(dict(self._planned))

    def mode_at(self, car: str, due_us: int) -> Mode:
        """By the commands that have been given so far."""
        mode = self.state.cars[car].mode
        for at_us, command in self.pending():
            if at_us <= due_us and isinstance(command, ModeCommand) and command.car == car:
                mode = MODE_AFTER[type(command)]
        return mode

    @on(Started)
    def set_timers(self, _: Started) -> None:
        for due_us, command in self._events:
            self.at_us(due_us, command)

    @on(*MODE_AFTER)
    def set_mode(self, command: ModeCommand) -> None:
        state = self.state
        state.cars[command.car] = structs.replace(state.cars[command.car], mode=MODE_AFTER[type(command)])
        state.speed_limits.pop(command.car, None)
        if isinstance(command, StartInspection):
            state.speed_limits[command.car] = command.speed
        self._announce()

    @on(ChangeCar)
    def change_car(self, change: ChangeCar) -> None:
        self.state.cars[change.car] = change.applied_to(self.state.cars[change.car])
        self._announce()

    @on(CloseStop, ReopenStop)
    def set_stop(self, command: CloseStop | ReopenStop) -> None:
        others = [stop for stop in self.state.closed if stop != command.stop]
        self.state.closed = [*others, str(command.stop)] if isinstance(command, CloseStop) else others
        self._announce()

    @on(PressHallButton)
    def pass_to_stop(self, command: PressHallButton) -> None:
        self.send(stop_address(str(command.stop)), command)

    @on(SendCar, HoldDoors, PressCarButton)
    def pass_to_car(self, command: SendCar | HoldDoors | PressCarButton) -> None:
        self.send(car_address(command.car), command)

    @on(SwitchDispatcher)
    def switch(self, command: SwitchDispatcher) -> None:
        self.send(dispatcher_address(str(command.group)), command)
        cars, control = self.state.cars, control_of(command.dispatcher)
        for name, car in cars.items():
            if car.group == command.group:
                cars[name] = structs.replace(car, control=control)
        self._announce()

    def _announce(self) -> None:
        cars = dict(self.state.cars)
        for car, limit in self.state.speed_limits.items():
            cars[car] = ChangeCar(car, speed=min(limit, cars[car].motion.speed)).applied_to(cars[car])
        changed = tuple(spec for car, spec in cars.items() if spec != self._planned[car])
        self.publish(ConditionsChanged(Conditions(changed, tuple(sorted(self.state.closed)))))
