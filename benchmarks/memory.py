"""The bytes that each further rider takes: once the result is in hand, and at the process's peak."""

import gc
import subprocess
import sys

import hoistway
from benchmarks.scaling import building
from benchmarks.timing import megabytes

FEW, MANY = 100_000, 500_000


def held(riders, keep):
    words = [sys.executable, "-m", __spec__.name, str(riders), str(keep)]
    return [float(word) for word in subprocess.check_output(words).split()]


if __name__ == "__main__":
    if sys.argv[1:]:
        result = hoistway.run(building(int(sys.argv[1]), 1000) | {"keep_riders": sys.argv[2] == "True"})
        gc.collect()
        print(result.counts.arrived, megabytes("VmRSS"), megabytes("VmHWM"))
    else:
        for keep in (True, False):
            riders, kept, peak = (many - few for few, many in zip(held(FEW, keep), held(MANY, keep), strict=True))
            print(f"keep_riders = {keep}: {1e6 * kept / riders:.0f} bytes a rider, {1e6 * peak / riders:.0f} at peak")
