"""A random policy and a simple one in the Gymnasium environment: python examples/gym_policy.py"""

import gymnasium
import numpy as np

import hoistway.gym  # noqa: F401  (it registers the environment)

SCENARIO = {"duration": "30min", "building": {"floors": 12}, "traffic": [{"pattern": "mixed", "per_hour": 600}]}
LOAD, WAIT = 4, 6  # Columns of observation["cars"].

env = gymnasium.make("hoistway/Dispatch-v0", scenario=SCENARIO)
env.action_space.seed(0)


def at_random(observation):
    return env.action_space.sample(mask=observation["action_mask"])


def soon_and_light(observation):
    costs = observation["cars"][:, WAIT] + 0.2 * observation["cars"][:, LOAD]
    return np.where(observation["action_mask"], costs, np.inf).argmin()


for policy in (at_random, soon_and_light):
    observation, info = env.reset(seed=1)
    total, ended = 0.0, False
    while not ended:
        observation, reward, ended, _, info = env.step(policy(observation))
        total += reward
    print(f"{policy.__name__:15} return {total:9.0f}   mean wait {info['result'].wait.mean:5.1f} s")
env.close()
