"""Text as people save and type it."""

import io
import re
import unicodedata
from collections.abc import Iterable, Iterator
from itertools import chain
from pathlib import Path

from charset_normalizer import from_bytes

from hoistway.inputs import limits
from hoistway.inputs.errors import shown, unknown

_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
# The apostrophe that keeps a spreadsheet from running a name as a formula.
_GUARD = re.compile(r"^'(?=[=+\-@\uff1d\uff0b\uff0d\uff20])")
_PIECE = re.compile(r"(?s:.{1,30000})[^\n]*\n?")
_WHOLE_NUMBER = re.compile(r"([+-]?\d{1,9})(?:[.,]0+)?")


def read_text(path: Path, most_bytes: int) -> str:
    if "\0" in str(path):
        raise ValueError("a file's name cannot hold a NUL character")
    try:
        if path.exists() and not path.is_file():
            raise ValueError("is not a regular file")
        if (size := path.stat().st_size) > most_bytes:
            raise ValueError(f"the file has {size:,} bytes, and the limit is {most_bytes:,}")
        readings = from_bytes(data := path.read_bytes(), cp_isolation=_ENCODINGS, threshold=1.0)
    except UnicodeEncodeError:
        raise ValueError("no file can have this name") from None
    except OSError as error:
        raise ValueError(f"cannot read it: {error.strerror}") from None
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise ValueError("this is a workbook or an archive; save it as CSV")
    if not readings:
        raise ValueError("this is not text; save it as UTF-8")
    # Valid UTF-8 is never an accident, though a short table may look more like a language when misread.
    return str(max(readings, key=lambda reading: "utf_8" in reading.could_be_from_charset))


def lines_of(text: str) -> Iterator[str]:
    """Lines with their ends, as the csv module wants them. A piece at a time, as StringIO widens all that it holds."""
    return chain.from_iterable(io.StringIO(piece[0], newline="") for piece in _PIECE.finditer(text))


def clean_name(name: str | int) -> str:
    """A name with its spacing tidied. Control characters are refused here, so no output has to fear them."""
    text = " ".join(unicodedata.normalize("NFC", str(name)).split())
    if not 0 < len(text) <= limits.NAME_CHARACTERS:
        raise ValueError(f"a name needs 1 to {limits.NAME_CHARACTERS} characters, not {shown(name)}")
    if any(unicodedata.category(character) in ("Cc", "Cs") for character in text):
        raise ValueError(f"the name {shown(name)} holds a control character")
    return text


def fold(name: str | int) -> str:
    """What is left of a name without letter case, spacing, or a spreadsheet's way with numbers."""
    text = "".join(unicodedata.normalize("NFKC", str(name)).casefold().split()).replace("\N{MINUS SIGN}", "-")
    text = text.removeprefix("'")
    return str(int(whole[1])) if (whole := _WHOLE_NUMBER.fullmatch(text)) else text


class Names(dict[str | int, str]):
    """Finds the declared spelling of a name, however it was typed."""

    def __init__(self, kind: str, names: Iterable[str], prefix: str = "") -> None:
        """The `prefix` that they all have may be left out."""
        self._kind = kind
        self._folded: dict[str, str] = {}
        for name in names:
            if (key := fold(name)) in self._folded:
                raise ValueError(f"{kind} names must differ in more than case or spacing: {name!r} is used twice")
            self._folded[key] = name
        self._short = {fold(name.removeprefix(prefix)): name for name in self._folded.values()} if prefix else {}

    def knows(self, typed: str) -> bool:
        return fold(typed) in self._folded or fold(typed) in self._short

    def __missing__(self, typed: str | int) -> str:
        if (name := self._folded.get(key := fold(typed)) or self._short.get(key)) is None:
            raise unknown(self._kind, str(typed).strip(), self._folded.values())
        self[typed] = name
        return name


class Classes(dict[str, str]):
    """Class names as they turn up. The first spelling of each stands for the others."""

    def __init__(self) -> None:
        self._folded: dict[str, str] = {}

    def __missing__(self, typed: str) -> str:
        if (key := fold(typed)) not in self._folded:
            if len(self._folded) == limits.CLASSES:
                raise ValueError(f"there are more than {limits.CLASSES} classes of rider, which is the limit")
            self._folded[key] = clean_name(_GUARD.sub("", typed))
        name = self[typed] = self._folded[key]
        return name
