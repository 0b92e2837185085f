"""Reading a trace in constant memory. Complaints are ValueErrors that name the line."""

import codecs
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import msgspec

from hoistway.runtime.message import Delivery, Message
from hoistway.runtime.plain import Kinds, from_plain
from hoistway.runtime.trace.format import FORMAT, VERSION, AnyNote, Line, SetupPart, TraceBegan, TraceEnded, zstd

_BLOCK_BYTES = 1 << 18
_LONGEST_LINE = 1 << 26
ZSTD_MAGIC = b"\x28\xb5\x2f\xfd"
_LINES, _NOTES = msgspec.json.Decoder(Line), msgspec.json.Decoder(AnyNote)


class TraceReader:
    """Each pass reads the file afresh. `complete` is None until one has reached the end."""

    def __init__(self, path: Path, kinds: Kinds) -> None:
        self.path, self.kinds = path, kinds
        self.complete: bool | None = None
        self.ending: TraceEnded | None = None
        self._decoders = {tag: msgspec.json.Decoder(kind, strict=False).decode for tag, kind in kinds.items()}
        try:
            first = next(self._whole_lines(), b"").lstrip().partition(b"\n")[0]
            said = msgspec.json.decode(first)["payload"]
            form, version = said["format"], said["version"]
        except (msgspec.DecodeError, UnicodeError, RecursionError, KeyError, TypeError):
            form = None
        if form != FORMAT:
            raise ValueError("this is not a Hoistway trace: it does not begin with a trace's header, in UTF-8")
        if version != VERSION:
            raise ValueError(f"this trace has format {version!r:.20}, and this release reads up to {VERSION}; upgrade")
        header = self.note(next(self.lines()))
        if not isinstance(header, TraceBegan):
            raise ValueError("line 1 is damaged")
        self.header = header

    def setup(self) -> bytes:
        parts = []
        for line in self.lines():
            if line.type not in (TraceBegan.__name__, SetupPart.__name__):
                break
            parts.append(note.part if isinstance(note := self.note(line), SetupPart) else b"")
        else:
            raise ValueError("this trace is cut short before its first message")
        return b"".join(parts)

    def lines(self) -> Iterator[Line]:
        return chain.from_iterable(self.batches())

    def batches(self) -> Iterator[list[Line]]:
        number, last = 0, None
        for block in self._whole_lines():
            try:
                batch = _LINES.decode_lines(block)
            except (msgspec.DecodeError, UnicodeError, RecursionError):
                batch = []
                for offset, text in enumerate(block.split(b"\n"), number + 1):
                    try:
                        batch += _LINES.decode_lines(text)
                    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
                        yield batch
                        raise ValueError(f"line {offset} is damaged: {error}") from None
            number += block.count(b"\n")
            last = batch[-1] if batch else last
            yield batch
        note = self.note(last) if last and last.seq is None else None
        self.ending = note if isinstance(note, TraceEnded) else None
        self.complete = self.ending is not None

    def delivery(self, line: Line) -> Delivery:
        return Delivery(
            line.seq or 0, line.now_us, line.sender, line.recipient, line.type, self.message(line), line.cause
        )

    def message(self, line: Line) -> Message:
        try:
            message: Message = self._decoders[line.type](line.payload)
        except (KeyError, ValueError, RecursionError):
            try:
                message = from_plain(msgspec.json.decode(line.payload, type=dict), {})
            except (ValueError, RecursionError) as error:
                raise ValueError(f"message {line.seq} is damaged: {error}") from None
        return message

    def note(self, line: Line) -> AnyNote:
        try:
            note: AnyNote = _NOTES.decode(line.payload)
        except (ValueError, RecursionError) as error:
            raise ValueError(f"a {line.type!r:.40} line at {line.now_us} µs is damaged: {error}") from None
        return note

    def _whole_lines(self) -> Iterator[bytes]:
        """Blocks that end with a line. A last line that was cut short is left out."""
        rest: list[bytes] = []
        for number, block in enumerate(self._blocks()):
            head, newline, tail = (block if number else block.removeprefix(codecs.BOM_UTF8)).rpartition(b"\n")
            if newline:
                yield b"".join([*rest, head, newline])
                rest.clear()
            rest.append(tail)
            if sum(map(len, rest)) > _LONGEST_LINE:
                raise ValueError(f"it has a line of more than {_LONGEST_LINE:,} bytes, which is the limit")
        try:
            _LINES.decode(unended := b"".join(rest))
        except (ValueError, RecursionError):
            return
        yield unended

    def _blocks(self) -> Iterator[bytes]:
        try:
            with self.path.open("rb") as file:
                stream = zstd.ZstdFile(file) if file.peek(4).startswith(ZSTD_MAGIC) else file
                while block := stream.read1(_BLOCK_BYTES):
                    yield block
        except EOFError:
            return
        except zstd.ZstdError as error:
            raise ValueError(f"its compression is damaged: {error}") from None
        except OSError as error:
            raise ValueError(f"cannot read it: {error.strerror}") from None
