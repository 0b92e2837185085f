"""Requests in and answers out, as Structs."""

import json
from typing import Any, TypeVar

import msgspec
import trio
from msgspec import inspect
from starlette.requests import ClientDisconnect, HTTPConnection, Request
from starlette.responses import Response

from hoistway.inputs.checking import checked, without_repeats
from hoistway.inputs.errors import in_file
from hoistway.service.settings import Refusal, Settings

Shape = TypeVar("Shape")

# Past this size a body is parsed in a thread, so that other requests are not kept waiting.
SMALL_BYTES = 20_000
# The server drops a connection whose body is left unread, so the client must be told not to use it again.
CLOSING = {"Connection": "close"}


def parse(text: bytes | str, kind: type[Shape]) -> Shape:
    try:
        data = json.loads(text, object_pairs_hook=without_repeats)
    except (ValueError, RecursionError) as error:
        raise Refusal(400, f"this is not valid JSON: {error}") from None
    return checked(data, kind)


async def receive_body(request: Request, most: int, settings: Settings) -> bytes:
    body, too_large = bytearray(), Refusal(413, f"the body is larger than {most:,} bytes, which is the limit")
    if (said := request.headers.get("content-length", "")).isdecimal() and int(said[:20]) > most:
        raise too_large
    try:
        with trio.fail_after(settings.client_seconds):
            async for part in request.stream():
                body += part
                if len(body) > most:
                    raise too_large
    except (trio.TooSlowError, ClientDisconnect):
        raise Refusal(408, f"the body did not arrive within {settings.client_seconds:g} s") from None
    return bytes(body)


async def read_body(body: bytes, kind: type[Shape]) -> Shape:
    return await trio.to_thread.run_sync(parse, body, kind) if len(body) > SMALL_BYTES else parse(body, kind)


def read_query(connection: HTTPConnection, kind: type[Shape]) -> Shape:
    info, given = inspect.type_info(kind), connection.query_params
    assert isinstance(info, inspect.StructType)
    lists = {field.name for field in info.fields if isinstance(field.type, inspect.ListType)}
    values: dict[str, Any] = {
        key: given.getlist(key) if key in lists else given[key] for key in given if key != "token"
    }
    if "pace" in values and values["pace"] != "max":
        with in_file("query: pace"):
            values["pace"] = checked(values["pace"], float)
    with in_file("query"):
        return checked(values, kind)


def answer(content: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    body = content if isinstance(content, bytes) else msgspec.json.encode(content)
    return Response(body, status, {"X-Content-Type-Options": "nosniff"} | (headers or {}), "application/json")
