"""Snapshots that are damaged, and others whose checksum is right but whose content is not."""

import trio

import hoistway
from hoistway.runtime.packing import pack, unpack
from hoistway.runtime.trace.format import zstd
from tests.stress.judging import exercise, refused
from tests.stress.mutation import mutated, mutated_bytes, places
from tests.stress.sites import random_site, with_random_traffic


class _Packed(list):
    """Holds what was MessagePack inside MessagePack, so that changes reach actors' states and timers."""


def case(draw, folder):
    return trio.run(_case, draw, folder / "snapshot")


async def _case(draw, path):
    site = random_site(draw)
    scenario = with_random_traffic(draw, site) if draw.random() < 0.5 else site.written_out()
    async with hoistway.open_simulation(scenario) as sim:
        await sim.run_until(draw.choice([0, 3, 40, 200]))
        await sim.save(path)
    path.write_bytes(spoilt(draw, path.read_bytes()))
    try:
        async with hoistway.open_snapshot(path) as sim:
            return await exercise(sim)
    except hoistway.InputError as error:
        return refused(error, path)
    except hoistway.SimulationError as error:
        # A state of the right shape may still be one that no run reaches. The actor that meets it is named.
        if isinstance(error.__cause__, MemoryError):
            raise
        return "failed in an actor"


def spoilt(draw, data):
    first, _, rest = data.partition(b"\n")
    packed, chance = zstd.decompress(rest), draw.random()
    if chance < 0.05:
        return mutated_bytes(draw, data)
    if chance < 0.15:
        return first + b"\n" + zstd.compress(mutated_bytes(draw, packed))
    tree = unpack(packed, dict, "the whole")
    for _, holder, key in list(places(tree["saved"])):
        if isinstance(holder[key], bytes):
            holder[key] = _Packed([unpack(holder[key], object, "a part")])
    # The states have most of the paths, so the other parts are given turns of their own.
    parts = [(tree, "saved"), (tree, "setup"), (tree["setup"], "sources")]
    holder, key = draw.choice(parts + ([(tree["saved"], "timers")] if tree["saved"] else []))
    holder[key] = mutated(draw, holder[key])
    return first + b"\n" + zstd.compress(pack(_packable(tree), "the whole"))


def _packable(value):
    match value:
        case _Packed():
            return b"".join(pack(_packable(each), "a part") for each in value)
        case dict():
            return {_packable(key): _packable(each) for key, each in value.items()}
        case list():
            return list(map(_packable, value))
        case str():
            return value.encode(errors="replace").decode()
    return value
