"""A runtime between two instants, as data: its clock, its timers and each actor's state."""

from collections.abc import Iterator
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.msgpack import Ext

from hoistway.runtime.actor import Actor
from hoistway.runtime.errors import SnapshotError
from hoistway.runtime.message import Foreign, InstantSettled, Message, Woken, as_cause, foreign_kind, tag_of
from hoistway.runtime.plain import Kinds, from_plain
from hoistway.runtime.post import Handler
from hoistway.runtime.scheduler import Runtime

_WIDE_INT = 1  # The extension type of an integer that is too wide.
_NATIVE = (bytes, bytearray)


class Outline(Struct, frozen=True):
    """The types of message that an actor handles, each with whether it subscribes."""

    name: str
    handles: dict[str, bool]

    @classmethod
    def of(cls, actor: Actor) -> "Outline":
        return cls(actor.name, {tag_of(kind): subscribed for kind, _, subscribed in actor.handlers()})


class StandIn(Actor):
    """Takes the messages of an actor whose code is not at hand, and does nothing."""

    def __init__(self, outline: Outline, kinds: Kinds) -> None:
        self._outline, self._kinds = outline, kinds

    def handlers(self) -> Iterator[tuple[type[Message], Handler, bool]]:
        for tag, subscribed in self._outline.handles.items():
            yield self._kinds.get(tag) or foreign_kind(tag), id, subscribed


class Timer(Struct, frozen=True, array_like=True):
    due_us: int
    number: int
    recipient: str
    message: bytes
    cause: int
    sender: str


class Saved(Struct, frozen=True):
    now_us: int
    seq: int
    next_timer: int
    serials: dict[str, int]
    timers: list[Timer]
    closing: dict[str, int]  # Who is owed a last notice, and its cause.
    states: dict[str, bytes]


def pack(value: object, owner: str) -> bytes:
    try:
        try:
            return msgspec.msgpack.encode(value)
        except OverflowError:  # MessagePack's integers end at 64 bits, and a bit mask need not.
            return msgspec.msgpack.encode(_wrap_wide(msgspec.to_builtins(value, builtin_types=_NATIVE)))
    except (TypeError, OverflowError, RecursionError) as error:
        raise SnapshotError(f"{owner} cannot be saved: {error}") from None


def save(runtime: Runtime) -> Saved:
    post = runtime.post
    if post.turns or post.settling:
        raise SnapshotError("a runtime can be saved only between instants; run it until now first")
    for _, _, route, message, _ in post.timers:
        if isinstance(message, Woken):
            raise SnapshotError(f"{route.recipient} cannot be saved while it sleeps; a timer can, so use after()")
    timers = [
        Timer(
            due_us, number, route.recipient, pack(message, f"a timer for {route.recipient}"), cause.seq, cause.recipient
        )
        for due_us, number, route, message, cause in sorted(post.timers)
        if number not in post.cancelled
    ]
    return Saved(
        runtime.clock.now_us,
        runtime.seq,
        post.last_timer + 1,
        dict(post.serials),
        timers,
        {route.recipient: cause.seq for route, cause in post.closing.items()},
        {name: pack(actor.saved_state(), name) for name, actor in runtime.actors.items()},
    )


def load(runtime: Runtime, saved: Saved) -> None:
    """Into a runtime that has the same actors, not yet started."""
    post = runtime.post
    runtime.clock.now_us, runtime.seq = saved.now_us, saved.seq
    post.last_timer, post.serials = saved.next_timer - 1, dict(saved.serials)
    for name, actor in runtime.actors.items():
        if not isinstance(actor, StandIn) and (fresh := actor.saved_state()) is not None:
            actor.resume(unpack(saved.states[name], type(fresh), name))
    for timer in saved.timers:
        routes, plain = post.routes[timer.recipient], unpack(timer.message, dict, timer.recipient)
        kind = next(kind for kind in routes if tag_of(kind) == plain["type"])
        message = from_plain(plain, {}) if issubclass(kind, Foreign) else unpack(timer.message, kind, timer.recipient)
        post.timers.append((timer.due_us, timer.number, routes[kind], message, as_cause(timer.cause, timer.sender)))
    post.timers.sort()
    post.closing.update({post.routes[name][InstantSettled]: as_cause(seq, name) for name, seq in saved.closing.items()})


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
