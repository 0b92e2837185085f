"""A lift traffic simulator built from async actors."""

from importlib import import_module
from typing import TYPE_CHECKING

# The names are in `public`, which is loaded on first use so that a command loads only what it needs.
if TYPE_CHECKING:
    from hoistway.public import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        public = import_module("hoistway.public")
        if name != "__all__" and name not in getattr(public, "__all__", ()):
            raise AttributeError(f"module 'hoistway' has no attribute {name!r}")
        globals()[name] = getattr(public, name)
        return globals()[name]

    def __dir__() -> list[str]:
        return sorted({*globals(), *import_module("hoistway.public").__all__})
