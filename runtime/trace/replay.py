"""Running a recorded run again, with its inputs taken from the trace, and holding each message to it."""

from typing import Any

import msgspec
from msgspec import Struct

from hoistway.runtime.actor import ACTIONS
from hoistway.runtime.clock import to_seconds
from hoistway.runtime.errors import SimulationError
from hoistway.runtime.message import OUTSIDE, Delivery, as_cause
from hoistway.runtime.plain import from_plain, to_plain
from hoistway.runtime.scheduler import Runtime
from hoistway.runtime.snapshot import StandIn
from hoistway.runtime.trace.format import Acted, ActorAdded, Answered, AnyNote, Line, SetupPart, TraceBegan, TraceEnded
from hoistway.runtime.trace.reader import TraceReader

_encode = msgspec.json.Encoder().encode


class Parting(Struct, frozen=True):
    """The first place where two runs differ. None means that one has no message there."""

    expected: Delivery | None
    found: Delivery | None
    error: str | None = None


def same_message(one: Delivery, other: Delivery) -> bool:
    """As JSON would have them, so that a tuple equals a list and a user's type equals its `Foreign`."""
    if one == other:
        return True
    envelopes = [(each.seq, each.now_us, each.sender, each.recipient, each.cause) for each in (one, other)]
    return envelopes[0] == envelopes[1] and to_plain(one.message) == to_plain(other.message)


class Replayer:
    """Make it before the actors, since those that asked the program's code for things must ask `answer` instead."""

    _runtime: Runtime

    def __init__(self, reader: TraceReader) -> None:
        self.confirmed = 0
        self.parting: Parting | None = None
        self._reader = reader
        self._lines = (
            line for line in reader.lines() if line.type not in (TraceBegan.__name__, SetupPart.__name__) or line.seq
        )
        self._line: Line | None = None
        self._note: AnyNote | None = None
        self._last: int | None = None
        self._advance()

    def answer(self) -> Any:
        if not isinstance(note := self._note, Answered):
            raise LookupError("the trace has no answer here")
        self._advance()
        self._halt_for_notes()
        return note.answer

    async def run(self, runtime: Runtime, last: int | None = None) -> None:
        """To the end of the trace, to its message number `last`, or to the first difference."""
        self._runtime, self._last = runtime, last
        runtime.watch(self._confirm)
        try:
            while (line := self._line) and not self.parting and (last is None or runtime.seq < last):
                if isinstance(self._note, Acted | ActorAdded | TraceEnded) and self._note.after <= runtime.seq:
                    await self._act(line, self._note)
                elif await runtime.run():
                    self._part(None)
        except SimulationError as error:
            if isinstance(damage := error.__cause__, _DamageError):
                raise damage from None
            # A trace that was cut short may end in mid-handler, and a run may have failed just as this one has.
            if self._line and not (isinstance(self._note, TraceEnded) and self._note.error):
                self._part(None, str(error))

    def _advance(self) -> None:
        try:
            line = self._line = next(self._lines, None)
            self._note = self._reader.note(line) if line and line.seq is None else None
        except ValueError as error:
            raise _DamageError(error) from None

    def _confirm(self, delivery: Delivery) -> None:
        line = self._line
        if line and line.seq == delivery.seq and self._matches(line, delivery):
            self.confirmed += 1
            self._advance()
        elif line and (line.seq == delivery.seq or self._reader.header.kept.keeps(delivery)):
            self._part(delivery)
        self._halt_for_notes()

    def _matches(self, line: Line, delivery: Delivery) -> bool:
        envelope = line.now_us, line.sender, line.recipient, line.cause
        if envelope != (delivery.now_us, delivery.sender, delivery.recipient, delivery.cause):
            return False
        return _encode(delivery.message) == bytes(line.payload) or same_message(self._reader.delivery(line), delivery)

    def _halt_for_notes(self) -> None:
        seq = self._runtime.seq
        if self.parting or not self._line or seq == self._last or getattr(self._note, "after", None) == seq:
            self._runtime.halt()

    def _part(self, found: Delivery | None, error: str | None = None) -> None:
        if not self.parting:
            line = self._line
            self.parting = Parting(self._reader.delivery(line) if line and line.seq else None, found, error)

    async def _act(self, line: Line, note: Acted | ActorAdded | TraceEnded) -> None:
        runtime = self._runtime
        if line.now_us > runtime.clock.now_us or (isinstance(note, TraceEnded) and note.settled):
            await runtime.run(to_seconds(line.now_us))
        if self.parting:
            return
        try:
            if isinstance(note, ActorAdded):
                runtime.add(note.outline.name, StandIn(note.outline, self._reader.kinds), start=False)
            elif isinstance(note, Acted) and note.action in ACTIONS:
                actor = runtime.outside if line.sender == OUTSIDE else runtime.actors[line.sender]
                arguments = dict(note.arguments)
                if "message" in arguments:
                    arguments["message"] = from_plain(arguments["message"], self._reader.kinds)
                runtime.post.current = as_cause(line.cause or 0, line.sender if line.cause else OUTSIDE)
                getattr(actor, note.action)(**arguments)
        except (LookupError, TypeError, ValueError, AttributeError) as error:
            self._part(None, f"{line.sender} cannot act as it did: {error!r}")
        self._advance()


class _DamageError(ValueError):
    """The file is at fault, even if this came up inside a handler."""
