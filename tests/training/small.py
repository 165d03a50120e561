"""Small runs of the PPO learner, without the run layer."""

from importlib.util import find_spec

import numpy as np
import pytest

from econ_baselines import load_recipe
from training import quiz

SB3 = pytest.param("sb3", marks=pytest.mark.skipif(not find_spec("supersuit"), reason="needs SuperSuit"))
QUIZ = {"scenario": quiz.NAME, "n_worlds": 8, "n_steps": 5, "total_steps": 480, "batch_size": 32}
GRID = QUIZ | {
    "scenario": "gather_trade_build_v0",
    "max_cycles": 12,
    "tax": {"model": "planner", "period": 4},
}


def learner_of(base=QUIZ, learner="ppo", **settings):
    small = {"hidden": [16], "threads": 1, "evaluation_worlds": 4}
    return load_recipe(learner, settings=small | base | settings).make_learner()


def advance(learner, rounds=10**9):
    """Train for some rounds, or to the end, and return each round's figures."""
    figures = []
    while len(figures) < rounds and learner.steps < learner.total_steps:
        learner.collect()
        figures.append(learner.update())
    return figures


def trained(base=QUIZ, **settings):
    learner = learner_of(base, **settings)
    advance(learner)
    return learner


def policy_of(learner):
    return learner.recipe.make_policy(learner.state())


def differences(first, second):
    """The names under which two states are not the same, bit for bit."""
    assert first.keys() == second.keys()
    return [name for name in first if np.asarray(first[name]).tobytes() != np.asarray(second[name]).tobytes()]
