"""Serving the viewer's page, and a recording for it to show."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

from msgspec import Meta
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from hoistway import viewer
from hoistway.runtime import to_us
from hoistway.service.guard import Guard
from hoistway.service.settings import Settings
from hoistway.service.shapes import Problem, Strict
from hoistway.service.wire import answer, read_query
from hoistway.viewer.recording import Recording

_FOLDER = Path(viewer.__file__).parent
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript"}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class _Query(Strict, frozen=True):
    time: Annotated[float, Meta(ge=0, le=1e10)] = 0.0
    actor: str = ""
    rider: Annotated[int, Meta(ge=1, le=2**62)] | None = None
    why: int | None = None


def page_routes(source: Callable[[], object]) -> list[Route]:
    """`source` tells the page what it is to show."""

    def route(file: Path) -> Route:
        async def send(_: Request) -> Response:
            return Response(content, media_type=_TYPES[file.suffix], headers=_HEADERS)

        content = file.read_bytes()
        return Route("/" if file.suffix == ".html" else f"/viewer/{file.name}", send)

    files = [file for file in (_FOLDER / "page").iterdir() if file.suffix in _TYPES]
    return [*map(route, files), Route("/viewer/source", lambda _: answer(source()))]


def examples() -> dict[str, Any]:
    scenarios = [tomllib.loads(path.read_text(encoding="utf-8")) for path in sorted(_FOLDER.glob("examples/*.toml"))]
    return {"examples": {scenario["name"]: scenario for scenario in scenarios}}


def recording_app(recording: Recording) -> Starlette:
    def asked(find: Callable[[_Query], object]) -> Any:
        async def respond(request: Request) -> Response:
            try:
                return answer(find(read_query(request, _Query)))
            except ValueError as error:
                return answer(Problem(str(error)), 422)

        return respond

    def messages(query: _Query) -> object:
        if query.rider:
            return recording.of_rider(query.rider)
        return recording.why(query.why) if query.why else recording.of_actor(query.actor, to_us(query.time))

    routes = [
        *page_routes(lambda: {key: getattr(recording, key) for key in ("drawing", "start", "end", "complete")}),
        Route("/frame", asked(lambda query: recording.timeline.frame(to_us(query.time)))),
        Route("/messages", asked(messages)),
    ]
    return Starlette(routes=routes, middleware=[Middleware(Guard, settings=Settings())])
