"""Scenario files, as TOML and as JSON."""

import json
import tomllib

import trio
from msgspec import inspect

import hoistway
from hoistway.runtime.plain import as_data
from tests.helpers import EXAMPLES
from tests.stress.inventing import extend, invented
from tests.stress.judging import exercise, refused
from tests.stress.mutation import mutated, mutated_bytes
from tests.stress.sites import random_site, with_random_traffic

_SCENARIO = inspect.type_info(hoistway.Scenario)
_EXAMPLES = [path for path in sorted(EXAMPLES.glob("*.toml")) if ".csv" not in path.read_text(encoding="utf-8")]


def case(draw, folder):
    data, path = odd_scenario(draw), folder / draw.choice(["s.toml", "s.json"])
    text = json.dumps(data) if path.suffix == ".json" or not isinstance(data, dict) else "\n".join(_pairs(data))
    content = text.encode(draw.choice(["utf-8"] * 8 + ["utf-8-sig", "utf-16"]), "replace")
    path.write_bytes(mutated_bytes(draw, content) if draw.random() < 0.1 else content)
    return trio.run(opened, path)


async def opened(path):
    try:
        async with hoistway.open_simulation(path) as sim:
            return await exercise(sim)
    except hoistway.InputError as error:
        return refused(error, path.parent, "/: ")


def odd_scenario(draw):
    if draw.random() < 0.3:
        data = as_data(tomllib.loads(draw.choice(_EXAMPLES).read_text(encoding="utf-8")))
    else:
        site = random_site(draw)
        data = site.written_out() if draw.random() < 0.3 else as_data(with_random_traffic(draw, site))
    if draw.random() < 0.4:
        return mutated(draw, data)
    if draw.random() < 0.3:
        data["traffic"] = [invented(draw, inspect.type_info(hoistway.Traffic)) | draw.choice([{}, {"per_hour": 60}])]
        return data
    for _ in range(draw.randint(1, 3)):
        # Most keys are in these two, which would otherwise get no more than their share of the top level.
        key, kind = draw.choice([(None, None), ("groups", hoistway.Group), ("traffic", hoistway.Traffic)])
        if data.get(key):
            extend(draw, draw.choice(data[key]), inspect.type_info(kind))
        else:
            extend(draw, data, _SCENARIO)
    return data


def _pairs(table):
    """A library's writer would refuse the very values that are wanted here."""
    return [f"{_toml(key)} = {_toml(value)}" for key, value in table.items() if value is not None]


def _toml(value):
    if isinstance(value, dict):
        return "{" + ", ".join(_pairs(value)) + "}"
    if isinstance(value, list):
        return "[" + ", ".join(map(_toml, value)) + "]"
    return repr(value) if isinstance(value, float) else json.dumps(value, ensure_ascii=False)
