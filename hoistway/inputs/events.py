"""Commands from a scenario or a program, checked against the building."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import structs

from hoistway.actors.commands import Command, SendCar, SwitchDispatcher
from hoistway.actors.layout import GroupSpec, Layout, Mode
from hoistway.actors.operator import MODE_AFTER, ModeCommand
from hoistway.inputs.dispatchers import check_built_in
from hoistway.inputs.errors import at
from hoistway.inputs.text import Names
from hoistway.inputs.times import Start, parse_moment
from hoistway.runtime import to_us

Event = tuple[int, Command]


class CommandChecker:
    def __init__(self, layout: Layout, groups: Sequence[GroupSpec], start: Start) -> None:
        self._start = start
        self._serves = {car.name: car.serves for group in groups for car in group.cars}
        self.names = {
            "car": Names("car", self._serves),
            "stop": Names("stop", layout.names),
            "group": Names("group", (group.name for group in groups)),
        }

    def scheduled(self, commands: Iterable[Command]) -> list[Event]:
        """A scenario's events in order of time, and as listed where times are equal."""
        timed = []
        for index, command in enumerate(commands):
            with at(f"events[{index}]"):
                if command.at is None:
                    raise ValueError("the key 'at' is missing")
                timed.append((self._due_us(command, 0), index, command))
        events, modes = [], dict.fromkeys(self._serves, Mode.NORMAL)
        for _, index, given in sorted(timed):
            with at(f"events[{index}]"):
                events.append(self.checked(given, 0, lambda car, _: modes[car]))
            if isinstance(command := events[-1][1], ModeCommand):
                modes[command.car] = MODE_AFTER[type(command)]
        return events

    def checked(self, command: Command, now_us: int, mode_at: Callable[[str, int], Mode]) -> Event:
        """When a command is due, and the command with its names as the scenario spells them."""
        due_us, spelled = self._due_us(command, now_us), {}
        for key, names in self.names.items():
            if hasattr(command, key):
                with at(key):
                    spelled[key] = names[getattr(command, key)]
        command = structs.replace(command, at=None, **spelled)
        if isinstance(command, SwitchDispatcher):
            check_built_in(command.dispatcher, command.parameters)
        elif isinstance(command, SendCar):
            self._check_order(command, mode_at(command.car, due_us))
        return due_us, command

    def _due_us(self, command: Command, now_us: int) -> int:
        with at("at"):
            due_us = now_us if command.at is None else to_us(parse_moment(command.at, self._start))
            if due_us < now_us:
                raise ValueError(f"{command.at!r} has passed")
        return due_us

    def _check_order(self, order: SendCar, mode: Mode) -> None:
        if order.stop not in self._serves[order.car]:
            raise ValueError(f"{order.car} does not serve {order.stop!r}")
        if mode not in (Mode.INDEPENDENT, Mode.INSPECTION):
            raise ValueError(f"{order.car} takes direct orders only after StartIndependentService or StartInspection")
