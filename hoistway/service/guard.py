"""Keeps out other machines without the token, and web pages from elsewhere."""

import ipaddress
import re
import secrets
from urllib.parse import urlsplit

from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from hoistway.service.settings import Refusal, Settings
from hoistway.service.wire import CLOSING

# These hold nothing of any run, and a probe or a browser's first request has no token.
_OPEN_PATHS = re.compile(r"/|/health|/viewer/\w+(\.js|\.css)?")
# The router turns a rider's number into an int, which Python refuses for thousands of digits.
_LONGEST_PATH = 2000


def is_loopback(host: str | None) -> bool:
    try:
        address = ipaddress.ip_address(host or "")
    except ValueError:
        return host == "localhost"
    return (getattr(address, "ipv4_mapped", None) or address).is_loopback


class Guard:
    def __init__(self, app: ASGIApp, settings: Settings) -> None:
        self._app, self._settings = app, settings

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            if scope["type"] != "lifespan":
                self._admit(HTTPConnection(scope))
        except Refusal as refusal:
            challenge = {"WWW-Authenticate": "Bearer"} if refusal.status == 401 else {}
            await JSONResponse({"error": str(refusal)}, refusal.status, CLOSING | challenge)(scope, receive, send)
        else:
            await self._app(scope, receive, send)

    def _admit(self, connection: HTTPConnection) -> None:
        settings, host, origin = self._settings, connection.headers.get("host", ""), connection.headers.get("origin")
        if len(connection.scope["path"]) > _LONGEST_PATH:
            raise Refusal(414, f"the path is longer than {_LONGEST_PATH:,} characters, which is the limit")
        try:
            name, own_page = urlsplit(f"//{host}").hostname, urlsplit(origin or "").netloc == host
        except ValueError:
            raise Refusal(400, "the Host or Origin header is malformed") from None
        if not (is_loopback(name) or name in settings.hosts or (settings.token and not settings.hosts)):
            raise Refusal(403, "this service does not go by the name in the Host header")
        if origin is not None and not own_page and origin not in settings.origins:
            raise Refusal(403, "web pages from that Origin may not use this service")
        if not settings.token:
            if connection.client and not is_loopback(connection.client.host):
                raise Refusal(403, "without a token, this service answers only its own machine")
        elif not _OPEN_PATHS.fullmatch(connection.scope["path"].removeprefix(connection.scope.get("root_path", ""))):
            scheme, _, given = connection.headers.get("authorization", "").partition(" ")
            if scheme.lower() != "bearer":
                # A browser cannot set headers on a WebSocket.
                given = connection.query_params.get("token", "") if connection.scope["type"] == "websocket" else ""
            if not secrets.compare_digest(given.encode(), settings.token.encode()):
                raise Refusal(401, "this service needs its token, as in Authorization: Bearer TOKEN")
