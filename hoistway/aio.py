"""A simulation for asyncio programs and notebooks. It runs under trio in a thread, and cancellation is passed on."""

import asyncio
import inspect
import threading
from collections import Counter
from collections.abc import AsyncIterable, AsyncIterator, Awaitable, Callable, Generator, Mapping
from concurrent.futures import Future
from contextlib import AbstractAsyncContextManager, suppress
from functools import partial
from typing import Any, Self, TypeVar

import trio
from anyio.from_thread import BlockingPortal

from hoistway import opening
from hoistway.inputs.waiting import is_async
from hoistway.runtime import Delivery
from hoistway.runtime.errors import FinishedError
from hoistway.runtime.subscription import Subscription as TrioSubscription
from hoistway.simulation import Simulation as TrioSimulation

Outcome = TypeVar("Outcome")


class Simulation:
    """Has the members of `hoistway.Simulation`, and every method is awaited.

    Use it with `async with`, or await it and later `aclose` it, as across the cells of a notebook.
    """

    _inner: TrioSimulation

    def __init__(
        self, opener: Callable[[], AbstractAsyncContextManager[TrioSimulation]], within: "Simulation | None" = None
    ) -> None:
        self._opener, self._within = opener, within
        self._calling = Counter[object]()

    def __await__(self) -> Generator[Any, None, Self]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Self:
        self._opened, self._closed, self._closing = Future[None](), Future[None](), Future[None]()
        if self._within:
            self._within._portal.start_task_soon(self._serve)
        else:
            threading.Thread(target=trio.run, args=[self._serve], daemon=True).start()
        try:
            await asyncio.shield(asyncio.wrap_future(self._opened))
        except BaseException:
            await self.aclose()
            raise
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        self._closing.cancel()
        await asyncio.shield(asyncio.wrap_future(self._closed))

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self._inner, name)
        return partial(self._call, member) if callable(member) else member

    def fork(self, **options: Any) -> "Simulation":
        return Simulation(partial(self._inner.fork, **options), self)

    async def subscribe(self, *types: Any, **options: Any) -> "Subscription":
        return Subscription(self, await self._call(self._inner.subscribe, *types, **options))

    async def _call(self, method: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        async def call() -> Any:
            answer = method(*arguments, **keywords)
            return await answer if inspect.isawaitable(answer) else answer

        if self._closing.done():
            raise FinishedError
        task = asyncio.current_task()
        self._calling[task] += 1
        try:
            return await asyncio.wrap_future(self._portal.start_task_soon(call))
        finally:
            self._calling -= Counter[object]([task])

    async def _serve(self) -> None:
        try:
            async with BlockingPortal() as self._portal:
                failure = await self._keep_open()
                await self._portal.stop(cancel_remaining=True)
        except BaseException as error:
            self._closed.set_exception(error)
            raise
        if failure and not self._opened.done():
            self._opened.set_exception(failure)
            failure = None
        self._closed.set_exception(failure) if failure else self._closed.set_result(None)

    async def _keep_open(self) -> Exception | None:
        try:
            async with self._opener() as self._inner:
                self._opened.set_result(None)
                await _until_done(self._closing)
        except Exception as error:
            return error
        return None


class Subscription:
    """Read it with `async for` or `receive`, and leave it with `async with` or `aclose`."""

    def __init__(self, simulation: Simulation, inner: TrioSubscription) -> None:
        self._simulation, self._inner = simulation, inner
        # In a list, so that the feed does not keep this object alive.
        self._reader = reader = [asyncio.current_task()]
        inner.feed.can_wait = lambda: not ((task := reader[0]) is None or task.done() or task in simulation._calling)

    @property
    def dropped(self) -> int:
        return self._inner.dropped

    async def receive(self) -> Delivery:
        feed, self._reader[0] = self._inner.feed, asyncio.current_task()
        while not feed.unread:
            if feed.ended:
                raise StopAsyncIteration
            with suppress(RuntimeError):  # The simulation closed meanwhile.
                await asyncio.wrap_future(self._simulation._portal.start_task_soon(feed.readable))
        return feed.unread.popleft()

    async def aclose(self) -> None:
        with suppress(RuntimeError):
            await self._simulation._call(self._inner.aclose)

    def __aiter__(self) -> Self:
        return self

    __anext__ = receive

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()


def open_simulation(scenario: Any, **options: Any) -> Simulation:
    """As `hoistway.open_simulation`. An async dispatcher or source runs on the caller's asyncio loop."""
    return Simulation(partial(opening.open_simulation, scenario, **_bridged(options)))


def open_snapshot(path: Any, **options: Any) -> Simulation:
    return Simulation(partial(opening.open_snapshot, path, **_bridged(options)))


def _bridged(options: dict[str, Any]) -> dict[str, Any]:
    loop = asyncio.get_running_loop()

    async def there(work: Callable[[], Awaitable[Outcome]]) -> Outcome:
        async def start() -> Outcome:
            return await work()

        future = asyncio.run_coroutine_threadsafe(start(), loop)
        try:
            await _until_done(future)
        finally:
            future.cancel()
        return future.result()

    def dispatcher(given: Any) -> Any:
        if isinstance(given, Mapping):
            return {group: dispatcher(each) for group, each in given.items()}
        if isinstance(given, type) and inspect.iscoroutinefunction(given.__call__):
            given = given()
        if not is_async(given):
            return given

        async def choose(*arguments: object) -> Any:
            return await there(partial(given, *arguments))

        choose.__name__ = getattr(given, "__name__", type(given).__name__)
        return choose

    async def source(given: AsyncIterator[Any]) -> AsyncIterator[Any]:
        try:
            while (arrival := await there(partial(anext, given, None))) is not None:
                yield arrival
        finally:
            if inspect.isasyncgen(given):
                with suppress(RuntimeError), trio.move_on_after(1, shield=True):
                    await there(given.aclose)

    sources = options.get("sources") or {}
    sources = {name: source(aiter(each)) if isinstance(each, AsyncIterable) else each for name, each in sources.items()}
    return options | {"dispatcher": dispatcher(options.get("dispatcher")), "sources": sources}


async def _until_done(future: Future[Any]) -> None:
    done, token = trio.Event(), trio.lowlevel.current_trio_token()

    def tell(_: object) -> None:
        with suppress(trio.RunFinishedError):
            token.run_sync_soon(done.set)

    future.add_done_callback(tell)
    await done.wait()
