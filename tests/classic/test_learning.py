"""Short runs that must learn. The full ones are in the docs."""

import gymnasium
import numpy as np
import pytest

import econ_envs
from econ_baselines import classic, evaluation, load_policy, train
from econ_envs import one_step_economy_v0

COMMONS = {"scenario": "commons_v0", "fee": 0, "quota": 3, "max_cycles": 100, "independent": False}


def trained(recipe, folder, **settings):
    return load_policy(
        train(recipe, folder, settings={"evaluations": 1, "evaluation_worlds": 1} | settings).folder
    )


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recipe", "env_id", "steps", "bound"),
    [
        ("sarsa", "MountainCar-v0", 24_000, -130),
        ("q_lambda", "MountainCar-v0", 24_000, -130),
        ("reinforce", "CartPole-v1", 60_000, 300),
    ],
)
def test_gymnasium(tmp_path, recipe, env_id, steps, bound):
    policy = trained(recipe, tmp_path, scenario=env_id, total_steps=steps)
    assert policy.recipe.evaluate(policy, 16, 5)["score"] > bound


@pytest.mark.slow
@pytest.mark.parametrize(("recipe", "steps"), [("sarsa", 5_000), ("q_lambda", 5_000), ("reinforce", 32_000)])
def test_workers_beat_both_random_and_idle_ones_in_a_gridworld(tmp_path, recipe, steps):
    policy = trained(recipe, tmp_path, total_steps=steps, **COMMONS)
    random = evaluation.evaluate(policy, 32, 5, random_roles=["worker"])["score"]
    assert evaluation.evaluate(policy, 32, 5)["score"] > max(0, 1.5 * random)


@pytest.mark.slow
@pytest.mark.parametrize("tax", ["none", "us_federal"])
def test_regret_in_the_one_step_economy(tmp_path, tax):
    policy = trained("reinforce", tmp_path, scenario="one_step_economy_v0", tax=tax, n_workers=10)
    assert evaluation.evaluate(policy, 32, 5)["regret"] < 0.03


@pytest.mark.slow
def test_independent_learners_in_a_parallel_env_find_their_own_best_responses():
    settings = {"n_workers": 3, "tax": "none", "observation": "flat"}
    env, solver = one_step_economy_v0.parallel_env(**settings), one_step_economy_v0.Solver(**settings)
    agents = classic.independent_agents(
        env,
        model=classic.TileCoding(tilings=1, tiles=1, initial_weight=100),
        policy=classic.EpsilonGreedy(initial_epsilon=0, e_greedy_value=0),
        update=classic.QLambda(lr=1, discount_factor=0),
    )
    classic.train(env, agents, 300)
    returns = classic.play(env, agents, 1)
    best = solver.utilities(None, solver.best_response()).max(axis=1)
    assert np.concatenate(list(returns.values())) == pytest.approx(best)


@pytest.mark.slow
def test_a_gaussian_planner_beats_the_best_flat_tax():
    env = one_step_economy_v0.planner_env(n_workers=20)
    parts = {"model": classic.MLP(hidden=()), "policy": classic.Gaussian()}
    update = classic.Reinforce(batch_size=20, baseline="mean", lr=0.02, lr_schedule="linear")
    agent = classic.Agent(env.observation_space, env.action_space, update=update, **parts)
    classic.train(env, agent, 2000)
    assert classic.play(env, agent, 1)[0] > env.solver.best_flat_tax().welfare


def test_a_mask_in_the_info_is_respected():
    class Strict(gymnasium.Wrapper):
        def step(self, action):
            assert self.unwrapped.action_mask(self.unwrapped.s)[action]
            return super().step(action)

    env = Strict(gymnasium.make(next(name for name in gymnasium.registry if name.startswith("Taxi-"))))
    parts = {"model": classic.MLP(), "policy": classic.EpsilonGreedy(), "update": classic.Sarsa()}
    assert (
        classic.train(env, classic.Agent(env.observation_space, env.action_space, **parts), 2).min() >= -200
    )


@pytest.mark.parametrize("update", [classic.Sarsa(), classic.Reinforce(batch_size=1)])
def test_agents_may_come_and_go_in_a_parallel_env(update):
    env = econ_envs.parallel_env("migration_v0", observation="compact", max_cycles=120)
    agents = classic.independent_agents(
        env, model=classic.MLP(hidden=()), policy=classic.Softmax(), update=update
    )
    at_first = len(env.reset(0)[0])
    returns = classic.train(env, agents, 1)
    came = {name for name in agents if not np.isnan(returns[name][0])}
    assert len(came) > at_first and env.metrics()["masked_actions"] == 0
    assert at_first <= sum(agents[name].weights.any() for name in came)
    assert not any(agents[name].weights.any() for name in agents.keys() - came)
