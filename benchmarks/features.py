"""Every feature through every interface that has it, on a small and a large building drawn afresh.

A figure is the time for each run that the feature makes, over that of plain `hoistway.run` on the same building. So 1
means no added cost. The command's figures include its start-up. A seed as argument repeats the buildings.
"""

import asyncio
import json
import math
import random
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import httpx
import trio

import hoistway
from benchmarks.timing import COMMAND, quickest, serving
from hoistway import aio
from hoistway.actors.dispatch import STRATEGIES
from hoistway.report import write_report

RIDERS = {"small": 1_000, "large": 20_000}
INTERFACES = ("command", "sync", "trio", "asyncio", "service")
RUNS = 4


def draw_building(draw, riders):
    floors = draw.randint(8, 14) if riders < 10_000 else draw.randint(28, 44)
    cars = round(floors * draw.uniform(0.35, 0.45))
    per_hour = cars * draw.uniform(90, 130)
    return {
        "seed": draw.randrange(2**31),
        "duration": round(3600 * riders / per_hour),
        "building": {"floors": floors},
        "groups": [{"cars": cars, "speed": 1.5 + floors / 10, "capacity_kg": 1600}],
        "traffic": [{"pattern": draw.choice(["mixed", "uniform", "up_peak", "down_peak"]), "per_hour": per_hour}],
    }


def with_sky_lobby(scenario):
    top, group = scenario["building"]["floors"] - 1, scenario["groups"][0]
    zones = {"low": [f"0..{top // 2 - 1}"], "shuttle": ["0", str(top // 2)], "high": [f"{top // 2}..{top}"]}
    return scenario | {"groups": [group | {"name": name, "serves": serves} for name, serves in zones.items()]}


def command(*words):
    subprocess.run([*COMMAND, *map(str, words)], check=True, capture_output=True)


async def finish(module, scenario, **options):
    async with module.open_simulation(scenario, **options) as sim:
        return await sim.finish()


async def save_and_resume(module, scenario, path):
    async with module.open_simulation(scenario) as sim:
        await sim.run_until(scenario["duration"] / 2)
        await sim.save(path)
    async with module.open_snapshot(path) as sim:
        return await sim.finish()


async def portfolio(scenarios):
    async with hoistway.open_portfolio(scenarios) as entries:
        return [entry async for entry in entries]


class Bench:
    """One building, and the ways to put it through each feature."""

    def __init__(self, scenario, folder, http):
        self.scenario, self.folder, self.http = scenario, folder, http

    def features(self):
        """Each one's name, how many runs it makes, and its work by interface."""
        scenario, file, out = self.scenario, self.saved(self.scenario), self.folder / "out"
        for name in STRATEGIES:
            yield name, 1, self.one_run(scenario | {"groups": [scenario["groups"][0] | {"dispatcher": name}]})
        yield "sky lobby", 1, self.one_run(with_sky_lobby(scenario))

        command("traffic", file, "-o", listed := self.folder / "list.csv")
        yield "CSV in", 1, self.one_run(scenario | {"traffic": [{"file": str(listed)}]}) | {"service": None}
        yield "CSV out", 1, {"command": partial(command, "run", file, "--riders", out)}
        yield "trace", 1, self.one_run(scenario, trace=out)
        yield "replay", 1, {"command": partial(command, "trace", "replay", out), "sync": lambda: self.trace.replay()}
        yield "trace check", 1, {"command": partial(command, "trace", "check", out), "sync": lambda: self.trace.check()}
        yield "snapshot", 1, self.in_both_loops(save_and_resume, scenario, out)

        html = out.with_suffix(".html")
        report = {"command": partial(command, "run", file, "--report", html)}
        yield "report", 1, report | {"sync": lambda: write_report(hoistway.run(scenario), html)}
        yield from self.studies(file)

    def studies(self, file):
        """On one core, so that the figure is the study's own cost."""
        scenario, cars = self.scenario, self.scenario["groups"][0]["cars"]
        many, choices = [scenario] * RUNS, [cars, cars + 1]

        def study(words, work):
            return {"command": partial(command, *words.split(), file, "--workers", 1), "sync": partial(work, workers=1)}

        yield "replicate", RUNS, study(f"run --replications {RUNS}", partial(hoistway.replicate, scenario, RUNS))
        compare = partial(hoistway.compare, scenario, ["etd", "look"], replications=RUNS // 2)
        yield "compare", RUNS, study(f"compare --dispatchers etd,look --replications {RUNS // 2}", compare)
        words = f"--replications {RUNS // 2} --max wait.mean=60 --exhaustive --cars {cars},{cars + 1}"
        size = partial(hoistway.size, scenario, {"wait.mean": 60}, cars=choices, replications=2, exhaustive=True)
        yield "size", RUNS, study(f"size {words}", size)

        def sweep(**where):
            return list(hoistway.sweep(scenario, {"groups.cars": choices}, replications=RUNS // 2, **where))

        yield "sweep", RUNS, study(f"sweep --replications {RUNS // 2} --set groups.cars={cars},{cars + 1}", sweep)
        in_turn = study(f"run {f'{file} ' * (RUNS - 1)}", lambda **where: list(hoistway.run_portfolio(many, **where)))
        yield "portfolio", RUNS, in_turn | {"trio": partial(trio.run, portfolio, many)}

    def one_run(self, scenario, **options):
        words = [word for name, value in options.items() for word in (f"--{name}", value)]
        query = {"live": True, "pace": "max", "record": True} if options else {}
        return {
            "command": partial(command, "run", self.saved(scenario), *words),
            "sync": partial(hoistway.run, scenario, **options),
            "service": partial(self.ask_service, scenario, query),
        } | self.in_both_loops(partial(finish, **options), scenario)

    def in_both_loops(self, work, *arguments):
        return {
            "trio": partial(trio.run, work, hoistway, *arguments),
            "asyncio": lambda: asyncio.run(work(aio, *arguments)),
        }

    def ask_service(self, scenario, query):
        run = f"/runs/{self.http.post('/runs', json=scenario, params=query).raise_for_status().json()['id']}"
        while self.http.get(run).json()["status"] in ("queued", "running"):
            time.sleep(0.01)
        self.http.get(f"{run}/result").raise_for_status()

    @property
    def trace(self):
        return hoistway.open_trace(self.folder / "out")

    def saved(self, scenario):
        with tempfile.NamedTemporaryFile("w", suffix=".json", dir=self.folder, delete=False) as file:
            json.dump(scenario, file)
        return file.name


def measure(size, bench):
    repeats, scenario = 3 if size == "small" else 1, bench.scenario
    start_up = quickest(partial(command, "run", bench.saved(scenario | {"duration": 1})))[0]
    plain, result = quickest(partial(hoistway.run, scenario))
    print(f"\n{size}: {scenario}")
    print(f"{result.counts.arrived:,} riders in {plain:.3f} s; the command starts in {start_up:.3f} s")
    print(f"{'':12}", *(f"{name:>8}" for name in INTERFACES))
    for feature, runs, works in bench.features():
        seconds = {name: quickest(work, repeats)[0] for name, work in works.items() if work}
        ratios = (seconds.get(name, math.nan) / (runs * plain) for name in INTERFACES)
        print(f"{feature:12}", *(f"{ratio:8.2f}".replace("nan", "  -") for ratio in ratios))


if __name__ == "__main__":
    seed = int(sys.argv[1]) if sys.argv[1:] else random.randrange(10**6)
    print(f"seed {seed}")
    with serving("serve", "--port", "0") as address, httpx.Client(base_url=address, trust_env=False) as http:
        for size, riders in RIDERS.items():
            with tempfile.TemporaryDirectory() as folder:
                measure(size, Bench(draw_building(random.Random(seed + riders), riders), Path(folder), http))
