"""A simulation between two instants as bytes, and a simulation from those."""

import copy
from collections.abc import AsyncIterable, AsyncIterator, Iterator, Mapping
from contextlib import contextmanager
from functools import cache, partial
from importlib.metadata import version
from itertools import islice, tee
from pathlib import Path

import numpy as np
from msgspec import Struct

from hoistway.actors.dispatch.own import Chooser
from hoistway.actors.layout import source_address
from hoistway.actors.traffic import Arrival, Later
from hoistway.actors.traffic.source import SourceState
from hoistway.cast import Cast
from hoistway.guests import holder_of
from hoistway.inputs import limits
from hoistway.inputs.dispatchers import DispatcherChoice, own_chooser
from hoistway.inputs.plan import Plan
from hoistway.inputs.setup import Setup, Streamed
from hoistway.inputs.sources import OwnSource
from hoistway.options import Options
from hoistway.restored import check_restored
from hoistway.runtime import Actor, Runtime, snapshot
from hoistway.runtime.actor import ACTIONS, state_of
from hoistway.runtime.packing import pack, unpack
from hoistway.runtime.snapshot import Outline, Saved
from hoistway.runtime.trace.format import zstd

VERSION = 1
_MAGIC = b"hoistway-snapshot "
_PIECE_BYTES = 1_000_000


@cache
def made_by() -> dict[str, str]:
    """numpy too, as it decides the random riders."""
    return {"hoistway": version("hoistway"), "numpy": np.__version__}


class Parts(Struct, frozen=True):
    """The program's own code in a simulation, which no file holds."""

    choosers: Mapping[str, Chooser]
    streams: Mapping[str, OwnSource]  # From the next arrival on.
    actors: Mapping[str, Actor]


class Snapshot(Struct, frozen=True):
    made_by: dict[str, str]
    setup: Setup
    saved: Saved | None = None  # None before the first message.
    outlines: list[Outline] = []  # Of the program's own actors.
    choosers: dict[str, bytes] = {}  # The states of its dispatchers, by group.

    @classmethod
    def of(cls, cast: Cast, runtime: Runtime) -> "Snapshot":
        cast.guests.check_can_be_saved()
        outlines = [Outline.of(actor) for name, actor in runtime.actors.items() if name not in cast.actors]
        choosers = {}
        for group, chooser in _choosers(cast).items():
            owner = f"the dispatcher of group {group!r}"
            if not isinstance(chooser, partial) or not hasattr(chooser.func, "__code__"):
                choosers[group] = pack(state_of(holder_of(chooser), owner), owner)
        return cls(made_by(), Setup.of(cast.plan), snapshot.save(runtime), outlines, choosers)

    def encode(self) -> bytes:
        options: dict[int, int] = {
            zstd.CompressionParameter.compression_level: 1,
            zstd.CompressionParameter.checksum_flag: 1,
        }
        return b"%s%d\n%s" % (_MAGIC, VERSION, zstd.compress(pack(self, "the scenario"), options=options))

    @classmethod
    def decode(cls, data: bytes) -> "Snapshot":
        first, _, rest = data.partition(b"\n")
        if not first.startswith(_MAGIC):
            raise ValueError("this is not a Hoistway snapshot")
        if first != b"%s%d" % (_MAGIC, VERSION):
            if not (newer := first.removeprefix(_MAGIC)).isdigit():
                raise ValueError("the snapshot is damaged; was it copied as text?")
            raise ValueError(
                f"this snapshot has format {newer[:9].decode()}, and this release reads up to {VERSION}; upgrade"
            )
        with _damage():
            unpacker = zstd.ZstdDecompressor()
            packed = unpacker.decompress(rest, limits.SNAPSHOT_BYTES)
        if not unpacker.eof:
            raise ValueError(f"the snapshot is cut short, or holds over {limits.SNAPSHOT_BYTES:,} bytes")
        with _damage():
            whole: Snapshot = unpack(packed, cls, "the simulation")
        return whole

    @classmethod
    def read(cls, path: Path) -> "Snapshot":
        try:
            with path.open("rb") as file:
                start = file.read(len(_MAGIC))
                # In pieces, as one read sets aside all the memory that it might need.
                pieces = islice(iter(partial(file.read, _PIECE_BYTES), b""), limits.SNAPSHOT_BYTES // _PIECE_BYTES)
                return cls.decode(b"".join([start, *pieces]) if start == _MAGIC else start)
        except OSError as error:
            raise ValueError(f"cannot read it: {error.strerror}") from None

    def parts(
        self, dispatcher: DispatcherChoice, sources: Mapping[str, OwnSource], actors: Mapping[str, Actor]
    ) -> Parts:
        """From what the program gives again, which must be exactly what the file lacks."""
        groups, streamed = self.setup.own_groups(), self.streamed()
        chosen = dispatcher if isinstance(dispatcher, Mapping) else dict.fromkeys(groups, dispatcher)
        if dispatcher and not groups:
            raise ValueError("its dispatchers are built-in ones; to change one, send SwitchDispatcher after opening it")
        for argument, needed, given in (
            ("dispatcher", groups, {name for name, each in chosen.items() if each is not None}),
            ("sources", streamed, sources),
            ("actors", [outline.name for outline in self.outlines], actors),
        ):
            if missing := [name for name in needed if name not in given]:
                raise ValueError(f"a snapshot holds no code, so give {argument}= again for {missing[0]!r}")
            if stray := [name for name in given if name not in needed]:
                raise ValueError(f"{argument}= is only for what the snapshot lacks, and it lacks none for {stray[0]!r}")
        with _damage():
            drawn = {name: self._drawn(name) for name in streamed}
        return Parts(
            {name: own_chooser(chosen[name], group) for name, group in groups.items()},
            {name: _wound_on(sources[name], drawn[name]) for name in streamed},
            actors,
        )

    def streamed(self) -> list[str]:
        return [name for name, source in self.setup.sources.items() if isinstance(source, Streamed)]

    def cast(self, parts: Parts, options: Options) -> Cast:
        with _damage():
            plan = self.setup.plan(parts.choosers, parts.streams)
        return Cast(plan, options)

    def building(self) -> Plan:
        """For its stops and cars alone."""
        with _damage():
            return self.setup.building()

    def restore(self, cast: Cast, runtime: Runtime, parts: Parts) -> None:
        """Into a runtime that holds the cast."""
        if self.saved is None:
            return
        for outline in self.outlines:
            runtime.add(outline.name, parts.actors[outline.name], start=False)
        with _damage():
            snapshot.load(runtime, self.saved)
            check_restored(cast)
            for group, packed in self.choosers.items():
                holder = holder_of(parts.choosers[group])
                if isinstance(fresh := getattr(holder, "state", None), Struct):
                    vars(holder)["state"] = unpack(packed, type(fresh), f"the dispatcher of group {group!r}")

    def _drawn(self, source: str) -> int:
        return int(unpack(self.saved.states[source_address(source)], SourceState, source).drawn) if self.saved else 0


def copied_parts(cast: Cast, runtime: Runtime) -> Parts:
    """For a fork. The copies are shallow, as restoring gives each a state of its own."""
    streams, actors = {}, {}
    for name, stream in cast.streams.items():
        cast.streams[name], streams[name] = tee(stream)
    for name, actor in runtime.actors.items():
        if name not in cast.actors:
            actors[name] = copy.copy(actor)
            for action in ACTIONS:  # Those of a recorded actor are bound to the original.
                vars(actors[name]).pop(action, None)
    choosers = {
        group: partial(copy.copy(own.func), **own.keywords) if isinstance(own, partial) else copy.copy(own)
        for group, own in _choosers(cast).items()
    }
    return Parts(choosers, streams, actors)


def _wound_on(source: OwnSource, count: int) -> OwnSource:
    async def rest(items: AsyncIterator[Arrival | Later]) -> AsyncIterator[Arrival | Later]:
        for _ in range(count):
            await anext(items, None)
        async for item in items:
            yield item

    return rest(aiter(source)) if isinstance(source, AsyncIterable) else islice(source, count, None)


def _choosers(cast: Cast) -> dict[str, Chooser]:
    return {group.name: own for group, own in zip(cast.plan.groups, cast.plan.choosers, strict=True) if own}


@contextmanager
def _damage() -> Iterator[None]:
    try:
        yield
    except MemoryError:
        raise
    except Exception as error:  # Actors rebuild themselves from whatever was saved, so it may be of any kind.
        cause = error if isinstance(error, ValueError) else f"{error!r:.200}"
        raise ValueError(f"the snapshot is damaged, or does not fit these actors: {cause}") from None
