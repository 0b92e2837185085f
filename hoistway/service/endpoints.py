"""The HTTP endpoints. Their annotations say what each takes and gives, for the router and for OpenAPI."""

from collections.abc import Awaitable, Callable
from typing import Annotated, Any, TypeVar

from msgspec import Struct
from starlette.responses import FileResponse

from hoistway.actors.commands import AnyCommand
from hoistway.inputs.errors import InputError
from hoistway.inputs.scenario import Scenario
from hoistway.result import Document
from hoistway.service.runs import Run, Runs
from hoistway.service.settings import Refusal
from hoistway.service.shapes import (
    ClockChange,
    Health,
    MeasuresSoFar,
    NewRider,
    Prediction,
    PredictionQuery,
    RiderStatus,
    RunQuery,
    RunStatus,
    State,
)
from hoistway.snapshot import made_by
from hoistway.viewer.drawing import Drawing

Handler = TypeVar("Handler", bound=Callable[..., Awaitable[Any]])


class Endpoint(Struct, frozen=True):
    method: str
    path: str
    status: int
    handler: Callable[..., Awaitable[Any]]


ENDPOINTS: list[Endpoint] = []


def _at(method: str, path: str, status: int = 200) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        ENDPOINTS.append(Endpoint(method, path, status, handler))
        return handler

    return register


@_at("GET", "/health")
async def health() -> Health:
    """Whether the service is up."""
    return Health("ok", made_by()["hoistway"])


@_at("POST", "/runs", 202)
async def create(runs: Runs, body: Scenario, query: RunQuery) -> RunStatus:
    """Start a batch run or, with live=true, a live one."""
    return (await runs.start(body, query)).status()


@_at("GET", "/runs")
async def list_runs(runs: Runs) -> list[RunStatus]:
    """All runs, oldest first."""
    return [run.status() for run in runs.all.values()]


@_at("GET", "/runs/{run}")
async def status(run: Run) -> RunStatus:
    """How a run is going."""
    return run.status()


@_at("GET", "/runs/{run}/result")
async def result(run: Run) -> Annotated[bytes, Document]:
    """The result of a run that is done."""
    if run.result is None:
        raise Refusal(409, f"this run is {run.phase}" + (f": {run.error}" if run.error else ""))
    return run.result


@_at("POST", "/runs/{run}/cancel")
async def cancel(run: Run) -> RunStatus:
    """Stop a run, and keep its status."""
    await run.cancel()
    return run.status()


@_at("DELETE", "/runs/{run}", 204)
async def delete(runs: Runs, run: Run) -> None:
    """Stop a run, and forget it."""
    await runs.delete(run)


@_at("POST", "/runs/{run}/riders", 201)
async def spawn(runs: Runs, run: Run, body: NewRider) -> RiderStatus:
    """A rider arrives now."""
    sim = run.running()
    if sim.riders_inside >= runs.settings.riders_inside or sim.riders_kept >= 2 * runs.settings.riders:
        raise Refusal(429, "this run has as many riders as this service allows")
    rider = await sim.spawn(body.origin, body.destination, weight=body.weight, rider_class=body.rider_class)
    return RiderStatus(rider, sim.outcome_nowait(rider))


@_at("GET", "/runs/{run}/riders/{rider:int}")
async def rider(run: Run, rider: int) -> RiderStatus:
    """A spawned rider's outcome, which is null while they are in the building."""
    try:
        return RiderStatus(rider, run.outcomes.get(rider) or run.running().outcome_nowait(rider))
    except InputError as error:
        raise Refusal(404, str(error)) from None


@_at("POST", "/runs/{run}/commands")
async def command(runs: Runs, run: Run, body: AnyCommand) -> RunStatus:
    """Carry out a command, now or at its time."""
    if len(run.running().runtime.post.timers) >= runs.settings.timers:
        raise Refusal(429, f"this run has {runs.settings.timers:,} things pending, which is the limit")
    await run.running().send(body)
    return run.status()


@_at("POST", "/runs/{run}/clock")
async def clock(run: Run, body: ClockChange) -> RunStatus:
    """Pause, resume or change the pace."""
    sim = run.running()
    if body.pace is not None:
        sim.set_pace(None if body.pace == "max" else body.pace)
    if body.paused is not None:
        (sim.pause if body.paused else sim.resume)()
    return run.status()


@_at("POST", "/runs/{run}/finish", 202)
async def finish(run: Run) -> RunStatus:
    """End any endless traffic, and run the rest as fast as possible."""
    run.running().set_pace(None)
    run.running().resume()
    run.finish_asked.set()
    return run.status()


@_at("GET", "/runs/{run}/drawing")
async def drawing(run: Run) -> Drawing:
    """The stops and shafts."""
    run.running()
    assert run.drawing
    return run.drawing


@_at("GET", "/runs/{run}/state")
async def state(run: Run) -> State:
    """The cars and the queues."""
    sim = run.running()
    cars, queues = await sim.cars_and_queues()
    return State(sim.now, cars, queues)


@_at("GET", "/runs/{run}/measures")
async def measures(run: Run) -> MeasuresSoFar:
    """The measures of the riders who have left so far."""
    sim = run.running()
    so_far = await sim.measures()
    return MeasuresSoFar(sim.now, so_far)


@_at("GET", "/runs/{run}/prediction")
async def prediction(run: Run, query: PredictionQuery) -> Prediction:
    """When a car's doors will start to open at a stop, if no new call comes."""
    return Prediction(await run.running().predict_arrival(query.car, query.stop))


@_at("GET", "/runs/{run}/trace")
async def trace(run: Run) -> FileResponse:
    """The trace of a live run that was started with record=true, once it has ended."""
    if not (run.trace and run.ended.is_set()):
        raise Refusal(409, f"this run is {run.phase}" if run.trace else "this run was not started with record=true")
    return FileResponse(run.trace, media_type="application/zstd", filename=run.trace.name)
