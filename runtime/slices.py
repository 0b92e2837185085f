"""The runtimes in an event loop share one slice of real time, so that many slow its other tasks no more than one."""

from time import perf_counter

import trio

_SLICE_S, _LEAST_SLICE_S = 0.002, 0.0002
RUNNING = trio.lowlevel.RunVar("running", 0)


def slice_end() -> float:
    return perf_counter() + max(_LEAST_SLICE_S, _SLICE_S / RUNNING.get())
