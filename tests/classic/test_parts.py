"""Models, policies and spaces one by one, and the combinations that are refused."""

import numpy as np
import pytest
from gymnasium import spaces
from pytest import approx

from classic.chain import STATES, Script, tabular
from econ_baselines.classic import (
    MLP,
    Agent,
    EpsilonGreedy,
    Gaussian,
    QLambda,
    Random,
    Reinforce,
    Sarsa,
    Softmax,
    TileCoding,
    play,
    train,
)

FEW, REAL = spaces.Discrete(3), spaces.Box(2, 4, (2,))


@pytest.mark.parametrize("model", [MLP(hidden=(4, 3)), TileCoding(tilings=2, tiles=2, groups=[[0, 2], [1]])])
def test_gradients_match_differences(model):
    rng = np.random.default_rng(0)
    function = model.build(3, 2, rng)
    function.weights[:] = rng.normal(size=len(function.weights))
    features, slopes = function.features(rng.uniform(-1, 1, (5, 3))), rng.normal(size=(5, 2))
    before, differences = (function.outputs(features) * slopes).sum(), []
    for index in range(len(function.weights)):
        function.weights[index] += 1e-7
        differences.append(((function.outputs(features) * slopes).sum() - before) / 1e-7)
        function.weights[index] -= 1e-7
    assert function.gradient(features, slopes) == approx(differences, abs=1e-5)
    assert function.outputs(np.tile(features, (1000, 1)))[:5] == approx(function.outputs(features))


def test_points_share_tiles_by_their_distance():
    function = TileCoding(tilings=4, tiles=2).build(1, 1, None)
    tiles = function.features(np.array([[-1], [-0.75], [-0.5], [0], [1]]))
    assert (tiles == tiles[0]).sum(axis=1).tolist() == [4, 3, 2, 0, 0]
    assert tiles.max() < len(function.weights)


@pytest.mark.parametrize(
    ("policy", "steps", "chances"),
    [
        (Random(), 0, [1 / 3, 1 / 3, 0, 1 / 3]),
        (EpsilonGreedy(e_greedy_value=0.3, epsilon_steps=7), 4, [0.2, 0.4, 0, 0.4]),
        (EpsilonGreedy(e_greedy_value=0.3, epsilon_steps=7), 700, [0.1, 0.45, 0, 0.45]),
        (EpsilonGreedy(e_greedy_value=0.3), None, [0, 0.5, 0, 0.5]),
        (Softmax(temperature=1 / np.log(2)), 0, [0.2, 0.4, 0, 0.4]),
    ],
)
def test_chances(policy, steps, chances):
    outputs, legal = np.tile([0.0, 1, 9, 1], (20_000, 1, 1)), np.tile([1, 1, 0, 1], (20_000, 1, 1)) > 0
    actions = policy.choose(outputs, legal, np.random.default_rng(0), steps).ravel()
    assert np.bincount(actions) / len(actions) == approx(chances, abs=0.015)
    assert 2 not in actions


@pytest.mark.parametrize(
    ("actions", "policy", "update"),
    [
        (spaces.Discrete(3, start=-1), Random(), QLambda()),
        (spaces.MultiDiscrete([2, 3, 4], start=[5, 0, 1]), Softmax(), Sarsa()),
        (REAL, Gaussian(initial_std=9), Reinforce(batch_size=5)),
    ],
)
def test_actions_lie_in_their_space(actions, policy, update):
    env = Script([0, 1], [1], action_space=actions)
    train(env, Agent(STATES, actions, model=MLP(), policy=policy, update=update), 40)
    assert all(map(actions.contains, env.taken)) and len(np.unique(env.taken, axis=0)) > 2


def test_stacked_frames_tell_equal_observations_apart():
    class Remember(Script):
        def reset(self, seed=None, options=None):
            self.states = [3 - self.states[0], 1, 2]
            return super().reset()

        def step(self, action):
            self.rewards = [0, float(action == self.states[0] // 3)]
            return super().step(action)

    def score(stack_size):
        parts = {"model": TileCoding(), "policy": EpsilonGreedy(), "update": Sarsa()}
        agent, env = Agent(STATES, spaces.Discrete(2), stack_size=stack_size, **parts), Remember([0], [])
        train(env, agent, 100)
        return play(env, agent, 10).mean()

    assert (score(1), score(2)) == (0.5, 1)


@pytest.mark.parametrize(
    ("actions", "policy", "update", "reason"),
    [
        (FEW, EpsilonGreedy(), Reinforce(), "EpsilonGreedy has none"),
        (FEW, Random(), Reinforce(), "Random has none"),
        (FEW, Gaussian(), Reinforce(), "draws real numbers"),
        (REAL, Gaussian(), Sarsa(), "a value for each of a few actions"),
        (REAL, EpsilonGreedy(), QLambda(), "infinitely many"),
        (REAL, Softmax(), Reinforce(), "infinitely many"),
        (spaces.MultiBinary(2), Softmax(), Reinforce(), "Discrete, MultiDiscrete or Box"),
    ],
)
def test_senseless_combinations(actions, policy, update, reason):
    with pytest.raises(ValueError, match=reason):
        Agent(STATES, actions, model=MLP(), policy=policy, update=update)


@pytest.mark.parametrize(
    ("attempt", "reason"),
    [
        (lambda: Reinforce(batch_size=None), "a return needs the whole episode"),
        (lambda: Reinforce(baseline="time"), "compares episodes"),
        (lambda: Sarsa(num_epochs=2), "needs batch_size"),
        (lambda: MLP(traces="replacing"), "unknown setting 'traces'"),
        (lambda: TileCoding(tiles=4096).build(4, 2, None), "limit of 16,777,216 weights"),
        (lambda: tabular(Sarsa(), groups=[[1]]), "names input 1"),
        (lambda: tabular(Sarsa())([0, 1]), "observations of 1 values, not 2"),
        (lambda: tabular(Sarsa())([np.nan]), "NaN"),
        (lambda: tabular(Sarsa())([0], {"action_mask": [0, 0]}), "no legal action"),
        (lambda: tabular(Sarsa())([0], {"action_mask": [1]}), "has 2 entries, not 1"),
        (lambda: train(Script([0, 1], [np.nan]), tabular(Sarsa()), 1), "reward of nan"),
        (lambda: tabular(Sarsa()).load_state(tabular(Sarsa(), tiles=9).state()), "another kind of agent"),
    ],
)
def test_bad_input(attempt, reason):
    with pytest.raises(ValueError, match=reason):
        attempt()
