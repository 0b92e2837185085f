"""Many buildings at once, each on its own clock."""

import math
import os
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import asynccontextmanager
from typing import Unpack

import trio
from msgspec import Struct

from hoistway.inputs.dispatchers import DispatcherChoice
from hoistway.inputs.errors import InputError
from hoistway.inputs.loading import ScenarioLike
from hoistway.inputs.plan import make_plan
from hoistway.inputs.scenario import Scenario
from hoistway.opening import need_an_end, open_plan
from hoistway.result import Result
from hoistway.runtime import SimulationError
from hoistway.runtime.hosting import open_plain_nursery
from hoistway.studies.jobs import Design, Failure, Job
from hoistway.studies.runner import Runner, Where


class Entry(Struct, frozen=True):
    """One building's result, or why it has none. `place` is its number in the order given, from 0."""

    place: int
    file: str | None
    name: str
    result: Result | None
    error: InputError | SimulationError | None = None


def run_portfolio(
    scenarios: Iterable[ScenarioLike],
    *,
    seed: int | None = None,
    dispatcher: DispatcherChoice = None,
    **where: Unpack[Where],
) -> Iterator[Entry]:
    """Entries as they finish. One that fails does not stop the rest."""
    places: dict[int, tuple[int, str | None]] = {}
    jobs = []
    for place, scenario in enumerate(_listed(scenarios)):
        try:
            design = Design.of(scenario, dispatcher, seed=seed)
        except InputError as error:
            yield Entry(place, _file_of(scenario), _name_of(scenario, place), None, error)
        else:
            jobs.append(Job(design, design.seed, "result"))
            places[id(jobs[-1])] = place, _file_of(scenario)
    with Runner(**where) as runner:
        runner.expect(len(jobs), sum(job.design.seconds for job in jobs))
        for job, answer in runner.answers(jobs, in_order=False):
            outcome = (None, SimulationError(answer.error)) if isinstance(answer, Failure) else (answer, None)
            yield Entry(*places[id(job)], job.design.name, *outcome)


@asynccontextmanager
async def open_portfolio(
    scenarios: Iterable[ScenarioLike],
    *,
    at_once: float = 16,
    seed: int | None = None,
    dispatcher: DispatcherChoice = None,
) -> AsyncIterator[trio.MemoryReceiveChannel[Entry]]:
    """As `run_portfolio`, in this event loop. Leaving the block cancels those that have not finished."""
    if not at_once >= 1:
        raise InputError(f"at_once: must be 1 or more, not {at_once}")
    send, entries = trio.open_memory_channel[Entry](0)
    places = trio.CapacityLimiter(at_once if at_once == math.inf else int(at_once))

    async def one(place: int, scenario: ScenarioLike) -> None:
        file, name = _file_of(scenario), _name_of(scenario, place)
        try:
            need_an_end(plan := make_plan(scenario, None, dispatcher, seed=seed))
            name = plan.name
            async with open_plan(plan) as simulation:
                entry = Entry(place, file, name, await simulation.finish())
        except (InputError, SimulationError) as error:
            entry = Entry(place, file, name, None, error)
        await send.send(entry)
        places.release_on_behalf_of(place)

    async def all_of_them() -> None:
        async with send, open_plain_nursery(wait=True) as buildings:
            for place, scenario in enumerate(_listed(scenarios)):
                await places.acquire_on_behalf_of(place)
                buildings.start_soon(one, place, scenario)

    with entries:
        async with open_plain_nursery() as nursery:
            nursery.start_soon(all_of_them)
            yield entries


def _listed(scenarios: Iterable[ScenarioLike]) -> Iterable[ScenarioLike]:
    return [scenarios] if isinstance(scenarios, str | dict | os.PathLike | Scenario) else scenarios


def _file_of(scenario: ScenarioLike) -> str | None:
    return os.fspath(scenario) if isinstance(scenario, str | os.PathLike) else None


def _name_of(scenario: ScenarioLike, place: int) -> str:
    """For one that may not even be readable."""
    if file := _file_of(scenario):
        return file
    name = scenario.get("name") if isinstance(scenario, dict) else getattr(scenario, "name", None)
    return f"scenarios[{place}]" if name is None else str(name)
