import gc
import runpy
import threading

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import hoistway
from hoistway.gym import DispatchEnv
from tests.helpers import EXAMPLES, busy_traffic, plain


def play(env, policy, seed=3):
    observation, _ = env.reset(seed=seed)
    steps, ended = [], False
    while not ended:
        observation, reward, ended, _, info = env.step(policy(observation))
        assert observation in env.observation_space
        steps.append((reward, info["replaced"]))
    return info["result"], steps


def test_it_passes_gymnasium_s_checker():
    with gymnasium.make("hoistway/Dispatch-v0", scenario=busy_traffic()) as env:
        check_env(env.unwrapped)


def test_an_episode_is_the_same_run_and_its_return_is_the_time_that_riders_spent():
    def lightest(call, cars):
        return min(cars, key=lambda car: len(car.car_calls)).name

    result, steps = play(DispatchEnv(busy_traffic()), lambda seen: seen["buttons"][:, 0].sum(axis=1).argmin())
    assert result == hoistway.run(busy_traffic(), seed=3, dispatcher=lightest)
    assert sum(reward for reward, _ in steps) == pytest.approx(
        -np.sum(result.riders["alighted"] - result.riders["arrived"])
    )


def test_the_mask_shows_who_can_serve_and_a_masked_action_is_replaced():
    env = DispatchEnv(busy_traffic(cars=[{"serves": [0, 9]}, {}]))
    masks = []
    result, steps = play(env, lambda seen: masks.append(seen["action_mask"].tolist()) or 0)
    assert [mask == [0, 1] for mask in masks] == [replaced for _, replaced in steps]
    assert [1, 1] in masks
    assert result.counts.delivered == result.counts.arrived


def test_an_episode_with_no_call_ends_at_its_first_step():
    assert play(DispatchEnv(plain()), lambda seen: 0)[1] == [(0, False)]


def test_no_thread_outlives_its_episode():
    before = threading.active_count()
    env = DispatchEnv(busy_traffic())
    for _ in range(3):
        env.reset()
    assert threading.active_count() == before + 1
    del env
    gc.collect()
    assert threading.active_count() == before


def test_the_example_policy_beats_chance(capsys):
    runpy.run_path(str(EXAMPLES / "gym_policy.py"))
    at_random, policy = (float(line.split()[2]) for line in capsys.readouterr().out.splitlines())
    assert policy > at_random
