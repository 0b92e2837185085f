"""What is asked of a program's own actors and dispatchers, so that neither a message nor a state is lost unseen."""

import hashlib
import io
import pickle
from functools import partial

from msgspec import Struct

from hoistway.actors.catalogue import KINDS, PUBLISHED
from hoistway.runtime import Actor, SnapshotError
from hoistway.runtime.actor import own_attributes


class Guests:
    def __init__(self) -> None:
        self._as_given: dict[str, tuple[object, dict[str, object]]] = {}

    def admit(self, actor: Actor) -> None:
        for kind, _, subscribed in actor.handlers():
            if subscribed and kind in KINDS.values() and kind not in PUBLISHED:
                published = ", ".join(each.__name__ for each in PUBLISHED)
                raise TypeError(
                    f"{actor.name} subscribes to {kind.__name__}, but only these are published: {published}"
                )
        if type(actor).resume is Actor.resume:  # Otherwise it rebuilds its other attributes itself.
            self.note(actor.name, actor)

    def note(self, name: str, guest: object) -> None:
        if isinstance(getattr(guest, "state", None), Struct):
            self._as_given[name] = guest, _fingerprints(guest)

    def check_can_be_saved(self) -> None:
        """Only `state` is saved, so whatever else a guest has must still be as a new one has it."""
        for name, (guest, given) in self._as_given.items():
            for key, now in _fingerprints(guest).items():
                if given.get(key) != now:
                    raise SnapshotError(f"{name} cannot be saved: its {key!r} has changed, but is not in self.state")


def holder_of(chooser: object) -> object:
    """What would keep a dispatcher's state: the instance behind any parameters."""
    while isinstance(chooser, partial):
        chooser = chooser.func
    return getattr(chooser, "__self__", chooser)


def _fingerprints(guest: object) -> dict[str, object]:
    return {key: _fingerprint(value) for key, value in own_attributes(guest).items() if key != "state"}


def _fingerprint(value: object) -> object:
    pickler = pickle.Pickler(buffer := io.BytesIO())
    pickler.fast = True  # So that equal values give equal bytes, however their parts are shared.
    try:
        pickler.dump(value)
    except Exception:  # A socket or a closure, say, which can only be seen to be the same one.
        return id(value)
    return hashlib.sha256(buffer.getbuffer()).digest()
