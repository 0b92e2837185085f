"""Stepping, saving, restoring and forking."""

import random
import sys

import pytest
import trio
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec import Struct

import hoistway
from hoistway import Arrival, commands, open_simulation, open_snapshot, open_trace
from hoistway.actors.messages import RidersAlighted
from hoistway.runtime import Actor, Message, on, subscribes
from tests.buildings import random_operation
from tests.helpers import ROOT, busy_traffic, plain

ONE = {"one": [Arrival(5, 3, 8)]}
RESTORE = """
import hoistway, sys, trio
async def main():
    async with hoistway.open_snapshot(sys.argv[1], trace=sys.argv[2]) as sim:
        print((await sim.finish()).to_json())
trio.run(main)
"""


async def test_stepping():
    async with open_simulation(plain(), sources=ONE) as sim:
        assert {each.type for each in await sim.step_instant()} == {"Started"}
        assert [((each := await sim.step()).type, each.time) for _ in range(2)] == [
            ("RiderDue", 5),
            ("RiderArrived", 5),
        ]
        assert (sim.state_of("stop:3").buttons[0].lit, sim.state_of("dispatcher:main").calls) == (True, {})
        assert (await sim.step_instant())[-1].type == "CarDeparted"
        with pytest.raises(ZeroDivisionError):
            await sim.step_until(lambda each: 1 / 0)
        found = await sim.step_until(lambda each: isinstance(each.message, RidersAlighted))
        assert (found.time, sim.now) == (35, 35)
        assert await sim.step_until(lambda each: False) is await sim.step() is None
        stepped = await sim.finish()
    assert stepped.journey.mean == 30


async def test_another_process_carries_on_with_the_same_trace_and_result(dispatcher, tmp_path):
    (tmp_path / "in.csv").write_text("time,from,to,class\n100,1,5,a\n299,2,9,a\n400,3,0,b\n")
    scenario = busy_traffic("10min", dispatcher=dispatcher, transfer_time=1.0) | {"warmup": 60}
    scenario["traffic"].append({"file": tmp_path / "in.csv"})
    async with open_simulation(scenario, trace=tmp_path / "whole") as sim:
        await sim.run_until(300)
        await sim.step_until(lambda each: each.type == "CarDeparted")
        await sim.save(tmp_path / "saved")
        saved_at, result = sim.now, await sim.finish()
    (tmp_path / "in.csv").unlink()
    words = [sys.executable, "-c", RESTORE, tmp_path / "saved", tmp_path / "rest"]
    assert (await trio.run_process(words, capture_stdout=True)).stdout.decode().strip() == result.to_json()
    rest = open_trace(tmp_path / "rest")
    whole, remaining = list(open_trace(tmp_path / "whole")), list(rest)
    assert remaining == whole[-len(remaining) :]
    assert whole[-len(remaining) - 1].time == saved_at
    assert ((await rest.replay_async()).same, rest.check()) == (True, [])


@settings(max_examples=20)
@given(seed=st.integers())
def test_a_fork_at_any_instant_ends_as_the_original_does(dispatcher, seed):
    scenario, _, trips = random_operation(draw := random.Random(seed), dispatcher)

    async def main():
        ours, theirs = [], []
        async with open_simulation(scenario, sources={"trips": iter(trips)}, observer=ours.append) as sim:
            await sim.run_until(draw.choice(trips).time + draw.choice([0, 1, 7]))
            ours.clear()
            async with sim.fork(observer=theirs.append) as fork:
                assert await fork.finish() == await sim.finish()
        assert ours == theirs

    trio.run(main)


async def test_what_if_a_car_failed_now():
    async with open_simulation(busy_traffic()) as sim:
        await sim.run_until(300)
        await sim.send(commands.StartIndependentService("main-3", at=310))
        async with sim.fork() as fork:
            await fork.send(commands.TakeOutOfService("main-1"))
            await fork.send(commands.SendCar("main-3", 9, at=320))
            failed = await fork.finish()
        await sim.send(commands.ReturnToService("main-3", at=310))
        result = await sim.finish()
    assert failed.counts == result.counts
    assert failed.wait.mean > 2 * result.wait.mean


class Tally(Struct):
    count: int = 0


class Count(Message, frozen=True):
    riders: int


class Counter(Actor):
    def __init__(self):
        self.state = Tally()

    @subscribes(RidersAlighted)
    def later(self, alighted):
        self.after(100, Count(len(alighted.rides)))

    @on(Count)
    def add(self, count):
        self.state.count += count.riders


class InTurn:
    def __init__(self):
        self.state = Tally()

    def __call__(self, call, cars):
        self.state.count += 1
        return cars[self.state.count % len(cars)].name


def trips():
    return {"mine": (Arrival(30 * n, n % 9 + 1, 0) for n in range(20))}


async def test_a_program_s_own_parts_are_saved_if_their_state_is_a_struct(tmp_path):
    async with open_simulation(plain(cars=3), sources=trips(), dispatcher=InTurn) as sim:
        sim.runtime.add("counter", Counter())
        await sim.run_until(320)
        await sim.save(tmp_path / "s")
        async with sim.fork() as fork:
            await fork.run_until(1000)
            assert (fork.state_of("counter").count, sim.state_of("counter").count < 9) == (20, True)
            result = await fork.finish()
        assert await sim.finish() == result
    own = {"sources": trips(), "dispatcher": InTurn, "actors": {"counter": Counter()}}
    for missing in own:
        with pytest.raises(hoistway.InputError, match=f"holds no code, so give {missing}= again"):
            async with open_snapshot(tmp_path / "s", **own | {missing: None}):
                pass
    async with open_snapshot(tmp_path / "s", **own, trace=tmp_path / "t") as sim:
        await sim.run_until(1000)
        assert (sim.state_of("counter").count, await sim.finish()) == (20, result)
    assert (await open_trace(tmp_path / "t").replay_async()).same


@pytest.mark.parametrize("state", [[], Tally(object())])
async def test_an_actor_that_cannot_be_saved_is_named(state, tmp_path):
    async with open_simulation(plain(), sources=ONE) as sim:
        sim.runtime.add("hoarder", Counter()).state = state
        with pytest.raises(hoistway.SnapshotError, match="hoarder cannot be saved"):
            await sim.save(tmp_path / "s")
        assert ((await sim.finish()).counts.delivered, list(tmp_path.iterdir())) == (1, [])


@pytest.mark.parametrize(
    ("spoil", "complaint"),
    [
        (lambda data: b"", "not a Hoistway snapshot"),
        (lambda data: data[:-9], "cut short"),
        (lambda data: data[:500] + bytes([data[500] ^ 1]) + data[501:], "damaged"),
        (lambda data: data.replace(b"snapshot 1", b"snapshot 2"), "has format 2, and this release reads up to 1"),
    ],
)
async def test_a_bad_file_gets_one_clear_message(tmp_path, spoil, complaint):
    async with open_simulation(busy_traffic()) as sim:
        await sim.save(path := tmp_path / "s")
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(hoistway.InputError, match=f"s: .*{complaint}"):
        async with open_snapshot(path):
            pass


async def test_format_1_still_opens():
    """It was saved at 60 s from the run that trace-1.jsonl records."""
    trace = open_trace(ROOT / "tests/data/formats/trace-1.jsonl")
    async with open_snapshot(ROOT / "tests/data/formats/snapshot-1") as sim:
        assert sim.now == 60
        assert (await sim.finish()).counts.delivered == trace.stats().by_type["RiderArrived"]
