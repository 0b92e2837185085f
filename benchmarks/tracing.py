"""The cost of recording, reading and snapshots."""

import json
import subprocess
import sys
import tempfile
from itertools import islice
from pathlib import Path

import trio
from msgspec.structs import replace

import hoistway
from benchmarks.timing import EXAMPLES, quickest

OFFICE = hoistway.load_scenario(EXAMPLES / "office.toml")
READ = """
import re, sys, time
from hoistway import Filter, open_trace
start = time.perf_counter()
kept = sum(1 for _ in open_trace(sys.argv[1]).messages(eval(sys.argv[2])))
print(time.perf_counter() - start, kept, re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1])
"""


def recording(folder):
    paths = {"off": None, "plain": folder / "t.jsonl", "zstd": folder / "t.jsonl.zst"}
    rounds = [
        {name: quickest(lambda p=path: hoistway.run(OFFICE, trace=p), 1) for name, path in paths.items()}
        for _ in range(7)
    ]
    seconds = {name: min(each[name][0] for each in rounds) for name in paths}
    for name in ("plain", "zstd"):
        assert rounds[0][name][1] == rounds[0]["off"][1]
        print(
            f"recording, {name:6} {seconds[name] / seconds['off']:.2f} times the time,",
            f"{paths[name].stat().st_size / 1e6:.1f} MB",
        )


def reading(folder):
    long = replace(OFFICE, duration="200h", traffic=[hoistway.Traffic(pattern="mixed", per_hour=1300)])
    for name in ("long.jsonl", "long.jsonl.zst"):
        hoistway.run(long, trace=folder / name)
    total = hoistway.open_trace(folder / "long.jsonl").stats().messages
    with (folder / "long.jsonl").open("rb") as file:
        plain_rate = 300_000 / quickest(lambda: sum(map(bool, map(json.loads, islice(file, 300_000)))))[0]
    for name in ("long.jsonl", "long.jsonl.zst"):
        for only in (
            'Filter(types="CallMade")',
            'Filter(actors="stop:7")',
            "Filter(riders=5000)",
            "Filter(3600, 7200)",
        ):
            seconds, kept, peak_kb = map(
                float, subprocess.check_output([sys.executable, "-c", READ, folder / name, only]).split()
            )
            rate = total / seconds
            print(
                f"{name:15} {only:25} {kept:8,.0f} of {total:,}:",
                f"{rate:10,.0f} a second, {rate / plain_rate:.1f} times json.loads, {peak_kb / 1e3:.0f} MB",
            )


async def snapshots(folder):
    for moment in ("08:30", "17:30"):
        async with hoistway.open_simulation(OFFICE) as sim:
            await sim.run_until(moment)
            both, ten_minutes = [], []
            for _ in range(9):
                start = trio.current_time()
                await sim.save(folder / "saved")
                async with hoistway.open_snapshot(folder / "saved") as restored:
                    both.append((middle := trio.current_time()) - start)
                    await restored.run_until(sim.now + 600)
                    ten_minutes.append(trio.current_time() - middle)
            print(
                f"save and restore at {moment}: {min(both) * 1e3:.1f} ms,",
                f"{min(both) / min(ten_minutes):.2f} of ten peak minutes",
            )


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        recording(Path(scratch))
        trio.run(snapshots, Path(scratch))
        reading(Path(scratch))
