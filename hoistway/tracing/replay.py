"""Running a building again from its trace. The program's own code is not needed, as its answers are in the file."""

from collections.abc import Iterator, Mapping

import msgspec
from msgspec import Struct

from hoistway.actors.dispatch.dispatcher import Choice, Dispatcher
from hoistway.actors.dispatch.own import Answer, FallBack
from hoistway.actors.traffic import Arrival, Later
from hoistway.runtime import Delivery, open_runtime
from hoistway.runtime.snapshot import StandIn
from hoistway.runtime.trace.reader import TraceReader
from hoistway.runtime.trace.replay import Parting, Replayer
from hoistway.snapshot import Parts, Snapshot, made_by


class Replay(Struct, frozen=True):
    confirmed: int
    parting: Parting | None
    other_versions: dict[str, tuple[str, str]]  # By package: the version that recorded it, and this one.

    @property
    def same(self) -> bool:
        return self.parting is None


async def replay(
    reader: TraceReader, last: int | None = None, choices: Mapping[int, list[Choice]] | None = None
) -> Replay:
    """Each list in `choices` is given the costs behind what was assigned while that message was handled."""
    snapshot, replayer = Snapshot.decode(reader.setup()), Replayer(reader)

    def choose(*_: object) -> Answer:
        answer: Answer = msgspec.convert(
            replayer.answer(), str | dict[str, float] | Later | FallBack | None, strict=False
        )
        return answer

    def arrivals() -> Iterator[Arrival | Later]:
        while (answer := replayer.answer()) is not None:
            yield msgspec.convert(answer, Arrival) if isinstance(answer, dict) else msgspec.convert(answer, Later)

    parts = Parts(
        dict.fromkeys(snapshot.setup.own_groups(), choose),
        {name: arrivals() for name in snapshot.streamed()},
        {outline.name: StandIn(outline, reader.kinds) for outline in snapshot.outlines},
    )
    cast = snapshot.cast(parts, {})
    async with open_runtime(limits=cast.limits) as runtime:
        cast.enter(runtime)
        snapshot.restore(cast, runtime, parts)

        def listen(delivery: Delivery) -> None:
            if isinstance(dispatcher := runtime.actors[delivery.recipient], Dispatcher) and choices:
                dispatcher.on_choice = choices[delivery.seq].append if delivery.seq in choices else None

        runtime.watch(listen if choices else None)
        await replayer.run(runtime, last)
    then, now = reader.header.made_by, made_by()
    versions = {name: (then.get(name, "unknown"), now[name]) for name in now if then.get(name) != now[name]}
    return Replay(replayer.confirmed, replayer.parting, versions)
