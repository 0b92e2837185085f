"""What `Simulation.send` and a scenario's `events` take."""

from hoistway.actors.commands import (
    ChangeCar,
    CloseStop,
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

__all__ = [
    "ChangeCar",
    "CloseStop",
    "HoldDoors",
    "PressCarButton",
    "PressHallButton",
    "ReopenStop",
    "ReturnToService",
    "SendCar",
    "StartIndependentService",
    "StartInspection",
    "SwitchDispatcher",
    "TakeOutOfService",
]
