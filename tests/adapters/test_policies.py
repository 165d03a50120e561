"""An object with `act` plays wherever a policy is taken."""

import numpy as np
import pytest

import econ_envs
from econ_envs import commons_v0
from econ_envs.adapters import AgentView, RoleVectorEnv, RoleView
from econ_envs.core.policy import PolicyByRole, RandomPolicy, episode
from econ_envs.recording import record


class LastLegal:
    """Plays the workers, and notes what it is told."""

    def __init__(self):
        self.told = []

    def act(self, observations):
        mask = observations["worker"]["action_mask"]
        return {"worker": mask.shape[-1] - 1 - mask[..., ::-1].argmax(axis=-1)}

    def seed(self, n):
        self.told.append(n)

    def reset(self, done=None):
        self.told.append(None if done is None else done.tolist())


def make_batch(n_worlds=1):
    return econ_envs.make_batch("commons_v0", n_worlds, seed=0, max_cycles=12)


def test_a_view_a_vector_env_and_a_recording_play_the_same_episode():
    expected = make_batch()
    for _ in episode(expected, LastLegal().act, seed=3):
        pass
    assert expected.agent_metrics()["labor"].sum() > 0

    policies = [LastLegal() for _ in range(4)]
    role = RoleView(commons_v0.parallel_env(max_cycles=12), "planner", {"worker": policies[0]})
    agent = AgentView(commons_v0.parallel_env(max_cycles=12), "planner_0", {"worker": policies[1]})
    vector = RoleVectorEnv(make_batch(), "planner", policies[2])
    for env, action in (role, {}), (agent, None), (vector, np.zeros(vector.action_space.shape, int)):
        env.reset(seed=3)
        for _ in range(12):
            env.step(action)
    record(recorded := make_batch(), policies[3], seed=3)

    for batch in role.env.batch, agent.env.batch, vector.batch, recorded:
        np.testing.assert_equal(batch.agent_metrics(), expected.agent_metrics())
    assert [set(policy.told) for policy in policies] == [{3, None}] * 3 + [{None}]
    vector.step(np.zeros(vector.action_space.shape, int))
    assert policies[2].told[-1] == [True]


def test_random_actions_are_legal_varied_and_seeded():
    batch = make_batch(4)
    policy, observations = RandomPolicy(batch), batch.reset()
    first, second = policy.act(observations), policy.act(observations)
    policy.seed(0)
    np.testing.assert_equal(policy.act(observations), first)
    assert not np.array_equal(first["worker"], second["worker"])
    for _ in episode(batch, policy):
        pass
    assert not batch.metrics()["masked_actions"].any()


def test_a_script_refuses_another_batch():
    own, other = make_batch(), make_batch()
    script = commons_v0.scripted(own)
    assert isinstance(script, econ_envs.Policy) and "worker" in script.act(own.reset(seed=1))
    with pytest.raises(ValueError, match="only the batch that it was made for"):
        record(other, script, seed=2)


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (LastLegal, "must be an instance"),
        (3, "must be a function"),
        (lambda observations: np.zeros((1, 6), int), "must return a dict"),
        (lambda observations: {"workers": 0}, "did you mean 'worker'"),
    ],
)
def test_what_is_no_policy_is_refused(policy, message):
    batch = make_batch()
    with pytest.raises((TypeError, ValueError), match=message):
        PolicyByRole(batch, {"worker": policy}).act(batch.reset())


def test_an_info_has_the_slot_where_agents_come_and_go():
    env = econ_envs.parallel_env("migration_v0")
    _, infos = env.reset(seed=0)
    assert infos["gatherer_1"] == {"slot": 1} and infos["planner_0"] == {}
