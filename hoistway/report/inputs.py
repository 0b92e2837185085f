"""A run's inputs as tables."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import Any

from msgspec import structs

from hoistway.actors.layout import Layout
from hoistway.inputs.building import UNLIMITED_PERSONS
from hoistway.inputs.demand import TEMPLATES
from hoistway.result import Result
from hoistway.runtime import to_seconds
from hoistway.wording.parts import Part, Table

_MOST_ROWS = 40
_MOST_CHARACTERS = 400


def input_parts(result: Result) -> Iterator[Part]:
    layout, scenario = result.layout, result.scenario
    people = f" {sum(layout.populations):,.0f} people belong there." * any(layout.populations)
    timing = ", ".join(
        f"{key} {_length(scenario[key])}" for key in ("start", "duration", "warmup", "cooldown") if scenario.get(key)
    )
    yield f"{len(layout.names)} stops.{people}" + f" Its times are: {timing}." * bool(timing)
    entrances = {stop: share for stop, share in zip(layout.names, layout.entrances, strict=True) if share}
    if len(entrances) > 1 and not layout.buildings:
        shares = (f"{share / sum(entrances.values()):.0%} at {stop}" for stop, share in entrances.items())
        yield f"People come in and go out {', '.join(shares)}."
    rows = []
    for group in result.groups:
        kinds = Counter(
            (
                _ranges(car.serves, layout),
                f"{car.motion.speed:g}, {car.motion.acceleration:g}, {car.motion.jerk:g}",
                f"{car.capacity_kg:g} kg"
                + f", {car.capacity_persons} places" * (car.capacity_persons != UNLIMITED_PERSONS),
                ", ".join(f"{to_seconds(us):g}" for us in (car.door_open_us, car.door_dwell_us, car.door_close_us)),
                f"{to_seconds(car.transfer_us):g}",
            )
            for car in group.cars
        )
        rows += [[group.name, str(count), group.dispatcher, *kind] for kind, count in kinds.items()]
    yield Table(
        ["Group", "cars", "dispatcher", "serves", "m/s, m/s², m/s³", "capacity", "open, dwell, close s", "transfer s"],
        rows,
    )
    entries = [(f"Traffic {number}", _spelled_out(each)) for number, each in enumerate(scenario["traffic"], 1)]
    entries += [(f"Class {name}", each) for name, each in scenario["classes"].items()]
    entries += [(kind, each) for kind, key in (("Walk", "walks"), ("Event", "events")) for each in scenario[key]]
    if entries:
        rest = [["…", f"and {len(entries) - _MOST_ROWS:,} more"]] * (len(entries) > _MOST_ROWS)
        yield Table(
            ["", "as the scenario gives it"], [[name, _words(keys)] for name, keys in entries[:_MOST_ROWS]] + rest, True
        )


def _spelled_out(traffic: dict[str, Any]) -> dict[str, Any]:
    """A client cannot look a template up."""
    if (name := traffic.get("template")) not in TEMPLATES:
        return traffic
    percent, mix = TEMPLATES[name]
    shares = ", ".join(f"{share:g}% {way}" for way, share in structs.asdict(mix).items())
    return traffic | {"template": f"{name} (by default {percent:g}% of the people in five minutes: {shares})"}


def _length(given: float | str) -> str:
    return given if isinstance(given, str) else f"{given:,g} s"


def _words(keys: dict[str, Any]) -> str:
    def said(value: Any) -> str:
        return (
            json.dumps(value[:20] if isinstance(value, list) else value, ensure_ascii=False)
            .replace('"', "")
            .replace(".0,", ",")
            .removesuffix(".0")
        )

    text = "; ".join(f"{key} {said(value)}" for key, value in keys.items() if value != "default")
    return text if len(text) <= _MOST_CHARACTERS else text[:_MOST_CHARACTERS] + "…"


def _ranges(stops: Sequence[str], layout: Layout) -> str:
    runs = [
        [stop for _, stop in run] for _, run in groupby(enumerate(stops), lambda each: layout.number[each[1]] - each[0])
    ]
    return ", ".join(run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs[:12]) + ", …" * (
        len(runs) > 12
    )
