"""Getting a runtime."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from hoistway.runtime.hosting import open_plain_nursery
from hoistway.runtime.scheduler import Limits, Observer, Runtime


@asynccontextmanager
async def open_runtime(*, limits: Limits | None = None, observer: Observer | None = None) -> AsyncIterator[Runtime]:
    """A runtime whose actors' tasks end with the block. `observer` is shown every delivery."""
    async with open_plain_nursery() as nursery:
        runtime = Runtime(nursery, limits or Limits())
        if observer:
            runtime.watch(observer)
        yield runtime
