"""The runs that a service holds, each in a task of its own so that one's failure is no other's."""

import logging
import secrets
from collections.abc import Awaitable, Callable, Mapping
from functools import partial
from pathlib import Path

import msgspec
import trio

from hoistway.inputs.plan import Plan, make_plan
from hoistway.inputs.scenario import Scenario
from hoistway.live import Outcome
from hoistway.opening import need_an_end, open_plan
from hoistway.options import Options
from hoistway.runtime import SimulationError, to_seconds
from hoistway.runtime.hosting import lone
from hoistway.runtime.plain import as_data
from hoistway.service.admission import admit
from hoistway.service.remote import Remote
from hoistway.service.settings import Refusal, Settings
from hoistway.service.shapes import Phase, RunQuery, RunStatus
from hoistway.service.workers import Workers
from hoistway.simulation import Simulation
from hoistway.viewer.drawing import Drawing

_WATCH_S = 0.25
_OUTCOME_BYTES = 500


class Run:
    def __init__(self, plan: Plan, live: bool) -> None:
        self.id, self.name, self.notices, self.live = secrets.token_hex(8), plan.name, plan.notices, live
        self.drawing = Drawing.of(plan) if live else None
        self.phase: Phase = "queued"
        self.error: str | None = None
        self.result: bytes | None = None
        self.simulation: Simulation | None = None
        self.outcomes: Mapping[int, Outcome] = {}
        self.remote: Remote | None = None
        self.trace: Path | None = None
        self.clients = 0
        self.touched = trio.current_time()
        self.scope, self.finish_asked, self.ended = trio.CancelScope(), trio.Event(), trio.Event()

    def status(self) -> RunStatus:
        known = self.id, self.name, self.live, self.phase, self.notices, self.error
        if (sim := self.simulation) is None:
            return RunStatus(*known)
        return RunStatus(*known, now=sim.now, pace=sim.pace or "max", paused=sim.paused)

    def running(self) -> Simulation:
        if self.simulation is None:
            raise Refusal(409, f"this run is {self.phase}" if self.live else "this is not a live run; use live=true")
        return self.simulation

    async def cancel(self) -> None:
        self.scope.cancel()
        await self.ended.wait()

    @property
    def size(self) -> int:
        return len(self.result or b"") + _OUTCOME_BYTES * len(self.outcomes) + self.trace_bytes

    @property
    def trace_bytes(self) -> int:
        return self.trace.stat().st_size if self.trace and self.trace.exists() else 0


class Runs:
    def __init__(self, nursery: trio.Nursery, workers: Workers, folder: Path, settings: Settings) -> None:
        self.all: dict[str, Run] = {}
        self.settings = settings
        self._nursery, self._workers, self._folder = nursery, workers, folder
        self._planning = trio.CapacityLimiter(1)

    def find(self, name: str) -> Run:
        if (run := self.all.get(name)) is None:
            raise Refusal(404, "there is no such run")
        run.touched = trio.current_time()
        return run

    async def start(self, scenario: Scenario, query: RunQuery) -> Run:
        if not query.live and query != RunQuery():
            raise ValueError("the query's other keys are for live runs, so add live=true")
        if query.fallback and not query.remote:
            raise ValueError("fallback stands in for a remote dispatcher, so add remote=true")
        self._need_room(query.live)
        remote = Remote() if query.remote else None

        def plan_it() -> Plan:
            plan = admit(scenario, self.settings)
            return make_plan(scenario, None, remote.remote_dispatcher) if remote else plan

        plan = await trio.to_thread.run_sync(plan_it, limiter=self._planning)
        self._need_room(query.live)
        run = Run(plan, query.live)
        run.remote = remote
        if query.live:
            await self._nursery.start(self._see_through, run, partial(self._live, run, plan, query))
        else:
            need_an_end(plan)
            job = msgspec.json.encode(as_data(scenario))
            await self._nursery.start(self._see_through, run, partial(self._batch, run, job))
        return run

    async def delete(self, run: Run) -> None:
        await run.cancel()
        self._forget(run)

    def _forget(self, run: Run) -> None:
        self.all.pop(run.id, None)
        if run.trace:
            run.trace.unlink(missing_ok=True)

    def _need_room(self, live: bool) -> None:
        most = self.settings.live_runs if live else self.settings.batch_runs
        active = sum(run.live == live and not run.ended.is_set() for run in self.all.values())
        if (
            active >= most
            or self._planning.statistics().tasks_waiting >= self.settings.batch_runs + self.settings.live_runs
        ):
            raise Refusal(429, f"{most} {'live' if live else 'batch'} runs are under way, which is the limit")

    async def _see_through(
        self, run: Run, work: Callable[[Callable[[], None]], Awaitable[bytes]], task_status: trio.TaskStatus[None]
    ) -> None:
        def ready() -> None:
            self.all[run.id] = run
            task_status.started()

        try:
            with run.scope:
                run.result = await work(ready)
            run.phase = "done" if run.result else "cancelled"
        except Exception as error:
            if run.id not in self.all:
                self._forget(run)
                raise
            run.phase, run.error = "failed", str(lone(error))
            if not isinstance(lone(error), SimulationError):
                logging.getLogger(__name__).exception("run %s failed", run.id)
        finally:
            run.simulation = None
            run.ended.set()
        ended = sorted((each for each in self.all.values() if each.ended.is_set()), key=lambda each: each is run)
        size = sum(each.size for each in ended)
        while len(ended) > 1 and (len(ended) > self.settings.kept_runs or size > self.settings.kept_bytes):
            size -= ended[0].size
            self._forget(ended.pop(0))

    async def _batch(self, run: Run, job: bytes, ready: Callable[[], None]) -> bytes:
        ready()
        return await self._workers.run(job, lambda: setattr(run, "phase", "running"))

    async def _live(self, run: Run, plan: Plan, query: RunQuery, ready: Callable[[], None]) -> bytes:
        run.trace = self._folder / f"{run.id}.jsonl.zst" if query.record else None
        pace = None if query.pace == "max" else query.pace
        options = Options(pace=pace, trace=run.trace, answer_limit=query.answer_limit, fallback=query.fallback)
        async with open_plan(plan, **options) as sim, trio.open_nursery() as helpers:
            run.simulation, run.outcomes, run.phase = sim, sim.outcomes, "waiting"
            if query.paused:
                sim.pause()
            ready()
            helpers.start_soon(self._watch, run, sim)
            if run.remote:
                await run.remote.has_connected.wait()
            run.phase = "running"
            helpers.start_soon(_until_the_end, run, sim, plan)
            await run.finish_asked.wait()
            result = await sim.finish()
            helpers.cancel_scope.cancel()
        return (await trio.to_thread.run_sync(result.to_json)).encode()

    async def _watch(self, run: Run, sim: Simulation) -> None:
        settings = self.settings
        while True:
            await trio.sleep(_WATCH_S)
            if run.clients:
                run.touched = trio.current_time()
            for over, what in (
                (
                    sim.riders_inside > settings.riders_inside,
                    f"more than {settings.riders_inside:,} riders were inside",
                ),
                (run.trace_bytes > settings.trace_bytes, f"its trace grew past {settings.trace_bytes:,} bytes"),
                (
                    trio.current_time() - run.touched > settings.idle_seconds,
                    f"nobody used it for {settings.idle_seconds:g} s",
                ),
            ):
                if over:
                    raise SimulationError(f"{what}, which is this service's limit")


async def _until_the_end(run: Run, sim: Simulation, plan: Plan) -> None:
    """A building with no end to its traffic, or with none at all, stays open until it is told to finish."""
    if plan.duration_us:
        await sim.run_until(to_seconds(plan.duration_us))
    elif plan.endless or not plan.scenario.traffic:
        await sim.run()
    run.finish_asked.set()
