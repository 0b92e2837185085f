"""A controller at the other end of a WebSocket. Start `hoistway serve`, and then:

python examples/remote_dispatcher.py [http://127.0.0.1:8000]

It needs httpx and trio-websocket.
"""

import json
import sys

import httpx
import trio
from trio_websocket import open_websocket_url

SCENARIO = {"duration": "20min", "building": {"floors": 10}, "traffic": [{"pattern": "mixed", "per_hour": 600}]}


def choose(call, cars):
    able = [car for car in cars if car["can_serve"]]
    return min(able, key=lambda car: car["estimated_wait"] + 6 * len(car["car_calls"]))["name"]


async def main(address):
    async with httpx.AsyncClient(base_url=address, trust_env=False) as http:
        created = await http.post("/runs", params={"live": True, "remote": True, "pace": "max"}, json=SCENARIO)
        run = f"/runs/{created.raise_for_status().json()['id']}"
        async with open_websocket_url(f"{address.replace('http', 'ws', 1)}{run}/dispatcher") as socket:
            while "status" not in (frame := json.loads(await socket.get_message())):
                if "error" in frame:
                    sys.exit(frame["error"])
                await socket.send_message(
                    json.dumps({"id": frame["id"], "answer": choose(frame["call"], frame["cars"])})
                )
        result = (await http.get(f"{run}/result")).raise_for_status().json()
    print(f"{result['riders']['delivered']} riders, mean wait {result['wait']['mean']:.1f} s")


if __name__ == "__main__":
    trio.run(main, sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8000")
