"""A program's own async sources, dispatchers and actors, under trio and under asyncio."""

import asyncio
import random
import threading

import pytest
import trio

import hoistway
from hoistway import Arrival, Later, aio, open_simulation, open_trace
from hoistway.actors.messages import RidersAlighted
from hoistway.runtime import Actor, Started, on, subscribes
from tests.helpers import busy_traffic, mirror_of_nearest_car, plain

SHORT = busy_traffic("4min")
ONE = {"one": [Arrival(0, 3, 8)]}


def tasks():
    def below(task):
        return 1 + sum(below(child) for nursery in task.child_nurseries for child in nursery.child_tasks)

    return below(trio.lowlevel.current_root_task())


def test_real_delays_change_nothing(tmp_path):
    arrivals = list(hoistway.sources_of(SHORT)["mixed"].until(240))

    async def source():
        for arrival in arrivals:
            await trio.sleep(random.random() / 1000)
            yield arrival

    async def dispatcher(call, cars):
        await trio.sleep(random.random() / 1000)
        return mirror_of_nearest_car(call, cars)

    result = hoistway.run(SHORT | {"traffic": []}, sources={"s": source()}, dispatcher=dispatcher, trace=tmp_path / "t")
    assert result == hoistway.run(SHORT, dispatcher="nearest_car")
    assert open_trace(tmp_path / "t").replay().same


def test_a_source_and_a_dispatcher_can_let_virtual_time_pass(tmp_path):
    async def source():
        yield Later(7)
        yield Arrival(7, 0, 1)

    async def thinks_for_three_seconds(call, cars):
        return Later(3) if call.now == call.since else cars[0].name

    result = hoistway.run(plain(), sources={"s": source()}, dispatcher=thinks_for_three_seconds, trace=tmp_path / "t")
    assert (result.riders["arrived"][0], result.wait.mean) == (7, 3)
    assert open_trace(tmp_path / "t").replay().same


def test_a_dispatcher_that_puts_a_call_off_for_ever_does_not_hang_the_run():
    with pytest.raises(hoistway.SimulationError, match="put off the call at '3'"):
        hoistway.run(plain(), sources=ONE, dispatcher=lambda call, cars: Later(1))


class Cleaner(Actor):
    def __init__(self):
        self.log = []

    @on(Started)
    async def rounds(self, _):
        for _ in range(3):
            await self.sleep(20)
            await trio.sleep(0.001)
            self.log.append(self.now)
            self.send("operator", hoistway.commands.HoldDoors("main-1", 0.0))

    @subscribes(RidersAlighted)
    async def greet(self, alighted):
        self.log.append(alighted.stop)


async def test_an_actor_sleeps_in_virtual_time_and_hears_messages_meanwhile(tmp_path):
    async with open_simulation(plain(), sources=ONE, trace=tmp_path / "t") as sim:
        cleaner = sim.runtime.add("cleaner", Cleaner())
        await sim.run_until(50)
        with pytest.raises(hoistway.SnapshotError, match="cleaner cannot be saved while it sleeps"):
            await sim.save(tmp_path / "s")
        await sim.run_until(100)
    assert cleaner.log == [20, "8", 40, 60]
    assert (await open_trace(tmp_path / "t").replay_async()).same


async def never(*_):
    await trio.sleep_forever()


async def never_a_rider():
    yield await never()


class Stuck(Actor):
    @on(Started)
    async def start(self, _):
        await never()


@pytest.mark.parametrize("who", ["dispatcher:main", "source:slow", "stuck"])
async def test_code_that_does_not_answer_is_named(autojump_clock, who):
    own = {"dispatcher:main": {"dispatcher": never}, "source:slow": {"sources": {"slow": never_a_rider()}}}.get(who, {})
    with pytest.raises(hoistway.SimulationError, match=f"^{who} failed at .* 5 s of real time"):  # noqa: PT012
        async with open_simulation(SHORT, answer_limit=5, **own) as sim:
            if not own:
                sim.runtime.add("stuck", Stuck())
            await sim.finish()
    assert trio.current_time() == 5


async def test_a_fallback_answers_instead_and_shows_in_the_result(autojump_clock, tmp_path, dispatcher):
    asked = []

    async def slow_at_the_lobby(call, cars):
        asked.append(call.stop)
        return await never() if call.stop == "0" else mirror_of_nearest_car(call, cars)

    async with open_simulation(SHORT, dispatcher=slow_at_the_lobby, fallback=dispatcher, trace=tmp_path / "t") as sim:
        result = await sim.finish()
    assert (result.fallbacks, result.counts.unserved) == ({"main": asked.count("0")}, 0)
    assert f'"fallbacks":{{"main":{asked.count("0")}}}' in result.to_json()
    assert (await open_trace(tmp_path / "t").replay_async()).same


async def test_cancellation_is_prompt_and_leaves_no_task_or_generator(autojump_clock):
    before, closed = tasks(), []

    async def source():
        try:
            yield Arrival(0, 1, 2)
            yield Arrival(9, 1, 2)
        finally:
            closed.append(True)

    with trio.move_on_after(1):
        async with open_simulation(plain(), dispatcher=never, sources={"s": source()}) as sim:
            await sim.finish()
    assert (trio.current_time(), tasks(), closed) == (1, before, [True])


async def test_an_error_in_a_handler_s_own_nursery_is_a_plain_exception():
    async def fails():
        raise ConnectionError("no route")

    async def dispatcher(call, cars):
        async with trio.open_nursery() as nursery:
            nursery.start_soon(fails)

    with pytest.raises(hoistway.SimulationError, match="ConnectionError: no route") as caught:
        async with open_simulation(SHORT, dispatcher=dispatcher) as sim:
            await sim.finish()
    assert isinstance(caught.value.__cause__, ConnectionError)


def test_from_asyncio_with_code_that_awaits_asyncio():
    async def dispatcher(call, cars):
        await asyncio.sleep(0)
        return mirror_of_nearest_car(call, cars)

    async def source():
        await asyncio.sleep(0)
        yield Arrival(10, 9, 0)

    async def main():
        async with aio.open_simulation(SHORT, dispatcher=dispatcher, sources={"s": source()}) as sim:
            with pytest.raises(hoistway.InputError, match="unknown stop"):
                await sim.spawn(0, 99)
            async with await sim.subscribe("RiderArrived", buffer=2) as feed:
                finishing = asyncio.create_task(sim.finish())
                await asyncio.sleep(0.05)
                assert sim.now < 60
                return [each.message.rider.id async for each in feed], await finishing

    riders, result = asyncio.run(main())
    assert result == hoistway.run(SHORT, dispatcher="nearest_car", sources={"s": [Arrival(10, 9, 0)]})
    assert riders == result.riders["rider"].tolist()


def test_asyncio_passes_cancellation_on_and_leaves_no_thread():
    async def main():
        before = set(threading.enumerate())
        async with aio.open_simulation(busy_traffic("endless")) as sim:
            with pytest.raises(TimeoutError):
                await asyncio.wait_for(sim.run(), 0.05)
            await sim.cars()
            stopped_at = sim.now
            await asyncio.sleep(0.05)
            assert sim.now == stopped_at > 0
            (thread,) = set(threading.enumerate()) - before
        thread.join(5)
        assert not thread.is_alive()
        with pytest.raises(hoistway.InputError, match="building"):
            await aio.open_simulation({})

    asyncio.run(main())


def test_as_in_a_notebook_where_a_loop_is_running_and_no_block_spans_the_cells():
    async def cells():
        sim = await aio.open_simulation(SHORT)
        await sim.run_until(100)
        async with sim.fork() as fork:
            assert await fork.finish() == hoistway.run(SHORT)
        await sim.aclose()
        with pytest.raises(RuntimeError, match="has finished"):
            await sim.cars()

    asyncio.run(cells())
