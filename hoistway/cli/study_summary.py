"""What a study found, for a person at a terminal."""

from typing import Any

from rich.console import Group, RenderableType
from rich.text import Text

from hoistway.cli.summary import table
from hoistway.cli.terminal import printable
from hoistway.studies.tables import Answer, Part, Table, parts_of


def summary_of(found: Any) -> RenderableType:
    return Group(*map(_rendered, parts_of(found)))


def _rendered(part: Part) -> RenderableType:
    if isinstance(part, Table):
        return Group(
            table(list(map(printable, part.headings)), [list(map(printable, row)) for row in part.rows]), Text()
        )
    if isinstance(part, Answer):
        return Text(printable(part.text), {None: "bold", True: "bold green", False: "bold red"}[part.good])
    return Text(printable(part))
