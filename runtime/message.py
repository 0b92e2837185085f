"""The base of every message, and the notices that the runtime itself sends."""

from msgspec import Struct


class Message(Struct, frozen=True, tag=True):
    """What actors say to each other. Commands are imperative and facts are past tense."""


class Started(Message, frozen=True):
    """The first message of any actor that handles it."""


class InstantSettled(Message, frozen=True):
    """No message is pending at this instant. Sent once for each `Actor.notify_when_settled`."""


class Delivery(Struct, frozen=True):
    """What an observer is shown, just before the recipient handles the message."""

    now_us: int
    recipient: str
    message: Message
