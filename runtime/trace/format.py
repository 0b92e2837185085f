"""The lines of a trace. All have the same keys; those that are not messages have a null `seq`."""

import re
import sys
from collections.abc import Iterable, Sequence
from numbers import Integral
from typing import Annotated, Any

import msgspec
from msgspec import Meta, Raw, Struct, structs

from hoistway.runtime.clock import to_seconds
from hoistway.runtime.message import Delivery, Message, tag_of
from hoistway.runtime.snapshot import Outline

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

__all__ = ["zstd"]

FORMAT = "hoistway-trace"
VERSION = 1
Whole = Annotated[int, Meta(ge=0, le=2**62)]


class Line(Struct, frozen=True, gc=False, rename={"now_us": "time_us"}):
    """A line whose payload has not been parsed."""

    seq: Whole | None
    now_us: Whole
    sender: str
    recipient: str
    type: str
    payload: Raw
    cause: Whole | None


class Filter(Struct, frozen=True, omit_defaults=True):
    """Which messages to keep. A rider is known by the keys `id`, `ticket` and `tickets` in a payload."""

    start: float | None = None
    end: float | None = None
    actors: Sequence[str] = ()
    types: Sequence[str] = ()
    riders: Sequence[int] = ()

    def __post_init__(self) -> None:
        """Takes one for many, and a class for its name."""
        if isinstance(self.start, str) or isinstance(self.end, str):
            raise ValueError("a filter's start and end are seconds into the run, not text")
        for key, kind in (("actors", str), ("types", str), ("riders", Integral)):
            given = getattr(self, key)
            each = given if isinstance(given, Iterable) and not isinstance(given, str) else [given]
            each = [tag_of(one) if isinstance(one, type) and issubclass(one, Message) else one for one in each]
            for odd in (one for one in each if not isinstance(one, kind)):
                raise ValueError(f"{key} cannot hold {odd!r}")
            structs.force_setattr(self, key, tuple(sorted(set(map(str if kind is str else int, each)))))

    def among(self, lines: list[Line]) -> list[Line]:
        if self.types:
            lines = [line for line in lines if line.type in self.types]
        return lines if self == EVERYTHING else list(filter(self.keeps, lines))

    def keeps(self, each: Line | Delivery) -> bool:
        if self.types and each.type not in self.types:
            return False
        if self.actors and each.sender not in self.actors and each.recipient not in self.actors:
            return False
        if self.start is not None and to_seconds(each.now_us) < self.start:
            return False
        if self.end is not None and to_seconds(each.now_us) > self.end:
            return False
        if not self.riders:
            return True
        payload = each.payload if isinstance(each, Line) else _encode(each.message)
        return any(int(number) in self.riders for found in _RIDERS.findall(payload) for number in found.split(b","))


_RIDERS = re.compile(rb'"(?:id|ticket|tickets)": ?\[?(\d+(?:, ?\d+)*)')
_encode = msgspec.json.Encoder(enc_hook=repr).encode
EVERYTHING = Filter()


class Note(Struct, frozen=True, tag=True):
    """What a trace holds besides messages."""


class TraceBegan(Note, frozen=True):
    format: str
    version: int
    made_by: dict[str, str]  # Versions, by package.
    about: dict[str, Any]
    kept: Filter = EVERYTHING


class SetupPart(Note, frozen=True):
    """Joined in order, these hold all that is needed to start the run again."""

    part: bytes


class ActorAdded(Note, frozen=True):
    after: int  # The latest message so far.
    outline: Outline


class Acted(Note, frozen=True):
    """The program, or an actor of its own, called one of an actor's methods. A message is given as plain data."""

    after: int
    action: str
    arguments: dict[str, Any]


class Answered(Note, frozen=True):
    """A handler asked the program's code for something."""

    answer: Any


class TraceEnded(Note, frozen=True):
    after: int
    settled: bool  # Whether all that was due by now had been delivered.
    finished: bool  # Whether the run went to its end.
    error: str | None = None


AnyNote = TraceBegan | SetupPart | ActorAdded | Acted | Answered | TraceEnded
