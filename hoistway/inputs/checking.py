"""Holding data to a type, with any complaint in a user's words."""

import os
import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeVar, get_args

import msgspec
import numpy as np
from msgspec import inspect

from hoistway.actors.commands import AnyCommand
from hoistway.inputs import limits
from hoistway.inputs.errors import PlacedError, shown, unknown
from hoistway.inputs.scenario import Scenario

Checked = TypeVar("Checked")
_COMPLAINT = re.compile(r"(.*?)(?: - at (?:`key` in )?`\$\.?([\w.\[\]]*)`)?", re.DOTALL)
_STEP = re.compile(r"(\w+)|\[(\d+)\]|\[\.\.\.\]")
_TYPE_WORDS = {
    "float": "a number",
    "int": "a whole number",
    "str": "text",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}
_BOUND_WORDS = {">=": "at least", "<=": "at most", ">": "more than"}


def checked(given: object, kind: type[Checked]) -> Checked:
    """Struct constructors check nothing, so a scenario built in Python takes the same road as one from a file."""
    try:
        data = msgspec.to_builtins(given, enc_hook=_plain, str_keys=True)
        return msgspec.convert(data, kind, strict=False)
    except msgspec.ValidationError as error:
        raise _explained(str(error), data, kind) from None
    except UnicodeEncodeError as error:
        raise ValueError(f"{shown(error.object)} holds half of a Unicode character") from None
    except (TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _plain(value: object) -> object:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, range):
        return list(value[: limits.STOPS + 1])
    raise TypeError(f"a scenario cannot hold {shown(value)}")


def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    table = {}
    for key, value in pairs:
        if key in table:
            raise ValueError(f"the key {shown(key)} is given twice")
        table[key] = value
    return table


def _explained(complaint: str, data: Any, root: type) -> ValueError:
    """Put msgspec's complaint in a user's words, with the value that caused it."""
    match = _COMPLAINT.fullmatch(complaint)
    assert match
    cause, place = match[1], match[2] or ""
    if isinstance(data, dict) and any(complaint == f"Object contains unknown field `{key}`" for key in data):
        cause, place = complaint, ""  # What looks like a place is part of the key.
    value, kinds = data, _alternatives(inspect.type_info(root))
    for key, index in _STEP.findall(place):
        if not key and not index:
            key = _failing_key(value, data, root, complaint)
            place = place.replace("[...]", f".{key}", 1)
        value, kinds = value[int(index) if index else key], list(_inside(kinds, key))

    if field := re.fullmatch(r"Object contains unknown field `(.*)`", cause, re.DOTALL):
        tables = [kind for kind in kinds if isinstance(kind, inspect.StructType)]
        tables = [kind for kind in tables if value.get("type", kind.tag) == kind.tag or kind.tag is None]
        cause = str(unknown("key", field[1], [each.encode_name for table in tables for each in table.fields]))
        if root is Scenario and place and field[1] in Scenario.__struct_fields__:
            cause = f"the key {field[1]!r} belongs at the top; in TOML, move it above the first [table]"
    elif cause.startswith("Invalid value") and place.rpartition(".")[2] == "type":
        cause = str(unknown("command", str(value), [command.__name__ for command in get_args(AnyCommand)]))
    elif cause.startswith("Invalid enum value"):
        choices = [f"{choice!r}" for kind in kinds if isinstance(kind, inspect.LiteralType) for choice in kind.values]
        numbers = ["a number" for kind in kinds if isinstance(kind, inspect.FloatType)]
        cause = f"must be {' or '.join(numbers + choices)}, not {shown(value)}"
    elif field := re.fullmatch(r"Object missing required field `(.*)`", cause):
        cause = f"the key {field[1]!r} is missing"
    elif bound := re.fullmatch(r"Expected `\w+` (of length )?([<>]=?) (\S+)", cause):
        limit = f"{_BOUND_WORDS[bound[2]]} {float(bound[3]):,.13g}"
        cause = f"must have {limit} entries, not {len(value):,}" if bound[1] else f"must be {limit}, not {shown(value)}"
    elif wanted := re.fullmatch(r"Expected `(.*?)`, got `(\w+)`", cause):
        words = " or ".join(_TYPE_WORDS[word] for word in wanted[1].split(" | ") if word in _TYPE_WORDS)
        cause = f"must be {words}, not {'null' if value is None else shown(value)}"
        if wanted[2] == "object" and "array" in wanted[1]:
            cause += f"; in TOML, write [[{place}]] with double brackets"
    return PlacedError(f"{place}: {cause}") if place else ValueError(cause)


def _failing_key(table: dict[str, Any], data: object, root: type, complaint: str) -> str:
    """msgspec does not say which entry of a table it means, so try each alone."""
    for key, entry in list(table.items()):
        table.clear()
        table[key] = entry
        try:
            msgspec.convert(data, root, strict=False)
        except msgspec.ValidationError as error:
            if str(error) == complaint:
                break
    return key


def _inside(kinds: list[inspect.Type], key: str) -> Iterator[inspect.Type]:
    """The types that may stand under this key or, with no key, in this list."""
    for kind in kinds:
        if isinstance(kind, inspect.StructType):
            inner = [field.type for field in kind.fields if field.encode_name == key]
        elif isinstance(kind, inspect.DictType):
            inner = [kind.value_type]
        else:
            inner = [kind.item_type] if isinstance(kind, inspect.ListType) else []
        for each in inner:
            yield from _alternatives(each)


def _alternatives(kind: inspect.Type) -> list[inspect.Type]:
    if isinstance(kind, inspect.UnionType):
        return [alternative for each in kind.types for alternative in _alternatives(each)]
    return _alternatives(kind.type) if isinstance(kind, inspect.Metadata) else [kind]
