"""A conversation with a service of the case's own on loopback: odd bodies, queries and frames."""

import json
import logging
from logging.handlers import BufferingHandler
from urllib.parse import urlencode

import trio
from msgspec import inspect
from trio_websocket import ConnectionClosed, ConnectionRejected

from hoistway.actors.commands import AnyCommand
from hoistway.service import shapes
from tests.helpers import busy_traffic
from tests.serving import mounted
from tests.stress.inventing import invented
from tests.stress.mutation import TEXTS, mutated, mutated_bytes
from tests.stress.scenarios import odd_scenario

_BUILDING = busy_traffic("endless", jerk="inf")
_BODIES = {"riders": shapes.NewRider, "commands": AnyCommand, "clock": shapes.ClockChange}
_ROUNDS = 12


def case(draw, folder):
    logging.getLogger().addHandler(logged := BufferingHandler(capacity=10_000))
    try:
        return trio.run(_converse, draw)
    finally:
        # The server's own traceback says more than the 500 or the dropped connection that it led to.
        for record in logged.buffer:
            if record.exc_info:
                raise record.exc_info[1] from record.exc_info[1].__cause__


async def _converse(draw):
    talk = draw.choice([_start_runs, _send_requests, _send_frames, _dispatch])
    async with mounted(workers=1) as http:
        try:
            await talk(draw, http)
        except Exception:
            await trio.sleep(0.1)  # The server logs a fault only after it has answered.
            raise
        assert (await http.get("health")).status_code == 200
        for run in (await http.get("runs")).raise_for_status().json():
            # A remote dispatcher's bad answer rightly fails its own run.
            assert talk is _dispatch or "failed at" not in (run["error"] or ""), run["error"]
            assert (await http.delete(f"runs/{run['id']}")).status_code == 204
    return talk.__name__.strip("_").replace("_", " ")


async def _start_runs(draw, http):
    for _ in range(4):
        query = draw.choice([_query(draw, shapes.RunQuery) + "&live=true", *["live=true&pace=100&record=true"] * 2])
        query = "" if draw.random() < 0.03 else query  # Seldom a batch run, whose worker is slow to start.
        reply = _judged(await http.post(f"runs?{query}", content=_sent(draw, odd_scenario(draw))))
        if reply.is_success:
            for path in ("state", "measures", "drawing", "result", "trace"):
                _judged(await http.get(f"runs/{reply.json()['id']}/{path}"))


async def _send_requests(draw, http):
    run = await http.start(_BUILDING, live=True, pace=300, record=draw.random() < 0.5)
    for _ in range(_ROUNDS):
        path = draw.choice([*_BODIES, "commands"])
        _judged(await http.post(f"{run}/{path}", content=_sent(draw, _odd(draw, _BODIES[path]))))
        rider = f"riders/{draw.choice(['1', '0', '9' * 30, '9' * 5000])}"
        path = draw.choice(["state", "measures", rider, f"prediction?{_query(draw, shapes.PredictionQuery)}"])
        _judged(await http.get(f"{run}/{path}"))


async def _send_frames(draw, http):
    run = await http.start(_BUILDING, live=True, pace=300, record=draw.random() < 0.5)
    try:
        async with http.socket(f"{run}/messages?{_query(draw, shapes.MessagesQuery)}"):
            pass
    except ConnectionRejected as refusal:
        status = refusal.status_code
    else:
        status = None
    assert status is None or 400 <= status < 500, status
    async with http.socket(f"{run}/messages") as socket:
        for _ in range(_ROUNDS):
            spawn = invented(draw, inspect.type_info(shapes.NewRider)) | {"type": "Spawn"}
            await socket.send_message(_sent(draw, draw.choice([spawn, mutated(draw, spawn), _odd(draw, AnyCommand)])))
            while "messages" in (reply := json.loads(await socket.get_message())):
                pass
            assert reply.get("status", "running") == "running", reply


async def _dispatch(draw, http):
    fallback = draw.choice([{}, {"fallback": "etd"}])
    run = await http.start(_BUILDING, live=True, pace="max", remote=True, answer_limit=0.05, **fallback)
    async with http.socket(f"{run}/dispatcher") as socket:
        for _ in range(_ROUNDS):
            if "status" in (frame := json.loads(await socket.get_message())):
                break
            if "id" in frame:
                costs = {car["name"]: draw.random() for car in frame["cars"]}
                reply = {"id": frame["id"], "answer": draw.choice([costs, min(costs, key=costs.get), None])}
                try:
                    await socket.send_message(_sent(draw, mutated(draw, reply) if draw.random() < 0.5 else reply))
                except ConnectionClosed:
                    assert (await http.get(run)).json()["status"] == "failed"
                    break


def _odd(draw, kind):
    value = invented(draw, inspect.type_info(kind))
    return mutated(draw, value) if draw.random() < 0.5 else value


def _sent(draw, value):
    text = json.dumps(value)
    return mutated_bytes(draw, text.encode()) if draw.random() < 0.1 else text


def _query(draw, kind):
    given = invented(draw, inspect.type_info(kind))
    if draw.random() < 0.3:
        given[draw.choice([*kind.__struct_fields__, *TEXTS[:3]])] = draw.choice(TEXTS)
    return urlencode(given, doseq=True, errors="surrogatepass")


def _judged(reply):
    assert reply.status_code < 500, f"{reply.request.url.path:.100}: {reply.status_code}"
    assert reply.is_success or reply.json()["error"]
    return reply
