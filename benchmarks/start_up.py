"""How long the command takes to start, against importing its three libraries."""

import compileall
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks.timing import COMMAND, EXAMPLES, paired

TINY = "duration = 60\nbuilding.floors = 5\ntraffic = [{per_hour = 300}]"
start = partial(subprocess.run, check=True, capture_output=True)

if __name__ == "__main__":
    # As pip does on installing, and as it did for the libraries.
    for package in ("hoistway", "actors", "runtime"):
        compileall.compile_dir(EXAMPLES.parent / package, quiet=1)
    libraries = partial(start, [sys.executable, "-c", "import trio, numpy, msgspec"])
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "tiny.toml").write_text(TINY)
        for words in ("--help", "run tiny.toml --json", "run tiny.toml"):
            ratio = paired(partial(start, [*COMMAND, *words.split()], cwd=folder), libraries, 21)
            print(f"hoistway {words:22} {ratio:.2f} times")
