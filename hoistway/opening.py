"""The ways to start a simulation: from a scenario, from a snapshot, or from another."""

import os
from collections.abc import AsyncIterator, Mapping
from contextlib import ExitStack, aclosing, asynccontextmanager
from pathlib import Path
from typing import Unpack

import trio

from hoistway.actors.catalogue import SIMPLE
from hoistway.cast import Cast
from hoistway.inputs.dispatchers import DispatcherChoice
from hoistway.inputs.errors import InputError, in_file
from hoistway.inputs.loading import ScenarioLike
from hoistway.inputs.plan import OwnSources, Plan, make_plan
from hoistway.inputs.setup import Setup
from hoistway.options import Options
from hoistway.output import open_stream
from hoistway.result import Result
from hoistway.runtime import Actor, Started, open_runtime
from hoistway.runtime.plain import as_data
from hoistway.runtime.trace.format import EVERYTHING, FORMAT, VERSION, TraceBegan
from hoistway.runtime.trace.writer import TraceWriter
from hoistway.simulation import Simulation
from hoistway.snapshot import Parts, Snapshot, made_by

_KEPT_WITH_A_TRACE = 20


@asynccontextmanager
async def open_simulation(
    scenario: ScenarioLike,
    *,
    seed: int | None = None,
    sources: OwnSources | None = None,
    dispatcher: DispatcherChoice = None,
    actors: Mapping[str, Actor] | None = None,
    **options: Unpack[Options],
) -> AsyncIterator[Simulation]:
    """A simulation at time zero. `sources` and `actors` add your own; `dispatcher` replaces the scenario's."""
    async with open_plan(make_plan(scenario, sources, dispatcher, seed=seed), actors, **options) as simulation:
        yield simulation


@asynccontextmanager
async def open_snapshot(
    path: str | os.PathLike[str],
    *,
    sources: OwnSources | None = None,
    dispatcher: DispatcherChoice = None,
    actors: Mapping[str, Actor] | None = None,
    **options: Unpack[Options],
) -> AsyncIterator[Simulation]:
    """A simulation as `Simulation.save` left it. Give your own sources, dispatcher and actors again, as new."""
    with in_file(path):
        snapshot = Snapshot.read(Path(path))
        parts = snapshot.parts(dispatcher, sources or {}, actors or {})
    async with _open_saved(snapshot, parts, options, Path(path)) as simulation:
        yield simulation


def need_an_end(plan: Plan) -> None:
    if plan.endless:
        raise InputError(
            f"{plan.files[0] if plan.files else 'scenario'}: duration: an endless scenario can only be run live;"
            " give a length of time"
        )


def run(
    scenario: ScenarioLike,
    *,
    seed: int | None = None,
    sources: OwnSources | None = None,
    dispatcher: DispatcherChoice = None,
    actors: Mapping[str, Actor] | None = None,
    **options: Unpack[Options],
) -> Result:
    """Simulate a scenario to its end. Inside trio, use `open_simulation`."""
    return run_plan(make_plan(scenario, sources, dispatcher, seed=seed), actors, **options)


def run_plan(plan: Plan, actors: Mapping[str, Actor] | None = None, **options: Unpack[Options]) -> Result:
    async def to_the_end() -> Result:
        async with open_plan(plan, actors, **options) as simulation:
            return await simulation.finish()

    need_an_end(plan)
    return trio.run(to_the_end)


@asynccontextmanager
async def open_plan(
    plan: Plan, actors: Mapping[str, Actor] | None = None, **options: Unpack[Options]
) -> AsyncIterator[Simulation]:
    async with _open(Cast(plan, options), options, None, plan.files) as simulation:
        for name, routes in simulation.runtime.post.routes.items():
            if Started in routes:
                simulation.runtime.send(name, Started())
        for name, actor in (actors or {}).items():
            simulation.runtime.add(name, actor)
        yield simulation


@asynccontextmanager
async def _open_saved(
    snapshot: Snapshot, parts: Parts, options: Options, path: Path | None = None
) -> AsyncIterator[Simulation]:
    with in_file(path or "fork"):
        cast = snapshot.cast(parts, options)
    async with _open(cast, options, (snapshot, parts), [path] if path else []) as simulation:
        yield simulation


@asynccontextmanager
async def _open(
    cast: Cast, options: Options, saved: tuple[Snapshot, Parts] | None, inputs: list[Path]
) -> AsyncIterator[Simulation]:
    if strange := options.keys() - Options.__annotations__.keys():
        raise TypeError(f"there is no option {min(strange)!r}")
    async with aclosing(cast), open_runtime(limits=cast.limits, observer=options.get("observer")) as runtime:
        cast.enter(runtime, options.get("own_tasks", False))
        if saved:
            with in_file(inputs[0] if inputs else "fork"):
                saved[0].restore(cast, runtime, saved[1])
        simulation = Simulation(cast, runtime, _open_saved, options.get("pace"))
        trace = options.get("trace")
        if keep_last := options.get("keep_last", _KEPT_WITH_A_TRACE if trace else 0):
            runtime.watch(keep_last=keep_last)
        with ExitStack() as stack:
            stack.callback(simulation.close)
            if trace is not None:
                start = saved[0] if saved else Snapshot(made_by(), Setup.of(cast.plan))
                _record(stack, Path(trace), options, start, cast, simulation, inputs)
            yield simulation


def _record(
    stack: ExitStack,
    path: Path,
    options: Options,
    start: Snapshot,
    cast: Cast,
    simulation: Simulation,
    inputs: list[Path],
) -> None:
    runtime = simulation.runtime
    about = {
        "scenario": as_data(start.setup.scenario),
        "seed": cast.plan.scenario.seed,
        "resumed": start.saved is not None,
    }
    header = TraceBegan(FORMAT, VERSION, made_by(), about, options.get("trace_only") or EVERYTHING)
    if path.suffix.lower() in (".gz", ".xz", ".bz2", ".zip"):
        raise InputError(f"{path}: a trace is compressed with zstd, so end its name in .zst")
    file = stack.enter_context(open_stream(path, inputs))
    writer = TraceWriter(file, path.suffix.lower() == ".zst", runtime, header, start.encode(), SIMPLE)
    stack.push(lambda raised, *_: writer.end(simulation.finished, cut_off=raised is not None))
    cast.answered = writer.answered
    for name, actor in runtime.actors.items():
        if name not in cast.actors:
            writer.follow(actor)
