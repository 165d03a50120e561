import numpy as np
import pytest
import torch
from gymnasium import spaces
from stable_baselines3.common.buffers import RolloutBuffer

from econ_baselines.networks.buffer import DecisionBuffer

SPACES = spaces.Box(0, 1, (1,)), spaces.Discrete(2)


def buffer_of(n_rows, gamma=0.5, gae_lambda=0.5):
    return DecisionBuffer(1, *SPACES, "cpu", gamma=gamma, gae_lambda=gae_lambda, n_envs=n_rows)


def step(buffer, values, rewards, ended=()):
    """`values` maps each deciding row to its value."""
    if values:
        all_rows = torch.tensor(
            [values.get(row, np.nan) for row in range(buffer.n_envs)], dtype=torch.float32
        )
        buffer.record(torch.tensor(list(values)), {"value": all_rows})
    buffer.credit(np.array(rewards, float), np.isin(np.arange(buffer.n_envs), ended))


def test_advantages_of_a_worked_case():
    buffer = buffer_of(1)
    step(buffer, {0: 1}, [1])
    step(buffer, {0: 2}, [0])
    step(buffer, {0: 4}, [8], ended=[0])
    _, advantages, returns = buffer.estimate()
    # The errors are 1 + 2/2 - 1 = 1, 0 + 4/2 - 2 = 0 and 8 - 4 = 4; each passes a quarter back.
    assert advantages.tolist() == [1.25, 1, 4]
    assert returns.tolist() == [2.25, 3, 8]


def test_rewards_add_up_between_decisions_and_across_updates():
    buffer = buffer_of(1)
    step(buffer, {}, [100])  # before any decision: nobody's doing
    step(buffer, {0: 1}, [1])
    step(buffer, {}, [2])
    step(buffer, {0: 6}, [10])
    closed, advantages, _ = buffer.estimate()
    assert (closed.tolist(), advantages.tolist()) == ([0], [1 + 2 + 6 / 2 - 1])
    buffer.drop_closed()
    assert buffer.n_closed == 0
    step(buffer, {}, [20], ended=[0])
    assert buffer.estimate()[1].tolist() == [10 + 20 - 6]


def test_a_newcomer_owes_nothing_to_the_last_agent_in_its_slot():
    buffer = buffer_of(2)
    step(buffer, {0: 1, 1: 0}, [3, 0], ended=[0])
    step(buffer, {1: 0}, [0, 0])
    step(buffer, {0: 50, 1: 0}, [70, 0], ended=[0, 1])
    assert buffer.estimate()[1].tolist() == [3 - 1, 0, 0, 70 - 50, 0]


def test_advantages_equal_those_of_sb3():
    steps, rows, random = 40, 5, np.random.default_rng(0)
    values, rewards = random.normal(size=(2, steps + 1, rows)).astype(np.float32)
    ended = random.random((steps + 1, rows)) < 0.1
    ended[-1] = False
    ours = buffer_of(rows, 0.97, 0.8)
    theirs = RolloutBuffer(steps, *SPACES, "cpu", gamma=0.97, gae_lambda=0.8, n_envs=rows)
    for t in range(steps + 1):
        step(ours, dict(enumerate(values[t])), rewards[t], np.flatnonzero(ended[t]))
    theirs.values, theirs.rewards, theirs.episode_starts = (
        values[:-1],
        rewards[:-1],
        np.roll(ended, 1, 0)[:-1],
    )
    theirs.compute_returns_and_advantage(torch.tensor(values[-1]), ended[-2])
    assert ours.estimate()[1].numpy() == pytest.approx(theirs.advantages.ravel(), abs=1e-5)


@pytest.mark.parametrize("gamma", [0, 0.5])
def test_steps_without_a_choice_leave_a_decisions_advantage_as_it_is(gamma):
    """A recurrent network has samples of such steps too, and a wage pays only on the next."""
    plain, recurrent = buffer_of(1, gamma), buffer_of(1, gamma)
    for value, reward, decides in (1, 0, True), (7, 5, False), (9, 0, False), (2, 3, True):
        step(plain, {0: value} if decides else {}, [reward], ended=[0] if reward == 3 else [])
        step(recurrent, {0: value}, [reward], ended=[0] if reward == 3 else [])
    decisions = torch.tensor([0, 3])
    assert recurrent.estimate(decisions)[1][decisions].tolist() == plain.estimate()[1].tolist()
    assert plain.estimate()[1][0] == 5 + gamma * (2 + 0.5 * (3 - 2)) - 1
