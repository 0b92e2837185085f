"""Who may use a service, and how much of it."""

import os

from msgspec import Struct


class Settings(Struct, frozen=True, kw_only=True):
    token: str | None = None  # Without one, only this machine is served.
    hosts: tuple[str, ...] = ()  # Names that the Host header may have, besides loopback's. With a token, any if none.
    origins: tuple[str, ...] = ()  # Web pages that may drive it, besides its own.
    workers: int = os.cpu_count() or 1

    body_bytes: int = 5_000_000
    batch_runs: int = 100  # Queued or running.
    live_runs: int = 200
    kept_runs: int = 200  # That have ended. The oldest makes way.
    kept_bytes: int = 500_000_000
    riders: int = 1_000_000  # In a run, or in a day of an endless one.
    riders_inside: int = 50_000  # At once, in a live run.
    stops: int = 250
    cars: int = 128
    trip_cells: int = 2_000_000  # Stops squared, times sources and ranges of time.
    batch_seconds: float = 600.0
    idle_seconds: float = 3600.0  # After which a live run that nobody has touched is cancelled.
    subscribers: int = 16  # To one run.
    buffer: int = 10_000  # Messages for one subscriber.
    timers: int = 20_000  # Pending in one live run, which bounds commands for later.
    trace_bytes: int = 100_000_000
    client_seconds: float = 10.0  # For a client to send a body, or to take a frame.


class Refusal(Exception):
    """An answer of 4xx."""

    def __init__(self, status: int, reason: str) -> None:
        super().__init__(reason)
        self.status = status
