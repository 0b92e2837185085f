"""Optional parts name their own install command."""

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
        raise MissingExtraError(f"this needs {error.name}; install it with: pip install 'hoistway[{extra}]'") from None
