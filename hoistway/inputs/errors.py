"""The one error for bad input."""

import difflib
from collections.abc import Collection, Iterator
from contextlib import contextmanager

_CHOICES_SHOWN = 12
_END_SHOWN = 400
# Names that the user did not make up, and so cannot know without the whole list.
_FIXED_KINDS = ("key", "type", "command")


class InputError(ValueError):
    """Bad input. The message reads `file: place: cause`."""


@contextmanager
def at(place: str) -> Iterator[None]:
    """Put a place in front of any complaint about a value, unless it already has its own."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise PlacedError(f"{place}{'.' if isinstance(error, PlacedError) else ': '}{error}") from None


@contextmanager
def in_file(name: object) -> Iterator[None]:
    """Turn any complaint about a value into the error that users see."""
    try:
        yield
    except InputError:
        raise
    except ValueError as error:
        raise InputError(one_line(f"{name}: {error}")) from None


class PlacedError(ValueError):
    """A complaint that starts with a key, and that still lacks its file."""


def escaped(text: str) -> str:
    """With whatever a terminal would obey or hide spelled out."""
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def one_line(complaint: str) -> str:
    """A complaint may quote keys and names from the input, which must not flood a terminal or steer it."""
    text = escaped(complaint)
    return text if len(text) <= 2 * _END_SHOWN + 3 else f"{text[:_END_SHOWN]}...{text[-_END_SHOWN:]}"


def shown(value: object) -> str:
    text = repr(value)
    return text if len(text) <= 60 else f"{text[:57]}..."


def unknown(kind: str, name: str, known: Collection[str]) -> ValueError:
    """A complaint about a name, with the nearest right one or the choices."""
    name = str(name)
    folded = {choice.casefold(): choice for choice in known}
    near = [] if name.lstrip("-").isdigit() else difflib.get_close_matches(name[:100].casefold(), folded, 1, 0.6)
    choices = list(known)
    if near:
        hint = f"did you mean {folded[near[0]]!r}?"
    elif len(choices) > _CHOICES_SHOWN and kind not in _FIXED_KINDS:
        hint = f"choose from {', '.join(choices[:3])}, ..., {choices[-1]}"
    else:
        hint = f"choose from {', '.join(choices)}" if choices else "there are none"
    return ValueError(f"unknown {kind} {shown(name)}; {hint}")
