"""What the benchmarks share."""

import re
import statistics
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np

EXAMPLES = Path(__file__).parents[1] / "examples"
COMMAND = [sys.executable, "-m", "hoistway"]


def quickest(work, repeats=3):
    """The least time that `work` takes, and what it returns."""
    seconds = []
    for _ in range(repeats):
        start = time.perf_counter()
        answer = work()
        seconds.append(time.perf_counter() - start)
    return min(seconds), answer


def paired(one, other, pairs=9):
    """The time of one over that of the other. They take turns, so that a busy spell slows both."""
    return statistics.median(quickest(one, 1)[0] / quickest(other, 1)[0] for _ in range(pairs))


def megabytes(key):
    """This process's memory on Linux: VmRSS now, or VmHWM at its peak."""
    return int(re.search(rf"{key}:\s*(\d+)", Path("/proc/self/status").read_text())[1]) * 1024 / 1e6


def show_spread(what, seconds):
    print(
        f"{what}: median {np.median(seconds) * 1e3:.1f} ms, 99% {np.quantile(seconds, 0.99) * 1e3:.1f} ms,",
        f"worst {max(seconds) * 1e3:.1f} ms, of {len(seconds):,}",
    )


@contextmanager
def serving(*words):
    """The address of a command that listens, until the block ends."""
    with subprocess.Popen([*COMMAND, *words], stderr=subprocess.PIPE, text=True) as server:
        try:
            yield server.stderr.readline().split()[-1]
        finally:
            server.terminate()
