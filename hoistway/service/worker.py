"""A worker process. Each line in is a scenario, and each line out is its result, or "!" and why there is none."""

import json
import os
import sys
import threading
from queue import SimpleQueue

from hoistway.inputs.errors import InputError
from hoistway.opening import run
from hoistway.runtime import SimulationError


def main() -> None:
    jobs = SimpleQueue[bytes]()

    def listen() -> None:
        for line in sys.stdin.buffer:
            jobs.put(line)
        os._exit(0)  # The service has gone, so even a run under way is of no use.

    threading.Thread(target=listen, daemon=True).start()
    if hasattr(os, "nice"):
        os.nice(10)  # So that the service gets a core whenever it wants one.
    while True:
        try:
            answer = run(json.loads(jobs.get())).to_json()
        except (InputError, SimulationError) as error:
            answer = "!" + " ".join(str(error).splitlines())
        sys.stdout.buffer.write(answer.encode() + b"\n")
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    main()
