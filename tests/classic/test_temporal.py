"""SARSA(lambda) and Q(lambda) against cases worked out here."""

import numpy as np
import pytest
from gymnasium import spaces
from gymnasium.wrappers import TransformObservation
from pytest import approx

from classic.chain import STATES, Always, Script, table, tabular
from econ_baselines.classic import MLP, Agent, QLambda, Sarsa, TileCoding, train

HALVES = {"lr": 0.5, "discount_factor": 0.5, "trace_decay": 0.5}
VALUES = [[1, 0], [2, 6], [4, 8], [0, 0]]  # Action 0 is greedy in state 0 alone.


def learned(update, env, episodes=1, **agent):
    agent = tabular(update, **agent)
    train(env, agent, episodes)
    return table(agent)


@pytest.mark.parametrize("kind", [Sarsa, QLambda])
def test_a_reward_travels_back_along_the_trace(kind):
    # The only error is 8, on the last step, where the traces are 1/16, 1/4 and 1.
    values = learned(kind(**HALVES), Script([0, 1, 2, 3], [0, 0, 8]))
    assert values == approx(np.array([[0.25, 0], [1, 0], [4, 0], [0, 0]]))


def test_sarsa_looks_ahead_to_the_action_taken():
    # Errors: 3 + 2/2 - 1 = 3, then 4 - 2 = 2 with a trace of 1/4 in state 0.
    values = learned(Sarsa(**HALVES), Script([0, 1, 2], [3, 4]), values=VALUES)
    assert values[:, 0] == approx([1 + 1.5 + 0.25, 3, 4, 0])


def test_q_lambda_looks_ahead_to_the_best_action_and_cuts_the_trace():
    # Errors: 3 + 6/2 - 1 = 5, then 2, which the step that was not greedy keeps from state 0.
    values = learned(QLambda(**HALVES), Script([0, 1, 2], [3, 4]), values=VALUES)
    assert values[:, 0] == approx([1 + 2.5, 3, 4, 0])


def test_q_lambda_never_looks_ahead_to_a_masked_action():
    values = learned(QLambda(**HALVES), Script([0, 1, 2], [3, 4], allowed=[[0]] * 3), values=VALUES)
    assert values[:, 0] == approx([1 + 1.5 + 0.25, 3, 4, 0])


@pytest.mark.parametrize(("truncated", "error"), [(False, 3 - 1), (True, 3 + 4 / 2 - 1)])
def test_only_a_true_ending_has_no_future(truncated, error):
    values = learned(Sarsa(**HALVES), Script([0, 2], [3], truncated=truncated), values=VALUES)
    assert values[0, 0] == approx(1 + error / 2)


@pytest.mark.parametrize(("traces", "trace"), [("replacing", 1), ("accumulating", 1.25)])
def test_a_second_visit(traces, trace):
    assert learned(Sarsa(**HALVES), Script([0, 0, 1], [0, 8]), traces=traces)[0, 0] == approx(4 * trace)


def test_traces_end_with_the_episode():
    agent = tabular(Sarsa(**HALVES, batch_size=1))
    train(Script([0, 3], [0]), agent, 1)
    train(Script([1, 3], [8]), agent, 1)
    assert table(agent)[:, 0] == approx([0, 4, 0, 0])


@pytest.mark.parametrize("tilings", [1, 4, 16])
def test_the_step_size_is_relative_to_the_tilings(tilings):
    values = learned(Sarsa(**HALVES), Script([0, 3], [40]), tilings=tilings, initial_weight=2)
    assert values[0] == approx([(2 * tilings + 40) / 2, 2 * tilings])


def test_tiles_on_discrete_states_are_a_table():
    agent = Agent(
        spaces.Discrete(4), spaces.Discrete(2), model=TileCoding(), policy=Always(), update=Sarsa(**HALVES)
    )
    train(TransformObservation(Script([0, 1, 2, 3], [0, 0, 8]), lambda seen: int(seen[0]), None), agent, 1)
    assert agent.weights == approx([0.25, 0, 1, 0, 4, 0, 0, 0])


def test_huber_caps_the_error():
    assert learned(Sarsa(**HALVES, loss_type="huber"), Script([0, 1], [8]))[0, 0] == approx(0.5)


@pytest.mark.parametrize(
    ("batch", "episodes", "replays"),
    [
        ({"batch_size": 3}, 2, 0),
        ({"batch_size": 3}, 3, 3),
        ({"batch_size": 3}, 5, 3),
        ({"num_episodes_between_training": 2}, 3, 2),
        ({"batch_size": 1, "num_epochs": 3}, 1, 3),
    ],
)
def test_batches_wait_for_enough_whole_episodes(batch, episodes, replays):
    values = learned(Sarsa(**HALVES, **batch), Script([0, 1], [8]), episodes)
    assert values[0, 0] == approx(8 - 8 / 2**replays)


def test_a_linear_network_accumulates_its_gradients():
    # The inputs are -1 and 1, so at the error of 8 the weight's trace is 3/4 and the bias's is 5/4.
    agent = Agent(STATES, spaces.Discrete(2), model=MLP(hidden=()), policy=Always(), update=Sarsa(**HALVES))
    train(Script([0, 3, 1], [0, 8]), agent, 1)
    assert agent.weights == approx([3, 0, 5, 0])


def test_with_several_heads_the_value_is_their_mean():
    heads = spaces.MultiDiscrete([2, 3])
    values = learned(Sarsa(**HALVES), Script([0, 1], [8], action_space=heads), 2, action_space=heads)
    assert values[0] == approx(np.array([[6, 0, 0], [6, 0, 0]]))


def test_divergence_is_an_error():
    with pytest.raises(ValueError, match="diverged: lower lr"):
        learned(Sarsa(lr=10), Script([0, 1], [8]), 100)
