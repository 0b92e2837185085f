"""A program's own actors in a building."""

import random

import pytest
from msgspec import Struct

import hoistway
from hoistway import Arrival, commands, open_simulation, open_trace
from hoistway.actors.messages import CallMade, CarDeparted, CarLoaded, CarOpened
from hoistway.runtime import Actor, Started, on, subscribes
from hoistway.viewer.recording import Recording
from tests.helpers import busy_traffic, plain


class Commander(Actor):
    def __init__(self, command):
        self.command = command

    @on(Started)
    def give(self, _):
        self.send("operator", self.command)


@pytest.mark.parametrize(
    "command",
    [
        commands.TakeOutOfService("Main-1", at="5min"),
        commands.PressHallButton(5, "up", at=0),
        commands.CloseStop(3, at=100.5),
        commands.SwitchDispatcher("MAIN", "look", at=60),
    ],
)
def test_a_command_from_an_actor_acts_as_the_same_event_does(command):
    from_actor = hoistway.run(busy_traffic(), actors={"mine": Commander(command)})
    assert from_actor == hoistway.run(busy_traffic() | {"events": [command]}) != hoistway.run(busy_traffic())


@pytest.mark.parametrize(
    ("command", "complaint"),
    [
        (commands.TakeOutOfService("main-9"), "unknown car 'main-9'"),
        (commands.ChangeCar("main-1", speed=-1), "speed: "),
        (commands.PressHallButton(9, "up"), "no car goes up from '9'"),
    ],
)
def test_a_bad_command_from_an_actor_says_what_is_wrong(command, complaint):
    with pytest.raises(hoistway.SimulationError, match=f"operator failed .*{complaint}"):
        hoistway.run(plain(), actors={"mine": Commander(command)})


class Loads(Struct):
    kg: list[float] = []


class Scales(Actor):
    def __init__(self):
        self.state = Loads()

    @subscribes(CarDeparted, CarLoaded, CarOpened)
    def weigh(self, report):
        if isinstance(report, CarDeparted):
            self.state.kg.append(report.load_kg)


def test_cars_publish_their_reports_and_a_trace_s_tools_count_each_once(tmp_path):
    trips = [Arrival(0, 3, 8, 80), Arrival(0, 5, 9, 70)]
    hoistway.run(plain(), sources={"s": trips}, trace=(bare := tmp_path / "bare"))
    hoistway.run(plain(), sources={"s": trips}, trace=(path := tmp_path / "t"), actors={"scales": (scales := Scales())})
    assert scales.state.kg == [0, 80, 150, 70]
    assert (open_trace(path).check(), open_trace(path).replay().same) == ([], True)
    stories = [[event.text for event in open_trace(each).story(2)] for each in (bare, path)]
    frames = [[Recording(each).timeline.frame(now * 1_000_000) for now in range(60)] for each in (bare, path)]
    assert (stories[0], frames[0]) == (stories[1], frames[1])


async def test_a_subscription_that_would_never_be_served_is_refused():
    class Deaf(Actor):
        @subscribes(CallMade)
        def listen(self, _):
            raise AssertionError

    async with open_simulation(plain()) as sim:
        with pytest.raises(TypeError, match="deaf subscribes to CallMade, but only these are published: CarDeparted"):
            sim.runtime.add("deaf", Deaf())
        assert "deaf" not in sim.actors


@pytest.mark.parametrize(
    "leak",
    [
        lambda own: setattr(own, "count", 1),
        lambda own: setattr(own, "newcomer", 1),
        lambda own: own.table["a"].append(2),
        lambda own: own.random.random(),
    ],
)
@pytest.mark.parametrize("owner", ["scales", "the dispatcher of group 'main'"])
async def test_what_has_changed_outside_state_stops_a_snapshot(leak, owner, tmp_path):
    class Leaky(Scales):
        def __init__(self):
            super().__init__()
            self.count, self.table, self.random, self.helper = 0, {"a": [1]}, random.Random(0), lambda: 0

        def __call__(self, call, cars):
            return cars[0].name

    own = Leaky()
    given = {"actors": {"scales": own}} if owner == "scales" else {"dispatcher": own}
    async with open_simulation(busy_traffic(), **given) as sim:
        await sim.run_until(100)
        await sim.save(tmp_path / "s")
        leak(own)
        with pytest.raises(hoistway.SnapshotError, match=rf"{owner} cannot be saved: its '\w+' has changed"):
            await sim.save(tmp_path / "s")
