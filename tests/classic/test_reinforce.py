"""REINFORCE against cases worked out here. At equal chances, the slope of a log-chance is 1/2 or -1/2."""

import numpy as np
import pytest
from gymnasium import spaces
from pytest import approx

from classic.chain import Script, table, tabular
from econ_baselines.classic import Gaussian, Reinforce, Softmax, train

PLAIN = {
    **{"lr": 1, "discount_factor": 0.5, "batch_size": 1},
    **{"baseline": "none", "optimizer": "sgd", "normalize_advantages": False},
}


def preferences(*episodes, values=None, **settings):
    """For the action taken on each step of the first episode, after one episode for each list of rewards."""
    agent = tabular(Reinforce(**PLAIN | settings), Softmax(), values)
    envs = [Script([0, 1, 2], rewards) for rewards in episodes]
    for env in envs:
        train(env, agent, 1)
    return table(agent)[[0, 1], envs[0].taken], [env.taken for env in envs]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, [2, 1]),  # The returns are 6 + 4/2 and 4, and the gradient is the mean over two steps.
        ({"baseline": "mean"}, [0.5, -0.5]),
        ({"baseline": "value"}, [0.5, -0.5]),  # An untaught critic guesses the mean.
        ({"baseline": "mean", "normalize_advantages": True}, [0.25, -0.25]),
        ({"max_grad_norm": 10**0.5 / 2}, [1, 0.5]),  # The gradient is (2, -2, 1, -1).
        ({"max_grad_norm": 4}, [2, 1]),
        ({"optimizer": "adam", "lr": 0.1}, [0.1, 0.1]),
        ({"weight_decay": 0.25, "values": [4] * 8}, [3 + 2, 3 + 1]),
        ({"batch_size": 3}, [0, 0]),
    ],
)
def test_one_episode(settings, expected):
    assert preferences([6, 4], **settings)[0] == approx(expected)


def test_the_time_baseline_compares_equal_steps():
    # The returns are (8, 4) and (0, 0), so the advantages are (4, 2) and (-4, -2), over four steps.
    found, (first, second) = preferences([6, 4], [0, 0], baseline="time", num_episodes_between_training=2)
    assert found == approx(np.array([1, 0.5]) * np.not_equal(first, second))
    assert first != second


def test_a_learned_value_comes_to_explain_the_returns():
    def last_change(baseline):
        update = Reinforce(**PLAIN | {"baseline": baseline, "lr": 0.01})
        agent, env = tabular(update, Softmax()), Script([0, 1, 2], [6, 4])
        train(env, agent, 100)
        before = agent.weights.copy()
        train(env, agent, 20)
        return np.abs(agent.weights - before).max()

    assert last_change("value") < last_change("mean") / 20


@pytest.mark.parametrize(("schedule", "share"), [("constant", 1), ("linear", 0.625), ("cosine", 0.5732233)])
def test_schedules(schedule, share):
    # One batch, three quarters of the way through.
    update = Reinforce(**PLAIN | {"lr_schedule": schedule, "final_lr_share": 0.5, "batch_size": 4})
    agent = tabular(Reinforce(**dict(update) | {"weight_decay": 1}), Softmax(), values=[1] * 8)
    train(Script([0, 1], [0]), agent, 4)
    assert agent.weights == approx([1 - share] * 8)


def test_a_step_with_no_choice_passes_its_reward_back():
    agent, env = tabular(Reinforce(**PLAIN), Softmax()), Script([0, 1, 2], [6, 4], [[0, 1], [1], [0]])
    train(env, agent, 1)
    assert table(agent)[[0, 1], env.taken] == approx([4, 0])


def test_the_entropy_bonus_evens_the_chances():
    agent = tabular(Reinforce(**PLAIN, beta_entropy=1), Softmax(), values=[np.log(3), 0] + [0] * 6)
    train(Script([0, 1], [0]), agent, 1)
    slope = 0.75 * 0.25 * np.log(3)
    assert table(agent)[0] == approx([np.log(3) - slope, slope])


def test_gaussian():
    box = spaces.Box(-np.inf, np.inf, (1,), np.float64)
    agent = tabular(Reinforce(**PLAIN), Gaussian(initial_std=2), action_space=box)
    train(env := Script([0, 1], [3], action_space=box), agent, 1)
    action = env.taken[0].item()
    assert agent.outputs([0])[0] == approx([3 * action / 4, 3 * (action**2 / 4 - 1)])
    assert agent([0]) == approx([3 * action / 4])
