"""A simulation inside a trio program."""

import gc
import math
import tracemalloc
from itertools import pairwise

import pytest
import trio
import trio.testing

import hoistway
from hoistway import Arrival, commands, open_simulation, open_trace
from hoistway.actors.messages import CarOpened
from tests.helpers import busy_traffic, plain

ENDLESS = busy_traffic("endless")


async def test_a_rider_s_outcome_across_a_change_of_car():
    scenario = plain(name="low", serves=["0..4"])
    scenario["groups"].append(scenario["groups"][0] | {"name": "high", "serves": ["4..9"]})
    async with open_simulation(scenario) as sim:
        # Each leg is a visit of 8 s and a flight of 10 s. Between them are 2 s to get out and a walk of 10 s.
        rider = await sim.spawn(0, 8)
        assert sim.outcome_nowait(rider) is None
        assert await sim.outcome(rider) == hoistway.Outcome(1, "delivered", "", ["low-1", "high-1"], 0, 0, 36, 50)
        assert (sim.now, sim.riders_inside) == (50, 0)
        assert (await sim.outcome(await sim.spawn(3, 3))).reason == "same_stop"
        with pytest.raises(hoistway.InputError, match="rider 9 is not among"):
            await sim.outcome(9)


async def test_buttons_with_nobody_behind_them(dispatcher):
    async with open_simulation(plain(dispatcher=dispatcher)) as sim:
        openings = sim.subscribe(CarOpened)
        await sim.send(commands.PressHallButton(3, "up"))
        assert (await sim.queues())["3"] == hoistway.QueueNow(0, 0, 0, up_lit=True, down_lit=False)
        await sim.run_until(9)
        assert not (await sim.queues())["3"].up_lit
        await sim.send(commands.PressCarButton("main-1", 7))
        with pytest.raises(hoistway.InputError, match="no car goes up from '9'"):
            await sim.send(commands.PressHallButton(9, "up"))
        assert (await sim.finish()).counts.arrived == 0
    assert [(each.time, each.message.stop) async for each in openings] == [(8, "3"), (26, "7")]


async def test_what_can_be_seen_of_a_car():
    async with open_simulation(plain()) as sim:
        await sim.spawn(0, 5)
        await sim.spawn(9, 0)
        seen = []
        for moment in (1, 3, 7, 9, 14, 19):
            await sim.run_until(moment)
            car = (await sim.cars())["main-1"]
            seen.append((car.doors, car.position, car.riders, car.target))
        assert ((await sim.queues())["9"].down, (await sim.measures()).riders.delivered) == (1, 0)
        await sim.run_until(22)
        assert (await sim.measures()).journey.mean == 22
    flying = [("shut", metres, [1], "5") for metres in (0.5, 10, 19.5)]
    assert seen == [("opening", 0, [], None), ("open", 0, [1], None), ("closing", 0, [1], None), *flying]


async def test_a_slow_subscriber_holds_the_clock_loses_nothing_and_can_give_orders(nursery):
    seen = []
    async with open_simulation(busy_traffic(), observer=seen.append) as sim:
        feed = sim.subscribe(buffer=10)
        nursery.start_soon(sim.finish)
        await trio.testing.wait_all_tasks_blocked(0.01)
        assert len(seen) < 40
        await sim.spawn(0, 1)
        assert [each async for each in feed] == seen
        assert (feed.dropped, sim.finished) == (0, True)


async def test_a_subscriber_may_drop_the_oldest_instead():
    seen = []
    async with open_simulation(busy_traffic(), observer=seen.append) as sim:
        feed = sim.subscribe("CarOpened", actors=["car:main-2"], buffer=5, drop=True)
        await sim.finish()
    wanted = [each for each in seen if (each.type, each.sender) == ("CarOpened", "car:main-2")]
    assert ([each async for each in feed], feed.dropped) == (wanted[-5:], len(wanted) - 5)


@pytest.mark.parametrize("how", ["closes", "forgets", "ends", "is the one who runs it"])
async def test_a_subscriber_who_leaves_never_blocks_the_run(how):
    async with open_simulation(busy_traffic()) as sim, trio.open_nursery() as nursery:
        feed = sim.subscribe(buffer=2)
        if how == "is the one who runs it":
            await sim.finish()
        nursery.start_soon(sim.finish)
        await trio.sleep(0.01)
        if how == "closes":
            await feed.aclose()
        elif how == "forgets":
            del feed
        elif how == "ends":
            nursery.start_soon(feed.receive)
    assert sim.finished


async def test_a_slip_in_a_subscription_is_named():
    async with open_simulation(plain()) as sim:
        with pytest.raises(hoistway.InputError, match="did you mean 'CarOpened'"):
            sim.subscribe("CarOpen")
        with pytest.raises(hoistway.InputError, match="did you mean 'car:main-1'"):
            sim.subscribe(actors="main-1")


async def test_a_paced_clock_keeps_to_its_schedule_however_late_it_is_woken(autojump_clock, nursery):
    real = []

    def note(each):
        if each.sender != "clock":  # Its notices wait for the next instant.
            real.append((each.time, trio.current_time()))

    async with open_simulation(ENDLESS, pace=60, observer=note) as sim:
        nursery.start_soon(sim.run)
        for _ in range(10):
            await trio.sleep(0.5)
            autojump_clock.jump(0.3)
        await trio.sleep(2)
        assert (await sim.outcome(await sim.spawn(0, 1))).arrived == pytest.approx(600)
    assert all(virtual / 60 - 1e-6 <= at <= virtual / 60 + 0.301 for virtual, at in real)
    assert real[-1][1] == pytest.approx(real[-1][0] / 60)


async def test_pause_resume_and_a_change_of_pace(autojump_clock, nursery):
    async with open_simulation(plain(), pace=2) as sim:
        nursery.start_soon(sim.run)
        times = []
        for change in (lambda: None, sim.pause, sim.resume, lambda: sim.set_pace(10)):
            change()
            await trio.sleep(5)
            await sim.cars()
            times.append(sim.now)
        await sim.run_until(170)
        assert (times, trio.current_time()) == ([10, 10, 20, 70], 30)
        await trio.sleep(3)
        sim.pause()
        await sim.cars()
        assert sim.now == 200
        with pytest.raises(hoistway.InputError, match="pace"):
            sim.set_pace(0)


async def test_a_live_run_replays(tmp_path):
    async with open_simulation(ENDLESS, pace=3000, trace=tmp_path / "t") as sim, trio.open_nursery() as nursery:
        nursery.start_soon(sim.run)
        for floor in range(1, 10):
            await trio.sleep(0.005)
            await sim.spawn(floor, 0)
            await sim.send(commands.PressHallButton(floor, "down"))
            sim.set_pace(None if floor % 2 else 3000)
        result = await sim.finish()
    trace = open_trace(tmp_path / "t")
    assert ((await trace.replay_async()).same, trace.check()) == (True, [])
    assert result.counts.delivered == trace.stats().by_type["RiderArrived"]


async def test_twenty_simulations_in_one_loop_equal_their_solo_runs():
    results = {}

    async def one(seed):
        async with open_simulation(busy_traffic(), seed=seed) as sim:
            results[seed] = await sim.finish()

    async with trio.open_nursery() as nursery:
        for seed in range(20):
            nursery.start_soon(one, seed)
    solo = await trio.to_thread.run_sync(lambda: {seed: hoistway.run(busy_traffic(), seed=seed) for seed in range(20)})
    assert results == solo


async def test_an_endless_run_keeps_its_memory_flat():
    def held():
        gc.collect()
        return tracemalloc.get_traced_memory()[0]

    async with open_simulation(ENDLESS) as sim:
        tracemalloc.start()
        await sim.run_until("4h")
        before = held()
        await sim.run_until("20h")
        grown = held() - before
        tracemalloc.stop()
    # The records and flights of 14,400 riders would be 1.5 MB. One batch of records is 0.25 MB.
    assert grown < 400_000


def test_running_totals_agree_with_the_records():
    scenario = plain(20, {"duration": "6h", "warmup": 900, "cooldown": 600}, name="low", cars=4, serves=["0..10"])
    scenario["groups"].append(scenario["groups"][0] | {"name": "high", "serves": ["10..19"]})
    scenario |= {"traffic": [{"per_hour": 800}], "classes": {"default": {"patience": 50}}}
    whole, flat = hoistway.run(scenario), hoistway.run(scenario | {"keep_riders": False})
    assert (flat.counts, flat.waits_over, flat.busy_periods) == (whole.counts, whole.waits_over, whole.busy_periods)
    for name in ("wait", "transit", "time_to_destination", "journey"):
        exact, binned = getattr(whole, name), getattr(flat, name)
        assert (binned.count, binned.mean, binned.max) == (exact.count, pytest.approx(exact.mean), exact.max)
        assert (binned.p50, binned.p95) == pytest.approx((exact.p50, exact.p95), rel=0.01)
    assert "by_class" not in flat.to_json()
    with pytest.raises(ValueError, match="only overall measures"):
        flat.work  # noqa: B018


def test_an_endless_scenario_is_not_run_to_its_end():
    with pytest.raises(hoistway.InputError, match="duration: an endless scenario can only be run live"):
        hoistway.run(ENDLESS)


def test_riders_written_in_the_scenario():
    riders = [{"time": "1min", "origin": 3, "destination": 0, "class": "a"}, {"time": 5, "origin": 0, "destination": 2}]
    listed = [Arrival(5, 0, 2), Arrival(60, 3, 0, None, "a")]
    assert hoistway.run(plain(top={"traffic": [{"riders": riders}]})) == hoistway.run(plain(), sources={"s": listed})
    with pytest.raises(hoistway.InputError, match=r"traffic\[0\].riders\[0\]: unknown stop '33'"):
        hoistway.run(plain(top={"traffic": [{"riders": [riders[0] | {"origin": 33}]}]}))


@pytest.mark.parametrize("jerk", [math.inf, 0.4, 1.5])
@pytest.mark.parametrize("floor", [1, 2, 9])
async def test_a_car_s_position_keeps_within_its_limits(jerk, floor):
    async with open_simulation(plain(jerk=jerk, deceleration=0.7)) as sim:
        await sim.send(commands.PressCarButton("main-1", floor))
        steps = []
        for tick in range(250):
            await sim.run_until(tick / 10)
            steps.append((await sim.cars())["main-1"].position)
    assert (steps[0], steps[-1]) == (0, 4 * floor)
    for low, high in ((0, 2), (-0.7, 1), (-jerk, jerk)):
        steps = [10 * (after - before) for before, after in pairwise(steps)]
        assert low - 1e-3 <= min(steps) <= max(steps) <= high + 1e-3


async def test_finishing_ends_a_pause():
    async with open_simulation(busy_traffic("1min")) as sim:
        sim.pause()
        assert (await sim.finish()).counts.delivered > 0


@pytest.mark.parametrize(
    "slip",
    [
        lambda sim: sim.set_pace("max"),
        lambda sim: sim.subscribe([CarOpened]),
        lambda sim: sim.change_traffic(0, per_hour=3),
        lambda sim: sim.step_until(CarOpened),
    ],
)
async def test_an_argument_of_the_wrong_kind_is_an_input_error(slip):
    async with open_simulation(plain()) as sim:
        with pytest.raises(hoistway.InputError):
            await slip(sim)
