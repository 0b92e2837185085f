"""Actors that exchange typed messages over trio channels under a virtual clock. Nothing here knows about lifts."""

from hoistway.runtime.actor import Actor, on, subscribes
from hoistway.runtime.clock import US_PER_S, to_seconds, to_us
from hoistway.runtime.errors import ActorError, LimitError, SimulationError, SnapshotError, UndeliverableError
from hoistway.runtime.message import Delivery, Foreign, InstantSettled, Message, Started
from hoistway.runtime.opening import open_runtime
from hoistway.runtime.scheduler import Limits, Observer, Runtime

__all__ = [
    "US_PER_S",
    "Actor",
    "ActorError",
    "Delivery",
    "Foreign",
    "InstantSettled",
    "LimitError",
    "Limits",
    "Message",
    "Observer",
    "Runtime",
    "SimulationError",
    "SnapshotError",
    "Started",
    "UndeliverableError",
    "on",
    "open_runtime",
    "subscribes",
    "to_seconds",
    "to_us",
]
