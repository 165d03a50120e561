"""Nothing is shared by accident: not an array with its caller, and not a batch between threads."""

import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import econ_envs
from econ_envs.adapters import AgentView, RoleVectorEnv

LABOR = "one_step_economy_v0"
THREE = {"n_workers": 3, "tax": "none"}


def hours(batch):
    return batch.agent_metrics()["labor"].ravel().tolist()


def test_the_aec_env_copies_each_action():
    env, action = econ_envs.env(LABOR, **THREE), np.array(0)
    env.reset(seed=0)
    for value in 0, 0, 0, 10, 20, 30:
        action[...] = value
        env.step(action)
    assert hours(env.unwrapped.batch) == [10, 20, 30]


def test_the_aec_env_hands_out_fresh_observations():
    env = econ_envs.env(LABOR, **THREE)
    env.reset(seed=0)
    env.last()[0]["action_mask"][:] = 0
    assert env.last()[0]["action_mask"][0] == 1


def test_a_views_policies_may_refill_one_array():
    action = np.array(0)

    def next_hour(seen):
        action[...] += 1
        return action

    view = AgentView(econ_envs.parallel_env(LABOR, **THREE), "worker_0", {"worker": next_hour})
    view.reset(seed=0)
    view.action_masks()[:] = 0
    assert view.action_masks()[0] == 1
    view.step(0)
    action[...] = 10
    view.step(action)
    assert hours(view.env.batch) == [10, 11, 12]


def test_a_vector_env_shares_no_array_with_the_other_policies():
    ours, kept = np.array([10, 20, 30]), []

    def others(observed):
        kept.append(observed["worker"]["action_mask"])
        ours[:] = 0
        return {}

    env = RoleVectorEnv(econ_envs.make_batch(LABOR, **THREE), "worker", others)
    env.reset(seed=0)
    env.step(ours)
    ours[:] = 10, 20, 30
    infos = env.step(ours)[-1]
    assert hours(env.batch) == [10, 20, 30]
    assert [mask.sum() for mask in kept] == [3, 3 * 101]  # each is still that of its own step
    infos["_episode_metrics"][:] = False
    assert infos["episode_metrics"]["_equality"].all()


class Pause(econ_envs.Component):
    """Holds the second step until it is told to go on."""

    def __init__(self):
        super().__init__()
        self.reached, self.go_on, self.start_values = threading.Event(), threading.Event(), [1.0, 2.0]

    def setup(self, world):
        self.values = world.array(2, fill=self.start_values)

    def step(self):
        if self.clock.time[0] == 2:
            self.reached.set()
            self.go_on.wait(60)


def paused():
    pause = Pause()

    class Paused(econ_envs.Scenario):
        def economy(self):
            return econ_envs.Economy([econ_envs.Role("worker", 2)], [pause])

    return pause, econ_envs.make_batch(Paused)


def test_an_arrays_fill_is_copied():
    pause, batch = paused()
    pause.start_values[0] = 9
    batch.reset()
    assert batch.world().array("Pause.values").tolist() == [1, 2]


def test_a_second_thread_is_refused_and_the_first_goes_on():
    pause, batch = paused()
    batch.reset()
    batch.step({})
    saved = batch.snapshot()
    with ThreadPoolExecutor(1) as pool:
        stepping = pool.submit(batch.step, {})
        assert pause.reached.wait(60)
        try:
            for call in (
                *(batch.reset, batch.metrics, batch.snapshot, batch.observe, batch.sample_actions),
                *(lambda: batch.step({}), lambda: batch.restore(saved)),
                lambda: batch.world().give("worker_0", "Coin", 1),
            ):
                with pytest.raises(RuntimeError, match="another thread"):
                    call()
        finally:
            pause.go_on.set()
        stepping.result()
    batch.step({})
    assert batch.world().time == 3
