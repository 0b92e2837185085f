"""The `hoistway serve` command."""

import os
import sys
import threading
import webbrowser
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated

import trio
from cyclopts import Parameter, validators

from hoistway.cli.terminal import say

Port = Annotated[int, Parameter(validator=validators.Number(gte=0, lte=65535))]


def serve(
    *,
    port: Port = 8000,
    host: str = "127.0.0.1",
    workers: Annotated[int | None, Parameter(validator=validators.Number(gte=1, lte=1024))] = None,
    allow_host: list[str] | None = None,
    allow_origin: list[str] | None = None,
) -> None:
    """Run simulations over HTTP and WebSocket. The token, if any, comes from HOISTWAY_TOKEN.

    Parameters
    ----------
    port
        0 picks a free one.
    host
        Any address but loopback needs a token.
    workers
        Processes for batch runs; by default one for each core.
    allow_host
        A name by which clients may call the service. May be repeated.
    allow_origin
        A web page that may use it, such as http://localhost:5173. May be repeated.
    """
    from hoistway.service import Settings, open_service, server

    settings = Settings(
        token=os.environ.get("HOISTWAY_TOKEN") or None,
        hosts=tuple(name.lower() for name in allow_host or ()),
        origins=tuple(origin.rstrip("/") for origin in allow_origin or ()),
        workers=workers or Settings().workers,
    )
    trio.run(server.serve, open_service(settings), host, port, settings, lambda address: say(f"serving on {address}"))


def view(file: Path, /, *, port: Port = 0) -> None:
    """Watch a trace in a browser, until Ctrl-C.

    Parameters
    ----------
    port
        On loopback; by default any free one.
    """
    from hoistway.service import Settings, server, viewing
    from hoistway.viewer.recording import Recording

    def ready(address: str) -> None:
        say(f"showing it on {address}")
        if sys.stderr.isatty():
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    trio.run(server.serve, nullcontext(viewing.recording_app(Recording(file))), "127.0.0.1", port, Settings(), ready)
