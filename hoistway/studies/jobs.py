"""One run of a study: what is sent to a worker, and what comes back."""

import hashlib
import inspect
import pickle
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, Literal

import msgspec
import numpy as np
from msgspec import Struct, structs

from hoistway.inputs.criteria import UNDELIVERED
from hoistway.inputs.dispatchers import DispatcherChoice
from hoistway.inputs.loading import ScenarioLike
from hoistway.inputs.plan import Plan, make_plan
from hoistway.inputs.setup import Drawn, Setup
from hoistway.opening import need_an_end, run_plan
from hoistway.result import Result
from hoistway.runtime import SimulationError

_BREAKDOWNS = ("work", "by_class", "by_group", "by_building")
_FINE_BREAKDOWNS = ("by_car", "by_stop", "by_slot")
# Rough figures, only for judging whether other processes are worth starting.
_RUN_S, _RIDER_S = 0.004, 6e-5

Wanted = Literal["figures", "breakdowns", "waits", "result"]
BusyRow = tuple[str, str | None, int, int, float, float, float]  # Target, class, order, count, total, longest, share.


class Design(Struct, frozen=True):
    """A scenario with all that it needs to run anywhere: its lists, and any dispatcher of the program's."""

    name: str
    setup: Setup
    choosers: bytes
    code: str  # A digest of the files that define those.
    seconds: float
    notices: list[str]

    @classmethod
    def of(cls, scenario: ScenarioLike, dispatcher: DispatcherChoice = None, **changes: object) -> "Design":
        return cls.planned(make_plan(scenario, None, dispatcher, **changes))

    @classmethod
    def planned(cls, plan: Plan) -> "Design":
        need_an_end(plan)
        choosers = {group.name: own for group, own in zip(plan.groups, plan.choosers, strict=True) if own}
        seconds = _RUN_S + _RIDER_S * plan.sources.expected_riders
        return cls(plan.name, Setup.of(plan), _pickled(choosers), _digest_of_code(choosers), seconds, plan.notices)

    @property
    def seed(self) -> int:
        return int(self.setup.scenario["seed"])

    @property
    def is_random(self) -> bool:
        return any(isinstance(source, Drawn) for source in self.setup.sources.values())

    def with_keys(self, **keys: object) -> "Design":
        return structs.replace(self, setup=structs.replace(self.setup, scenario=self.setup.scenario | keys))


class Sample(Struct, frozen=True):
    """A run's figures, by names such as "wait.mean" and "by_class.staff.wait.p90"."""

    figures: dict[str, float]
    overloaded: bool
    busy_periods: list[BusyRow]

    def of_group(self, name: str) -> "Sample":
        """With one group's figures in place of the overall ones. Those whom no group can take count against each."""
        prefix = f"by_group.{name}."
        own = {key.removeprefix(prefix): value for key, value in self.figures.items() if key.startswith(prefix)}
        unserved = own["riders.unserved"] = self.figures["riders.unserved"]
        own[UNDELIVERED] = (own["riders.abandoned"] + unserved) / max(1, own["riders.arrived"] + unserved)
        breakdowns = {key: value for key, value in self.figures.items() if key.startswith("by_")}
        return Sample(own | breakdowns, bool(own["overloaded"]), [])


class Failure(Struct, frozen=True):
    error: str


class Job(Struct, frozen=True):
    design: Design
    seed: int
    wanted: Wanted = "figures"

    def digest(self) -> bytes:
        design = self.design
        return hashlib.sha256(
            msgspec.msgpack.encode((design.setup, design.choosers, design.code, self.seed, self.wanted))
        ).digest()


def seed_of(base: int, replication: int) -> int:
    """The first replication is the scenario's own run. The rest are hashed, so studies of nearby seeds share none."""
    return int.from_bytes(hashlib.sha256(f"{base} {replication}".encode()).digest()[:6], "big") if replication else base


def work(job: Job) -> Any:
    plan = job.design.setup.reseeded(job.seed).plan(pickle.loads(job.design.choosers), {})
    try:
        result = run_plan(structs.replace(plan, name=job.design.name, notices=job.design.notices))
    except SimulationError as error:
        return Failure(str(error))
    if job.wanted == "result":
        return result
    if job.wanted == "waits":
        arrived, waits = result.riders["arrived"], result.riders["wait"]
        order = np.argsort(arrived, kind="stable")
        return np.array([arrived, waits])[:, order[~np.isnan(waits[order])]]
    return _sample(result, _BREAKDOWNS + _FINE_BREAKDOWNS * (job.wanted == "breakdowns") if plan.keeps_riders else ())


def _sample(result: Result, parts: tuple[str, ...]) -> Sample:
    rows = [
        (
            row.target,
            row.rider_class,
            row.order,
            row.count,
            row.count * (row.mean or 0.0),
            row.max or 0.0,
            row.time_share,
        )
        for row in result.busy_periods
    ]
    return Sample(result.figures(parts), result.overloaded, rows)


def _pickled(choosers: Mapping[str, object]) -> bytes:
    """Each run unpickles its own, so that none inherits another's state. They never go into a file."""
    if not choosers:
        return pickle.dumps({})
    import cloudpickle

    try:
        return bytes(cloudpickle.dumps(choosers))
    except (TypeError, pickle.PicklingError) as error:
        raise ValueError(f"each run needs its own copy of the dispatcher, which cannot be made: {error}") from None


def _digest_of_code(choosers: Mapping[str, Any]) -> str:
    digest = hashlib.sha256()
    for chooser in choosers.values():
        inner = chooser.func if isinstance(chooser, partial) else chooser
        with suppress(TypeError, OSError):
            digest.update(Path(inspect.getfile(inner if inspect.isroutine(inner) else type(inner))).read_bytes())
    return digest.hexdigest()
