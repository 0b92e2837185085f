"""Run every benchmark, or those named: python -m benchmarks [NAME ...]

Each has a process of its own, so that none inherits another's memory or imports.
"""

import subprocess
import sys
from pathlib import Path

NAMES = sorted({path.stem for path in Path(__file__).parent.glob("[a-z]*.py")} - {"timing"})

for name in sys.argv[1:] or NAMES:
    if name not in NAMES:
        sys.exit(f"there is no benchmark {name!r}; choose from {', '.join(NAMES)}")
    print(f"\n== {name}", flush=True)
    subprocess.run([sys.executable, "-u", "-m", f"benchmarks.{name}"], check=True)
