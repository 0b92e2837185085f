"""Recording a run: its messages, and whatever reached it from code that a replay will not have."""

import inspect
from collections.abc import Callable, Container
from typing import Any, BinaryIO

import msgspec
from msgspec import Raw, structs

from hoistway.runtime.actor import ACTIONS, Actor
from hoistway.runtime.message import OUTSIDE, Delivery, Message
from hoistway.runtime.plain import as_data, to_plain
from hoistway.runtime.scheduler import Runtime
from hoistway.runtime.snapshot import Outline
from hoistway.runtime.trace.format import (
    EVERYTHING,
    Acted,
    ActorAdded,
    Answered,
    Line,
    Note,
    SetupPart,
    TraceBegan,
    TraceEnded,
    zstd,
)

_LINES_AT_ONCE = 512
_PART_BYTES = 1 << 19
_ENCODER = msgspec.json.Encoder(order="deterministic")
_encode_lines = msgspec.json.Encoder().encode_lines


def encode_payload(message: Message) -> Raw:
    return Raw(msgspec.json.encode(to_plain(message)))


class TraceWriter:
    """Messages of the `simple` types never change and hold only finite numbers, so they are encoded in bulk."""

    def __init__(
        self,
        file: BinaryIO,
        compress: bool,
        runtime: Runtime,
        header: TraceBegan,
        setup: bytes,
        simple: Container[type],
    ) -> None:
        self._file, self._runtime, self._simple, self._kept = file, runtime, simple, header.kept
        options = {zstd.CompressionParameter.compression_level: 1, zstd.CompressionParameter.checksum_flag: 1}
        self._compressor = zstd.ZstdCompressor(options=options) if compress else None  # type: ignore[arg-type]
        self._lines: list[object] = []
        self._note(header)
        for start in range(0, len(setup), _PART_BYTES):
            self._note(SetupPart(setup[start : start + _PART_BYTES]))
            self.flush()
        self.follow(runtime.outside)
        runtime.on_add.append(self._add)
        runtime.watch(self._write if header.kept == EVERYTHING else self._write_if_kept)

    def follow(self, actor: Actor) -> None:
        """Note all that this actor does, so that a stand-in can do the same."""
        for action in ACTIONS:
            setattr(actor, action, self._noting(actor.name, action, getattr(actor, action)))

    def answered(self, answer: object) -> None:
        self._note(Answered(as_data(answer)))

    def flush(self) -> None:
        """Hand every line so far to the system, in a form that can be read without what follows."""
        data = _encode_lines(self._lines)
        self._lines.clear()
        self._file.write(self._compressor.compress(data, mode=1) if self._compressor else data)
        self._file.flush()

    def end(self, finished: bool, cut_off: bool) -> None:
        runtime = self._runtime
        settled = not (cut_off or runtime.failure or runtime.post.turns or runtime.post.settling)
        self._note(
            TraceEnded(runtime.seq, settled, settled and finished, str(runtime.failure) if runtime.failure else None)
        )
        self.flush()
        if self._compressor:
            self._file.write(self._compressor.flush())

    def _write(self, delivery: Delivery) -> None:
        if type(delivery.message) not in self._simple:
            delivery = structs.replace(delivery, message=encode_payload(delivery.message))
        lines = self._lines
        lines.append(delivery)
        if len(lines) >= _LINES_AT_ONCE:
            self.flush()

    def _write_if_kept(self, delivery: Delivery) -> None:
        if self._kept.keeps(delivery):
            self._write(delivery)

    def _add(self, actor: Actor) -> None:
        self._note(ActorAdded(self._runtime.seq, Outline.of(actor)))
        self.follow(actor)

    def _noting(self, name: str, action: str, method: Callable[..., Any]) -> Callable[..., Any]:
        bind = inspect.signature(method).bind

        def act(*arguments: Any, **keywords: Any) -> Any:
            answer = method(*arguments, **keywords)
            given = bind(*arguments, **keywords).arguments
            if "message" in given:
                given["message"] = encode_payload(given["message"])
            self._note(Acted(self._runtime.seq, action, given), name)
            return answer

        return act

    def _note(self, note: Note, sender: str = OUTSIDE) -> None:
        runtime, payload = (
            self._runtime,
            Raw(_ENCODER.encode(note) if type(note) is TraceBegan else msgspec.json.encode(note)),
        )
        cause = runtime.post.current.seq or None
        self._lines.append(Line(None, runtime.clock.now_us, sender, "trace", type(note).__name__, payload, cause))
        if len(self._lines) >= _LINES_AT_ONCE:
            self.flush()
