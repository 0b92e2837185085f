"""A runtime between two instants, as data: its clock, its timers and each actor's state."""

from collections.abc import Iterator

from msgspec import Struct

from hoistway.runtime.actor import Actor
from hoistway.runtime.errors import SnapshotError
from hoistway.runtime.message import Foreign, InstantSettled, Message, Woken, as_cause, foreign_kind, tag_of
from hoistway.runtime.packing import pack, unpack
from hoistway.runtime.plain import Kinds, from_plain
from hoistway.runtime.post import Handler
from hoistway.runtime.scheduler import Runtime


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
