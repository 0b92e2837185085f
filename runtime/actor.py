"""What the author of an actor uses: handlers, sending, timers, topics and the settled notice."""

import inspect
from collections.abc import Callable, Container, Iterator
from heapq import heappush
from typing import Any, ClassVar, TypeVar

from msgspec import Struct

from hoistway.runtime.clock import US_PER_S, Clock, to_seconds
from hoistway.runtime.errors import SnapshotError
from hoistway.runtime.hosting import sleep, wake
from hoistway.runtime.message import InstantSettled, Message, Woken
from hoistway.runtime.post import Handler, Post, Turn

# All that an actor can do to a simulation.
ACTIONS = ("send", "publish", "at_us", "cancel", "notify_when_settled", "next_serial")
_GIVEN = ("name", "clock", "topics", "_post", *ACTIONS)

Method = TypeVar("Method", bound=Callable[..., Any])


def on(*kinds: type[Message]) -> Callable[[Method], Method]:
    """Make a method, plain or async, the handler of these types of message."""
    return _marker(kinds, subscribed=False)


def subscribes(*kinds: type[Message]) -> Callable[[Method], Method]:
    """As `on`, and the actor also gets every message of these types that any actor publishes."""
    return _marker(kinds, subscribed=True)


def _marker(kinds: tuple[type[Message], ...], subscribed: bool) -> Callable[[Method], Method]:
    if not kinds or not all(isinstance(kind, type) and issubclass(kind, Message) for kind in kinds):
        raise TypeError("a handler names the Message subclasses that it takes, as in @on(Ping)")

    def mark(method: Method) -> Method:
        vars(method).setdefault("handles", {}).update(dict.fromkeys(kinds, subscribed))
        return method

    return mark


def own_attributes(owner: object) -> dict[str, object]:
    """Those that it was not given by the runtime."""
    return {key: value for key, value in getattr(owner, "__dict__", {}).items() if key not in _GIVEN}


def state_of(owner: object, name: str) -> Struct | None:
    """An object's Struct `state`, or None if it has nothing at all to save."""
    if isinstance(state := getattr(owner, "state", None), Struct):
        return state
    if kept := list(own_attributes(owner)):
        raise SnapshotError(f"{name} cannot be saved: it has {kept[0]!r}, but keeps no msgspec Struct in self.state")
    return None


class Actor:
    """State plus handlers. Keep whatever changes in one Struct, `self.state`, so that a run is plain data.

    The attributes are set, and the methods below work, once the actor has been added to a runtime.
    """

    _handlers: ClassVar[dict[type[Message], tuple[str, bool]]] = {}
    name: str
    clock: Clock
    topics: Container[type[Message]]  # The types of fact that have a subscriber, and so are worth building.

    def attach(self, name: str, post: Post) -> None:
        """Called by `Runtime.add`."""
        self.name = name
        self.clock = post.clock
        self.topics = post.topics
        self._post = post

    def saved_state(self) -> Struct | None:
        """What a snapshot keeps of this actor."""
        return state_of(self, self.name)

    def resume(self, state: Any) -> None:
        """Carry on from a saved state. Override this to rebuild whatever is derived from it."""
        vars(self)["state"] = state

    def __init_subclass__(cls) -> None:
        own: dict[type[Message], tuple[str, bool]] = {}
        for name, member in vars(cls).items():
            for kind, subscribed in getattr(member, "handles", {}).items():
                if own.setdefault(kind, (name, subscribed))[0] != name:
                    raise TypeError(f"{cls.__name__} has two handlers for {kind.__name__}")
        inherited = (getattr(base, "_handlers", {}) for base in reversed(cls.__bases__))
        cls._handlers = {kind: handler for handlers in (*inherited, own) for kind, handler in handlers.items()}

    def handlers(self) -> Iterator[tuple[type[Message], Handler, bool]]:
        """Each type that this actor takes, its handler, and whether it subscribes. A subclass's handler wins."""
        own = [(kind, getattr(self, name), subscribed) for kind, (name, subscribed) in self._handlers.items()]
        yield from own
        if any(inspect.iscoroutinefunction(handler) for _, handler, _ in own):
            yield Woken, wake, False

    @property
    def now(self) -> float:
        """The virtual time in seconds. `clock.now_us` is exact."""
        return to_seconds(self.clock.now_us)

    def send(self, to: str, message: Message) -> None:
        """Deliver a message in this instant, after those already sent."""
        post = self._post
        try:
            route = post.routes[to][type(message)]
        except KeyError:
            raise post.undeliverable(self.name, to, type(message)) from None
        put = route.put
        put(message)
        post.turns.append(route if route.direct else Turn(route, 0, post.current))

    def publish(self, message: Message) -> None:
        """Send a fact to every subscriber of its type, in the order that they were added."""
        post = self._post
        for route in post.topics.get(type(message), ()):
            put = route.put
            put(message)
            post.turns.append(route if route.direct else Turn(route, 0, post.current))

    def after(self, seconds: float, message: Message, to: str | None = None) -> int:
        """Set a timer that delivers a message, to this actor unless told otherwise. Returns what `cancel` takes."""
        return self.at_us(self.clock.now_us + round(seconds * US_PER_S), message, to)

    def at_us(self, due_us: int, message: Message, to: str | None = None) -> int:
        """As `after`, for an exact instant."""
        post = self._post
        try:
            route = post.routes[to or self.name][type(message)]
        except KeyError:
            raise post.undeliverable(self.name, to or self.name, type(message)) from None
        timer = post.last_timer = post.last_timer + 1
        if due_us > post.clock.now_us:
            heappush(post.timers, (due_us, timer, route, message, post.current))
            return timer
        if due_us < post.clock.now_us:
            raise ValueError(f"a timer for {to_seconds(due_us)} s is in the past")
        route.put(message)
        post.turns.append(Turn(route, timer, post.current))
        return timer

    async def sleep(self, seconds: float) -> None:
        """In an async handler: let virtual time pass. The actor's other messages are handled meanwhile."""
        await sleep(lambda woken: self.after(seconds, woken))

    def cancel(self, timer: int) -> None:
        """Withdraw a timer, even one due in this very instant. One that has fired is left alone."""
        self._post.cancel(timer)

    def notify_when_settled(self, *, last: bool = False) -> None:
        """Ask for one `InstantSettled`, when nothing more is pending at this instant.

        Notices go one at a time, in the order that actors were added. A handler may send messages, and the instant
        then goes on. An actor that only takes stock asks with `last`: that notice waits for all the others, and for
        outside input, and comes just before the clock advances.
        """
        post = self._post
        try:
            route = post.routes[self.name][InstantSettled]
        except KeyError:
            raise post.undeliverable("the clock", self.name, InstantSettled) from None
        (post.closing if last else post.settling)[route] = post.current

    def pending(self) -> list[tuple[int, Message]]:
        """The timers for this actor that are due after this instant, each with when, in order."""
        post = self._post
        mine = [timer for timer in post.timers if timer[2].recipient == self.name and timer[1] not in post.cancelled]
        return [(due_us, message) for due_us, _, _, message, _ in sorted(mine)]

    def is_settled(self) -> bool:
        """Whether the message in hand is the last one pending, so that a notice would come at once."""
        return not (self._post.turns or self._post.settling)

    def next_serial(self, series: str) -> int:
        """1, 2, 3, ... across all actors of the simulation, for numbering what several of them create."""
        serials = self._post.serials
        serial = serials[series] = serials.get(series, 0) + 1
        return serial
