"""The actor that carries out commands, and tells everyone how the building now stands."""

from collections.abc import Callable, Sequence
from typing import get_args

from msgspec import Struct, structs

from hoistway.actors.commands import (
    AnyCommand,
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

Event = tuple[int, Command]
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
    """`check` is given a command and the time. It says when that is due, and spells its names as the plan does."""

    def __init__(
        self, groups: Sequence[GroupSpec], events: Sequence[Event], check: Callable[[Command, int], Event]
    ) -> None:
        self._check = check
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

    @on(*get_args(AnyCommand))
    def take(self, given: Command) -> None:
        """Any actor may send one, so it is checked here too."""
        due_us, command = self._check(given, self.clock.now_us)
        if due_us > self.clock.now_us:
            self.at_us(due_us, command)
        elif isinstance(command, PressHallButton):
            self.send(stop_address(str(command.stop)), command)
        elif isinstance(command, SendCar | HoldDoors | PressCarButton):
            self.send(car_address(command.car), command)
        else:
            self._change(command)
            self._announce()

    def _change(self, command: Command) -> None:
        state, cars = self.state, self.state.cars
        if isinstance(command, ModeCommand):
            cars[command.car] = structs.replace(cars[command.car], mode=MODE_AFTER[type(command)])
            state.speed_limits.pop(command.car, None)
            if isinstance(command, StartInspection):
                state.speed_limits[command.car] = command.speed
        elif isinstance(command, ChangeCar):
            cars[command.car] = command.applied_to(cars[command.car])
        elif isinstance(command, CloseStop | ReopenStop):
            others = [stop for stop in state.closed if stop != command.stop]
            state.closed = [*others, str(command.stop)] if isinstance(command, CloseStop) else others
        elif isinstance(command, SwitchDispatcher):
            self.send(dispatcher_address(str(command.group)), command)
            for name, car in cars.items():
                if car.group == command.group:
                    cars[name] = structs.replace(car, control=control_of(command.dispatcher))

    def _announce(self) -> None:
        cars = dict(self.state.cars)
        for car, limit in self.state.speed_limits.items():
            cars[car] = ChangeCar(car, speed=min(limit, cars[car].motion.speed)).applied_to(cars[car])
        changed = tuple(spec for car, spec in cars.items() if spec != self._planned[car])
        self.publish(ConditionsChanged(Conditions(changed, tuple(sorted(self.state.closed)))))
