"""What every way of starting a simulation takes."""

import os
from typing import TypedDict

from hoistway.runtime import Observer
from hoistway.runtime.trace.format import Filter


class Options(TypedDict, total=False):
    observer: Observer | None  # Shown every message before it is handled.
    trace: str | os.PathLike[str] | None  # A file to record to.
    trace_only: Filter | None
    keep_last: int  # How many messages to show with an error.
    pace: float | None  # A multiple of real time.
    answer_limit: float  # Real seconds that the clock waits for async code.
    fallback: str | None  # The built-in dispatcher that answers when an async one is too slow.
    own_tasks: bool  # Every actor in its own trio task, which is much slower.
