"""A real server on loopback, with real HTTP and WebSocket clients."""

import gc
import json
import os
import random
import signal
import subprocess
import sys
from functools import partial
from types import SimpleNamespace

import httpx
import jsonschema
import pytest
import trio
from openapi_spec_validator import validate

import hoistway
from hoistway.service import open_service
from tests.helpers import EXAMPLES, busy_traffic, mirror_of_nearest_car, plain
from tests.serving import Client, mounted

SHORT, LONG, EMPTY = busy_traffic("5min", jerk="inf"), busy_traffic("900h", jerk="inf"), plain(jerk="inf")
TOKEN = "0123456789abcdef"
# The client libraries leave a socket or a generator for the collector when a server refuses them.
pytestmark = pytest.mark.filterwarnings("ignore::ResourceWarning")


@pytest.fixture(scope="module", autouse=True)
def keep_collections_short():
    gc.freeze()
    yield
    gc.unfreeze()


@pytest.fixture(autouse=True)
def collect_it_here():
    yield
    gc.collect()


def start(*options, **environment):
    words = [sys.executable, "-m", "hoistway", "serve", "--port", "0", *options]
    process = subprocess.Popen(words, stderr=subprocess.PIPE, text=True, env=os.environ | environment)
    return process, process.stderr.readline().split()[-1]


@pytest.fixture(scope="module")
def address():
    process, address = start("--workers", "2")
    with process:
        yield address
        process.terminate()
        log = process.communicate(timeout=20)[1]
        assert (log, process.returncode) == ("", 0), log


@pytest.fixture
async def http(address):
    async with Client(address) as client:
        yield client


async def solo(scenario, **options):
    return (await trio.to_thread.run_sync(partial(hoistway.run, scenario, **options))).to_json()


async def deaf_client(http, path):
    """Opens a WebSocket, and then reads nothing."""
    url = http.base_url
    stream = await trio.open_tcp_stream(url.host, url.port)
    headers = f"Host: {url.host}", "Upgrade: websocket", "Connection: Upgrade", "Sec-WebSocket-Version: 13"
    lines = f"GET {url.path}{path} HTTP/1.1", *headers, f"Sec-WebSocket-Key: {'A' * 22}==", "", ""
    await stream.send_all("\r\n".join(lines).encode())
    assert b" 101 " in await stream.receive_some()
    return stream


async def frames(socket):
    received = [json.loads(await socket.get_message())]
    while "status" not in received[-1] or received[-1]["status"] == "running":
        received.append(json.loads(await socket.get_message()))
    return received


async def test_a_batch_run_from_start_to_deletion(http):
    assert (await http.get("health")).json()["status"] == "ok"
    run = await http.start(SHORT)
    assert await http.result(run) == await solo(SHORT)
    assert run in [f"runs/{each['id']}" for each in (await http.get("runs")).json()]
    assert (await http.post(f"{run}/riders", json={"origin": 0, "destination": 1})).status_code == 409
    assert [(await http.delete(run)).status_code, (await http.get(run)).status_code] == [204, 404]


async def test_cancelling_one_run_harms_no_other(http):
    long, short = await http.start(LONG), await http.start(SHORT)
    assert (await http.get(f"{long}/result")).status_code == 409
    assert (await http.post(f"{long}/cancel")).json()["status"] == "cancelled"
    assert await http.result(short) == await solo(SHORT)


async def test_a_remote_mirror_of_nearest_car_under_random_delay_gives_the_identical_result(http):
    scenario = busy_traffic("8min", jerk="inf", capacity_persons=5)
    run = await http.start(scenario, live=True, remote=True, pace="max")
    for most in (20, 10**6):  # It drops the connection once, with a question open.
        async with http.socket(f"{run}/dispatcher") as socket:
            assert await http.refused(f"{run}/dispatcher") == 409
            while "call" in (asked := json.loads(await socket.get_message())) and asked["id"] < most:
                await trio.sleep(random.random() / 500)
                costs = mirror_of_nearest_car(
                    SimpleNamespace(**asked["call"]), [SimpleNamespace(**car) for car in asked["cars"]]
                )
                await socket.send_message(json.dumps({"id": asked["id"], "answer": costs}))
        await trio.sleep(0.05)
    assert await http.result(run) == await solo(scenario, dispatcher="nearest_car")


@pytest.mark.parametrize("fallback", [{}, {"fallback": "etd"}])
async def test_a_controller_that_vanishes_fails_its_own_run_or_is_stood_in_for(http, fallback):
    run = await http.start(SHORT, live=True, remote=True, pace="max", answer_limit=0.002, **fallback)
    async with http.socket(f"{run}/dispatcher") as socket:
        await socket.get_message()
    if fallback:
        assert json.loads(await http.result(run))["fallbacks"]["main"] > 20
    else:
        assert "no answer came in 0.002 s" in (await http.ending(run))["error"]


async def test_a_controller_may_look_at_the_building_before_it_answers(http):
    run = await http.start(SHORT, live=True, remote=True, pace="max")
    async with http.socket(f"{run}/dispatcher") as socket:
        call = json.loads(await socket.get_message())["call"]
        assert (await http.get(f"{run}/state")).json()["now"] == call["now"]
        await socket.send_message(json.dumps({"id": 7, "answer": None}))
        assert json.loads(await socket.get_message()) == {"error": "question 7 is not the open one"}
    await http.delete(run)


async def test_the_example_controller(address):
    done = await trio.run_process([sys.executable, EXAMPLES / "remote_dispatcher.py", address], capture_stdout=True)
    assert int(done.stdout.split()[0]) > 150


async def test_a_live_run_takes_input_streams_its_messages_and_replays(http, tmp_path):
    run = await http.start(EMPTY, live=True, paused=True, record=True)
    async with http.socket(f"{run}/messages?hold=true") as socket:
        assert (await http.post(f"{run}/riders", json={"origin": 3, "destination": 8})).json()["rider"] == 1
        assert (await http.get(f"{run}/prediction", params={"car": "main-1", "stop": 3})).json() == {"time": 8}
        assert (await http.get(f"{run}/state")).json()["queues"]["3"]["up"] == 1
        await http.post(f"{run}/clock", json={"pace": 2000, "paused": False})
        while not (outcome := (await http.get(f"{run}/riders/1")).json()["outcome"]):
            await trio.sleep(0.01)
        assert (outcome["journey"], (await http.get(f"{run}/measures")).json()["measures"]["wait"]["mean"]) == (30, 8)
        await http.post(f"{run}/commands", json={"type": "ChangeCar", "car": "main-1", "speed": 1})
        for frame in ({"type": "Spawn", "origin": 1, "destination": 0}, {"type": "HoldDors"}):
            await socket.send_message(json.dumps(frame))
        await trio.sleep(0.1)
        await http.post(f"{run}/finish")
        received = await frames(socket)
    spawned, slip, ended = [frame for frame in received if "messages" not in frame]
    assert (spawned["rider"], "did you mean 'HoldDoors'" in slip["error"], ended["status"]) == (2, True, "done")
    assert (await http.get(f"{run}/riders/1")).json()["outcome"] == outcome
    (tmp_path / "t").write_bytes((await http.get(f"{run}/trace")).content)
    trace = hoistway.open_trace(tmp_path / "t")
    streamed = [(each["seq"], each["type"]) for frame in received for each in frame.get("messages", ())]
    assert streamed == [(each.seq, each.type) for each in trace]
    assert (await trace.replay_async()).same


@pytest.mark.parametrize("hold", ["true", "false"])
async def test_a_client_that_stops_reading_harms_no_other(hold):
    async with mounted(client_seconds=0.2, buffer=500) as http:
        run = await http.start(busy_traffic("3h", jerk="inf"), live=True, paused=True)
        async with await deaf_client(http, f"{run}/messages?hold={hold}"):
            async with http.socket(f"{run}/messages?type=RiderArrived&hold=true") as socket:
                await http.post(f"{run}/finish")
                arrivals = sum(len(frame.get("messages", ())) for frame in await frames(socket))
            assert arrivals == json.loads(await http.result(run))["riders"]["arrived"]


@pytest.mark.parametrize(
    ("body", "query", "status", "words"),
    [
        (b"{", "", 400, "not valid JSON"),
        (b"[" * 10**5, "", 400, "not valid JSON"),
        (b" " * 6_000_000, "", 413, "larger than 5,000,000"),
        ({"building": {"floors": "x"}}, "", 422, "building.floors: must be a whole number"),
        ({"building": {"floors": 5}, "name": "\ud800"}, "", 422, ""),
        (EMPTY | {"groups": [{"speeed": 1}]}, "", 422, "groups[0]: unknown key 'speeed'"),
        (EMPTY | {"traffic": [{"file": __file__}]}, "", 422, "cannot name a file"),
        (SHORT | {"traffic": [{"survey": __file__}]}, "", 422, "cannot name a file"),
        (SHORT | {"traffic": [{"schedule": [{"from": 0, "to": 9, "matrix": __file__}]}]}, "", 422, "cannot name"),
        (EMPTY | {"groups": [{"dispatcher": f"{__file__}:start"}]}, "live=true", 422, "cannot name a file or code"),
        (
            EMPTY | {"events": [{"type": "SwitchDispatcher", "at": 0, "group": "main", "dispatcher": "a.py:b"}]},
            "",
            422,
            "unknown dispatcher",
        ),
        (plain(251, jerk=1), "", 422, "stops come to 251"),
        (busy_traffic("2000h", jerk=1), "", 422, "riders come to 1,800,000"),
        (busy_traffic("endless", jerk=1), "", 422, "can only be run live"),
        (EMPTY, "live=true&pace=fast", 422, "pace"),
        (EMPTY, "live=true&remote=true&fallback=edt", 422, "fallback: unknown dispatcher"),
        (EMPTY, "pace=2", 422, "add live=true"),
    ],
    ids=lambda value: str(value)[:20],
)
async def test_a_bad_request_gets_a_4xx_that_names_the_cause(http, body, query, status, words):
    before = len((await http.get("runs")).json())
    response = await http.post(f"runs?{query}", content=body if isinstance(body, bytes) else json.dumps(body))
    assert (response.status_code, len((await http.get("runs")).json())) == (status, before)
    assert words in response.json()["error"]


async def test_limits_on_runs_work_and_what_is_kept():
    limits = {
        "live_runs": 1,
        "batch_runs": 1,
        "kept_runs": 2,
        "subscribers": 1,
        "riders_inside": 500,
        "batch_seconds": 0.1,
    }
    async with mounted(**limits) as http:
        flood = EMPTY | {"duration": "endless", "traffic": [{"per_hour": 20_000}]}
        live, batch = await http.start(flood, live=True, pace=10_000, paused=True), await http.start(LONG)
        assert [(await http.post("runs", json=SHORT, params={"live": each})).status_code for each in (1, 0)] == [
            429
        ] * 2
        async with http.socket(f"{live}/messages"):
            assert await http.refused(f"{live}/messages") == 429
        await http.post(f"{live}/clock", json={"paused": False})
        assert "more than 500 riders were inside" in (await http.ending(live))["error"]
        assert "took more than 0.1 s" in (await http.ending(batch))["error"]
        await http.result(await http.start(SHORT, live=True, pace="max"))
        assert [(await http.get(run)).status_code for run in (live, batch)] == [404, 200]


async def test_a_web_page_from_elsewhere_cannot_drive_it(http, address):
    run = await http.start(EMPTY, live=True)
    for headers, status in (
        ({"Origin": "https://elsewhere.example"}, 403),
        ({"Origin": "null"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Host": "rebound.example", "Origin": "http://rebound.example"}, 403),
        ({"Origin": address}, 200),
    ):
        assert (await http.post(f"{run}/clock", json={}, headers=headers)).status_code == status
    assert await http.refused(f"{run}/messages", extra_headers=[("Origin", "https://elsewhere.example")]) == 403


async def test_a_token_and_an_allowed_page():
    async with mounted(token=TOKEN, origins=("http://localhost:5173",)) as http:
        assert [(await http.get(path)).status_code for path in ("health", "runs", f"runs?token={TOKEN}")] == [
            200,
            401,
            401,
        ]
        http.headers["Authorization"] = f"Bearer {TOKEN}"
        run = await http.start(EMPTY, live=True)
        allowed = await http.get(run, headers={"Origin": "http://localhost:5173"})
        assert (allowed.status_code, allowed.headers["access-control-allow-origin"]) == (200, "http://localhost:5173")
        assert await http.refused(f"{run}/messages?token=wrong") == 401
        async with http.socket(f"{run}/messages?token={TOKEN}"):
            pass


async def test_without_a_token_other_machines_are_refused(command):
    done = command("serve", "--host", "0.0.0.0")
    assert (done.returncode, "needs a token" in done.stderr) == (2, True)
    async with open_service() as app:
        pretended = httpx.ASGITransport(app, client=("192.0.2.7", 1))
        async with httpx.AsyncClient(transport=pretended, base_url="http://localhost") as client:
            assert (await client.get("/runs")).status_code == 403


async def test_the_openapi_document_is_valid_and_true(http):
    document = (await http.get("openapi.json")).json()
    validate(document)
    result = document["paths"]["/runs/{run}/result"]["get"]["responses"]["200"]["content"]["application/json"]["schema"]
    jsonschema.validate(json.loads(await http.result(await http.start(SHORT))), document | result)


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
async def test_sigterm_ends_runs_clients_and_workers():
    process, address = start()
    with process:
        async with Client(address) as http:
            await http.start(LONG)
            deaf = await deaf_client(http, f"{await http.start(LONG, live=True, pace='max')}/messages")
            async with http.socket(f"{await http.start(EMPTY, live=True)}/messages") as socket:
                await trio.sleep(0.7)
                children = [
                    await each.read_text() for each in await trio.Path(f"/proc/{process.pid}/task").glob("*/children")
                ]
                for _ in range(3):
                    process.send_signal(signal.SIGTERM)
                    await trio.sleep(0.001)
                assert (await frames(socket))[-1]["status"] == "cancelled"
        log = process.communicate(timeout=20)[1]
        assert (log, process.returncode) == ("", 0), log
    await deaf.aclose()
    assert not await trio.Path(f"/proc/{int(''.join(children))}").exists()


async def test_a_rider_s_number_of_thousands_of_digits_is_refused(http):
    assert (await http.get(f"runs/any/riders/{'9' * 5000}")).status_code == 414


@pytest.mark.parametrize(("run", "size", "status"), [(None, 30_000, 413), ("runs/none", 10_000, 404)])
async def test_after_a_refusal_the_connection_is_either_fit_for_use_or_said_to_be_closed(http, run, size, status):
    async def slowly():
        yield b" " * (size - 1)
        await trio.sleep(0.05)
        yield b" "

    run = run or await http.start(EMPTY, live=True)
    refusal = await http.post(f"{run}/riders", content=slowly(), headers={"Content-Length": str(size)})
    following = await http.get("health")
    assert (refusal.status_code, following.status_code) == (status, 200)
    same_connection = refusal.extensions["network_stream"] is following.extensions["network_stream"]
    assert same_connection != (refusal.headers.get("connection") == "close")


async def test_clients_that_close_as_their_run_ends_do_not_bring_the_server_down(http):
    """The module's fixture also holds the server to an empty log."""

    async def leave_on_the_status(run, task_status):
        async with http.socket(f"{run}/messages") as socket:
            task_status.started()
            while "status" not in json.loads(await socket.get_message()):
                pass

    # A run that goes flat out slows each of the server's steps, so that a client's close can come between any two.
    busy = await http.start(EMPTY | {"duration": "endless", "traffic": [{"per_hour": 100}]}, live=True, pace="max")
    for _ in range(3):
        run = await http.start(EMPTY, live=True)
        async with trio.open_nursery() as nursery:
            for _ in range(8):
                await nursery.start(leave_on_the_status, run)
            await http.post(f"{run}/cancel")
    assert (await http.delete(busy)).status_code == 204
