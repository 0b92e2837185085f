"""Cores, portfolios, memory and sizing."""

import math
import subprocess
import sys

import trio

import hoistway
from benchmarks.timing import EXAMPLES, megabytes, quickest

OFFICE = EXAMPLES / "office.toml"
TEN_FLOORS = {"duration": "1h", "building": {"floors": 10}, "traffic": [{"pattern": "mixed", "per_hour": 500}]}


def cores():
    (one, alone), (two, shared) = (quickest(lambda n=n: hoistway.replicate(OFFICE, 60, workers=n), 1) for n in (1, 2))
    assert alone == shared
    print(f"60 office days: {one:.1f} s on one core, and {one / two:.2f} times as fast on two")


def portfolio():
    scenarios = [TEN_FLOORS | {"seed": seed} for seed in range(1000)]

    async def together(at_once):
        async with hoistway.open_portfolio(scenarios, at_once=at_once) as entries:
            return [entry.result async for entry in entries]

    in_turn = quickest(lambda: len(list(map(hoistway.run, scenarios))), 1)[0]
    for at_once in (16, math.inf):
        seconds = quickest(lambda n=at_once: len(trio.run(together, n)), 1)[0]
        print(
            f"1,000 buildings, {at_once} at once: {seconds / in_turn:.2f} times the time, {megabytes('VmHWM'):.0f} MB"
        )


def memory():
    seen = {}

    def note(progress):
        if progress.done in (1000, 10_000):
            seen[progress.done] = megabytes("VmRSS")

    hoistway.replicate(TEN_FLOORS | {"duration": "2min"}, 10_000, workers=2, progress=note)
    print(f"the parent holds {seen[1000]:.1f} MB after 1,000 replications and {seen[10_000]:.1f} MB after 10,000")


def sizing():
    choices = {"cars": range(4, 12), "speeds": [2.5, 3.5, 5.0], "capacities": [1275, 1600], "replications": 5}
    (quick, found), (full, grid) = (
        quickest(lambda e=e: hoistway.size(OFFICE, exhaustive=e, **choices), 1) for e in (False, True)
    )
    assert found.smallest == grid.smallest
    print(f"sizing the office among {found.choices} designs: {quick:.1f} s, {quick / full:.2f} of the full grid's time")


if __name__ == "__main__":
    if sys.argv[1:]:
        globals()[sys.argv[1]]()
    else:
        for name in ("cores", "portfolio", "memory", "sizing"):
            subprocess.run([sys.executable, "-m", __spec__.name, name], check=True)
