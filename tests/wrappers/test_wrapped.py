"""Our envs under TorchRL, and our views and recorder over other libraries' wrappers."""

import pickle

import numpy as np
import pytest
import supersuit
from gymnasium.wrappers import TransformReward, vector
from pettingzoo.utils import wrappers
from stable_baselines3.common.vec_env import VecNormalize

import econ_envs
from econ_baselines import load_policy
from econ_baselines.sb3 import BatchVecEnv
from econ_envs.adapters import AgentView, RoleVectorEnv, RoleView, SlotView
from econ_envs.core.policy import episode
from econ_envs.recording import Recorder
from stage import GTB, SCENARIOS, assert_same

TURNOVER = {"tax": {"period": 5}, "arrival_chance": 0.5, "max_cycles": 30}


@pytest.mark.filterwarnings("ignore::UserWarning")  # TorchRL's, of PettingZoo's version and of tuples
@pytest.mark.parametrize(
    ("scenario", "observation", "in_slots"),
    [(name, "structured", name == "migration_v0") for name in SCENARIOS]
    + [("commons_v0", mode, in_slots) for mode in ("flat", "compact") for in_slots in (False, True)],
)
def test_torchrl_plays_legal_actions_to_the_end(scenario, observation, in_slots):
    from torchrl.envs import PettingZooWrapper

    small = {"one_step_economy_v0": {"n_workers": 3}, "migration_v0": TURNOVER | {"max_cycles": 12}}
    env = econ_envs.parallel_env(scenario, observation=observation, **small.get(scenario, {"max_cycles": 6}))
    wrapped = PettingZooWrapper(SlotView(env) if in_slots else env, categorical_actions=True, seed=0)
    steps = wrapped.rollout(20)
    assert len(steps) == env.max_cycles and steps["next", "done"][-1].all()
    assert env.metrics()["masked_actions"] == 0
    env.reset(seed=0)
    assert_same(steps["planner", "action_mask"][0, 0].numpy().ravel(), np.hstack(env._mask_of("planner_0")))


def doubled(env):
    return supersuit.reward_lambda_v0(env, lambda reward: 2 * reward)


class Bonus(wrappers.BaseParallelWrapper):
    def step(self, actions):
        observations, rewards, *rest = self.env.step(actions)
        return observations, {agent: reward + 1 for agent, reward in rewards.items()}, *rest


@pytest.mark.parametrize("fixed_slots", [False, True])
def test_a_role_view_shows_what_the_wrappers_make(fixed_slots):
    def stacked(env):
        return supersuit.frame_stack_v1(doubled(env), 2)

    plain, wrapped = (
        RoleView(
            wrap(econ_envs.parallel_env("commons_v0", observation="flat", max_cycles=4)),
            "worker",
            {"planner": "random"},
            fixed_slots=fixed_slots,
        )
        for wrap in (lambda env: env, stacked)
    )
    before, _ = plain.reset(seed=0), wrapped.reset(seed=0)
    while plain.agents:
        now, shaped = (view.step({"worker_1": 2}) for view in (plain, wrapped))
        assert_same(shaped[0]["worker_1"], np.hstack([before[0]["worker_1"], now[0]["worker_1"]]))
        assert wrapped.observation_spaces["worker_1"].contains(shaped[0]["worker_1"])
        assert shaped[1] == {agent: 2 * reward for agent, reward in now[1].items()}
        assert shaped[2:4] == now[2:4] and wrapped.agents == plain.agents
        before = now
    assert shaped[4]["worker_1"]["episode_metrics"] == now[4]["worker_1"]["episode_metrics"]


def test_an_empty_slot_has_zeros_of_the_wrapped_space():
    env = econ_envs.parallel_env("migration_v0", observation="compact", **TURNOVER)
    view = SlotView(Bonus(wrappers.FlattenObservationParallelV1(env)))
    view.reset(seed=0)
    seen, rewards, *_, infos = view.step({})
    assert {info["active"] for info in infos.values()} == {False, True}
    for slot, info in infos.items():
        assert view.observation_space(slot).contains(seen[slot])
        assert seen[slot].any() == (rewards[slot] != 0) == info["active"]


def test_an_agent_view_has_the_true_mask_whatever_the_wrappers_do_to_it():
    plain, wrapped = (
        AgentView(wrap(econ_envs.parallel_env(GTB, observation="compact")), "worker_0", {"planner": "random"})
        for wrap in (lambda env: env, lambda env: doubled(wrappers.FlattenObservationParallelV1(env)))
    )
    plain.max_cycles = wrapped.max_cycles = 1
    plain.reset(seed=0), wrapped.reset(seed=0)
    now, shaped = plain.step(47), wrapped.step(47)
    assert_same(shaped[0], np.hstack([plain.action_masks(), now[0]]))
    assert_same(wrapped.action_masks(), plain.action_masks())
    assert shaped[1] == 2 * now[1] and shaped[3]


def test_what_a_view_cannot_take_is_refused():
    env = econ_envs.parallel_env("commons_v0")
    for other in econ_envs.env("commons_v0"), SlotView(env), env.batch:
        with pytest.raises(TypeError, match="a view takes an econ-envs parallel env"):
            RoleView(other, "worker")
    with pytest.raises(ValueError, match="put it around the view"):
        SlotView(
            wrappers.PadActionSpaceParallelV1(econ_envs.parallel_env("migration_v0", tax="none", admission=1))
        )
    with pytest.raises(ValueError, match="around the env's wrappers"):
        SlotView(Bonus(env)).observe()


@pytest.mark.parametrize("wrap", [lambda env: env, Bonus])
def test_a_trained_policy_plays_in_a_view_as_in_a_batch(wrap):
    policy = load_policy("pretrained:free_market")
    settings = policy.recipe.env | {"max_cycles": 30, "tax": "planner"}
    batch, rates = econ_envs.make_batch(GTB, **settings), [1] * 7
    policy.seed(3)

    def act(observations):
        return policy.act({"worker": observations["worker"]}) | {"planner": [[rates]]}

    for _ in episode(batch, act, seed=3):
        pass
    assert batch.agent_metrics()["labor"].all()
    for kind, name, action in (AgentView, ["planner_0"], rates), (SlotView, [], {"planner_0": rates}):
        view = kind(wrap(econ_envs.parallel_env(GTB, **settings)), *name, {"worker": policy})
        view.reset(seed=3)
        for _ in range(30):
            view.step(action)
        assert_same(view.batch.agent_metrics(), batch.agent_metrics())


def commons():
    return econ_envs.parallel_env("commons_v0", observation="compact", max_cycles=8)


def recorded(env, step):
    """The rewards of 6 steps, as (steps, slots), and the economy's own."""
    recorder, own = Recorder(env), Recorder(env.unwrapped.batch)
    for _ in range(6):
        step()
        recorder.capture(), own.capture()
    shaped, plain = (each.recording().arrays for each in (recorder, own))
    assert_same(shaped["agent_metrics"], plain["agent_metrics"])
    assert plain["reward"].any() and not shaped["reward"][0].any()
    return shaped["reward"][1:], plain["reward"][1:]


@pytest.mark.parametrize(
    ("make", "bonus"),
    [
        (commons, 0),
        (lambda: Bonus(commons()), 1),
        (lambda: RoleView(Bonus(commons()), "worker"), 1),
        (lambda: Bonus(RoleView(commons(), "worker")), [1] * 6 + [0]),
        (lambda: Bonus(SlotView(Bonus(commons()), {"planner": "random"})), [2] * 6 + [1]),
    ],
)
def test_a_recorder_keeps_shaped_rewards(make, bonus):
    env = make()
    env.reset(seed=0)
    shaped, own = recorded(env, lambda: env.step({"worker_1": 1}))
    np.testing.assert_allclose(shaped, own + bonus)


def test_a_recorder_follows_shaped_rewards_of_agents_who_come_and_go():
    env = Bonus(econ_envs.parallel_env("migration_v0", **TURNOVER))
    env.reset(seed=0)
    recorder, returned = Recorder(env), {}
    for step in range(1, 31):
        returned |= {(step, agent): reward for agent, reward in env.step({})[1].items()}
        recorder.capture()
    rows = recorder.recording().table("states")
    assert len({row["agent"] for row in rows}) > recorder.recording().header.slots
    assert all(row["reward"] == returned.get((row["step"], row["agent"]), 0) for row in rows)


def test_a_recorder_keeps_the_shaped_rewards_of_other_interfaces():
    aec = doubled(econ_envs.env("commons_v0", max_cycles=8))
    aec.reset(seed=0)
    shaped, own = recorded(aec, lambda: [aec.step(1 if n < 6 else [0, 0]) for n in range(7)])
    assert_same(shaped, 2 * own)

    solo = TransformReward(AgentView(commons(), "worker_2"), lambda reward: reward - 5)
    solo.reset(seed=0)
    shaped, own = recorded(solo, lambda: solo.step(1))
    assert_same(shaped, own - 5 * (np.arange(7) == 2))

    rows = vector.TransformReward(RoleVectorEnv(econ_envs.make_batch("commons_v0", 2), "worker"), np.negative)
    rows.reset(seed=0)
    shaped, own = recorded(rows, lambda: rows.step(np.ones(12, int)))
    assert_same(shaped, own * [*[-1] * 6, 1])

    venv, returned = VecNormalize(BatchVecEnv(econ_envs.make_batch("commons_v0", 2, seed=0))), []
    venv.reset()
    shaped, _ = recorded(venv, lambda: returned.append(venv.step(np.ones(12, int))[1][:6]))
    assert_same(shaped[:, :6], np.array(returned))


def test_an_env_that_is_being_recorded_can_be_copied():
    env = TransformReward(AgentView(commons(), "worker_2"), abs)
    env.reset(seed=0)
    Recorder(env)
    twin = pickle.loads(pickle.dumps(env))
    recorder = Recorder(twin)
    reward = twin.step(1)[1]
    recorder.capture()
    assert recorder.recording().arrays["reward"][1, 2] == reward > 0 == env.unwrapped.batch.world().time
