"""Words for a terminal, in which whatever a file said stays text."""

import sys
from typing import TextIO


def printable(words: object) -> str:
    text = " ".join(str(words).splitlines())
    return text if text.isprintable() else "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def say(message: object) -> None:
    print(f"hoistway: {printable(message)}", file=sys.stderr)


def utf8_stdout() -> TextIO:
    """For data, whose bytes must not depend on the terminal."""
    return open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False)
