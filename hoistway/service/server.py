"""Listening on an address until told to stop."""

import os
import signal
import socket
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from typing import Any

import trio

from hoistway.extras import needs
from hoistway.inputs.errors import InputError
from hoistway.runtime.hosting import open_plain_nursery
from hoistway.service.app import Service
from hoistway.service.guard import is_loopback
from hoistway.service.settings import Settings

with needs("serve"):
    import hypercorn
    import hypercorn.trio

SHORTEST_TOKEN = 16


async def serve(
    opening: AbstractAsyncContextManager[Any],
    host: str,
    port: int,
    settings: Settings,
    on_ready: Callable[[str], object],
) -> None:
    """`opening` gives the ASGI application."""
    if not (settings.token or is_loopback(host)):
        raise InputError(f"--host: other machines can reach {host!r}, so it needs a token; set HOISTWAY_TOKEN")
    if settings.token and not (len(settings.token) >= SHORTEST_TOKEN and settings.token.isascii()):
        raise InputError(f"the token must have at least {SHORTEST_TOKEN} characters, all of them ASCII")
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from None
    if hasattr(socket, "TCP_USER_TIMEOUT"):  # So that the system drops a client that has stopped reading.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_USER_TIMEOUT, round(2000 * settings.client_seconds))
    address = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
    config = hypercorn.Config()
    config.bind, config.loglevel, config.graceful_timeout = [f"fd://{listener.detach()}"], "WARNING", 2.5
    config.websocket_max_message_size, config.websocket_ping_interval = 1 << 20, 20
    config.include_server_header = False

    stopping, stopped = trio.Event(), trio.Event()

    async def listen(service: Any) -> None:
        await hypercorn.trio.serve(service, config, shutdown_trigger=stopping.wait)
        stopped.set()

    # These are what the receiver puts back, so a second signal cannot break into the shutdown.
    for each in (signal.SIGINT, signal.SIGTERM):
        signal.signal(each, signal.SIG_IGN)
    with trio.open_signal_receiver(signal.SIGINT, signal.SIGTERM) as signals:
        async with open_plain_nursery() as nursery:
            async with opening as service:
                nursery.start_soon(listen, service)
                on_ready(address)
                await anext(signals)
                stopping.set()
                if isinstance(service, Service):
                    await service.end_runs()
                with trio.move_on_after(config.graceful_timeout + 0.5):
                    await stopped.wait()
            if not stopped.is_set():
                os._exit(0)  # All is tidied but a send to a client that has stopped reading, which cannot be cancelled.
