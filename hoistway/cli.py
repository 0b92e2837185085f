"""The `hoistway` command."""

import io
import os
import signal
import sys
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

import trio
from cyclopts import App, CycloptsError, Parameter

from hoistway.inputs.errors import InputError
from hoistway.inputs.plan import Plan, make_plan
from hoistway.output import replacing, write_riders
from hoistway.result import Result
from hoistway.runtime import SimulationError
from hoistway.simulation import open_plan

_FAILED, _BAD_INPUT, _INTERRUPTED = 1, 2, 130
_QUIET_S, _REFRESH_S = 1.0, 0.1

app = App(
    name="hoistway",
    help="Simulate lift traffic.",
    version=lambda: version("hoistway"),
    default_parameter=Parameter(negative=()),
)


@app.command
def run(
    scenario: Path,
    /,
    *,
    seed: int | None = None,
    as_json: Annotated[bool, Parameter(name="--json")] = False,
    riders: Path | None = None,
) -> None:
    """Simulate a building, and print its waits, journeys and busy periods.

    Parameters
    ----------
    scenario
        A TOML or JSON file.
    seed
        Draw the riders from this seed instead of the scenario's.
    as_json
        Print the whole result as one JSON object.
    riders
        Write a row for each leg of each trip to this CSV file.
    """
    plan = make_plan(scenario, seed)
    for notice in plan.sources.notices:
        _say(notice)
    with ExitStack() as outputs:
        inputs = [scenario, *(Path(traffic.file) for traffic in plan.scenario.traffic if traffic.file)]
        table = outputs.enter_context(replacing(riders, inputs)) if riders else None
        result = trio.run(_simulate, plan)
        if table:
            write_riders(result.riders, table)
    if as_json:
        sys.stdout.buffer.write(result.to_json().encode() + b"\n")
    else:
        # Imported late, so that scripts that ask for JSON do not wait for rich.
        from rich.console import Console

        from hoistway.summary import summary

        Console().print(summary(result, plan))


async def _simulate(plan: Plan) -> Result:
    """Run to the end, with a progress bar if that takes a while and someone is watching."""
    async with open_plan(plan) as simulation:
        with trio.move_on_after(_QUIET_S if sys.stderr.isatty() else float("inf")):
            return await simulation.finish()
        from rich.console import Console
        from rich.progress import Progress

        with Progress(console=Console(stderr=True), transient=True, auto_refresh=False) as bar:
            task = bar.add_task("Simulating", total=1.0)
            while True:
                bar.update(task, completed=simulation.progress, refresh=True)
                with trio.move_on_after(_REFRESH_S):
                    return await simulation.finish()


def main() -> int:
    # Being told to stop is handled as Ctrl-C is, so that no half-written file is left behind.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        command, arguments, _ = app.parse_args(print_error=False, exit_on_error=False)
        command(*arguments.args, **arguments.kwargs)
        sys.stdout.flush()
    except (InputError, CycloptsError) as error:
        _say(error)
        return _BAD_INPUT
    except KeyboardInterrupt:
        _say("interrupted")
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except (SimulationError, OSError) as error:
        _say(error)
        return _FAILED
    return 0


def _say(message: object) -> None:
    text = "".join(each if each.isprintable() else ascii(each)[1:-1] for each in " ".join(str(message).splitlines()))
    print(f"hoistway: {text}", file=sys.stderr)
