"""The size and time of a report, and the viewer on a long trace."""

import random
import tempfile
import time
from pathlib import Path

import httpx

import hoistway
from benchmarks.live import OFFICE
from benchmarks.timing import serving, show_spread


def reports():
    for duration, per_hour in (("1h", 10), ("10h", 1200), ("834h", 1200)):
        result = hoistway.run(OFFICE | {"duration": duration, "traffic": [{"pattern": "mixed", "per_hour": per_hour}]})
        start = time.perf_counter()
        from hoistway.report import to_html  # The first time includes this.

        megabytes = len(to_html(result).encode()) / 1e6
        print(
            f"a report of {result.counts.arrived:,} riders: {megabytes:.2f} MB in {time.perf_counter() - start:.1f} s"
        )


def viewer(path):
    hoistway.run(OFFICE | {"duration": "46h"}, trace=path)
    messages, start = hoistway.open_trace(path).stats().messages, time.perf_counter()
    with serving("trace", "view", path) as address, httpx.Client(base_url=address, trust_env=False) as http:
        http.get("/frame").raise_for_status()
        print(f"the first frame of {messages:,} messages: {time.perf_counter() - start:.1f} s")
        for what, query in (
            ("a frame", "/frame?time={}"),
            ("a car's messages", "/messages?actor=car:main-1&time={}"),
        ):
            answers = [http.get(query.format(random.uniform(0, 46 * 3600))).raise_for_status() for _ in range(300)]
            show_spread(f"{what} at a random time", [each.elapsed.total_seconds() for each in answers])


if __name__ == "__main__":
    reports()
    with tempfile.TemporaryDirectory() as folder:
        viewer(Path(folder, "t.jsonl.zst"))
