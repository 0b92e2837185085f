"""Hosting an actor in its own trio task, where its handlers may await."""

import inspect
from collections.abc import Callable
from contextvars import ContextVar

import trio

from hoistway.runtime.message import Delivery, Message
from hoistway.runtime.post import Route

SERVING: "ContextVar[Host]" = ContextVar("serving")


class Host:
    """The task that drains one inbox. It takes a message only on its turn, so the order of delivery stays the same."""

    def __init__(
        self, inbox: trio.MemoryReceiveChannel[Message], show: Callable[[Route, Message, Delivery], None]
    ) -> None:
        self._show = show
        self._inbox = inbox
        self._give_turn, self._turns = trio.open_memory_channel[tuple[Route, Delivery]](1)
        self._end_turn, self._ended = trio.open_memory_channel[tuple[Route, Message, Exception | None]](1)

    def begin_turn(self, route: Route, cause: Delivery) -> None:
        self._give_turn.send_nowait((route, cause))

    async def turn_ended(self) -> tuple[Route, Message, Exception | None]:
        return await self._ended.receive()

    async def serve(self) -> None:
        SERVING.set(self)
        async for route, cause in self._turns:
            message = self._inbox.receive_nowait()
            self._show(route, message, cause)
            failure = None
            try:
                if inspect.isawaitable(work := route.handler(message)):
                    await work
            except Exception as error:
                failure = error
            self._end_turn.send_nowait((route, message, failure))
