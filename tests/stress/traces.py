"""A spoilt trace, given to everything that reads one."""

import base64
import json
import warnings

import msgspec
import trio

import hoistway
from hoistway import Filter, commands, open_trace
from hoistway.runtime import to_us
from hoistway.runtime.trace.format import zstd
from hoistway.tracing.text import fields_of
from hoistway.viewer.recording import Recording
from tests.helpers import mirror_of_nearest_car
from tests.stress import snapshots
from tests.stress.judging import refused
from tests.stress.mutation import mutated, mutated_bytes
from tests.stress.sites import random_site

_RIDERS = 8


def case(draw, folder):
    good, path = folder / "good.jsonl", folder / "spoilt.jsonl"
    trio.run(_record, draw, good)
    lines = good.read_bytes().splitlines()
    line = json.loads(lines[place := _some_line(draw, lines)])
    path.write_bytes(_spoilt(draw, lines, place))
    seq, rider, now_us = line["seq"] or 1, draw.randint(1, _RIDERS), line["time_us"]

    def view(_):
        recording = Recording(path)
        frames = [recording.timeline.frame(now_us + to_us(later)) for later in (0, 1, 1000)]
        msgspec.json.encode([frames, recording.why(seq), recording.of_actor(line["recipient"], now_us)])

    readers = [
        lambda trace: [fields_of(each) for each in trace],
        lambda trace: (trace.stats(Filter(riders=[rider])), trace.failure),
        lambda trace: trace.why(seq),
        lambda trace: trace.story(rider),
        lambda trace: trace.story(),
        lambda trace: trace.check(),
        lambda trace: trace.replay(),
        lambda trace: trace.diff(open_trace(good)),
        lambda trace: trace.to_perfetto(folder / "perfetto.json"),
        lambda trace: trace.to_mermaid(Filter(start=now_us / 1e6, end=now_us / 1e6)),
        view,
    ]
    warnings.simplefilter("ignore", hoistway.IncompleteTraceWarning)
    refusals = 0
    for read in readers:
        try:
            read(open_trace(path))
        except hoistway.InputError as error:
            refusals += bool(refused(error, path))
    return {0: "read by all", len(readers): "refused by all"}.get(refusals, "refused by some")


async def _record(draw, path):
    """With a program's own source, dispatcher and input, so that it has every kind of line."""
    site = random_site(draw)
    own = {site.scenario["groups"][0]["name"]: draw.choice([mirror_of_nearest_car, "destination", "etd"])}
    site.trips = site.trips[:_RIDERS]
    scenario, sources = draw.choice([(site.written_out(), {}), (site.scenario, {"trips": site.trips})])
    async with hoistway.open_simulation(scenario, sources=sources, dispatcher=own, trace=path) as sim:
        await sim.run_until(draw.randrange(30))
        await sim.spawn(*draw.sample(list(site.heights), 2))
        await sim.send(commands.HoldDoors(draw.choice(list(site.cars)), 3))
        await sim.finish()


def _some_line(draw, lines):
    """Evenly by type, as the rare ones have readers of their own."""
    by_type = {}
    for place, line in enumerate(lines):
        by_type.setdefault(json.loads(line)["type"], []).append(place)
    notes = [by_type[name] for name in ("TraceBegan", "SetupPart", "Acted", "TraceEnded")]
    return draw.choice(draw.choice([*by_type.values(), *notes, *notes]))


def _spoilt(draw, lines, place):
    line, chance = json.loads(lines[place]), draw.random()
    if chance < 0.1:
        return mutated_bytes(draw, draw.choice([bytes, zstd.compress])(b"\n".join(lines)))
    if chance < 0.2:
        lines[place : place + 1] = draw.choice([[], [lines[place]] * 2, [draw.choice(lines)]])
    elif chance < 0.25:
        lines[place] = mutated_bytes(draw, lines[place])
    elif line["type"] == "SetupPart":
        part = snapshots.spoilt(draw, base64.b64decode(line["payload"]["part"]))
        line["payload"]["part"] = base64.b64encode(part).decode()
        lines[place] = json.dumps(line).encode()
    else:
        lines[place] = json.dumps(mutated(draw, line), separators=(",", ":")).encode()
    return b"\n".join([*lines, b""])
