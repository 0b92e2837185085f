"""The `hoistway` command."""

import io
import os
import signal
import sys
import warnings
from importlib.metadata import version
from types import FrameType

from cyclopts import App, CycloptsError, Parameter

from hoistway.cli import serve, simulate, studies, trace
from hoistway.cli.terminal import say
from hoistway.extras import MissingExtraError
from hoistway.inputs.errors import InputError
from hoistway.runtime import SimulationError

_FAILED, _BAD_INPUT, _INTERRUPTED = 1, 2, 130

app = App(
    name="hoistway",
    help="Simulate lift traffic.",
    version=lambda: version("hoistway"),
    default_parameter=Parameter(negative=()),
)
app.command(simulate.run)
app.command(studies.compare)
app.command(studies.size)
app.command(studies.sweep)
app.command(simulate.write_traffic, name="traffic")
app.command(simulate.init)
app.command(simulate.schema)
app.command(trace.app)
trace.app.command(serve.view)
app.command(serve.serve)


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
    except (SimulationError, OSError, MissingExtraError) as error:
        for delivery in getattr(error, "recent", ()):
            say(delivery)
        say(error)
        return _FAILED
    return int(status or 0)
