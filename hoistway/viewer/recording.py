"""A trace in memory, compressed in blocks, so that any part of it can be looked at at once."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from hoistway.actors.catalogue import KINDS
from hoistway.inputs.errors import in_file
from hoistway.runtime import to_seconds
from hoistway.runtime.trace.format import EVERYTHING, Filter, Line, zstd
from hoistway.runtime.trace.reader import TraceReader
from hoistway.snapshot import Snapshot
from hoistway.tracing.text import fields_of
from hoistway.viewer.drawing import Drawing
from hoistway.viewer.timeline import HEARD, Timeline

MOST_LISTED = 60
# A car that has stood idle for longer than this many blocks has no messages worth the search.
_BLOCKS_SEARCHED = 200
_ENCODER, _DECODER = msgspec.json.Encoder(), msgspec.json.Decoder(Line)


class Recording:
    def __init__(self, path: Path) -> None:
        self._blocks: list[bytes] = []
        self._first_seqs: list[int] = []
        self._first_times_us: list[int] = []
        self._lines = lru_cache(16)(self._unpack)
        self.start = self.end = 0.0
        with in_file(path):
            self._reader = reader = TraceReader(path, KINDS)
            if reader.header.kept != EVERYTHING:
                raise ValueError("the viewer needs every message, and this trace was recorded with a filter")
            plan = Snapshot.decode(reader.setup()).building()
            self.drawing, self.timeline = Drawing.of(plan), Timeline(plan)
            for batch in reader.batches():
                if lines := [line for line in batch if line.seq is not None]:
                    self._take(lines)
        self.timeline.close()
        self.complete = bool(reader.complete)

    def of_rider(self, rider: int) -> list[dict[str, Any]]:
        start_us, end_us = self.timeline.span_of(rider)
        first, last = bisect_left(self._first_times_us, start_us), bisect_right(self._first_times_us, end_us)
        blocks, only = range(max(0, first - 1), last), Filter(riders=[rider])
        return self._listed(islice((line for block in blocks for line in only.among(self._lines(block))), MOST_LISTED))

    def of_actor(self, actor: str, now_us: int) -> list[dict[str, Any]]:
        """The latest up to this moment, newest first."""
        blocks = range(bisect_right(self._first_times_us, now_us) - 1, -1, -1)[:_BLOCKS_SEARCHED]
        only = Filter(end=to_seconds(now_us), actors=[actor])
        newest_first = (line for block in blocks for line in reversed(only.among(self._lines(block))))
        return self._listed(islice(newest_first, MOST_LISTED))

    def why(self, seq: int | None) -> list[dict[str, Any]]:
        chain: list[Line] = []
        while seq and len(chain) < MOST_LISTED // 3 and (block := bisect_right(self._first_seqs, seq) - 1) >= 0:
            chain += (found := [line for line in self._lines(block) if line.seq == seq])
            seq = found[0].cause if found else None
        return self._listed(reversed(chain))

    def _take(self, lines: list[Line]) -> None:
        if not self._blocks:
            self.start = to_seconds(lines[0].now_us)
        self.end = to_seconds(lines[-1].now_us)
        self._blocks.append(zstd.compress(_ENCODER.encode_lines(lines), 1))
        self._first_seqs.append(lines[0].seq or 0)
        self._first_times_us.append(lines[0].now_us)
        message, hear = self._reader.message, self.timeline.hear
        try:
            for line in lines:
                if line.type in HEARD:
                    hear(line.now_us, line.sender, line.recipient, message(line))
        except KeyError as error:
            raise ValueError(f"message {line.seq} names {error}, which is not in the building") from None

    def _unpack(self, block: int) -> list[Line]:
        return _DECODER.decode_lines(zstd.decompress(self._blocks[block]))

    def _listed(self, lines: Iterable[Line]) -> list[dict[str, Any]]:
        with in_file(self._reader.path):
            deliveries = list(map(self._reader.delivery, lines))
        return [
            {key: getattr(each, key) for key in ("seq", "time", "sender", "recipient", "type")}
            | {"text": fields_of(each)[:500]}
            for each in deliveries
        ]
