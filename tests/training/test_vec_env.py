import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3 import PPO
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import VecCheckNan, VecMonitor, VecNormalize

from econ_baselines.sb3 import BatchVecEnv
from econ_envs import make_batch
from training import quiz

GRID = "gather_trade_build_v0"


def started(*arguments, **options):
    env = BatchVecEnv(*arguments, **options)
    env.reset()
    return env


def test_rows_are_the_batchs_agents_and_stay_as_returned():
    env, twin = BatchVecEnv(make_batch(GRID, 3, max_cycles=4)), make_batch(GRID, 3, max_cycles=4)
    env.seed(5)
    returned, expected = (
        [(env.reset(), None, None)],
        [{k: v.copy() for k, v in twin.reset(5)["worker"].items()}],
    )
    masks, rewards = [get_action_masks(env)], []
    for _ in range(6):
        actions = twin.sample_actions()["worker"]
        returned.append(env.step(actions.ravel())[:3])
        masks.append(env.action_masks())
        observations, reward, done = twin.step({"worker": actions})
        rewards.append(reward["worker"].ravel().copy())
        expected.append(
            {
                k: v.copy()
                for k, v in (twin.reset(worlds=done) if done.any() else observations)["worker"].items()
            }
        )
    for (observation, _, _), mask, arrays in zip(returned, masks, expected, strict=True):
        assert env.observation_space.contains({name: rows[0] for name, rows in observation.items()})
        for name, rows in (observation | {"action_mask": mask}).items():
            np.testing.assert_array_equal(rows, np.concatenate(arrays[name]))
    np.testing.assert_allclose([step[1] for step in returned[1:]], rewards, rtol=1e-6)
    assert [step[2].tolist() for step in returned[1:]] == [[t == 4] * 12 for t in range(1, 7)]
    assert not any(map(is_image_space, env.observation_space.values()))


@pytest.mark.parametrize("bootstrap", [False, True])
def test_a_row_is_done_once_for_each_agent(bootstrap):
    env = started(make_batch(quiz.NAME, 1), "visitor", bootstrap=bootstrap)
    endings = {}
    for t in range(1, quiz.STEPS + 1):
        observation, _, dones, (info,) = env.step(np.zeros(1, int))
        empty = quiz.LEAVES <= t < quiz.ARRIVES
        assert (not observation.any(), env.action_masks().sum() == 1) == (empty, empty)
        assert dones.dtype == bool and bool(info) == dones[0]
        if dones[0]:
            endings[t] = (
                info["TimeLimit.truncated"],
                "episode_metrics" in info,
                info["terminal_observation"][0],
            )
    assert endings == {
        quiz.LEAVES: (False, False, 0),
        quiz.STEPS: (bootstrap, True, 1),
    }  # entry 0 is the time


def test_other_roles_follow_their_policies():
    policies = {"planner": lambda seen: 2 * seen["action_mask"][:, :, 2:3]}
    for given, welfare in (None, 0), (policies, quiz.STEPS / quiz.PERIOD):
        env = started(make_batch(quiz.NAME, 2), "local", given)
        infos = [env.step(np.zeros(4, int))[3] for _ in range(quiz.STEPS)][-1]
        assert [info["episode_metrics"]["welfare"] for info in infos] == [welfare] * 4


@pytest.mark.parametrize("algorithm", [PPO, MaskablePPO])
@pytest.mark.parametrize(("role", "observation"), [("worker", "structured"), ("planner", "compact")])
def test_stock_algorithms_and_wrappers_run_on_it(algorithm, role, observation):
    batch = make_batch(GRID, 2, max_cycles=6, observation=observation)
    env = VecCheckNan(
        VecNormalize(VecMonitor(BatchVecEnv(batch, role, bootstrap=True))), raise_exception=True
    )
    assert is_masking_supported(env)
    policy = "MultiInputPolicy" if observation == "structured" else "MlpPolicy"
    model = algorithm(policy, env, n_steps=8, batch_size=8, n_epochs=1, seed=0).learn(16 * env.num_envs)
    assert [episode["l"] for episode in model.ep_info_buffer] == [6] * 2 * env.num_envs
    assert batch.metrics()["masked_actions"].any() == (algorithm is PPO)


def test_stock_maskable_ppo_learns_where_agents_come_and_go():
    env = VecMonitor(BatchVecEnv(make_batch(quiz.NAME, 64), "visitor"))
    model = MaskablePPO("MlpPolicy", env, 0.01, n_steps=12, batch_size=256, n_epochs=2, gamma=0.5, seed=0)
    model.learn(10_000)
    # The two visitors get 3 and 5 questions, and guessing answers a quarter.
    assert np.mean([episode["r"] for episode in model.ep_info_buffer]) > 3.5


def test_misuse_is_named():
    batch = make_batch(quiz.NAME, 2)
    with pytest.raises(ValueError, match="did you mean 'visitor'"):
        BatchVecEnv(batch, "visiter")
    with pytest.raises(ValueError, match="cannot have a policy too"):
        BatchVecEnv(batch, "local", {"local": print})
    with pytest.raises(ValueError, match="reset before step"):
        BatchVecEnv(batch).step(np.zeros(4, int))
    with pytest.raises(ValueError, match=r"shape \(3,\), not \(4,\)"):
        started(batch).step(np.zeros(3, int))
