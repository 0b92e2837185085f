"""The commands that take a scenario."""

import json
import shlex
import sys
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import msgspec
import trio
from cyclopts import Parameter, validators

from hoistway.cast import Cast
from hoistway.cli.filters import Choosing
from hoistway.cli.outputs import AsJson, Report, reporting, show
from hoistway.cli.placing import HERE, Placing
from hoistway.cli.studies import run_many
from hoistway.cli.terminal import say, utf8_stdout
from hoistway.inputs.errors import InputError
from hoistway.inputs.plan import Plan, make_plan
from hoistway.inputs.scenario import Scenario, Traffic
from hoistway.opening import need_an_end, open_plan
from hoistway.options import Options
from hoistway.output import replacing, write_passenger_list, write_riders
from hoistway.result import Result
from hoistway.runtime import to_seconds
from hoistway.runtime.message import CLOCK, OUTSIDE
from hoistway.studies import replicate

_QUIET_S, _REFRESH_S = 1.0, 0.1
_ALL = Choosing()


def run(
    scenarios: list[Path],
    /,
    *,
    seed: int | None = None,
    as_json: AsJson = False,
    riders: Path | None = None,
    report: Report = None,
    traffic: Path | None = None,
    dispatcher: str | None = None,
    trace: Path | None = None,
    only: Annotated[Choosing, Parameter(name="trace-only")] = _ALL,
    keep_last: Annotated[int | None, Parameter(validator=validators.Number(gte=0, lte=10**6))] = None,
    replications: int | None = None,
    precision: str | None = None,
    auto_warmup: bool = False,
    placing: Placing = HERE,
) -> int:
    """Simulate a building, and print its waits, journeys and busy periods.

    Parameters
    ----------
    scenarios
        A TOML or JSON file. Several are run side by side, for one table.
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
    trace
        Record every message to this file, compressed if its name ends in .zst.
    keep_last
        If an actor fails, show this many of the last messages; 20 with --trace.
    replications
        Run it this many times, for confidence intervals.
    precision
        Run it until the mean wait is known this well, as in 2%.
    auto_warmup
        With either of those, choose the warm-up from pilot runs (MSER-5).
    """
    for_one_run = {"riders": riders, "traffic": traffic, "trace": trace, "keep-last": keep_last}
    for_a_study = {"replications": replications, "precision": precision, "auto-warmup": auto_warmup or None}
    if len(scenarios) > 1:
        _refuse(for_a_study, "several scenarios; `hoistway compare` takes several, and gives intervals")
        _refuse(for_one_run | {"save": placing.save, "report": report}, "several scenarios")
        return run_many(scenarios, seed, dispatcher, as_json, placing)
    scenario = scenarios[0]
    if any(option is not None for option in for_a_study.values()):
        _refuse(for_one_run, "replications")
        with reporting(report, scenarios) as write, placing.where(report) as where:
            share = None if precision is None else _share(precision)
            study = replicate(
                scenario,
                replications,
                precision=share,
                auto_warmup=auto_warmup,
                seed=seed,
                dispatcher=dispatcher,
                **where,
            )
            write(study)
        show(study, as_json)
        return 0
    _refuse({"cluster": placing.cluster, "save": placing.save}, "a single run")
    plan = _plan(scenario, dispatcher, seed=seed, traffic=[Traffic(file=str(traffic))] if traffic else None)
    if not plan.scenario.traffic:
        say(f"{scenario}: there is no [[traffic]], so nobody arrives")
    options = Options(trace=trace, trace_only=only.filter(plan.scenario))
    if keep_last is not None:
        options["keep_last"] = keep_last
    if riders and not plan.keeps_riders:
        raise InputError(f"{scenario}: keep_riders: --riders needs it to be true")
    if only != _ALL and not trace:
        raise InputError("--trace-only chooses what --trace records, so give that too")
    if only != _ALL and (slip := only.slip([*Cast(plan, {}).actors, OUTSIDE, CLOCK])):
        raise InputError(f"--trace-only: {slip}")
    written = [path.resolve() for path in (trace, riders, report) if path]
    if len(set(written)) < len(written) or (report and traffic and report.resolve() == traffic.resolve()):
        raise InputError("--trace, --riders, --report and --traffic each need a file of their own")
    with ExitStack() as outputs:
        table = outputs.enter_context(replacing(riders, plan.files)) if riders else None
        write = outputs.enter_context(reporting(report, scenarios))
        result = trio.run(_simulate, plan, options)
        write(result)
        if table:
            write_riders(result.riders, table)
    if as_json:
        with utf8_stdout() as file:
            print(result.to_json(), file=file)
    else:
        # Imported late, so that scripts that ask for JSON do not wait for rich.
        from rich.console import Console

        from hoistway.cli.summary import summary

        Console().print(summary(result, plan))
    return 0


def _refuse(options: Mapping[str, object], what: str) -> None:
    for name in (name for name, value in options.items() if value is not None):
        raise InputError(f"--{name} does not go with {what}")


def _share(text: str) -> float:
    try:
        return float(text[:-1]) / 100 if text.endswith("%") else float(text)
    except ValueError:
        raise InputError(f"--precision: give a share, as in 2% or 0.02, not {text!r}") from None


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
    with replacing(output, plan.files) if output else utf8_stdout() as file:
        write_passenger_list(plan.sources.by_name.values(), end, file)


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
        file.write((Path(__file__).parents[1] / "starter.toml").read_text(encoding="utf-8"))
    say(f"wrote {scenario}; try: hoistway run {shlex.quote(str(scenario))}")


def schema() -> None:
    """Print the JSON Schema of a scenario, for an editor to check and complete TOML or JSON with."""
    print(json.dumps(msgspec.json.schema(Scenario), indent=2))


def _plan(scenario: Path, dispatcher: str | None = None, **changes: object) -> Plan:
    plan = make_plan(scenario, None, dispatcher, **changes)
    need_an_end(plan)
    for notice in plan.notices:
        say(notice)
    return plan


async def _simulate(plan: Plan, options: Options) -> Result:
    """Run to the end, with a progress bar if that takes a while and someone is watching."""
    async with open_plan(plan, **options) as simulation:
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
