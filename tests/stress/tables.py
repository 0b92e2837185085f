"""Passenger lists, surveys and matrices, in the forms that people save them in, and then spoilt."""

import csv
import io
import json

import trio
from msgspec import inspect

from hoistway import Traffic
from tests.stress.inventing import invented
from tests.stress.mutation import NUMBERS, TEXTS, mutated_bytes
from tests.stress.scenarios import opened

_CELLS = [*TEXTS, *map(str, NUMBERS), "1,200", "1.200,5", "1 200", "1e", "1e5e", ".", "-", "5%", "70 kg", "2min", '"']
_CELLS += ["1e308 h", "8:00-8:00", "8:00 to 13:00 pm", "25:00-1:00 am", "1/2/25 8:00", "8:00Z", "08:00:00.", "0830"]
_HEADINGS = ["time", "Time (min)", "time (mm:ss)", "time (d)", "date", "end", "to", "from", "count", "in", "kg (lb)"]
_TIMES = [
    lambda n: f"{n * 60}",
    lambda n: f"{n * 60.5}",
    lambda n: f"08:{n:02}",
    lambda n: f"8:{n:02}:07.25",
    lambda n: f"8:{n:02} PM",
    lambda n: f"2025-11-01T08:{n:02}:00+01:00",
    lambda n: f"{13 + n // 20}/11/2025 08:{n:02}",
]
_OPTIONS = [field for field in inspect.type_info(Traffic).fields if field.name in ("decimal", "slot", "class")]


def case(draw, folder):
    key, rows = draw.choice([_passenger_list, _survey, _matrix])(draw)
    traffic = {key: "t.csv"} | ({"per_hour": 60} if key == "matrix" else {})
    if draw.random() < 0.15:
        names = [name.lower() for name in rows[0]]
        by_place = {name: draw.choice([place, place, draw.choice(names), 9]) for place, name in enumerate(names, 1)}
        traffic["columns"], rows = draw.choice([names, by_place]), rows[draw.randrange(2) :]
    if draw.random() < 0.15:
        field = draw.choice(_OPTIONS)
        traffic[field.encode_name] = invented(draw, field.type, field.encode_name)
    for _ in range(draw.choice([0, 1, 1, 1, 2, 4])):
        _spoil(draw, rows)
    text = io.StringIO()
    csv.writer(text, delimiter=draw.choice(",,;\t|"), lineterminator=draw.choice(["\n", "\r\n", "\r"])).writerows(rows)
    content = text.getvalue().encode(draw.choice(["utf-8", "utf-8", "utf-8-sig", "utf-16", "cp1252"]), "replace")
    (folder / "t.csv").write_bytes(mutated_bytes(draw, content) if draw.random() < 0.2 else content)
    scenario = {"building": {"floors": 4}, "traffic": [traffic]}
    scenario |= draw.choice([{}, {}, {"start": "08:00"}, {"start": "2025-11-01 08:00"}])
    scenario |= {"duration": "1h"} if key == "matrix" or draw.random() < 0.2 else {}
    (folder / "s.json").write_text(json.dumps(scenario))
    return f"{key} {trio.run(opened, folder / 's.json')}"


def _passenger_list(draw):
    time, width = draw.choice(_TIMES), draw.randint(3, 6)
    rows = [["time", "origin", "destination", "weight", "class", "date"]]
    for n in range(draw.choice([1, 2, 6, 300])):
        rows.append([time(n % 60), *draw.sample("0123", 2), draw.choice(["75", "80.5", ""]), "staff", "2025-11-01"])
    return "file", [row[:width] for row in rows]


def _survey(draw):
    time = draw.choice([*_TIMES, lambda n: f"08:{n:02}-08:{n + 5:02}", lambda n: f"8:{n:02} to 8:{n + 5:02} am"])
    names = draw.choice([["count"], ["count", "end"], ["incoming", "outgoing"], ["interfloor", "count", "date"]])
    rows = [["time", *names]]
    for n in range(0, draw.choice([5, 10, 50]), 5):
        rows.append([time(n), *({"end": time(n + 5), "date": "1.11.2025"}.get(name, "4") for name in names)])
    return "survey", rows


def _matrix(draw):
    shares = {(a, b): "0" if a == b else draw.choice(["1", "2.5", "10%", "-", ""]) for a in "0123" for b in "0123"}
    if draw.random() < 0.5:
        return "matrix", [["origin", "destination", "trips"], *([*pair, share] for pair, share in shares.items())]
    return "matrix", [["From \\ To", *"0123"], *([a, *(shares[a, b] for b in "0123")] for a in "0123")]


def _spoil(draw, rows):
    row = draw.choice([draw.choice(rows), rows[min(1, len(rows) - 1)]])  # The first row decides how others are read.
    place, cell = draw.randrange(len(row) + 1), draw.choice([*_CELLS, draw.choice(_TIMES)(0)])
    match draw.randrange(9):
        case 0:
            rows[0][place : place + 1] = [draw.choice(_HEADINGS)]
        case 1:
            rows.insert(draw.randrange(len(rows)), draw.choice([[], [cell], list(row), [""] * 9]))
        case 2:
            del row[place:]
        case 3:
            del rows[draw.randint(1, 2) :]
        case 4:
            for each in rows[1:]:
                each[place : place + 1] = [cell]
        case 5:
            typed = "".join(row[place : place + 1]).encode(errors="replace")
            row[place : place + 1] = [mutated_bytes(draw, typed).decode(errors="replace")]
        case _:
            row[place : place + 1] = [cell]
