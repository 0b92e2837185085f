"""The handle on a trace file."""

import os
import warnings
from array import array
from collections import Counter, deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import zip_longest
from pathlib import Path

import numpy as np
import trio
from msgspec import Struct

from hoistway.actors.catalogue import KINDS
from hoistway.inputs.checking import checked
from hoistway.inputs.errors import in_file
from hoistway.inputs.scenario import Scenario
from hoistway.output import replacing
from hoistway.runtime import Delivery, Message, to_seconds
from hoistway.runtime.message import tag_of
from hoistway.runtime.trace.format import EVERYTHING, Filter, Line
from hoistway.runtime.trace.reader import TraceReader
from hoistway.runtime.trace.replay import same_message
from hoistway.snapshot import Snapshot
from hoistway.tracing.check import Violation, check
from hoistway.tracing.mermaid import mermaid
from hoistway.tracing.perfetto import write_perfetto
from hoistway.tracing.replay import Replay, replay
from hoistway.tracing.story import Event, longest_waiter, story


class IncompleteTraceWarning(UserWarning):
    """A trace has no end record. All that it does hold has been read."""


class Stats(Struct, frozen=True):
    messages: int
    start: float | None
    end: float | None
    by_type: dict[str, int]
    by_recipient: dict[str, int]
    complete: bool


class Difference(Struct, frozen=True):
    """Where two traces part: the messages that both have just before, and what each has next."""

    before: list[Delivery]
    ours: Delivery | None
    theirs: Delivery | None


class Trace:
    """Reads lazily, and afresh for each question. Get one from `open_trace`."""

    def __init__(self, path: Path, types: Iterable[type[Message]]) -> None:
        self.path = path
        with in_file(path):
            self._reader = TraceReader(path, KINDS | {tag_of(kind): kind for kind in types})
            about = self._reader.header.about
            self.scenario = checked(about.get("scenario"), Scenario)
        self.made_by = self._reader.header.made_by
        self.only = self._reader.header.kept
        self._resumed = bool(about.get("resumed"))

    @property
    def complete(self) -> bool:
        """Whether it has its end record. A run that crashed, or is still going, has none."""
        if self._reader.complete is None:
            with in_file(self.path):
                deque(self._reader.batches(), 0)
        return bool(self._reader.complete)

    @property
    def failure(self) -> str | None:
        """The error that ended the recorded run, if one did."""
        return self._reader.ending.error if self.complete and self._reader.ending else None

    def __iter__(self) -> Iterator[Delivery]:
        return self.messages()

    def messages(self, only: Filter = EVERYTHING) -> Iterator[Delivery]:
        with self._reading():
            yield from map(self._reader.delivery, self._lines(only))

    def stats(self, only: Filter = EVERYTHING) -> Stats:
        types, recipients, first, last = Counter[str](), Counter[str](), None, None
        with self._reading():
            for last in self._lines(only):
                first = first or last
                types[last.type] += 1
                recipients[last.recipient] += 1
        start, end = (to_seconds(line.now_us) if line else None for line in (first, last))
        return Stats(
            types.total(), start, end, dict(types.most_common()), dict(recipients.most_common()), self.complete
        )

    def why(self, seq: int, depth: int = 20) -> list[Delivery]:
        """The chain of causes that ends in this message, oldest first, and at most `depth` long."""
        numbers, causes = array("q"), array("q")
        with self._reading():
            for line in self._lines():
                numbers.append(line.seq or 0)
                causes.append(line.cause or 0)
                if numbers[-1] >= seq:
                    break
            known, chain, wanted = np.frombuffer(numbers, np.int64), set[int](), seq
            while (
                len(chain) < depth
                and wanted not in chain
                and wanted in known[(place := known.searchsorted(wanted)) :][:1]
            ):
                chain.add(wanted)
                wanted = causes[place]
            if not chain:
                raise ValueError(
                    f"it has no message number {seq}"
                    + (f"; its last is {numbers[-1]}" if numbers and numbers[-1] < seq else "")
                )
            lines = (line for line in self._lines() if line.seq in chain)
            return [self._reader.delivery(line) for _, line in zip(chain, lines, strict=False)]

    def story(self, rider: int | None = None) -> list[Event]:
        """What happened to one rider, in plain words. By default it is whoever waited longest for a car."""
        with self._reading():
            self._need_everything("a rider's story")
            return story(self._reader, longest_waiter(self._reader) if rider is None else rider)

    def check(self) -> list[Violation]:
        """The laws that it breaks: none, if all is well."""
        with self._reading():
            self._need_everything("a check")
            cars = Snapshot.decode(self._reader.setup()).building().cars
            return check(map(self._reader.delivery, self._lines()), cars, self._resumed, self._finished)

    def replay(self) -> Replay:
        """Run it again from the file alone, and hold every message to it."""
        return trio.run(self.replay_async)

    async def replay_async(self) -> Replay:
        with self._reading():
            return await replay(self._reader)

    def diff(self, other: "Trace", context: int = 5) -> Difference | None:
        """The first message at which two traces part, or None if they are the same."""
        before = deque[Line](maxlen=context)
        for ours, theirs in zip_longest(self._own_lines(), other._own_lines()):
            if ours != theirs:
                with in_file(self.path):
                    one, earlier = (
                        self._reader.delivery(ours) if ours else None,
                        list(map(self._reader.delivery, before)),
                    )
                with in_file(other.path):
                    two = other._reader.delivery(theirs) if theirs else None
                if not (one and two and same_message(one, two)):
                    return Difference(earlier, one, two)
            before.append(ours)
        return None

    def to_perfetto(self, path: str | os.PathLike[str], only: Filter = EVERYTHING) -> None:
        with replacing(Path(path), [self.path]) as file:
            write_perfetto(self.messages(only), file)

    def to_mermaid(self, only: Filter = EVERYTHING) -> str:
        with in_file(self.path):
            return mermaid(self.messages(only))

    def _lines(self, only: Filter = EVERYTHING) -> Iterator[Line]:
        for batch in self._reader.batches():
            yield from only.among([line for line in batch if line.seq is not None])

    def _own_lines(self) -> Iterator[Line]:
        with self._reading():
            yield from self._lines()

    def _finished(self) -> bool:
        return self._reader.ending is not None and self._reader.ending.finished

    def _need_everything(self, job: str) -> None:
        if self.only != EVERYTHING:
            raise ValueError(f"{job} needs every message, and this trace was recorded with a filter")

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with in_file(self.path):
            yield
        if self._reader.complete is False:
            message = f"{self.path}: this trace is incomplete; it was read up to its last whole record"
            warnings.warn(message, IncompleteTraceWarning, stacklevel=4)


def open_trace(path: str | os.PathLike[str], types: Iterable[type[Message]] = ()) -> Trace:
    """Messages of your own `types` are read as those. Any others come as `Foreign`, with their `fields`."""
    return Trace(Path(path), types)
