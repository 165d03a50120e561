"""The classic recipes on the run layer."""

import json
import signal

import gymnasium
import numpy as np
import pytest

import econ_envs
from econ_baselines import cli, load_policy, load_recipe, train

QUICK = {"evaluations": 2, "evaluation_worlds": 2}
CART = QUICK | {"scenario": "CartPole-v1", "max_episode_steps": 20, "total_steps": 400, "n_worlds": 2}
SMALL = QUICK | {"max_cycles": 10, "total_steps": 120, "n_worlds": 2, "n_workers": 2}
COMMON_KEYS = {
    **{"lr": 0.002, "discount_factor": 0.5, "loss_type": "huber", "stack_size": 2},
    **{"batch_size": 100, "num_episodes_between_training": 6},
}
TEMPORAL_KEYS = {
    "exploration_type": "categorical",
    "e_greedy_value": 0.9,
    "epsilon_steps": 9,
    "num_epochs": 2,
}


def weights(run):
    return np.concatenate([agent.weights for agent in load_policy(run, "last").agents.values()])


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("sarsa", CART),
        ("q_lambda", CART | {"batch_size": 150, "stack_size": 2, "model": "mlp"}),
        ("reinforce", CART | {"batch_size": 150}),
        ("sarsa", SMALL | {"scenario": "commons_v0"}),
        ("reinforce", SMALL | {"batch_size": None, "num_episodes_between_training": 6}),
    ],
)
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, recipe, settings):
    def stop(steps, total):
        if steps > total / 4:
            signal.raise_signal(signal.SIGTERM)

    whole = train(recipe, tmp_path / "whole", settings=settings).folder
    assert train(recipe, tmp_path / "broken", settings=settings, on_round=stop).ended_by is None
    broken = train(None, tmp_path / "broken", resume=True).folder
    assert (broken / "last_checkpoint").read_bytes() == (whole / "last_checkpoint").read_bytes()
    assert not np.array_equal(
        weights(whole), weights(train(recipe, tmp_path / "other", settings=settings | {"seed": 1}).folder)
    )


@pytest.mark.parametrize(
    ("recipe", "keys"),
    [("sarsa", COMMON_KEYS | TEMPORAL_KEYS), ("reinforce", COMMON_KEYS | {"beta_entropy": 1})],
)
def test_every_hyperparameter_has_an_effect(recipe, keys):
    def learned(**changes):
        settings = CART | {"batch_size": 30, "epsilon_steps": 200, "model": "mlp"} | changes
        learner = load_recipe(recipe, settings=settings).make_learner()
        for _ in range(8):
            learner.collect()
            learner.update()
        return learner.state()["agents/agent/weights"]

    usual = learned()
    assert [key for key in keys if np.array_equal(usual, learned(**{key: keys[key]}))] == []


def test_labour_ramps_up():
    learner = load_recipe(
        "sarsa", settings=SMALL | {"total_steps": 100, "labor_ramp": (0.2, 0.6)}
    ).make_learner()
    costs = []
    for _ in range(5):
        learner.collect()
        costs.append(learner.batch.metrics()["labor/weighted_cost"][0])
    assert costs == pytest.approx(0.21 * np.array([0, 0, 0.5, 1, 1]))


def test_evaluations_do_not_disturb_training(tmp_path):
    runs = [train("sarsa", tmp_path / str(n), settings=CART | {"evaluations": n}).folder for n in (1, 5)]
    assert np.array_equal(*map(weights, runs))


def test_an_episode_budget_is_met_exactly(tmp_path):
    outcome = train("reinforce", tmp_path, settings=CART | {"n_worlds": 8, "term_cond_max_episodes": 10})
    assert (outcome.episodes, outcome.ended_by) == (10, "term_cond_max_episodes")


@pytest.mark.parametrize("scenario", econ_envs.scenarios_available())
@pytest.mark.parametrize("recipe", ["q_lambda", "reinforce"])
def test_every_role_of_every_scenario_learns_by_legal_actions(recipe, scenario):
    settings = {"scenario": scenario, "max_cycles": 60, "n_worlds": 2, "independent": False, "stack_size": 2}
    settings |= {"batch_size": 1, "num_episodes_between_training": 2} if recipe == "reinforce" else {}
    if scenario in ("gather_trade_build_v0", "one_step_economy_v0"):
        settings |= {"tax": "planner", "n_workers": 3, "tax.period": 2, "labor_ramp": (0, 0)}
    learner = load_recipe(recipe, settings=settings).make_learner()
    before = {name: agent.weights.copy() for name, agent in learner.policy.agents.items()}
    learner.collect()
    figures = learner.update()
    assert not learner.batch.metrics()["masked_actions"].any()
    changed = {role for role, agent in learner.policy.agents.items() if (agent.weights != before[role]).any()}
    assert changed and changed >= {role for role in before if figures[f"reward/{role}"]}


@pytest.mark.parametrize("observation", ["compact", "flat"])
def test_a_loaded_policy_plays_a_pettingzoo_loop_as_it_plays_a_batch(tmp_path, observation):
    settings = SMALL | {"scenario": "commons_v0", "observation": observation, "stack_size": 2, "model": "mlp"}
    policy = load_policy(train("sarsa", tmp_path, settings=settings | {"lr": 1e-3}).folder)
    env, batch = econ_envs.parallel_env("commons_v0", **policy.recipe.env), policy.make_batch(1, 3)
    policy.seed(0)
    observations, infos = env.reset(seed=3)
    while env.agents:
        actions = {agent: policy(agent, observations[agent], infos[agent]) for agent in env.agents}
        observations, *_, infos = env.step(actions)
    policy.seed(0)
    seen = batch.reset()
    while not batch.done.all():
        seen, *_ = batch.step(policy.act(seen))
    assert np.array_equal(batch.state()[0], env.state()) and env.metrics()["masked_actions"] == 0
    with pytest.raises(ValueError, match="other observations, actions or numbers"):
        policy.make_batch(n_workers=3)


def test_the_command_evaluates_a_gymnasium_run(tmp_path, capsys):
    policy = load_policy(train("reinforce", tmp_path, settings=CART).folder)
    assert policy(*gymnasium.make("CartPole-v1").reset(seed=0)) in (0, 1)
    with pytest.raises(SystemExit, match="0"):
        cli.main(["evaluate", str(tmp_path), "--json", "--worlds", "3", "--set", "max_episode_steps=5"])
    assert json.loads(capsys.readouterr().out)["score"] == 5


@pytest.mark.parametrize(
    ("recipe", "settings", "reason"),
    [
        ("reinforce", {"exploration_type": "e-greedy"}, "EpsilonGreedy has none"),
        ("sarsa", {"scenario": "Pendulum-v1"}, "infinitely many"),
        ("sarsa", {"scenario": "CartPol-v1"}, "Did you mean: `CartPole`"),
        ("sarsa", {"observation": "structured"}, "reads one vector"),
        ("sarsa", {"device": "cuda"}, "device"),
    ],
)
def test_refusals_leave_no_run(tmp_path, recipe, settings, reason):
    with pytest.raises(ValueError, match=reason):
        train(recipe, tmp_path / "run", settings=settings)
    assert not (tmp_path / "run").exists()
