"""Tiny environments whose updates can be worked out on paper."""

import gymnasium
import numpy as np
from gymnasium import spaces

from econ_baselines.classic import Agent, TileCoding
from econ_baselines.classic.policies import Behaviour

STATES = spaces.Box(0, 3, (1,), np.float64)
TABLE = {"tilings": 1, "tiles": 3}  # One tile for each of the states 0 to 3.


class Script(gymnasium.Env):
    """Passes through `states`, paying `rewards`. A mask allows just the actions in `allowed`."""

    observation_space = STATES

    def __init__(self, states, rewards, allowed=None, truncated=False, action_space=None):
        self.states, self.rewards, self.allowed, self.truncated = states, rewards, allowed, truncated
        self.action_space, self.taken = action_space or spaces.Discrete(2), []

    def reset(self, seed=None, options=None):
        self.time = 0
        return self._seen()

    def step(self, action):
        assert self.action_space.contains(action)
        self.taken.append(action)
        self.time += 1
        (seen, info), over = self._seen(), self.time == len(self.rewards)
        return seen, self.rewards[self.time - 1], over and not self.truncated, over and self.truncated, info

    def _seen(self):
        info = {"action_mask": np.isin([0, 1], self.allowed[self.time])} if self.allowed else {}
        return np.array([float(self.states[self.time])]), info


class Always(Behaviour):
    """Takes action 0, whatever it is worth."""

    def choose(self, outputs, legal, rng, steps):
        return np.zeros(legal.shape[:2], int)


def tabular(update, policy=None, values=None, action_space=None, **model):
    model, actions = TileCoding(**TABLE | model), action_space or spaces.Discrete(2)
    agent = Agent(STATES, actions, model=model, policy=policy or Always(), update=update)
    if values is not None:
        agent.weights[:] = np.ravel(values)
    return agent


def table(agent):
    return np.array([agent.outputs([state]) for state in range(4)])
