"""The WebSockets of a live run: its messages, and its dispatcher."""

import math
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import suppress
from functools import partial

import msgspec
import trio
from starlette.websockets import WebSocket, WebSocketDisconnect

from hoistway.actors.catalogue import SIMPLE
from hoistway.actors.commands import AnyCommand
from hoistway.inputs.checking import checked
from hoistway.runtime.subscription import Subscription
from hoistway.runtime.trace.writer import encode_payload
from hoistway.service import endpoints
from hoistway.service.remote import Remote
from hoistway.service.runs import Run, Runs
from hoistway.service.settings import Refusal
from hoistway.service.shapes import Json, MessagesQuery, NewRider, Problem, Reply
from hoistway.service.wire import SMALL_BYTES, parse, read_query

_MESSAGES_IN_A_FRAME = 500
# After the run has ended, a client has this long to be sent what is left.
_PARTING_S = 2.0


class _Client:
    def __init__(self, socket: WebSocket, seconds: float) -> None:
        self._socket, self._seconds, self._sending = socket, seconds, trio.StrictFIFOLock()
        self._patience = trio.CancelScope()

    async def send(self, content: object) -> None:
        async with self._sending:
            self._patience.deadline = trio.current_time() + self._seconds
            await self._socket.send_text(msgspec.json.encode(content).decode())
            self._patience.deadline = math.inf

    async def stalled(self) -> None:
        """Returns when a frame has waited too long. The server does not let a send be cancelled, so this is apart."""
        with self._patience:
            await trio.sleep_forever()

    async def listen(self, hear: Callable[[bytes | str], Awaitable[object]]) -> None:
        """A frame that is refused gets an error, and the connection goes on."""
        async for frame in self.frames():
            try:
                if len(frame) > SMALL_BYTES:
                    raise Refusal(413, f"a frame may have at most {SMALL_BYTES:,} bytes")
                reply = await hear(frame)
            except (Refusal, ValueError, RuntimeError) as error:
                reply = Problem(str(error))
            if reply is not None:
                await self.send(reply)
            await trio.lowlevel.checkpoint()

    async def frames(self) -> AsyncIterator[bytes | str]:
        while (event := await self._socket.receive())["type"] == "websocket.receive":
            yield event.get("text") or event.get("bytes") or ""


async def messages(runs: Runs, socket: WebSocket) -> None:
    run, query = runs.find(socket.path_params["run"]), read_query(socket, MessagesQuery)
    if run.clients >= runs.settings.subscribers:
        raise Refusal(429, f"this run has {runs.settings.subscribers} clients, which is the limit")

    async def hear(frame: bytes | str) -> object:
        data = parse(frame, Json)
        if data.get("type") == "Spawn":
            return await endpoints.spawn(runs, run, checked({k: v for k, v in data.items() if k != "type"}, NewRider))
        return await endpoints.command(runs, run, checked(data, AnyCommand))  # type: ignore[arg-type]

    sim = run.running()
    async with sim.subscribe(*query.type, actors=query.actor, buffer=runs.settings.buffer, drop=not query.hold) as feed:
        await _converse(runs, run, socket, partial(_stream, feed), hear, feed)


async def dispatcher(runs: Runs, socket: WebSocket) -> None:
    run = runs.find(socket.path_params["run"])
    run.running()
    if (remote := run.remote) is None or remote.connected:
        raise Refusal(
            409, "this run has a dispatcher already" if remote else "this run was not started with remote=true"
        )

    async def hear(frame: bytes | str) -> None:
        remote.hear(parse(frame, Reply))

    remote.connected = True
    try:
        await _converse(runs, run, socket, partial(_put_questions, remote), hear, None)
    finally:
        remote.connected = False


async def _stream(feed: Subscription, client: _Client) -> None:
    async for first in feed:
        batch = [first]
        with suppress(trio.WouldBlock, trio.EndOfChannel):
            while len(batch) < _MESSAGES_IN_A_FRAME:
                batch.append(feed.receive_nowait())
        batch = [
            each
            if type(each.message) in SIMPLE
            else msgspec.structs.replace(each, message=encode_payload(each.message))
            for each in batch
        ]
        await client.send({"messages": batch, "dropped": feed.dropped})


async def _put_questions(remote: Remote, client: _Client) -> None:
    remote.has_connected.set()
    number = 0
    while True:
        question = await remote.question_after(number)
        await client.send(question)
        number = question.id


async def _converse(
    runs: Runs,
    run: Run,
    socket: WebSocket,
    speak: Callable[[_Client], Awaitable[None]],
    hear: Callable[[bytes | str], Awaitable[object]],
    feed: Subscription | None,
) -> None:
    """Until the client goes or stalls, or the run ends. The last frame is the run's status."""
    client = _Client(socket, runs.settings.client_seconds)

    async def listen() -> None:
        await client.listen(hear)
        raise WebSocketDisconnect

    async def part() -> None:
        await run.ended.wait()
        tasks.cancel_scope.relative_deadline = _PARTING_S if feed else 0

    async def watch() -> None:
        await client.stalled()
        if feed:
            await feed.aclose()
        raise WebSocketDisconnect

    run.clients += 1
    try:
        await socket.accept()
        async with trio.open_nursery() as tasks:
            tasks.start_soon(listen)
            tasks.start_soon(part)
            tasks.start_soon(watch)
            await speak(client)
            await run.ended.wait()
            tasks.cancel_scope.cancel()
        with trio.fail_after(_PARTING_S):
            await client.send(run.status())
            await socket.close()
            # Hypercorn falls over if this returns just as it is answering the client's own close.
            async for _ in client.frames():
                pass
    except* (WebSocketDisconnect, trio.TooSlowError, trio.BusyResourceError, OSError):
        pass  # The client has gone, or its connection is being closed.
    finally:
        run.clients -= 1
