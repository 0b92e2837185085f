"""Testing a service of your own against a simulated building: pytest -o trio_mode=true examples/test_robot.py"""

import pytest
import trio

import hoistway
from hoistway.commands import CloseStop, ReopenStop

BUILDING = {
    "duration": "endless",
    "building": {"floors": 8},
    "groups": [{"cars": 2}],
    "classes": {"robot": {"weight": 120, "transfer_time": 6, "patience": "2min"}},
    "traffic": [{"pattern": "mixed", "per_hour": 120}],
}


async def deliver(lifts, floor, tries=3):
    """The service under test: it takes a parcel up, and tries again if no lift comes."""
    for attempt in range(1, tries + 1):
        trip = await lifts.outcome(await lifts.spawn(0, floor, rider_class="robot"))
        if trip.outcome == "delivered":
            return attempt
    raise TimeoutError(f"no lift to floor {floor}")


@pytest.fixture
async def lifts():
    async with hoistway.open_simulation(BUILDING) as simulation:
        yield simulation


async def test_a_fleet_delivers(lifts):
    async with trio.open_nursery() as fleet:
        for floor in range(1, 8):
            fleet.start_soon(deliver, lifts, floor)
    assert (await lifts.measures()).riders.delivered >= 7


async def test_a_robot_tries_again_while_its_floor_is_closed(lifts):
    await lifts.send(CloseStop(5))
    await lifts.send(ReopenStop(5, at=150))
    assert await deliver(lifts, 5) == 2


async def test_a_robot_gives_up_in_the_end(lifts):
    await lifts.send(CloseStop(5))
    with pytest.raises(TimeoutError):
        await deliver(lifts, 5)
    assert lifts.now == 3 * 120
