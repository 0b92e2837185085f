"""State as MessagePack, and back."""

from typing import Any

import msgspec
from msgspec.msgpack import Ext

from hoistway.runtime.errors import SnapshotError

_WIDE_INT = 1  # The extension type of an integer that is too wide.
_NATIVE = (bytes, bytearray)


def pack(value: object, owner: str) -> bytes:
    try:
        try:
            return msgspec.msgpack.encode(value)
        except OverflowError:  # MessagePack's integers end at 64 bits, and a bit mask need not.
            return msgspec.msgpack.encode(_wrap_wide(msgspec.to_builtins(value, builtin_types=_NATIVE)))
    except (TypeError, OverflowError, RecursionError) as error:
        raise SnapshotError(f"{owner} cannot be saved: {error}") from None


def unpack(packed: bytes, kind: type, owner: str) -> Any:
    try:
        try:
            return msgspec.msgpack.decode(packed, type=kind, ext_hook=_unwrap_wide)
        except msgspec.ValidationError:  # The hook is not asked where a field is declared to be an int.
            return msgspec.convert(msgspec.msgpack.decode(packed, ext_hook=_unwrap_wide), kind, builtin_types=_NATIVE)
    except (msgspec.DecodeError, TypeError) as error:
        raise ValueError(f"what was saved for {owner} does not fit its {kind.__name__}: {error}") from None


def _wrap_wide(value: object) -> object:
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return Ext(_WIDE_INT, value.to_bytes(value.bit_length() // 8 + 1, signed=True))
    if isinstance(value, dict):
        return {key: _wrap_wide(each) for key, each in value.items()}
    return list(map(_wrap_wide, value)) if isinstance(value, list | tuple) else value


def _unwrap_wide(code: int, data: memoryview) -> object:
    return int.from_bytes(data, signed=True) if code == _WIDE_INT else Ext(code, bytes(data))
