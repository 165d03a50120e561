"""Single-role views, the Gymnasium env and the vector env."""

import pickle

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from gymnasium.vector import AutoresetMode, SyncVectorEnv
from gymnasium.wrappers import TimeLimit
from gymnasium.wrappers.vector import RecordEpisodeStatistics
from pettingzoo.test import parallel_api_test, parallel_seed_test
from stable_baselines3.common.env_checker import check_env as check_for_sb3
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv

import econ_envs
from econ_envs.adapters import AgentView, RoleVectorEnv, RoleView, SlotView
from econ_envs.core.policy import RandomPolicy
from stage import GTB, SCENARIOS, assert_same

RANDOM = {"worker": "random", "planner": "random"}


def economy(**settings):
    return econ_envs.parallel_env(GTB, **{"max_cycles": 20} | settings)


@pytest.mark.parametrize("scenario", SCENARIOS)
@pytest.mark.parametrize("fixed_slots", [False, True])
def test_role_views_pass_pettingzoos_checks(scenario, fixed_slots):
    roles = econ_envs.make_batch(scenario).roles
    for role in (roles[0], roles[-1]):

        def view(role=role):
            env = econ_envs.parallel_env(scenario, max_cycles=30)
            return RoleView(env, role, dict.fromkeys(roles, "random"), fixed_slots=fixed_slots)

        parallel_api_test(view(), num_cycles=30)
        parallel_seed_test(view, num_cycles=30)


@pytest.mark.parametrize("observation", ["structured", "flat"])
def test_the_given_policy_plays_the_other_role(observation):
    def highest_rates(seen):
        return [np.flatnonzero(head)[-1] for head in seen["action_mask"]]

    view = RoleView(economy(observation=observation), "worker", {"planner": highest_rates})
    assert list(view.reset(seed=0)[0]) == view.agents == [f"worker_{n}" for n in range(4)]
    view.step({})
    assert view.env.metrics()["tax_rate_3"] == 1


def test_fixed_slots_outlast_their_agents():
    view = RoleView(economy(max_arrivals=2, max_workers=4), "worker", fixed_slots=True)
    view.reset(seed=0)
    view.env.world.remove_agent("worker_1")
    observations, rewards, terminations, _, infos = view.step({"worker_1": 46})
    assert infos["worker_1"] == {"active": False, "left": True}
    assert not terminations["worker_1"] and rewards["worker_1"] == 0
    assert not observations["worker_1"]["observation"]["flat"].any()
    assert view.env.world.add_agent("worker") == "worker_4"
    observations, *_, infos = view.step({})
    assert infos["worker_1"]["active"] and len(view.agents) == 4
    move = 46 + np.flatnonzero(observations["worker_1"]["action_mask"][46:])[0]
    assert view.step({"worker_1": move})[1]["worker_1"] < 0


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_slot_views_pass_pettingzoos_checks(scenario):
    def view():
        return SlotView(econ_envs.parallel_env(scenario, max_cycles=30))

    parallel_api_test(view(), num_cycles=30)
    parallel_seed_test(view, num_cycles=30)


@pytest.mark.parametrize("observation", ["structured", "flat", "compact"])
def test_a_slot_view_is_the_batch_while_agents_come_and_go(observation):
    settings = {"max_cycles": 60, "tax": {"period": 5}, "arrival_chance": 0.5, "observation": observation}
    view = SlotView(econ_envs.parallel_env("migration_v0", **settings))
    batch, departures = econ_envs.make_batch("migration_v0", **settings), 0
    slots = {f"{role}_{n}": (role, n) for role in batch.roles for n in range(batch.n_slots(role))}
    keys = view.reset(seed=0)[1]["planner_0"].keys()
    batch.reset(seed=0)
    for _ in range(60):
        assert view.agents == view.possible_agents == list(slots)
        actions = batch.sample_actions()
        seen, rewards, terminations, truncations, infos = view.step(
            {slot: actions[role][0, n] for slot, (role, n) in slots.items()}
        )
        observed, earned, done = batch.step(actions)
        for slot, (role, n) in slots.items():
            info, arrays = infos[slot], {name: array[0, n] for name, array in observed[role].items()}
            own = info | {"observation": seen[slot]} if observation == "flat" else seen[slot]
            assert_same(np.hstack(own["action_mask"]), arrays.pop("action_mask"))
            assert_same(own["observation"], arrays if observation == "structured" else arrays["flat"])
            assert view.observation_spaces[slot].contains(seen[slot]) and info.keys() == keys
            assert (info["active"], info["left"]) == (batch.active[role][0, n], batch.left[role][0, n])
            assert (rewards[slot], terminations[slot], truncations[slot]) == (
                earned[role][0, n],
                False,
                *done,
            )
            departures += info["left"]
    assert departures > len(slots) and not view.agents
    assert view.metrics()["welfare"] == batch.metrics()["welfare"][0]


def test_a_slot_view_leaves_out_the_roles_that_have_policies():
    view = SlotView(economy(), {"planner": lambda seen: [21] * 7})
    assert list(view.reset(seed=0)[0]) == [f"worker_{n}" for n in range(4)]
    view.step({})
    assert view.metrics()["tax_rate_3"] == 1
    with pytest.raises(ValueError, match="no agent is left"):
        SlotView(economy(), RANDOM)


@pytest.mark.parametrize("kind", [lambda env: env, SlotView, lambda env: RoleView(env, "worker")])
def test_the_dicts_of_spaces_hold_the_same_spaces(kind):
    env = kind(economy())
    assert list(env.observation_spaces) == list(env.action_spaces) == env.possible_agents
    for agent in env.possible_agents:
        assert env.observation_spaces[agent] is env.observation_space(agent)
        assert env.action_spaces[agent] is env.action_space(agent)
    assert env.state_space is env.state_space


@pytest.mark.parametrize(
    "vectorize",
    [lambda view: DummyVecEnv([lambda: view]), lambda view: SyncVectorEnv([lambda: TimeLimit(view, 9)])],
)
def test_a_vector_env_sets_the_economys_attributes_through_a_view(vectorize):
    view = AgentView(economy(tax="none"), "worker_0")
    env = vectorize(view)
    assert list(env.get_attr("tax_rates")) == [None]
    env.set_attr("tax_rates", 0.25)
    env.set_attr("max_cycles", 1)
    view.reset(seed=0)
    assert view.step(0)[3] and view.metrics()["tax_rate_3"] == 0.25
    assert list(env.get_attr("tax_rates")) == [[0.25] * 7]
    with pytest.raises(AttributeError, match="'tax' is fixed once an economy is made"):
        env.set_attr("tax", "saez")
    with pytest.raises(AttributeError, match="policies"):
        env.set_attr("policies", RANDOM)


def test_sb3_reaches_a_view_inside_a_monitor():
    view = AgentView(economy(), "worker_0")
    DummyVecEnv([lambda: Monitor(view)]).env_method("set_wrapper_attr", "tax_cap", 0.5)
    assert view.batch._world.parameters["tax_cap"].values == 0.5


def test_copies_of_a_view_draw_their_own_partners_actions():
    def rates(view):
        view.reset()
        view.step({})
        return view.batch.world().array("PeriodicBracketTax.rates").tolist()

    env = economy()
    pickled = pickle.dumps(RoleView(env, "worker", {"planner": RandomPolicy(env.batch)}))
    assert rates(pickle.loads(pickled)) != rates(pickle.loads(pickled))
    assert rates(RoleView(economy(seed=1), "worker", RANDOM)) == rates(
        RoleView(economy(seed=1), "worker", RANDOM)
    )


@pytest.mark.filterwarnings("ignore::UserWarning")  # advice on image sizes and the like
@pytest.mark.parametrize("observation", ["structured", "flat", "compact"])
@pytest.mark.parametrize("agent", ["worker_1", "planner_0"])
def test_agent_views_pass_gymnasiums_and_sb3s_checks(agent, observation):
    view = AgentView(economy(observation=observation, render_mode="rgb_array"), agent, RANDOM)
    check_env(view)
    check_for_sb3(view)


def test_a_planner_can_step_from_decision_to_decision():
    view = AgentView(economy(max_cycles=300), "planner_0", RANDOM, decisions_only=True)
    view.reset(seed=0)
    steps = [view.step([5] * 7) for _ in range(3)]
    assert [step[3] for step in steps] == [False, False, True]
    assert sum(step[1] for step in steps) == pytest.approx(view.env.metrics()["welfare"])
    assert view.env.metrics()["welfare"] > 0


@pytest.mark.parametrize("mode", list(AutoresetMode))
def test_the_vector_env_resets_by_its_mode(mode):
    batch, twin = (econ_envs.make_batch(GTB, 2, max_cycles=3) for _ in range(2))
    env = RecordEpisodeStatistics(RoleVectorEnv(batch, "worker", autoreset_mode=mode))
    assert env.observation_space.contains(env.reset(seed=1)[0])
    twin.reset(seed=1)
    for _ in range(3):
        observed, rewards, terminated, truncated, infos = env.step(np.full(8, 46))
        last, earned, _ = twin.step({"worker": np.full((2, 4), 46)})
        assert_same(rewards, earned["worker"].ravel())
    assert truncated.all() and not terminated.any() and (infos["episode"]["l"] == 3).all()
    final = infos["final_obs"][5]["flat"] if mode == AutoresetMode.SAME_STEP else observed["flat"][5]
    assert_same(final, last["worker"]["flat"][1, 1])
    if mode == AutoresetMode.NEXT_STEP:
        observed, rewards, _, truncated, _ = env.step(np.full(8, 46))
        assert not rewards.any() and not truncated.any()
    if mode == AutoresetMode.DISABLED:
        observed, _ = env.reset(options={"reset_mask": truncated})
    assert_same(observed["flat"], twin.reset()["worker"]["flat"].reshape(8, -1))


def test_the_vector_env_lets_a_policy_play_the_others():
    batch = econ_envs.make_batch(GTB, 2)
    env = RoleVectorEnv(batch, "planner", lambda observed: {"worker": np.full((2, 4), 46)})
    first = env.reset(seed=0)[0]
    kept = first["flat"].copy()
    env.step(np.full((2, 7), 3))
    assert batch.metrics()["tax_rate_0"].tolist() == [0.1, 0.1]
    assert batch.agent_metrics()["labor"].sum() == 4
    assert_same(first["flat"], kept)
