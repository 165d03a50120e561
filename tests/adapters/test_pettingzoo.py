"""PettingZoo's own checks, for every registered scenario."""

import importlib
import pickle
import re
import warnings
from functools import partial

import numpy as np
import pettingzoo
import pytest
from pettingzoo import test as checks
from pettingzoo.test.state_test import state_test

import econ_envs
from stage import GTB, SCENARIOS, assert_same

MODES = ["structured", "flat", "compact"]
UNEQUAL_ROLES = (
    "class of action spaces is different|different action space sizes|different observation space sizes|"
    "Observations are different shapes|Action space for each agent probably should be"
)
UNBOUNDED = "|observation space value is -?infinity"  # as coin is
every_scenario = pytest.mark.parametrize("scenario", SCENARIOS)


@pytest.fixture
def warned():
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        if pettingzoo.__version__.startswith("1.27."):  # Its checks expect dicts only of its own envs.
            warnings.filterwarnings("ignore", "Observation (is not a NumPy array|space for each agent)")
        yield lambda allowed: {text for each in caught if not re.search(allowed, text := str(each.message))}


def small(scenario):
    return {"n_workers": 6} if scenario == "one_step_economy_v0" else {"max_cycles": 120}


@every_scenario
@pytest.mark.parametrize("observation", MODES)
def test_api(scenario, observation, warned):
    settings = small(scenario) | {"observation": observation}
    checks.parallel_api_test(econ_envs.parallel_env(scenario, **settings), num_cycles=120)
    checks.api_test(econ_envs.env(scenario, **settings), num_cycles=130)
    turnover = "|not all possible_agents|all zeros"  # some names go unused, and a leaver sees nothing
    assert not warned(UNEQUAL_ROLES + UNBOUNDED + turnover * (scenario == "migration_v0"))


def test_workers_alone_draw_no_warning(warned):
    checks.api_test(econ_envs.env(GTB, tax="none", max_cycles=30), num_cycles=40)
    assert not warned("^$")


@pytest.mark.parametrize(
    "settings", [{"multi_action": True}, {"planner_multi_action": False}, {"layout": "uniform"}]
)
def test_api_under_other_settings(settings):
    checks.parallel_api_test(econ_envs.parallel_env(GTB, **settings), num_cycles=30)


@every_scenario
def test_seeds(scenario):
    checks.parallel_seed_test(partial(econ_envs.parallel_env, scenario, **small(scenario)), num_cycles=100)
    checks.seed_test(partial(econ_envs.env, scenario, **small(scenario)), num_cycles=100)


@every_scenario
def test_state_and_rendering(scenario):
    state_test(
        econ_envs.env(scenario, **small(scenario)), econ_envs.parallel_env(scenario, **small(scenario))
    )
    checks.render_test(partial(econ_envs.env, scenario, **small(scenario)))


@pytest.mark.parametrize("scenario", sorted({*SCENARIOS} - {"one_step_economy_v0", "migration_v0"}))
def test_max_cycles(scenario):
    checks.max_cycles_test(importlib.import_module(f"econ_envs.{scenario}"))


@every_scenario
def test_the_registry_and_pickling(scenario):
    name = "econ_envs/" + scenario.replace("_v", "-v")
    assert pettingzoo.make("aec", name).metadata["name"] == scenario
    env = pettingzoo.make("parallel", name, max_cycles=9)
    env.reset(seed=3)
    env.step({})
    twin = pickle.loads(pickle.dumps(env))
    assert twin.step({})[1:4] == env.step({})[1:4]
    assert_same(twin.state(), env.state())


def test_copies_made_before_a_reset_have_their_own_luck():
    pickled = pickle.dumps(econ_envs.parallel_env(GTB))
    first, second = (pickle.loads(pickled).reset()[0]["worker_0"]["observation"]["flat"] for _ in range(2))
    assert (first != second).any()


@pytest.mark.parametrize("seeded_by", ["reset", "constructor"])
def test_copies_that_share_a_random_stream_say_so(seeded_by):
    env = econ_envs.parallel_env(GTB, seed=3 if seeded_by == "constructor" else None)
    if seeded_by == "reset":
        env.reset()
    first, second, reseeded = (pickle.loads(pickle.dumps(env)) for _ in range(3))
    for copy in first, second:
        with pytest.warns(UserWarning, match="all copies play the same episodes"):
            copy.reset()
    assert_same(first.state(), second.state())
    with warnings.catch_warnings(action="error"):
        env.reset(), first.reset(), reseeded.reset(seed=1), reseeded.reset()


def test_a_forked_copy_says_so_too(monkeypatch):
    env = econ_envs.parallel_env(GTB, seed=3)
    monkeypatch.setattr("os.getpid", lambda: -1)
    with pytest.warns(UserWarning, match="all copies play the same episodes"):
        env.reset()


def test_an_env_is_world_zero_of_its_seed():
    env, batch = (
        econ_envs.parallel_env(GTB, max_cycles=30),
        econ_envs.make_batch(GTB, 3, seed=5, max_cycles=30),
    )
    env.reset(seed=5)
    batch.reset()
    while env.agents:
        actions = batch.sample_actions()
        named = {f"{role}_{n}": action for role in actions for n, action in enumerate(actions[role][0])}
        observations, rewards, terminations, truncations, infos = env.step(named)
        observed, earned, _ = batch.step(actions)
        assert list(rewards.values()) == [*earned["worker"][0], *earned["planner"][0]]
        assert_same(observations["worker_2"]["observation"]["map"], observed["worker"]["map"][0, 2])
        assert_same(
            np.concatenate(observations["planner_0"]["action_mask"]), observed["planner"]["action_mask"][0, 0]
        )
    assert all(truncations.values()) and not any(terminations.values())
    assert infos["worker_0"]["episode_metrics"]["mean_utility"] == batch.metrics()["mean_utility"][0]
