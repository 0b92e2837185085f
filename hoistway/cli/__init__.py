"""The `hoistway` command."""

import io
import os
import signal
import sys
import warnings
from importlib.metadata import version
from types import FrameType

from cyclopts import App, CycloptsError, Parameter

from hoistway.cli.terminal import say
from hoistway.extras import MissingExtraError
from hoistway.inputs.errors import InputError

_FAILED, _BAD_INPUT, _INTERRUPTED = 1, 2, 130

app = App(
    name="hoistway",
    help="Simulate lift traffic.",
    version=lambda: version("hoistway"),
    help_format="plaintext",
    default_parameter=Parameter(negative=()),
)
# By name, so that each is imported only when it is used.
for name, target, summary in (
    ("run", "simulate:run", "Simulate a building, and print its waits, journeys and busy periods."),
    ("compare", "studies:compare", "Compare designs or dispatchers on the same riders."),
    ("size", "studies:size", "List the smallest designs that meet some criteria."),
    ("sweep", "studies:sweep", "Run every combination of some keys' values, to a CSV file."),
    ("traffic", "simulate:write_traffic", "Write a scenario's traffic as a passenger list."),
    ("init", "simulate:init", "Write a commented scenario to start from."),
    ("schema", "simulate:schema", "Print the JSON Schema of a scenario."),
    ("trace", "trace:app", "Look into a run that was recorded with --trace."),
    ("serve", "serve:serve", "Run simulations over HTTP and WebSocket."),
):
    app.command(f"hoistway.cli.{target}", name=name, help=summary)


def _as_if_interrupted(_: int, frame: FrameType | None) -> None:
    """Through trio's handler while it runs, which knows where it is safe to raise."""
    handler = signal.getsignal(signal.SIGINT)
    (handler if callable(handler) else signal.default_int_handler)(signal.SIGINT, frame)


def main() -> int:
    # Being told to stop is handled as Ctrl-C is, so that no half-written file is left behind.
    signal.signal(signal.SIGTERM, _as_if_interrupted)
    warnings.showwarning = lambda message, *_, **__: say(message)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")
    try:
        command, arguments, _ = app.parse_args(print_error=False, exit_on_error=False)
        status = command(*arguments.args, **arguments.kwargs)
        sys.stdout.flush()
    except (InputError, CycloptsError) as error:
        say(error)
        return _BAD_INPUT
    except KeyboardInterrupt:
        say("interrupted")
        return _INTERRUPTED
    except BrokenPipeError:
        # The reader has gone, as with `| head`. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _FAILED
    except Exception as error:
        from hoistway.runtime import SimulationError  # Late, or --help would wait for trio.

        if not isinstance(error, SimulationError | OSError | MissingExtraError):
            raise
        for delivery in getattr(error, "recent", ()):
            say(delivery)
        say(error)
        return _FAILED
    return int(status or 0)
