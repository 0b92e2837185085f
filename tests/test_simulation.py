import math
import os
import pickle

import numpy as np
import pytest
import trio

import hoistway
from hoistway.runtime import Actor, Message, Started, on
from tests.helpers import EXAMPLES, Run, plain

BUSY = {"duration": 600, "traffic": [{"per_hour": 900}, {"pattern": "up_peak", "per_hour": 400, "class": "guest"}]}


async def finished(scenario, **options):
    async with hoistway.open_simulation(scenario, **options) as sim:
        return await sim.finish()


async def test_both_hostings_give_the_same_trace_and_result(dispatcher):
    scenario, inline, hosted = plain(top=BUSY, cars=3, transfer_time=1, dispatcher=dispatcher), [], []
    first = await finished(scenario, observer=inline.append)
    second = await finished(scenario, observer=hosted.append, own_tasks=True)
    assert len(inline) > 3000
    assert inline == hosted
    assert first == second
    assert first.to_json() == second.to_json()


def test_separate_processes_give_the_same_bytes(command, tmp_path):
    def output(hash_seed, *more):
        env = os.environ | {"PYTHONHASHSEED": hash_seed}
        done = command("run", EXAMPLES / "office.toml", "--json", "--riders", "out.csv", *more, env=env)
        assert done.returncode == 0
        return done.stdout, (tmp_path / "out.csv").read_bytes()

    first = output("1")
    assert first == output("2") != output("2", "--seed", "2")
    assert first[0] == hoistway.run(EXAMPLES / "office.toml").to_json() + "\n"


async def test_neighbours_and_pauses_change_nothing():
    results = {}

    async def in_steps(seed):
        async with hoistway.open_simulation(plain(top=BUSY, cars=3), seed=seed) as sim:
            for second in range(0, 600, 7):
                await sim.run_until(second)
            results[seed] = await sim.finish()

    async with trio.open_nursery() as nursery:
        for seed in range(3):
            nursery.start_soon(in_steps, seed)
    assert results == {seed: await finished(plain(top=BUSY, cars=3), seed=seed) for seed in range(3)}


async def test_spawning():
    async with hoistway.open_simulation(plain(top={"duration": 10})) as sim:
        await sim.run_until(600)
        with pytest.raises(hoistway.InputError, match="unknown stop '12'"):
            await sim.spawn("0", "12")
        assert await sim.spawn("0", 3, weight=20, rider_class="robot") == 1
        result = await sim.finish()
        assert await sim.finish() is result
        with pytest.raises(RuntimeError, match="finished"):
            await sim.spawn(0, 1)
    row = [result.riders[column][0] for column in ("arrived", "alighted", "weight", "class", "leg")]
    assert row == [600, 618, 20, "robot", 1]


async def test_an_error_in_the_block_comes_out_plain():
    with pytest.raises(KeyError):
        async with hoistway.open_simulation(plain(), own_tasks=True):
            raise KeyError


def test_measures_leave_out_warmup_and_cooldown_but_counts_do_not():
    window = {"duration": 1000, "warmup": 200, "cooldown": 200}
    result = Run(plain(top=window), [(100, 0, 1), (200, 2, 3), (500, 9, 7), (600, 3, 3), (800, 0, 1)]).result
    assert (result.counts.arrived, result.counts.delivered, result.counts.unserved) == (5, 4, 1)
    assert (result.wait.count, result.wait.mean, result.wait.p90, result.wait.max) == (2, 9, 13, 14)
    assert (result.transit.mean, result.time_to_destination.mean, result.journey.mean) == (13, 22, 24)
    assert math.isnan(result.riders["boarded"][3])
    assert isinstance(result.riders["car"], np.ndarray)


def test_an_empty_building_sends_no_messages_and_measures_nothing():
    run = Run(plain(top={"duration": "365d"}), [])
    assert {type(delivery.message).__name__ for delivery in run.log} == {"Started"}
    assert (run.result.wait.mean, run.result.counts.arrived, run.legs) == (None, 0, [])


def test_a_result_can_be_sent_to_another_process():
    result = hoistway.run(plain(top=BUSY, cars=3))
    assert pickle.loads(pickle.dumps(result)) == result


async def test_run_until_reads_the_clock_and_names_a_bad_time():
    async with hoistway.open_simulation(plain(top={"start": "08:00"})) as sim:
        await sim.run_until("08:30")
        with pytest.raises(hoistway.InputError, match="run_until: cannot run until 5"):
            await sim.run_until(5)
        assert sim.now == 1800


class Tick(Message, frozen=True):
    pass


class Sampler(Actor):
    ticks = 0

    @on(Started, Tick)
    def tick(self, _):
        self.ticks += 1
        self.after(60, Tick())


async def test_a_user_s_repeating_timer_does_not_keep_the_run_going():
    async with hoistway.open_simulation(plain(top=BUSY, cars=4)) as sim:
        sampler = sim.runtime.add("sampler", Sampler())
        result = await sim.finish()
    assert result == await finished(plain(top=BUSY, cars=4))
    assert result.ended // 60 < sampler.ticks < result.ended // 60 + 4


async def test_an_actor_that_waits_for_its_own_simulation_gets_an_error():
    class Meddler(Actor):
        @on(Started)
        async def meddle(self, _):
            await sim.spawn(0, 1)

    async with hoistway.open_simulation(plain()) as sim:
        sim.runtime.add("meddler", Meddler())
        with pytest.raises(hoistway.SimulationError, match="waiting for this actor"):
            await sim.finish()
