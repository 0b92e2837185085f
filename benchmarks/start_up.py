"""How long the command takes to start, against importing its three libraries: python benchmarks/start_up.py"""

import subprocess
import sys
import tempfile
from pathlib import Path

from peer import quickest


def seconds(*words):
    return quickest(lambda: subprocess.run([sys.executable, *words], check=True, capture_output=True), 9)[0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        (tiny := Path(folder, "tiny.toml")).write_text(
            "duration = 60\nbuilding.floors = 5\ntraffic = [{per_hour = 300}]"
        )
        libraries = seconds("-c", "import trio, numpy, msgspec")
        for words in (["--help"], ["run", tiny, "--json"], ["run", tiny]):
            name = " ".join(getattr(word, "name", word) for word in words)
            print(f"hoistway {name:22} {seconds('-m', 'hoistway', *words) / libraries:.2f} times")
