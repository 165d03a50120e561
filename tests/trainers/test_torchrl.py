"""The TorchRL env against a plain batch. `make test-trainers` runs this on BenchMARL's TorchRL too."""

import numpy as np
import pytest
import torch
from tensordict import TensorDict
from torchrl.data import Unbounded
from torchrl.envs import TensorDictPrimer, TransformedEnv, check_env_specs
from torchrl.modules import MaskedCategorical

import econ_envs
from econ_baselines.evaluation import evaluate
from econ_baselines.rollout.observations import field_scales
from econ_baselines.torchrl import ActorPolicy, TorchRLEnv
from econ_envs import make_batch, one_step_economy_v0
from trainers.learning import assert_it_learns

SCENARIOS = [name for name in econ_envs.__all__ if name.endswith("_v0")]


def legal(td):
    """An actor that draws random legal actions."""
    for role, group in td.items():
        if isinstance(group, TensorDict):
            mask = group["action_mask"]
            td[role, "action"] = MaskedCategorical(torch.zeros(mask.shape), mask=mask).sample()
    return td


def assert_equal_to_a_batch(env, rollout, seed):
    """Replays the rollout's actions in a new batch, which resets the worlds that are done."""
    batch = make_batch(env.batch.settings, env.batch.n_worlds, seed=seed)
    batch.reset()
    for step in rollout.unbind(1):
        shapes = {role: (batch.n_worlds, batch.n_slots(role)) for role in batch.roles}
        seen, rewards, done = batch.step(
            {r: step[r, "action"].reshape(*shapes[r], *batch.action_space(r).shape) for r in batch.roles}
        )
        after = step["next"]
        assert np.array_equal(after["state"], batch.state()) and not batch.metrics()["masked_actions"].any()
        assert np.array_equal(after["done"][:, 0], done)
        assert np.array_equal(after["truncated"][:, 0], batch.truncated)
        for role in batch.roles:
            group, flat = after[role].reshape(*shapes[role], -1), seen[role]["flat"]
            scaled = flat * field_scales(batch.fields(role), flat.shape[-1])
            assert np.allclose(group["observation"][..., : flat.shape[-1]], scaled[:, :, None])
            assert np.allclose(group["reward"][..., 0], rewards[role][..., None])
            assert (group["active"].numpy() == batch.active[role][..., None]).all()
            ended = batch.left[role] | (done & ~batch.truncated)[:, None]
            assert (group["terminated"][..., 0].numpy() == ended[..., None]).all()
            assert np.array_equal(group["action_mask"].flatten(2).sum(-1), seen[role]["action_mask"].sum(-1))
            assert all(
                np.array_equal(group[name][:, :, 0], seen[role][name]) for name in seen[role] if "map" in name
            )
        batch.reset(worlds=done)


@pytest.mark.parametrize("heads_as_agents", [False, True])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_a_rollout_over_the_end_of_an_episode_is_the_batchs(scenario, heads_as_agents):
    observation = "compact" if heads_as_agents else "structured"
    batch = make_batch(scenario, 3, observation=observation, max_cycles=2 if "one_step" in scenario else 6)
    env = TorchRLEnv(batch, state=True, heads_as_agents=heads_as_agents)
    check_env_specs(env)
    env.set_seed(5)
    rollout = env.rollout(8, legal, break_when_any_done=False)
    assert rollout["next", "done"].any()
    assert_equal_to_a_batch(env, rollout, 5)


def test_an_agent_that_leaves_is_terminated_and_its_world_goes_on():
    batch = make_batch("migration_v0", 2, seed=1, observation="compact", max_cycles=120)
    env = TorchRLEnv(batch, state=True)
    rollout = env.rollout(120, legal)
    active = rollout["next", "gatherer", "active"].int()
    assert rollout.shape == (2, 120) and {-1, 1} <= set(active.diff(dim=1).unique().tolist())
    assert_equal_to_a_batch(env, rollout, 1)


def test_a_partial_reset_restarts_only_those_worlds_and_the_others_memory_of_them():
    class Planner:
        def __init__(self):
            self.resets = []

        def act(self, observations):
            return {}

        def reset(self, done=None):
            self.resets.append(None if done is None else done.tolist())

    env = TorchRLEnv(make_batch("commons_v0", 3, observation="compact"), ["worker"], planner := Planner())
    last = env.rollout(4, legal)[:, -1]["next"].exclude(("worker", "reward"))
    seen = env.reset(last.set("_reset", torch.tensor([[False], [True], [False]])))
    [time] = [field.slice.start for field in env.batch.fields("worker") if field.name == "time"]
    assert seen["worker", "observation"][:, 0, time].tolist() == pytest.approx([4 / 500, 0, 4 / 500])
    assert [env.batch.world(world).time for world in range(3)] == [4, 0, 4]
    assert planner.resets == [None, [False, True, False]]


def test_the_others_play_the_roles_that_do_not_learn_and_no_more():
    batch = make_batch("one_step_economy_v0", 2, n_workers=5)
    env = TorchRLEnv(batch, "planner", one_step_economy_v0.scripted(batch, rates=[0.5] * 7))
    rollout = env.rollout(2, lambda td: td.set(("planner", "action"), torch.full((2, 1, 7), 5)))
    welfare = one_step_economy_v0.Solver(batch.settings).welfare([0.2] * 7)
    assert list(env.group_map) == ["planner"]
    assert rollout["next", "planner", "reward"].sum(1).flatten().tolist() == pytest.approx([welfare] * 2)


def test_a_head_as_an_agent_knows_which_it_is_and_a_choice_in_its_padding_does_nothing():
    env = TorchRLEnv(make_batch("commons_v0", observation="compact"), ["planner"], heads_as_agents=True)
    seen = env.reset()
    assert env.group_map == {"planner": ["planner_0_head_0", "planner_0_head_1"]}
    assert seen["planner", "observation"][0, :, -2:].tolist() == [[1, 0], [0, 1]]
    assert seen["planner", "action_mask"][0, :, -1].tolist() == [True, False]
    policy = ActorPolicy(lambda td: td.set(("planner", "action"), torch.tensor([[11, 11]])), env)
    assert policy.act(env.batch.observe())["planner"].tolist() == [[[11, 0]]]
    with pytest.raises(ValueError, match="outside the action space"):
        env.step(seen.set(("planner", "action"), torch.tensor([[12, 0]])))


def test_a_policy_plays_other_batches_and_single_roles_and_repeats_with_its_seed():
    settings = {"observation": "compact", "max_cycles": 5}
    policy = ActorPolicy(legal, TorchRLEnv(make_batch("commons_v0", 2, **settings)))
    torch.manual_seed(0)
    first, again, other = (evaluate(policy, 7, seed, scenario="commons_v0", **settings) for seed in (0, 0, 1))
    assert first == again != other
    assert torch.rand(1) == torch.rand(1, generator=torch.Generator().manual_seed(0))
    seen = make_batch("commons_v0", 3, **settings).reset()
    assert {r: a.shape for r, a in policy.act({"planner": seen["planner"]}).items()} == {"planner": (3, 1, 2)}
    with pytest.raises(ValueError, match="the settings that it was trained with"):
        policy.act(make_batch("commons_v0").reset())


def test_a_policy_carries_each_worlds_recurrent_state_until_that_world_is_reset():
    def counting(step):
        assert torch.equal(step["is_init"], step["count"] == 0)
        step["next", "count"] = step["count"] + 1
        return step.set(("worker", "action"), step["count"].long().expand(-1, 4))

    batch = make_batch("one_step_economy_v0", 2, n_workers=4)
    env = TransformedEnv(
        TorchRLEnv(batch, ["worker"]), TensorDictPrimer(count=Unbounded(1), expand_specs=True)
    )
    policy, seen, counts = ActorPolicy(counting, env), make_batch(batch.settings, 3).reset(), []
    for done in [False] * 3, [False, True, False], [False] * 3, None, None:
        counts.append(policy.act(seen)["worker"][:, 0].tolist())
        policy.reset(done and np.array(done))
    assert counts == [[0, 0, 0], [1, 1, 1], [2, 0, 2], [3, 1, 3], [0, 0, 0]]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"roles": ["wroker"]}, "did you mean 'worker'"),
        ({"roles": []}, "at least one"),
        ({"others": "random"}, "none to play"),
    ],
)
def test_bad_arguments_are_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        TorchRLEnv(make_batch("commons_v0"), **arguments)


@pytest.mark.slow
def test_torchrls_ppo_learns_the_one_step_economy():
    assert_it_learns("torchrl_ppo.py")
