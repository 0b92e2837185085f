"""Commands from a scenario or a program, checked against the building."""

from collections.abc import Callable, Iterable, Sequence

from msgspec import structs

from hoistway.actors.commands import Command, PressCarButton, PressHallButton, SendCar, SwitchDispatcher
from hoistway.actors.layout import GroupSpec, Layout, Mode
from hoistway.actors.operator import MODE_AFTER, Event, ModeCommand
from hoistway.inputs.checking import checked
from hoistway.inputs.dispatchers import check_built_in
from hoistway.inputs.errors import at
from hoistway.inputs.text import Names
from hoistway.inputs.times import Start, parse_moment
from hoistway.runtime import to_us

_TAKING_ORDERS = (Mode.INDEPENDENT, Mode.INSPECTION)


class CommandChecker:
    def __init__(self, layout: Layout, groups: Sequence[GroupSpec], start: Start) -> None:
        self._start, self._groups = start, groups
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

    def checked(self, command: Command, now_us: int, mode_at: Callable[[str, int], Mode] | None = None) -> Event:
        """When a command is due, and the command with its names as the scenario spells them."""
        command = checked(command, type(command))
        due_us, spelled = self._due_us(command, now_us), {}
        for key, names in self.names.items():
            if getattr(command, key, None) is not None:
                with at(key):
                    spelled[key] = names[getattr(command, key)]
        command = structs.replace(command, at=None, **spelled)
        if isinstance(command, SwitchDispatcher):
            check_built_in(command.dispatcher, command.parameters)
        elif isinstance(command, PressHallButton):
            command = structs.replace(command, group=self._group_for(command))
        elif isinstance(command, SendCar | PressCarButton) and command.stop not in self._serves[command.car]:
            raise ValueError(f"{command.car} does not serve {command.stop!r}")
        elif isinstance(command, SendCar) and mode_at and mode_at(command.car, due_us) not in _TAKING_ORDERS:
            raise ValueError(f"{command.car} takes direct orders only after StartIndependentService or StartInspection")
        return due_us, command

    def _due_us(self, command: Command, now_us: int) -> int:
        with at("at"):
            due_us = now_us if command.at is None else to_us(parse_moment(command.at, self._start))
            if due_us < now_us:
                raise ValueError(f"{command.at!r} has passed")
        return due_us

    def _group_for(self, press: PressHallButton) -> str:
        for group in self._groups:
            if press.group in (None, group.name) and any(
                car.can_leave(str(press.stop), press.way) for car in group.cars
            ):
                return group.name
        raise ValueError(
            f"no car{f' of {press.group}' if press.group else ''} goes {press.direction} from {press.stop!r}"
        )
