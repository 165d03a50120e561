from contextlib import closing

import numpy as np
import pytest
from sb3_contrib import MaskablePPO
from sb3_contrib.common.maskable.evaluation import evaluate_policy
from sb3_contrib.common.maskable.utils import get_action_masks, is_masking_supported
from stable_baselines3 import PPO
from stable_baselines3.common.preprocessing import is_image_space
from stable_baselines3.common.vec_env import VecCheckNan, VecMonitor, VecNormalize

from econ_baselines import make_vec_env
from econ_baselines.sb3 import BatchVecEnv
from econ_envs import make_batch, render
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


def vec_env(kind, scenario, role, n_worlds=2, **settings):
    if kind == "chain":
        pytest.importorskip("supersuit")
        return make_vec_env(scenario, role, n_worlds, seed=0, **settings)
    options = {"render_mode": settings.pop("render_mode", None)}
    return BatchVecEnv(make_batch(scenario, n_worlds, seed=0, **settings), role, **options)


both_kinds = pytest.mark.parametrize("kind", ["batch", "chain"])


@both_kinds
def test_an_episode_has_the_steps_that_its_agent_played(kind):
    env, episodes, total = vec_env(kind, quiz.NAME, "visitor", 1), [], 0
    env.reset()
    for _ in range(2 * quiz.STEPS):
        _, rewards, _, (info,) = env.step(np.ones(1, int))
        episodes, total = episodes + ([info["episode"]] if "episode" in info else []), total + rewards[0]
    assert [episode["l"] for episode in episodes] == [quiz.LEAVES, quiz.STEPS - quiz.ARRIVES] * 2
    assert sum(episode["r"] for episode in episodes) == total > 0


@both_kinds
@pytest.mark.filterwarnings("ignore:Evaluation environment is not wrapped")
@pytest.mark.parametrize("monitor", [VecMonitor, lambda env: env])
def test_evaluation_ends_although_a_slot_stays_empty(kind, monitor):
    env = vec_env(kind, "migration_v0", "gatherer", observation="compact", max_cycles=5, admission=0)
    present, episodes = np.count_nonzero(env.reset().any(axis=1)), []
    assert 0 < present < env.num_envs

    def collect(variables, _):
        assert max(variables["current_lengths"]) <= 5, "it waits for an empty slot"
        episodes.extend([variables["info"]["episode"]["l"]] if "episode" in variables["info"] else [])

    with pytest.warns(UserWarning, match="count an empty slot as an episode"):
        evaluate_policy(
            MaskablePPO("MlpPolicy", env, n_steps=16), monitor(env), env.num_envs, callback=collect
        )
    assert episodes == [5] * (env.num_envs if monitor is VecMonitor else present)


@both_kinds
def test_attributes_reach_the_worlds(kind):
    env = VecNormalize(vec_env(kind, GRID, "worker", observation="compact", tax="none"))
    batch = make_batch(GRID, observation="compact", tax="none")
    rates = next(field.slice for field in batch.fields("worker") if field.name.endswith("curr_rates"))
    env.set_attr("tax_rates", 0.25, indices=range(4, 8))
    env.set_attr("max_cycles", 2)
    assert env.get_attr("tax_rates", [3, 4]) == [None, [0.25] * 7] and env.get_attr("max_cycles") == [2] * 8
    env.reset()
    assert env.get_original_obs()[:, rates].mean(axis=1).tolist() == [0] * 4 + [0.25] * 4
    assert [env.step(np.zeros(8, int))[2].all() for _ in range(2)] == [False, True]
    assert not env.has_attr("tax_rate")
    with pytest.raises(ValueError, match="all of a world's 4 rows"):
        env.set_attr("tax_rates", 0.5, 0)
    with pytest.raises(AttributeError, match="'n_workers' is fixed once an economy is made"):
        env.set_attr("n_workers", 5)
    with pytest.raises(AttributeError, match="did you mean 'tax_rates'"):
        env.set_attr("tax_rate", 0.5)


@both_kinds
def test_it_draws_the_first_world(kind):
    env = vec_env(kind, "commons_v0", "worker", render_mode="rgb_array")
    env.reset()
    first = env.render()
    for _ in range(3):
        env.step(np.ones(env.num_envs, int))
    batch = env.batch if kind == "batch" else env.views[0].batch
    np.testing.assert_array_equal(env.render(), render.frame(batch))
    assert (env.render() != first).any() and env.unwrapped.metadata["render_fps"] == 10


@pytest.mark.slow
def test_copies_in_other_processes_play_and_draw_alike():
    settings = {"observation": "flat", "render_mode": "rgb_array", "max_cycles": 3}
    results = []
    for cpus in 0, 1:
        with closing(vec_env("chain", "commons_v0", "worker", cpus=cpus, **settings)) as env:
            first = env.reset(), env.action_masks(), env.render()
            infos = [env.step(np.ones(12, int))[3] for _ in range(3)][-1]
            results.append([*first, [info["episode"]["r"] for info in infos]])
    np.testing.assert_equal(*results)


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
    env = BatchVecEnv(make_batch(quiz.NAME, 64), "visitor")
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
    with pytest.raises(ValueError, match="unknown render_mode"):
        BatchVecEnv(batch, render_mode="human")
    with pytest.raises(ValueError, match="same in all worlds"):
        BatchVecEnv(batch).set_attr("max_cycles", 3, [0, 1])
    with pytest.raises(ValueError, match="reset before step"):
        BatchVecEnv(batch).step(np.zeros(4, int))
    with pytest.raises(ValueError, match=r"shape \(3,\), not \(4,\)"):
        started(batch).step(np.zeros(3, int))
