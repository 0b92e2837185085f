"""The processes that do batch runs. Cancelling a run kills its process, and no other."""

import os
import subprocess
import sys
from collections.abc import Callable

import trio

from hoistway.runtime import SimulationError


class Workers:
    def __init__(self, count: int, seconds: float) -> None:
        self._places, self._seconds = trio.CapacityLimiter(count), seconds
        self._idle: list[trio.Process] = []

    async def run(self, scenario: bytes, on_start: Callable[[], object]) -> bytes:
        async with self._places:
            on_start()
            process, answer = await self._take(), b""
            try:
                with trio.move_on_after(self._seconds) as limit:
                    answer = await _ask(process, scenario)
            finally:
                if answer:
                    self._idle.append(process)
                else:
                    await _kill(process)
        if limit.cancelled_caught:
            raise SimulationError(f"the run took more than {self._seconds:g} s, which is this service's limit")
        if not answer or answer.startswith(b"!"):
            raise SimulationError(answer[1:].decode().strip() or "its worker process died")
        return answer

    async def aclose(self) -> None:
        while self._idle:
            await _kill(self._idle.pop())

    async def _take(self) -> trio.Process:
        while self._idle:
            if (process := self._idle.pop()).poll() is None:
                return process
            await _kill(process)
        # In a session of its own, so that Ctrl-C reaches only the service. -P keeps the working folder off its path.
        return await trio.lowlevel.open_process(
            [sys.executable, "-P", "-m", "hoistway.service.worker"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            start_new_session=os.name == "posix",
        )


async def _ask(process: trio.Process, scenario: bytes) -> bytes:
    """Empty if the process has died."""
    assert process.stdio
    parts = []
    try:
        await process.stdio.send_all(scenario + b"\n")
    except trio.BrokenResourceError:
        return b""
    async for part in process.stdio:
        parts.append(part)
        if part.endswith(b"\n"):
            return b"".join(parts)
    return b""


async def _kill(process: trio.Process) -> None:
    process.kill()
    with trio.CancelScope(shield=True):
        await process.wait()
        if process.stdio:
            await process.stdio.aclose()
