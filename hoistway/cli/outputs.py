"""What a command found, on the terminal, as JSON or in a report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

from cyclopts import Parameter

from hoistway.cli.terminal import say, utf8_stdout
from hoistway.inputs.loading import files_named, load_scenario
from hoistway.output import replacing

AsJson = Annotated[bool, Parameter(name="--json")]
Report = Annotated[Path | None, Parameter(help="Write a report to this HTML file.")]


@contextmanager
def reporting(path: Path | None, scenarios: list[Path]) -> Iterator[Callable[[Any], object]]:
    """Gives what writes the report. A missing extra or a bad path is refused before the work starts."""
    if path is None:
        yield id
        return
    from hoistway.report.document import check_name, to_html

    check_name(path)
    inputs = [file for scenario in scenarios for file in (scenario, *files_named(load_scenario(scenario)))]
    with replacing(path, inputs) as file:
        yield lambda found: file.write(to_html(found))


def show(found: Any, as_json: bool) -> None:
    for notice in getattr(found, "notices", ()):
        say(notice)
    if as_json:
        with utf8_stdout() as file:
            print(found.to_json(), file=file)
        return
    from rich.console import Console

    from hoistway.cli.summary import study_summary

    Console().print(study_summary(found))
