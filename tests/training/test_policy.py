import json

import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecFrameStack

from econ_baselines import load_recipe
from econ_baselines.bench.training import training_speed
from econ_baselines.evaluation.results import _by_rank, evaluate
from econ_baselines.sb3 import BatchVecEnv
from econ_envs import parallel_env, scenarios_available
from training import quiz
from training.small import GRID, advance, learner_of, policy_of


def decisive(**settings):
    """A policy whose actions follow from what it sees, with no chance left."""
    policy = policy_of(learner_of(GRID, **settings))
    for role in policy.roles:
        policy.sb3_model(role).policy.action_net.weight.data *= 1e7
    return policy


@pytest.mark.parametrize("observation", ["compact", "flat", "structured"])
def test_a_pettingzoo_loop_a_batch_and_the_sb3_model_play_alike(observation):
    policy = decisive(observation=observation, stack_size=3)
    env, batch = parallel_env(policy.recipe.scenario, **policy.recipe.env), policy.make_batch(1, 3)
    other = decisive(observation=observation, stack_size=3)
    stacked = VecFrameStack(BatchVecEnv(policy.make_batch(1, 3), "worker", {"planner": other}), 3, "first")
    (seen, infos), observations, rows = env.reset(seed=3), batch.reset(), stacked.reset()
    while env.agents:
        actions = {agent: policy(agent, seen[agent], infos[agent]) for agent in env.agents}
        together = policy.act(observations)
        predicted, _ = policy.sb3_model().predict(rows, action_masks=stacked.env_method("action_masks"))
        assert (
            [actions[f"worker_{i}"] for i in range(4)] == together["worker"][0].tolist() == predicted.tolist()
        )
        assert actions["planner_0"].tolist() == together["planner"][0, 0].tolist()
        seen, *_, infos = env.step(actions)
        observations, rows = batch.step(together)[0], stacked.step(predicted)[0]
    assert env.metrics()["masked_actions"] == 0


def test_the_sb3_model_saves_loads_in_stock_sb3_and_learns_on(tmp_path):
    policy = policy_of(learner_of())
    model = policy.sb3_model("local")
    model.save(tmp_path / "local.zip")
    before = model.policy.parameters_to_vector()
    stock = MaskablePPO.load(tmp_path / "local.zip", BatchVecEnv(policy.make_batch(2), "local"))
    assert np.array_equal(stock.policy.parameters_to_vector(), before)
    for learner in stock, model:
        assert not np.array_equal(learner.learn(20).policy.parameters_to_vector(), before)


def test_an_economy_that_the_policy_cannot_play_is_refused():
    policy = policy_of(learner_of(GRID, tax="none"))
    assert len(evaluate(policy, 2, 0, n_workers=6, tax="us_federal")["utility"]) == 6
    with pytest.raises(ValueError, match="not trained for it: unknown role 'planner'"):
        policy.make_batch(tax="planner")
    with pytest.raises(ValueError, match="takes compact observations"):
        policy.make_batch(observation="structured")
    with pytest.raises(ValueError, match="mask in the agent's info"):
        policy("worker_0", np.zeros(72, np.float32))
    with pytest.raises(ValueError, match="do not fit the network"):
        policy.recipe.make_policy(learner_of(GRID, hidden=[8]).state())


def test_a_nan_observation_is_named():
    policy = policy_of(learner_of())
    observations = policy.make_batch().reset()
    observations["local"]["flat"][:] = np.nan
    with pytest.raises(ValueError, match="observation or reward is not finite"):
        policy.act(observations)


def test_ranks_go_by_skill_among_those_present():
    agents = {
        "active": np.array([[1, 1, 1, 0], [0, 1, 1, 0]], bool),
        "skill": np.array([[3, 1, 2, 0], [0, 9, 8, 0]]),
        "utility": np.array([[30, 10, 20, -1], [-1, 40, 2, -1]]),
    }
    assert _by_rank(agents, "utility") == [(10 + 2) / 2, (20 + 40) / 2, 30]


@pytest.mark.parametrize("scenario", [name for name in scenarios_available() if name not in quiz.NAME])
def test_every_role_of_every_scenario_is_trained_and_evaluated(scenario):
    learner = learner_of({"scenario": scenario}, n_worlds=4, total_steps=240, max_cycles=60)
    before, rounds = learner.state(), advance(learner)
    for role in learner.batch.roles:
        name = f"roles/{role}/weights/features_extractor.from_flat.weight"
        assert not np.array_equal(before[name], learner.state()[name])
        assert any(f"reward/{role}" in figures for figures in rounds)
    result = json.loads(json.dumps(learner.evaluate(), allow_nan=False))
    assert tuple(result["rewards"]) == learner.batch.roles and result["score"] == result["mean_utility"]


@pytest.mark.slow
def test_training_speed_compares_the_two_and_leaves_torch_as_it_was():
    torch.set_num_threads(2)
    speed = training_speed(0)
    assert speed["ratio"] == speed["ours"] / speed["stock"]
    assert torch.get_num_threads() == 2


def test_a_backward_labour_ramp_is_refused():
    with pytest.raises(ValueError, match="labor_ramp: it should start before it ends"):
        load_recipe("ppo", settings={"labor_ramp": [0.6, 0.2]})
