"""Reading a million-row passenger list, against what Python's csv module takes only to split it."""

import csv
import tempfile
from datetime import datetime, timedelta
from pathlib import Path

import numpy as np

import hoistway
from benchmarks.timing import quickest

ROWS = 1_000_000
MONDAY = datetime(2025, 11, 3)
FORMS = {
    "seconds": (",", lambda time: f"{time:.3f}"),
    "decimal commas": (";", lambda time: f"{time:.3f}".replace(".", ",")),
    "clock times": (",", lambda time: f"{time // 3600 % 24:02.0f}:{time // 60 % 60:02.0f}:{int(time % 60):02}"),
    "timestamps": (",", lambda time: f"{MONDAY + timedelta(seconds=time):%Y/%m/%d %H:%M:%S}"),
    "to the millisecond": (",", lambda time: (MONDAY + timedelta(seconds=time)).isoformat(timespec="milliseconds")),
}


def write(path, delimiter, show_time):
    random = np.random.default_rng(0)
    times = np.sort(random.uniform(0, 30 * 86_400, ROWS)).tolist()
    origins = random.integers(40, size=ROWS)
    destinations = (origins + random.integers(1, 40, ROWS)) % 40
    rows = zip(map(show_time, times), origins, destinations, random.integers(50, 110, ROWS), strict=True)
    with path.open("w", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("time", "origin", "destination", "weight"), *rows])


def split(path, delimiter):
    """Rows are thrown away as they come, which is the quickest that the module can go."""
    with path.open(newline="") as file:
        for _ in csv.reader(file, delimiter=delimiter):
            pass


def ratio(path, delimiter):
    ours, sources = quickest(lambda: hoistway.sources_of({"building": {"floors": 40}, "traffic": [{"file": path}]}))
    assert len(sources["list"]) == ROWS
    return ours, ours / quickest(lambda: split(path, delimiter))[0]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for name, (delimiter, show_time) in FORMS.items():
            write(path := Path(folder, "list.csv"), delimiter, show_time)
            print("{:20} {:5.2f} s, {:4.1f}x the csv module".format(name, *ratio(path, delimiter)))
