"""Words for a terminal, in which whatever a file said stays text."""

import sys
from typing import TextIO

from hoistway.inputs.errors import escaped


def printable(words: object) -> str:
    return escaped(" ".join(str(words).splitlines()))


def say(message: object) -> None:
    print(f"hoistway: {printable(message)}", file=sys.stderr)


def utf8_stdout() -> TextIO:
    """For data, whose bytes must not depend on the terminal."""
    return open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False)
