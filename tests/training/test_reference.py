"""`make_vec_env` and `econ train sb3`: SuperSuit and Stable-Baselines3 as they come."""

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

import econ_envs
from econ_baselines import load_recipe, make_vec_env
from training import quiz
from training.small import GRID, advance, differences, learner_of, policy_of, trained

pytest.importorskip("supersuit")
BUILT_IN = [name for name in econ_envs.__all__ if name.endswith("_v0")]


@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
def test_the_chain_is_ready_for_stock_models(algorithm):
    env = make_vec_env(quiz.NAME, "local", n_envs=3, seed=0)
    assert env.num_envs == 6 and type(env.unwrapped.venv).__module__.startswith("supersuit")
    assert algorithm("MlpPolicy", env, n_steps=16, batch_size=48).learn(96).ep_info_buffer


def test_a_seed_repeats_and_its_neighbour_shares_no_world():
    first, again, other = (make_vec_env("commons_v0", n_envs=2, seed=seed).reset() for seed in (0, 0, 1))
    assert np.array_equal(first, again)
    assert not any(np.array_equal(a, b) for a in np.split(first, 2) for b in np.split(other, 2))


@pytest.mark.slow
@pytest.mark.parametrize(("masks", "algorithm"), [(True, MaskablePPO), (False, PPO)])
def test_the_unmodified_algorithm_learns_the_quiz(masks, algorithm):
    learner = trained(learner="sb3", masks=masks, total_steps=6000, lr=0.01, batch_size=80, gamma=0)
    assert type(learner.model) is algorithm is type(policy_of(learner).sb3_model())
    assert learner.evaluate()["rewards"]["local"] > 0.9 * quiz.STEPS


@pytest.mark.slow
@pytest.mark.parametrize("role", ["worker", "planner"])
def test_it_resumes_exactly(role):
    whole, parts = (learner_of(GRID, "sb3", role=role) for _ in range(2))
    advance(whole, 5)
    parts.load_state(whole.state())
    assert advance(whole) == advance(parts)
    assert not differences(whole.state(), parts.state()) and whole.episodes >= 32


@pytest.mark.slow
@pytest.mark.parametrize("scenario", BUILT_IN)
def test_it_trains_every_role(scenario):
    taxed = {"tax": "planner"} if scenario in ("gather_trade_build_v0", "one_step_economy_v0") else {}
    roles = econ_envs.make_batch(scenario, **taxed).roles
    for role in roles:
        settings = {
            "scenario": scenario,
            "max_cycles": 8,
            "n_worlds": 2,
            "total_steps": 32,
            "evaluation_worlds": 2,
        }
        others = {other: "random" for other in roles if other != role}
        learner = load_recipe(
            "sb3", settings=settings | taxed | {"role": role, "partners": others}
        ).make_learner()
        assert f"value_loss/{role}" in advance(learner)[-1]
        assert np.isfinite(learner.evaluate()["score"])
