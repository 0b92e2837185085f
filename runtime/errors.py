"""The ways in which a simulation can fail."""

import os
import sysconfig
import traceback
from collections.abc import Sequence

from hoistway.runtime.clock import to_seconds
from hoistway.runtime.message import Delivery, Message

_SHOWN_CHARACTERS = 300


class SimulationError(Exception):
    """A simulation cannot go on. If its last messages were being kept, they are in `recent`, and in a note."""

    recent: Sequence[Delivery] = ()


class UndeliverableError(SimulationError):
    """There is no such recipient, or it does not handle the message's type."""


class LimitError(SimulationError):
    """A simulation went past one of its `Limits`."""


class FinishedError(RuntimeError):
    """A request came after the simulation had finished, or its block had ended."""

    def __str__(self) -> str:
        return "this simulation has finished"


class SnapshotError(Exception):
    """Something cannot be saved. The simulation is unharmed."""


class ActorError(SimulationError):
    """A handler raised. The original exception is the `__cause__`."""

    def __init__(self, actor: str, message: Message, now_us: int, reason: str) -> None:
        super().__init__(actor, message, now_us, reason)
        self.actor = actor
        self.message = message
        self.now_us = now_us
        self.reason = reason

    def __str__(self) -> str:
        shown = repr(self.message)
        if len(shown) > _SHOWN_CHARACTERS:
            shown = shown[:_SHOWN_CHARACTERS] + "..."
        return f"{self.actor} failed at {to_seconds(self.now_us):.6f} s while handling {shown}: {self.reason}"


def described(error: Exception) -> str:
    """With the last line of a user's own code that it passed through, if any."""
    ours = os.path.dirname(os.path.dirname(__file__))
    libraries = (
        os.path.join(ours, ""),
        *(sysconfig.get_path(kind) for kind in ("stdlib", "purelib")),
        "<frozen",
        "<string",
    )
    place = ""
    for frame, line in traceback.walk_tb(error.__traceback__):
        if not (file := frame.f_code.co_filename).startswith(libraries):
            # Code that has travelled to a worker no longer knows its file.
            where = f"in {frame.f_code.co_name}" if file.startswith("<") else os.path.basename(file)
            place = f" ({where}, line {line})"
    return f"{type(error).__name__}: {error}{place}"
