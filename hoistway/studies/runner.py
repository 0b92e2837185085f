"""Where a study's runs go: this process, local workers, or any executor."""

import os
import signal
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, Executor, Future, wait
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self, TypedDict, Unpack

from msgspec import Struct

from hoistway.extras import needs
from hoistway.inputs.errors import InputError
from hoistway.runtime import SimulationError
from hoistway.studies.jobs import Failure, Job, Sample, work
from hoistway.studies.store import Store

ATTEMPTS = 3
# Starting workers takes about half a second, so less work than this is done here.
_WORTH_WORKERS_S = 1.5
_MOST_UNTAKEN = 256


class Progress(Struct, frozen=True):
    done: int
    total: int | None  # None where it depends on the answers.
    resumed: int  # How many of those done were found saved.


class Where(TypedDict, total=False):
    """What every kind of study takes. None changes its result."""

    workers: int | None
    cluster: str | None  # The address of a dask.distributed scheduler.
    executor: Executor | None
    save: str | os.PathLike[str] | None
    progress: Callable[[Progress], object] | None


class _Slot(Struct):
    job: Job
    answer: Any = None
    future: Future[Any] | None = None
    deaths: int = 0


class Runner:
    def __init__(self, **where: Unpack[Where]) -> None:
        if strange := where.keys() - Where.__annotations__.keys():
            raise TypeError(f"there is no option {min(strange)!r}")
        self._where, self._stack = where, ExitStack()
        self._executor, self._own_pool = where.get("executor"), False
        if (workers := where.get("workers")) is not None and not 1 <= workers <= 100_000:
            raise InputError(f"workers: must be 1 or more, not {workers}")
        self._width = workers or _cores()
        self._store: Store | None = None
        self._done = self._resumed = 0
        self._total: int | None = None
        self._expected_s = self._spent_s = 0.0

    def __enter__(self) -> Self:
        with ExitStack() as stack:
            stack.callback(self._close_pool)
            if save := self._where.get("save"):
                self._store = Store(Path(save))
                stack.callback(self._store.close)
            if address := self._where.get("cluster"):
                self._connect(stack, address)
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def expect(self, runs: int | None, seconds: float) -> None:
        """Say how many more runs are coming, if that is known, and about how long they would take here."""
        self._total, self._expected_s = None if runs is None else self._done + runs, seconds

    def samples(self, jobs: Iterable[Job]) -> Generator[Any, None, None]:
        """As `answers`, but a run that fails ends the study."""
        for job, answer in self.answers(jobs):
            if isinstance(answer, Failure):
                raise SimulationError(f"{job.design.name}, with seed {job.seed}: {answer.error}")
            yield answer

    def answers(self, jobs: Iterable[Job], *, in_order: bool = True) -> Iterator[tuple[Job, Any]]:
        """Jobs are taken only a little ahead of their answers, so there may be any number, and a reader may stop."""
        upcoming, slots = iter(jobs), deque[_Slot]()
        try:
            while True:
                ready = next((slot for slot in slots if slot.answer is not None), None)
                if ready and (ready is slots[0] or not in_order):
                    del slots[next(place for place, slot in enumerate(slots) if slot is ready)]
                    yield ready.job, ready.answer
                    continue
                unanswered = [slot for slot in slots if slot.answer is None]
                room = len(unanswered) < (self._ahead(unanswered) if self._executor else 1)
                if room and len(slots) < _MOST_UNTAKEN + 2 * self._width and (job := next(upcoming, None)):
                    slots.append(self._look_up(job))
                elif unanswered:
                    self._work_on(unanswered)
                else:
                    return
        finally:
            for slot in slots:
                if slot.future:
                    slot.future.cancel()

    def _ahead(self, unanswered: list[_Slot]) -> int:
        """A worker should find its next job waiting, unless the study may well not need it."""
        return self._width * (2 if self._total or (unanswered[:1] and unanswered[0].job.design.seconds < 0.05) else 1)

    def _look_up(self, job: Job) -> _Slot:
        slot = _Slot(job)
        if self._store and job.wanted in ("figures", "breakdowns") and (saved := self._store.get(job)):
            self._resumed += 1
            self._expected_s -= job.design.seconds
            slot.answer = saved
            self._count()
        elif not self._executor and self._width > 1:
            asked = self._where.get("workers") is not None
            several = self._total is None or self._total - self._done > 1
            if several and (asked or max(self._expected_s, self._spent_s) > _WORTH_WORKERS_S):
                self._open_pool()
        return slot

    def _work_on(self, unanswered: list[_Slot]) -> None:
        if self._executor is None:
            self._spent_s += unanswered[0].job.design.seconds
            self._finish(unanswered[0], work(unanswered[0].job))
            return
        # When a worker dies, all its pool's jobs do. They then go one at a time, so that the right one is blamed.
        going = [slot for slot in unanswered if slot.deaths][:1] or unanswered
        try:
            for slot in going:
                slot.future = slot.future or self._executor.submit(work, slot.job)
            wait([slot.future for slot in going if slot.future], return_when=FIRST_COMPLETED)
            for slot in going:
                if slot.future and slot.future.done():
                    self._finish(slot, _outcome(slot.future))
        except BrokenExecutor as error:
            if not self._own_pool:
                raise SimulationError(f"the executor has broken: {error}") from error
            self._close_pool()
            self._open_pool()
            for slot in (each for each in going if each.answer is None):
                slot.future, slot.deaths = None, slot.deaths + 1
                if slot.deaths == ATTEMPTS:
                    self._finish(slot, Failure(f"its worker process died {ATTEMPTS} times; is it short of memory?"))

    def _finish(self, slot: _Slot, answer: object) -> None:
        slot.answer, slot.future = answer, None
        if self._store and isinstance(answer, Sample):
            self._store.put(slot.job, answer)
        self._count()

    def _count(self) -> None:
        self._done += 1
        if tell := self._where.get("progress"):
            tell(Progress(self._done, self._total, self._resumed))

    def _open_pool(self) -> None:
        import loky  # Unlike the standard pool, it needs no __main__ guard and works from a notebook.

        quiet = {"initializer": signal.signal, "initargs": (signal.SIGINT, signal.SIG_IGN)}
        self._executor = loky.ProcessPoolExecutor(self._width, timeout=20, env={"OPENBLAS_NUM_THREADS": "1"}, **quiet)
        self._own_pool = True

    def _close_pool(self) -> None:
        if self._own_pool:
            pool: Any = self._executor
            pool.shutdown(kill_workers=True)

    def _connect(self, stack: ExitStack, address: str) -> None:
        with needs("cluster"):
            import distributed
        dask: Any = distributed
        try:
            client = stack.enter_context(dask.Client(address, timeout=10, set_as_default=False))
        except (OSError, ValueError) as error:
            raise InputError(f"cluster: cannot reach a dask scheduler at {address!r}: {error}") from None
        self._executor = client.get_executor(pure=False)
        self._width = self._where.get("workers") or max(2, sum(client.nthreads().values()))


def _outcome(future: Future[Any]) -> Any:
    try:
        return future.result()
    except BrokenExecutor:
        raise
    except Exception as error:  # Such as dask giving up on a job that keeps killing its workers.
        return Failure(f"{type(error).__name__}: {error}")


def _cores() -> int:
    """As many as this process may use, which in a container is fewer than the machine has."""
    import loky

    return int(loky.cpu_count())
