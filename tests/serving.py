"""A service on loopback, and a client for it."""

import logging
from contextlib import asynccontextmanager
from functools import partial

import httpx
import hypercorn
import hypercorn.trio
import pytest
import trio
from starlette.applications import Starlette
from starlette.routing import Mount
from trio_websocket import ConnectionRejected, open_websocket_url

from hoistway.service import Settings, open_service


class Client(httpx.AsyncClient):
    def __init__(self, address):
        super().__init__(base_url=address, trust_env=False, timeout=30)

    async def start(self, scenario, **query):
        return f"runs/{(await self.post('runs', json=scenario, params=query)).raise_for_status().json()['id']}"

    async def ending(self, run):
        with trio.fail_after(30):
            while (status := (await self.get(run)).json())["status"] in ("queued", "waiting", "running"):
                await trio.sleep(0.02)
        return status

    async def result(self, run):
        await self.ending(run)
        return (await self.get(f"{run}/result")).raise_for_status().text.strip()

    def socket(self, path, **options):
        return open_websocket_url(f"{str(self.base_url).replace('http', 'ws').rstrip('/')}/{path}", **options)

    async def refused(self, path, **options):
        with pytest.raises(ConnectionRejected) as caught:
            async with self.socket(path, **options):
                pass
        return caught.value.status_code


@asynccontextmanager
async def mounted(**settings):
    """Inside another application, as a service of one's own would have it."""
    config, stop = hypercorn.Config(), trio.Event()
    config.bind, config.loglevel, config.graceful_timeout = ["127.0.0.1:0"], "ERROR", 0.1
    config.errorlog = logging.getLogger("hypercorn.error")
    async with open_service(Settings(**settings)) as app, trio.open_nursery() as nursery:
        outer = Starlette(routes=[Mount("/lifts", app)])
        (bound,) = await nursery.start(partial(hypercorn.trio.serve, outer, config, shutdown_trigger=stop.wait))
        async with Client(f"{bound}/lifts") as client:
            yield client
        stop.set()
