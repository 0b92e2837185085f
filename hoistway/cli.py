"""The `hoistway` command."""

import io
import json
import os
import shlex
import signal
import sys
from contextlib import ExitStack
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, TextIO

import msgspec
import trio
from cyclopts import App, CycloptsError, Parameter

from hoistway.inputs.errors import InputError
from hoistway.inputs.loading import files_named
from hoistway.inputs.plan import Plan, make_plan
from hoistway.inputs.scenario import Scenario, Traffic
from hoistway.output import replacing, write_passenger_list, write_riders
from hoistway.result import Result
from hoistway.runtime import SimulationError, to_seconds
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
    traffic: Path | None = None,
    dispatcher: str | None = None,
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
    traffic
        Run this passenger list instead of the scenario's traffic.
    dispatcher
        Use this one in every group: a built-in name, or FILE.py:NAME.
    """
    plan = _plan(scenario, dispatcher, seed=seed, traffic=[Traffic(file=str(traffic))] if traffic else None)
    if not plan.scenario.traffic:
        _say(f"{scenario}: there is no [[traffic]], so nobody arrives")
    with ExitStack() as outputs:
        inputs = [scenario, *files_named(plan.scenario)]
        table = outputs.enter_context(replacing(riders, inputs)) if riders else None
        result = trio.run(_simulate, plan)
        if table:
            write_riders(result.riders, table)
    if as_json:
        with _utf8_stdout() as file:
            print(result.to_json(), file=file)
    else:
        # Imported late, so that scripts that ask for JSON do not wait for rich.
        from rich.console import Console

        from hoistway.summary import summary

        Console().print(summary(result, plan))


@app.command(name="traffic")
def write_traffic(
    scenario: Path, /, *, seed: int | None = None, output: Annotated[Path | None, Parameter(alias="-o")] = None
) -> None:
    """Write a scenario's traffic as a passenger list, which `run --traffic` takes.

    Parameters
    ----------
    scenario
        A TOML or JSON file.
    seed
        Draw the riders from this seed instead of the scenario's.
    output
        The CSV file to write, instead of standard output.
    """
    plan = _plan(scenario, seed=seed)
    end = None if plan.duration_us is None else to_seconds(plan.duration_us)
    with replacing(output, [scenario, *files_named(plan.scenario)]) if output else _utf8_stdout() as file:
        write_passenger_list(plan.sources.by_name.values(), end, file)


@app.command
def init(scenario: Path = Path("scenario.toml"), /) -> None:
    """Write a commented scenario to start from.

    Parameters
    ----------
    scenario
        The TOML file to create.
    """
    if scenario.exists():
        raise InputError(f"{scenario}: already exists; give another name")
    if scenario.suffix.lower() == ".json":
        raise InputError(f"{scenario}: the starter is TOML, as JSON has no comments; give a name that ends in .toml")
    with replacing(scenario) as file:
        file.write(Path(__file__).with_name("starter.toml").read_text(encoding="utf-8"))
    _say(f"wrote {scenario}; try: hoistway run {shlex.quote(str(scenario))}")


@app.command
def schema() -> None:
    """Print the JSON Schema of a scenario, for an editor to check and complete TOML or JSON with."""
    print(json.dumps(msgspec.json.schema(Scenario), indent=2))


def _plan(scenario: Path, dispatcher: str | None = None, **changes: object) -> Plan:
    plan = make_plan(scenario, None, dispatcher, **changes)
    for notice in plan.notices:
        _say(notice)
    return plan


def _utf8_stdout() -> TextIO:
    """For data, whose bytes must not depend on the terminal."""
    return open(sys.stdout.fileno(), "w", encoding="utf-8", newline="", closefd=False)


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
