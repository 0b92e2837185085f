"""How a simulation shares an event loop, and how the service answers under load."""

import json
import time
from functools import partial

import httpx
import trio
from trio_websocket import open_websocket_url

import hoistway
from benchmarks.timing import serving, show_spread

OFFICE = {
    "building": {"floors": 20},
    "groups": [{"cars": 8, "speed": 3.5}],
    "traffic": [{"pattern": "mixed", "per_hour": 1200}],
}
ENDLESS = OFFICE | {"duration": "endless"}


async def heartbeat():
    late = []
    async with hoistway.open_simulation(ENDLESS) as sim, trio.open_nursery() as nursery:
        nursery.start_soon(sim.run)
        for _ in range(2000):
            await trio.sleep_until(due := trio.current_time() + 0.001)
            late.append(trio.current_time() - due)
        nursery.cancel_scope.cancel()
    show_spread("a 1 ms heartbeat is late by", late)


async def many_live(count=200, seconds=30):
    late, go = [], trio.Event()

    async def building(seed, task_status):
        async with hoistway.open_simulation(ENDLESS, seed=seed) as sim:
            await sim.run_until(300)
            task_status.started()
            await go.wait()
            start = trio.current_time() - 300
            sim.set_pace(1)
            sim.runtime.watch(
                lambda each: each.sender == "clock" or late.append(trio.current_time() - start - each.time)
            )
            await sim.run_until(300 + seconds)

    async with trio.open_nursery() as nursery:
        for seed in range(count):
            await nursery.start(building, seed)
        go.set()
    show_spread(f"{count} live buildings' messages are late by", late)


async def subscriber():
    async with hoistway.open_simulation(OFFICE | {"duration": "20h"}) as sim, trio.open_nursery() as nursery:
        feed, start = sim.subscribe(), time.perf_counter()
        nursery.start_soon(sim.finish)
        count = sum([1 async for _ in feed])
    print(f"a subscriber in process: {count / (time.perf_counter() - start):,.0f} messages a second")


async def service(address):
    async with httpx.AsyncClient(base_url=address, trust_env=False) as http:

        async def start(scenario, **query):
            return f"/runs/{(await http.post('/runs', json=scenario, params=query)).raise_for_status().json()['id']}"

        run, count = await start(OFFICE | {"duration": "10h"}, live=True, paused=True), 0
        async with open_websocket_url(f"ws{address[4:]}{run}/messages?hold=true") as socket:
            began = time.perf_counter()
            await http.post(f"{run}/finish")
            while "messages" in (frame := json.loads(await socket.get_message())):
                count += len(frame["messages"])
        print(f"a subscriber over WebSocket: {count / (time.perf_counter() - began):,.0f} messages a second")

        for load, begin in (
            ("4 batch runs", partial(start, OFFICE | {"duration": "800h"})),
            ("those and 4 live runs flat out", partial(start, ENDLESS, live=True, pace="max")),
        ):
            for _ in range(4):
                await begin()
            answers = []
            for _ in range(200):
                await trio.sleep(0.02)
                answers.append((await http.get("/health")).elapsed.total_seconds())
            show_spread(f"/health during {load}", answers)


if __name__ == "__main__":
    for measure in (heartbeat, subscriber, many_live):
        trio.run(measure)
    with serving("serve", "--port", "0") as address:
        trio.run(service, address)
