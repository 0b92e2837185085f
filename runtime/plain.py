"""Messages as plain data, and back, without losing what JSON has no word for."""

import math
from collections.abc import Mapping
from typing import Any

import msgspec

from hoistway.runtime.message import Foreign, Message, foreign_kind, tag_of

Kinds = Mapping[str, type[Message]]


def to_plain(message: Message) -> dict[str, Any]:
    """Infinity becomes "inf", an array a list, and anything else that msgspec does not know its `repr`."""
    if isinstance(message, Foreign):
        return {"type": tag_of(type(message)), **message.fields}
    plain: dict[str, Any] = as_data(message)
    return plain


def as_data(value: object) -> Any:
    return _finite(msgspec.to_builtins(value, enc_hook=_describe, str_keys=True))


def from_plain(plain: Mapping[str, Any], kinds: Kinds) -> Message:
    """A type that is not among `kinds`, or that is there with other fields, comes back as `Foreign`."""
    kind = kinds.get(name := str(plain.get("type")), Foreign)
    if not issubclass(kind, Foreign):
        try:
            return msgspec.convert(plain, kind, strict=False, str_keys=True)
        except (msgspec.ValidationError, TypeError):
            pass
    return foreign_kind(name)({key: value for key, value in plain.items() if key != "type"})


def _describe(value: object) -> object:
    if isinstance(value, Mapping):
        return dict(value)
    return value.tolist() if hasattr(value, "tolist") else repr(value)


def _finite(value: Any) -> Any:
    if isinstance(value, float):
        return value if math.isfinite(value) else str(value)
    if isinstance(value, dict):
        return {key: _finite(each) for key, each in value.items()}
    return list(map(_finite, value)) if isinstance(value, list | tuple) else value
