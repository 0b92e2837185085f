"""The OpenAPI document, from the endpoints' annotations."""

import re
from functools import cache
from typing import Annotated, Any, get_args, get_origin, get_type_hints

import msgspec
from starlette.responses import FileResponse

from hoistway.service.endpoints import ENDPOINTS
from hoistway.service.shapes import Problem
from hoistway.snapshot import made_by

_SOCKETS = "There are also two WebSockets, /runs/{run}/messages and /runs/{run}/dispatcher, which the manual describes."


@cache
def document() -> bytes:
    hints = [get_type_hints(endpoint.handler, include_extras=True) for endpoint in ENDPOINTS]
    for hint in hints:
        if get_origin(hint["return"]) is Annotated:  # Encoded already.
            hint["return"] = get_args(hint["return"])[1]
    kinds = [
        Problem,
        *{
            hint[key]: 0
            for hint in hints
            for key in ("body", "query", "return")
            if hint.get(key) not in (None, FileResponse)
        },
    ]
    references, components = msgspec.json.schema_components(kinds, ref_template="#/components/schemas/{name}")
    content = {kind: {"application/json": {"schema": each}} for kind, each in zip(kinds, references, strict=True)}
    content |= {FileResponse: {"application/zstd": {}}, type(None): {}}
    paths: dict[str, dict[str, Any]] = {}
    for endpoint, hint in zip(ENDPOINTS, hints, strict=True):
        parameters = [
            {"name": name, "in": "path", "required": True, "schema": {"type": "integer" if whole else "string"}}
            for name, whole in re.findall(r"{(\w+)(:int)?}", endpoint.path)
        ]
        if "query" in hint:
            query = components[hint["query"].__name__]
            parameters += [
                {"name": name, "in": "query", "required": name in query["required"], "schema": schema}
                for name, schema in query["properties"].items()
            ]
        responses = {
            str(endpoint.status): {"description": "Success", "content": content[hint["return"]]},
            "4XX": {"description": "Refused", "content": content[Problem]},
        }
        operation = {"operationId": endpoint.handler.__name__, "summary": endpoint.handler.__doc__}
        body = {"requestBody": {"required": True, "content": content[hint["body"]]}} if "body" in hint else {}
        methods = paths.setdefault(endpoint.path.replace(":int", ""), {})
        methods[endpoint.method.lower()] = operation | {"parameters": parameters, "responses": responses} | body
    return msgspec.json.encode(
        {
            "openapi": "3.1.0",
            "info": {"title": "Hoistway", "version": made_by()["hoistway"], "description": _SOCKETS},
            "paths": paths,
            "components": {"schemas": components, "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}}},
            "security": [{}, {"token": []}],
        }
    )
