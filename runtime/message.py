"""The base of every message, and the notices that the runtime itself sends."""

from functools import cache
from typing import Any, cast

from msgspec import Struct, defstruct

from hoistway.runtime.clock import to_seconds


class Message(Struct, frozen=True, tag=True, gc=False):
    """What actors say to each other. Commands are imperative and facts are past tense."""


class Started(Message, frozen=True):
    """The first message of any actor that handles it."""


class InstantSettled(Message, frozen=True):
    """No message is pending at this instant. Sent once for each `Actor.notify_when_settled`."""


class Woken(Message, frozen=True):
    """An `Actor.sleep` is over."""

    sleeper: int


class Foreign(Message, frozen=True):
    """A message of a user's own type, read from a file by a program that does not have that type."""

    fields: dict[str, Any]


@cache
def foreign_kind(name: str) -> type[Foreign]:
    return cast(type[Foreign], defstruct(name, [], bases=(Foreign,), frozen=True))


def tag_of(kind: type[Message]) -> str:
    """What a type is called in files."""
    return str(kind.__struct_config__.tag)


class Delivery(Struct, frozen=True, gc=False, rename={"now_us": "time_us", "message": "payload"}):
    """A message in its envelope, as an observer is shown it just before it is handled, and as a trace holds it."""

    seq: int
    now_us: int
    sender: str
    recipient: str
    type: str
    message: Message
    cause: int | None  # The `seq` of the message that the sender was handling.

    @property
    def time(self) -> float:
        return to_seconds(self.now_us)

    def __str__(self) -> str:
        return f"#{self.seq} at {self.time:.6f} s, {self.sender} to {self.recipient}: {self.message!r:.300}"


def as_cause(seq: int, actor: str) -> Delivery:
    """Stands for a delivery of which only the number and the recipient are known. A number of 0 is none."""
    return Delivery(seq, 0, "", actor, "", Message(), None)


OUTSIDE, UNKNOWN, CLOCK = "outside", "unknown", "clock"
FROM_OUTSIDE, UNWATCHED = as_cause(0, OUTSIDE), as_cause(0, UNKNOWN)
