"""A random site, run unbroken and then with breaks. Every way must give one result, which obeys the laws."""

import json
from collections import Counter

import trio

import hoistway
from hoistway import commands, open_simulation, open_snapshot, open_trace
from hoistway.runtime.plain import as_data
from tests.helpers import legs_of
from tests.laws import check_busy_periods, check_car, check_trips
from tests.stress.sites import random_site, with_random_traffic


def case(draw, folder):
    site = random_site(draw)
    scenario = with_random_traffic(draw, site) if draw.random() < 0.25 else site.written_out()
    (folder / "scenario.json").write_text(json.dumps(as_data(scenario)))
    unbroken = hoistway.run(scenario)
    _hold_to_the_laws(site, unbroken)
    trio.run(_with_breaks, draw, site, scenario, unbroken, folder)
    for name in ("whole", "restored", "what-if"):
        trace = open_trace(folder / f"{name}.jsonl")
        assert not (violations := trace.check()), f"{name}: {violations[0]}"
        assert (replay := trace.replay()).same, f"{name}: {replay.parting}"
    whole, rest = (list(open_trace(folder / f"{name}.jsonl")) for name in ("whole", "restored"))
    assert rest == whole[len(whole) - len(rest) :], "the restored run has other messages"
    if site.trips:
        assert open_trace(folder / "whole.jsonl").story(draw.randint(1, len(site.trips)))
    return "campuses" if "buildings" in scenario else "buildings"


async def _with_breaks(draw, site, scenario, unbroken, folder):
    moments = [trip.time for trip in site.trips] + [event.at for event in site.scenario["events"]] + [0]

    async def move_on(sim):
        """To an instant at which something happens, or into the middle of one."""
        await sim.run_until(max(sim.now, draw.choice(moments) + draw.choice([0, 0, 0.000001, 1, 7])))
        for _ in range(draw.choice([0, 1, 20])):
            await sim.step()

    async with open_simulation(scenario, trace=folder / "whole.jsonl") as sim:
        await move_on(sim)
        await sim.save(folder / "snapshot")
        async with sim.fork(trace=folder / "what-if.jsonl") as fork:
            await _meddle(draw, site, fork)
        await move_on(sim)
        await sim.predict_arrival(draw.choice(list(site.cars)), draw.choice(list(site.heights)))
        async with sim.fork() as fork:
            assert await fork.finish() == unbroken, "a fork ends otherwise"
        paused_at = sim.now
        assert await sim.finish() == unbroken, "a run with breaks ends otherwise"
    async with open_snapshot(folder / "snapshot", trace=folder / "restored.jsonl") as sim:
        await sim.run_until(paused_at)  # It may be after the last message, and so put off the end.
        assert await sim.finish() == unbroken, "a restored run ends otherwise"


async def _meddle(draw, site, sim):
    """Input from outside, which the trace must hold, and which must not reach the original."""
    spawned = draw.randint(1, 8)
    for _ in range(spawned):
        car, stop = draw.choice(list(site.cars)), draw.choice(list(site.heights))
        await sim.spawn(stop, draw.choice(list(site.heights)), rider_class=draw.choice(["plain", "hasty", "wide"]))
        orders = [commands.TakeOutOfService(car), commands.ReturnToService(car), commands.HoldDoors(car, 5)]
        await sim.send(draw.choice([*orders, commands.CloseStop(stop), commands.ReopenStop(stop)]))
        await sim.run_until(sim.now + draw.choice([0, 1, 3, 20]))
    counts = (await sim.finish()).counts
    assert counts.delivered + counts.abandoned + counts.unserved == len(site.trips) + spawned


def _hold_to_the_laws(site, result):
    legs, building = legs_of(result), site.scenario.get("building")
    if building:
        check_trips(result, site.trips, building["walk_time"])
    endings = Counter(leg.rider for leg in legs if leg.outcome != "transferred")
    assert endings == Counter(range(1, len(site.trips) + 1)), "someone does not end exactly once"
    closures = any(isinstance(event, commands.CloseStop) for event in site.scenario["events"])
    for name, car in site.cars.items():
        rides = [leg for leg in legs if leg.car == name]
        served = {f"{car['building']}/{stop}" if "building" in car else str(stop) for stop in car["serves"]}
        assert {stop for leg in rides for stop in (leg.origin, leg.destination)} <= served
        check_car(rides, car | {"transfer_time": 0}, site.heights, may_turn_back=closures)
    if not site.lasting:
        assert not {"stop_closed", "no_service"} & {leg.reason for leg in legs}, "someone is stranded"
        if building and (counted := [leg for leg in legs if leg.outcome != "unserved"]):
            check_busy_periods(result, counted)
