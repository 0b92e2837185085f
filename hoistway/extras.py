"""Optional parts name their own install command."""

import shlex
import sys
from collections.abc import Iterator
from contextlib import contextmanager


class MissingExtraError(ImportError):
    """A package that only some features need is not installed."""


@contextmanager
def needs(extra: str) -> Iterator[None]:
    """Put this round the imports of an extra's packages."""
    try:
        yield
    except ModuleNotFoundError as error:
        # The pip of this very environment, which another on the path might not be.
        command = shlex.join([sys.executable, "-m", "pip", "install", f"hoistway[{extra}]"])
        raise MissingExtraError(f"this needs {error.name}; install it with: {command}") from None
