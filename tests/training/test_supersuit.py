import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from econ_envs import scenarios_available
from training import quiz

pytest.importorskip("supersuit")
script = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "baselines/supersuit_ppo.py")))
GRID = "gather_trade_build_v0"


@pytest.mark.slow
@pytest.mark.parametrize(("masks", "role", "best"), [(True, "visitor", 3 + 5), (False, "local", quiz.STEPS)])
def test_the_chain_learns(capsys, masks, role, best):
    script.train(quiz.NAME, role, "{observation: flat}", masks, samples=3000, copies=4)
    results = json.loads(capsys.readouterr().out)
    assert results["untrained"]["reward"] < 0.5 * best < 0.75 * best < results["trained"]["reward"]


@pytest.mark.parametrize("scenario", [name for name in scenarios_available() if name != "quiz_v0"])
@pytest.mark.parametrize("role", [None, "planner"])
def test_masks_keep_every_scenarios_actions_legal(scenario, role):
    env = script.make_env(scenario, role, 1, 0, {"max_cycles": 5})
    model = script.MaskablePPO("MlpPolicy", env, n_steps=5, n_epochs=1, seed=0)
    observations, infos = env.reset(), [{}]
    while "episode_metrics" not in infos[0]:
        observations, _, _, infos = env.step(
            model.predict(observations, action_masks=env.env_method("action_masks"))[0]
        )
    assert infos[0]["episode_metrics"]["masked_actions"] == 0


def test_a_seed_gives_the_same_weights():
    first, again, other = (
        script.train(
            GRID, settings="{max_cycles: 10}", samples=256, copies=2, seed=seed
        ).policy.parameters_to_vector()
        for seed in (0, 0, 1)
    )
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_no_two_copies_share_a_world_even_across_seeds():
    env, worlds = script.make_env(GRID, None, 3, 0, {}), set()
    for seed in 0, 1:
        env.seed(seed)
        worlds |= {copy.tobytes() for copy in np.split(env.reset(), 3)}
    assert len(worlds) == 6


def test_endings_reach_sb3_as_it_expects_them():
    env, endings = script.make_env(quiz.NAME, "visitor", 1, 0, {}), {}
    env.reset()
    for t in range(1, quiz.STEPS + 1):
        _, _, dones, (info,) = env.step(np.zeros(1, int))
        assert dones.dtype == bool
        if dones[0]:
            endings[t] = info["TimeLimit.truncated"]
    assert endings == {quiz.LEAVES: False, quiz.STEPS: True}
    assert env.observation_space.contains(info["terminal_observation"])
