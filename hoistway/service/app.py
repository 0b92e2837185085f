"""The ASGI application."""

import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import aclosing, asynccontextmanager
from functools import partial
from pathlib import Path
from typing import Any, get_type_hints

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route, WebSocketRoute
from starlette.websockets import WebSocket

from hoistway.inputs.scenario import Scenario
from hoistway.runtime import SimulationError
from hoistway.runtime.errors import FinishedError
from hoistway.runtime.hosting import open_plain_nursery
from hoistway.service import openapi, sockets, viewing
from hoistway.service.endpoints import ENDPOINTS, Endpoint
from hoistway.service.guard import Guard
from hoistway.service.runs import Runs
from hoistway.service.settings import Refusal, Settings
from hoistway.service.shapes import Problem
from hoistway.service.wire import CLOSING, SMALL_BYTES, answer, read_body, read_query, receive_body
from hoistway.service.workers import Workers

_REFUSALS = (Refusal, ValueError, FinishedError, SimulationError)
_HEADERS = {408: CLOSING, 413: CLOSING, 429: {"Retry-After": "1"}}


class Service(Starlette):
    runs: Runs

    async def end_runs(self) -> None:
        """Cancel every run, which lets their clients go."""
        for run in list(self.runs.all.values()):
            await run.cancel()


@asynccontextmanager
async def open_service(settings: Settings | None = None) -> AsyncIterator[Service]:
    """An application to serve or to mount. Its runs and workers end with the block."""
    settings = settings or Settings()
    with tempfile.TemporaryDirectory(prefix="hoistway-") as folder:
        async with (
            aclosing(Workers(settings.workers, settings.batch_seconds)) as workers,
            open_plain_nursery() as nursery,
        ):
            runs = Runs(nursery, workers, Path(folder), settings)
            routes: list[BaseRoute] = [
                *(Route(each.path, _responder(each, runs), methods=[each.method]) for each in ENDPOINTS),
                *viewing.page_routes(viewing.examples),
                Route("/openapi.json", lambda _: answer(openapi.document())),
                WebSocketRoute("/runs/{run}/messages", partial(_connect, sockets.messages, runs)),
                WebSocketRoute("/runs/{run}/dispatcher", partial(_connect, sockets.dispatcher, runs)),
            ]
            middleware = [
                Middleware(
                    CORSMiddleware, allow_origins=settings.origins, allow_methods=["*"], allow_headers=["Authorization"]
                ),
                Middleware(Guard, settings=settings),
            ]
            service = Service(routes=routes, middleware=middleware, exception_handlers={HTTPException: _no_such})
            service.runs = runs
            yield service


def _responder(endpoint: Endpoint, runs: Runs) -> Callable[[Request], Awaitable[Response]]:
    hints = get_type_hints(endpoint.handler)

    async def respond(request: Request) -> Response:
        given: dict[str, Any] = request.path_params | {"runs": runs}
        try:
            most = runs.settings.body_bytes if hints.get("body") is Scenario else SMALL_BYTES
            body = await receive_body(request, most, runs.settings)
            if "run" in hints:
                given["run"] = runs.find(given["run"])
            if "query" in hints:
                given["query"] = read_query(request, hints["query"])
            if "body" in hints:
                given["body"] = await read_body(body, hints["body"])
            content = await endpoint.handler(**{key: given[key] for key in hints if key != "return"})
        except _REFUSALS as error:
            return _refusal(error)
        if content is None or isinstance(content, Response):
            return content or Response(status_code=endpoint.status)
        return answer(content, endpoint.status)

    return respond


async def _connect(serve: Callable[[Runs, WebSocket], Awaitable[None]], runs: Runs, socket: WebSocket) -> None:
    try:
        await serve(runs, socket)
    except _REFUSALS as error:
        await socket.send_denial_response(_refusal(error))


def _refusal(error: Exception) -> Response:
    status = error.status if isinstance(error, Refusal) else 422 if isinstance(error, ValueError) else 409
    words = str(error).removeprefix("scenario: ").encode(errors="backslashreplace").decode()
    return answer(Problem(words), status, _HEADERS.get(status))


def _no_such(_: Request, error: Exception) -> Response:
    assert isinstance(error, HTTPException)
    return answer(Problem(f"{error.detail}; see /openapi.json"), error.status_code, CLOSING | dict(error.headers or {}))
