"""Who can be sent what, and every message that is on its way."""

from __future__ import annotations

import heapq
from collections import deque
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, ClassVar, Literal

import trio
from msgspec import Struct

from hoistway.runtime.clock import Clock
from hoistway.runtime.errors import UndeliverableError
from hoistway.runtime.message import UNWATCHED, Delivery, Message, tag_of

if TYPE_CHECKING:
    from hoistway.runtime.hosting import Host

Handler = Callable[[Any], object]


class Route:
    """The way of one type of message through one actor's inbox to its handler."""

    __slots__ = ("direct", "handler", "host", "put", "rank", "recipient", "tag", "take")

    def __init__(
        self,
        recipient: str,
        rank: int,
        kind: type[Message],
        inbox: tuple[trio.MemorySendChannel[Message], trio.MemoryReceiveChannel[Message]],
        handler: Handler,
        host: Host | None,
    ) -> None:
        self.recipient = recipient
        self.rank = rank  # The recipient's place in the order that actors were added.
        self.put = inbox[0].send_nowait
        self.take = inbox[1].receive_nowait
        self.handler = handler
        self.host = host
        self.tag = tag_of(kind)
        self.direct = host is None  # Whether the scheduler has only to call the handler.


class Turn(Struct, gc=False):
    """A message's place in line, where its route alone does not say enough."""

    route: Route
    timer: int  # 0 if it is no timer.
    cause: Delivery
    direct: ClassVar[Literal[False]] = False


class Post:
    """The tables that one simulation's actors write to and its scheduler reads.

    Messages wait in their recipients' channels. `turns` has one entry for each, in the order of delivery, because
    channels cannot say which of them holds the oldest message.
    """

    __slots__ = (
        "cancelled",
        "clock",
        "closing",
        "current",
        "last_timer",
        "routes",
        "serials",
        "settling",
        "timers",
        "topics",
        "turns",
    )

    def __init__(self) -> None:
        self.clock = Clock()
        self.routes: dict[str, dict[type[Message], Route]] = {}
        self.topics: dict[type[Message], list[Route]] = {}
        self.turns: deque[Route | Turn] = deque()
        self.timers: list[tuple[int, int, Route, Message, Delivery]] = []
        self.current = UNWATCHED
        self.last_timer = 0
        self.cancelled: set[int] = set()
        # By route, so asking twice in an instant gives one notice.
        self.settling: dict[Route, Delivery] = {}
        self.closing: dict[Route, Delivery] = {}
        self.serials: dict[str, int] = {}

    def queue_timers_due(self) -> None:
        """Those due now enter their inboxes at once, ahead of whatever the first of them causes."""
        timers = self.timers
        while timers and timers[0][0] == self.clock.now_us:
            _, timer, route, message, cause = heapq.heappop(timers)
            route.put(message)
            self.turns.append(Turn(route, timer, cause))

    def keep_causes(self) -> None:
        for routes in self.routes.values():
            for route in routes.values():
                route.direct = False
        for _ in range(len(self.turns)):
            turn = self.turns.popleft()
            self.turns.append(turn if isinstance(turn, Turn) else Turn(turn, 0, UNWATCHED))

    def cancel(self, timer: int) -> None:
        cancelled = self.cancelled
        cancelled.add(timer)
        # A cancelled timer is passed over when it falls due. An occasional sweep keeps far-off ones from piling up.
        if len(cancelled) > len(self.timers) // 2 + len(self.turns) + 64:
            self.timers[:] = [entry for entry in self.timers if entry[1] not in cancelled]
            heapq.heapify(self.timers)
            cancelled.intersection_update(turn.timer for turn in self.turns if isinstance(turn, Turn) and turn.timer)

    def undeliverable(self, sender: str, recipient: str, kind: type) -> UndeliverableError:
        sent = f"{sender} sent {kind.__name__} to {recipient}"
        if recipient not in self.routes:
            return UndeliverableError(f"{sent}, but there is no such actor")
        handled = ", ".join(known.__name__ for known in self.routes[recipient]) or "nothing"
        return UndeliverableError(f"{sent}, which handles only {handled}")
