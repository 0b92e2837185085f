"""One case in a process of its own, so that a hang, a crash or a blow-up is a verdict like any other."""

import multiprocessing
import os
import random
import resource
import signal
import tempfile
import traceback
import warnings
from pathlib import Path

from msgspec import Struct

from tests.helpers import ROOT

_FRAMES_SHOWN = 7
# Code in C may never reach the signal's handler, so the case is killed this much later.
_GRACE_S = 3


class Caps(Struct, frozen=True):
    seconds: float = 20.0
    megabytes: int = 2000


class Verdict(Struct, frozen=True):
    outcome: str  # For a fault, its kind: what was raised, and where.
    fault: str = ""


def capped(case, seed, caps, keep=None):
    """`case` takes a random generator and an empty folder, and returns a word or two for the tally."""
    context = multiprocessing.get_context("fork")
    ours, theirs = context.Pipe(duplex=False)
    with tempfile.TemporaryDirectory() as scratch, ours:
        (folder := Path(keep or scratch).resolve()).mkdir(parents=True, exist_ok=True)
        process = context.Process(target=_attempt, args=(case, seed, caps, folder, theirs))
        process.start()
        theirs.close()
        try:
            if ours.poll(caps.seconds + _GRACE_S):
                return ours.recv()
            return Verdict("a hang", "It did not answer a signal.")
        except EOFError:
            process.join()
            return Verdict("a crash", f"Its exit code was {process.exitcode}.")
        finally:
            process.kill()
            process.join()


def _attempt(case, seed, caps, folder, pipe):
    def give_up(_, frame):
        pipe.send(_fault("a hang", traceback.extract_stack(frame), f"It took more than {caps.seconds:g} s."))
        os._exit(0)

    resource.setrlimit(resource.RLIMIT_AS, (caps.megabytes << 20,) * 2)
    signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, caps.seconds)
    warnings.simplefilter("error", RuntimeWarning)  # numpy's, which a user would see.
    os.chdir(folder)
    tempfile.tempdir = str(folder)
    try:
        pipe.send(Verdict(case(random.Random(seed), folder)))
    except Exception as error:
        while inner := error.exceptions[0] if isinstance(error, ExceptionGroup) else error.__cause__:
            error = inner
        words = "".join(traceback.format_exception_only(error)).strip()
        pipe.send(_fault(type(error).__name__, traceback.extract_tb(error.__traceback__), words[:1000]))


def _fault(what, frames, words):
    own = [frame for frame in frames if frame.filename.startswith(str(ROOT)) and "site-packages" not in frame.filename]
    own = own or frames
    place = f"{Path(own[-1].filename).name}:{own[-1].lineno}"
    return Verdict(f"{what} at {place}", "".join(traceback.format_list(own[-_FRAMES_SHOWN:])) + words)
