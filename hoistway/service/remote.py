"""A dispatcher at the other end of a WebSocket."""

import math
from collections.abc import Sequence
from itertools import count

import trio

from hoistway.actors.dispatch.own import Answer, CarStatus, HallCall
from hoistway.service.shapes import Question, Reply


class Remote:
    """One question is open at a time. A client that connects, or connects again, is given it."""

    def __init__(self) -> None:
        self.connected = False
        self.has_connected = trio.Event()
        self._numbers = count(1)
        self._question: Question | None = None
        self._reply: Reply | None = None
        self._changed = trio.lowlevel.ParkingLot()

    async def remote_dispatcher(self, call: HallCall, cars: Sequence[CarStatus]) -> Answer:
        self._question, self._reply = Question(next(self._numbers), call, list(cars)), None
        self._changed.unpark_all()
        try:
            while (reply := self._reply) is None:
                await self._changed.park()
        finally:
            self._question = None
        if isinstance(reply.answer, dict):  # JSON has no infinity, so null stands for it both ways.
            return {car: math.inf if cost is None else cost for car, cost in reply.answer.items()}
        return reply.answer

    async def question_after(self, number: int) -> Question:
        while self._question is None or self._question.id <= number:
            await self._changed.park()
        return self._question

    def hear(self, reply: Reply) -> None:
        if not (self._question and reply.id == self._question.id):
            raise ValueError(f"question {reply.id} is not the open one")
        self._reply = reply
        self._changed.unpark_all()
