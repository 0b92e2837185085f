"""A Gymnasium environment in which each step gives one hall call to a car."""

import threading
import weakref
from collections.abc import Sequence
from queue import SimpleQueue
from typing import Any

import numpy as np
import trio
from numpy.typing import NDArray

from hoistway.actors.busy_period import PopulationChanged
from hoistway.actors.dispatch.own import CarStatus, HallCall
from hoistway.actors.layout import UP
from hoistway.extras import needs
from hoistway.inputs.errors import in_file
from hoistway.inputs.loading import ScenarioLike
from hoistway.inputs.plan import make_plan
from hoistway.inputs.text import Names
from hoistway.opening import open_plan
from hoistway.result import Result
from hoistway.runtime import Actor, subscribes

with needs("gym"):
    import gymnasium
    from gymnasium import spaces

Observation = dict[str, Any]
Question = tuple[HallCall, Sequence[CarStatus]]

_LONG_S = 300.0


class _Meter(Actor):
    """Adds up the seconds that riders spend in the building."""

    def __init__(self) -> None:
        self._riders, self._since, self._seconds = 0, 0.0, 0.0

    @subscribes(PopulationChanged)
    def count(self, delta: PopulationChanged) -> None:
        if delta.source is None:
            self._seconds, self._since = self.seconds(), self.now
            self._riders += delta.change

    def seconds(self) -> float:
        return self._seconds + self._riders * (self.now - self._since)


class _Episode:
    """A run in a thread of its own, because Gymnasium calls the simulation and a dispatcher is called by it.

    The two threads take turns, so the run is the same as with a dispatcher that gives the same answers.
    """

    def __init__(self, scenario: ScenarioLike, group: str, seed: int) -> None:
        self.meter = _Meter()
        self._answers = SimpleQueue[str | None]()
        self._events = SimpleQueue[Question | Result | Exception]()
        self._plan = make_plan(scenario, None, {group: self._ask}, seed=seed)
        self._thread = threading.Thread(target=trio.run, args=[self._run], daemon=True)
        self._thread.start()

    def next_event(self, answer: str | None = None) -> Question | Result:
        if answer is not None:
            self._answers.put(answer)
        if isinstance(event := self._events.get(), Exception):
            raise event
        return event

    def close(self) -> None:
        self._answers.put(None)
        if self._thread is not threading.current_thread():
            self._thread.join()

    def _ask(self, call: HallCall, cars: Sequence[CarStatus]) -> str:
        self._events.put((call, cars))
        if (answer := self._answers.get()) is None:
            raise EOFError("the episode was closed")
        return answer

    async def _run(self) -> None:
        try:
            async with open_plan(self._plan) as simulation:
                simulation.runtime.add("meter", self.meter)
                self._events.put(await simulation.finish())
        except Exception as error:
            self._events.put(error)


class DispatchEnv(gymnasium.Env[Observation, np.int64]):
    """An episode is one run of the scenario. The action is a car of `group`, by default the first group."""

    def __init__(self, scenario: ScenarioLike, group: str | None = None) -> None:
        plan = make_plan(scenario)
        groups = {each.name: each for each in plan.groups}
        with in_file("group"):
            self._group = plan.groups[0].name if group is None else Names("group", groups)[group]
        self._scenario, self._layout = plan.scenario, plan.layout
        self._heights = plan.layout.building_of(groups[self._group].cars[0].start).positions
        self.cars = [car.name for car in groups[self._group].cars]
        cars, stops = len(self.cars), len(plan.layout.names)
        self.action_space = spaces.Discrete(cars)
        self.observation_space: spaces.Space[Any] = spaces.Dict(
            call=spaces.Box(-1.0, 1.0, (3,)),
            cars=spaces.Box(-1.0, 1.0, (cars, 7)),
            buttons=spaces.MultiBinary([cars, 3, stops]),
            action_mask=spaces.MultiBinary(cars),
        )
        self._episode: _Episode | None = None
        self._event: Question | Result | None = None
        self._paid = 0.0

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        """With a seed, the riders are those of `hoistway.run` with that seed. Without one, they are new ones."""
        super().reset(seed=seed)
        self.close()
        seed = int(self.np_random.integers(2**62)) if seed is None else seed
        episode = self._episode = _Episode(self._scenario, self._group, seed)
        self._end_episode = weakref.finalize(self, episode.close)
        self._event, self._paid = episode.next_event(), 0.0
        return self._observe()

    def step(self, action: np.int64 | int) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        """A masked action stands for the nearest car that can serve the call, and sets `info["replaced"]`."""
        if self._episode is None:
            raise gymnasium.error.ResetNeeded("there is no episode under way; call reset()")
        if not self.action_space.contains(action):
            raise ValueError(f"an action is a car's number from 0 to {len(self.cars) - 1}, not {action!r}")
        replaced = False
        if isinstance(self._event, tuple):
            cars = self._event[1]
            replaced = not cars[int(action)].can_serve
            chosen = min(cars, key=lambda car: car.estimated_wait) if replaced else cars[int(action)]
            self._event = self._episode.next_event(chosen.name)
        paid, self._paid = self._paid, self._episode.meter.seconds()
        observation, info = self._observe()
        if ended := isinstance(self._event, Result):
            info["result"] = self._event
            self.close()
        return observation, paid - self._paid, ended, False, info | {"replaced": replaced}

    def action_masks(self) -> NDArray[np.bool_]:
        """Which cars can serve the call. Maskable learners look for this name."""
        asked = self._event[1] if isinstance(self._event, tuple) else None
        return np.array([car.can_serve for car in asked] if asked else [True] * len(self.cars))

    def close(self) -> None:
        if self._episode is not None:
            self._episode = None
            self._end_episode()

    def _observe(self) -> tuple[Observation, dict[str, Any]]:
        layout, mask = self._layout, self.action_masks().astype(np.int8)
        bottom, travel = self._heights[0], self._heights[-1] - self._heights[0]
        about_call, about_cars = np.zeros(3, np.float32), np.zeros((len(self.cars), 7), np.float32)
        buttons = np.zeros((len(self.cars), 3, len(layout.names)), np.int8)
        if isinstance(self._event, tuple):
            call, cars = self._event
            about_call[:] = (call.position - bottom) / travel, call.direction, min(1, (call.now - call.since) / _LONG_S)
            for number, car in enumerate(cars):
                height, load = (car.position - bottom) / travel, min(1, car.load_kg / car.capacity_kg)
                wait = min(1, car.estimated_wait / _LONG_S)
                about_cars[number] = height, car.heading, car.moving, car.on_the_way, load, car.full, wait
                for stop in car.car_calls:
                    buttons[number, 0, layout.number[stop]] = 1
                for stop, direction in car.hall_calls:
                    buttons[number, 1 if direction == UP else 2, layout.number[stop]] = 1
        observation = {"call": about_call, "cars": about_cars, "buttons": buttons, "action_mask": mask}
        return observation, {"action_mask": mask.copy()}


gymnasium.register("hoistway/Dispatch-v0", f"{__name__}:DispatchEnv")
