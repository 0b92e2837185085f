"""Messages as a trio receive channel."""

import weakref
from collections import deque
from collections.abc import Callable

import trio

from hoistway.runtime.driver import Driver
from hoistway.runtime.message import Delivery
from hoistway.runtime.scheduler import Runtime

# What is kept for a reader who cannot be waited for: one that is itself waiting for the clock, or has ended.
MOST_UNREAD = 1_000_000
# A trio checkpoint costs more than a message does, so a reader with a backlog makes one only this often.
_BETWEEN_CHECKPOINTS = 256


class Feed:
    """The runtime's end of a subscription. It does not keep the reader's end alive."""

    def __init__(
        self, runtime: Runtime, driver: Driver, wanted: Callable[[Delivery], bool] | None, size: int, drop: bool
    ) -> None:
        self.unread: deque[Delivery] = deque(maxlen=size if drop else max(size, MOST_UNREAD))
        self.size, self.dropped, self.ended = size, 0, False
        self.reader = trio.lowlevel.current_task()
        self.can_wait: Callable[[], bool] = self._reader_is_free
        self.filled = trio.lowlevel.ParkingLot()
        self.driver = driver
        self._runtime, self._wanted, self._drop = runtime, wanted, drop
        runtime.watch(self._offer)
        driver.holds.append(self._holds)

    def end(self) -> None:
        """No more is coming. What is unread can still be read."""
        self.leave()
        self.filled.unpark_all()
        self.driver.wake()

    async def readable(self) -> None:
        while not (self.unread or self.ended):
            self.driver.wake()
            await self.filled.park()

    def leave(self) -> None:
        """Safe in a finaliser, as it touches no task."""
        self.ended = True
        self._runtime.unwatch(self._offer)
        self.driver.holds = [hold for hold in self.driver.holds if hold != self._holds]

    def _offer(self, delivery: Delivery) -> None:
        if self._wanted is None or self._wanted(delivery):
            unread = self.unread
            if not unread:
                self.filled.unpark_all()
            elif len(unread) == unread.maxlen:
                self.dropped += 1
            unread.append(delivery)
            # The clock is held between instants, so that a reader can still give orders while it catches up.
            if len(unread) >= self.size and self._holds():
                self._runtime.interrupt()

    def _holds(self) -> bool:
        return not self._drop and len(self.unread) >= self.size and self.can_wait()

    def _reader_is_free(self) -> bool:
        return not self.driver.is_waiting(self.reader) and getattr(self.reader.coro, "cr_frame", True) is not None


class Subscription(trio.abc.ReceiveChannel[Delivery]):
    """Ends when the simulation does. Closing it, dropping it or ending its reader's task lets the clock go on."""

    def __init__(self, feed: Feed) -> None:
        self.feed = feed
        self._closed = False
        self._unchecked = 0
        weakref.finalize(self, feed.leave)

    @property
    def dropped(self) -> int:
        return self.feed.dropped

    async def receive(self) -> Delivery:
        feed = self.feed
        feed.reader = trio.lowlevel.current_task()
        self._unchecked = (self._unchecked + 1) % _BETWEEN_CHECKPOINTS
        if self._unchecked:
            await trio.lowlevel.checkpoint_if_cancelled()
        else:
            await trio.lowlevel.checkpoint()
        if not feed.unread:
            await feed.readable()
        return self.receive_nowait()

    def receive_nowait(self) -> Delivery:
        feed = self.feed
        if not feed.unread:
            raise trio.ClosedResourceError if self._closed else trio.EndOfChannel if feed.ended else trio.WouldBlock
        if len(feed.unread) == feed.size // 2 + 1:
            feed.driver.wake()
        return feed.unread.popleft()

    async def aclose(self) -> None:
        self._closed = True
        self.feed.unread.clear()
        self.feed.end()
        await trio.lowlevel.checkpoint()
