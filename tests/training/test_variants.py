"""A central critic, a network for each agent, and memory: alone, together, and for every role."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import econ_envs
from econ_baselines import load_recipe
from econ_baselines.evaluation import evaluate
from econ_envs import Component, Economy, Role, Scenario, register
from training import quiz
from training.small import GRID, QUIZ, SB3, advance, differences, learner_of, policy_of, trained

VARIANTS = {
    "mappo": {"central_critic": True},
    "unshared": {"share_policy": False},
    "recurrent": {"recurrent": True},
    "all": {"central_critic": True, "share_policy": False, "recurrent": True, "stack_size": 2},
}
every_variant = pytest.mark.parametrize("variant", VARIANTS.values(), ids=VARIANTS)
every_base = pytest.mark.parametrize("base", [QUIZ, GRID], ids=["quiz", "grid"])


class Cue(Component):
    """One of two cues shows before the first step. Naming it on the last earns 1."""

    def setup(self, world):
        self.answer, self.allowed = world.mobile.head("answer", ["a", "b"])
        self.shown = world.mobile.field("cue", "The cue, and the time", size=3)
        self.cue = world.array(world.agents.slots, np.int64)
        self.random = np.random.default_rng(0)

    def step(self):
        self.agents.coin += (self.clock.time == 4)[:, None] & (self.answer == self.cue + 1)

    def score(self):
        self.agents.utility[:] = self.agents.coin

    def observe(self):
        self.allowed[:] = 1
        first = self.clock.time == 0
        self.cue[:] = np.where(first[:, None], self.random.integers(2, size=self.cue.shape), self.cue)
        self.shown[..., :2] = np.eye(2)[self.cue] * first[:, None, None]
        self.shown[..., 2] = self.clock.time[:, None] / 4


class Recall(Scenario):
    max_cycles: int = 4

    def economy(self):
        return Economy([Role("pupil", 2)], [Cue()])


@pytest.mark.slow
@pytest.mark.parametrize(("recurrent", "low", "high"), [(True, 0.95, 1), (False, 0.4, 0.6)])
def test_only_a_memory_recalls_the_cue(recurrent, low, high):
    register("recall_v0", Recall)  # only now, as other tests are made for every registered scenario
    task = {"scenario": "recall_v0", "n_worlds": 64, "n_steps": 8, "total_steps": 60_000, "batch_size": 256}
    learner = trained(task, recurrent=recurrent, lr=0.01, beta_entropy=0.01, precision="float32")
    assert low <= evaluate(policy_of(learner), 512, 0)["score"] <= high


@pytest.mark.slow
@every_base
@every_variant
def test_it_trains_every_role_and_resumes_exactly(base, variant):
    whole, parts = learner_of(base, **variant), learner_of(base, **variant)
    start = {name: array for name, array in whole.state().items() if "/weights/" in name}
    advance(whole, 5)
    parts.load_state(whole.state())
    assert advance(whole) == advance(parts)
    assert not differences(whole.state(), parts.state())
    changed = differences(start, {name: array for name, array in whole.state().items() if name in start})
    assert all(any(key.startswith(f"roles/{name}/weights") for key in changed) for name in whole.trainers)
    assert np.isfinite(whole.evaluate()["score"])


@pytest.mark.slow
@every_variant
def test_it_learns_the_quiz(variant):
    steps = 20_000 if variant.get("share_policy", True) else 40_000  # as many samples for each network
    learner = trained(total_steps=steps, n_worlds=32, batch_size=128, lr=0.01, **variant)
    assert learner.evaluate()["rewards"]["local"] > 0.9 * quiz.STEPS


def test_each_slot_has_weights_of_its_own():
    learner = trained(share_policy=False)
    assert set(learner.trainers) == {"local_0", "local_1", "visitor_0", "planner_0"}
    assert differences(*(learner.trainers[f"local_{n}"].state() for n in (0, 1)))


def test_the_central_critic_reads_the_state_and_the_actor_does_not(monkeypatch):
    seeing, blind = learner_of(central_critic=True), learner_of(central_critic=True)
    monkeypatch.setattr(blind.batch, "state", lambda: np.zeros_like(seeing.batch.state()))
    for learner in seeing, blind:
        learner.collect()
    assert not differences(seeing.batch.snapshot(), blind.batch.snapshot())
    assert seeing.update()["value_loss/local"] != blind.update()["value_loss/local"]


def test_memory_is_cleared_at_resets_and_for_arrivals():
    policy = policy_of(trained(recurrent=True))
    batch, kept = policy.make_batch(2), []
    observations = batch.reset()
    for _ in range(quiz.STEPS):
        observations = batch.step(policy.act(observations))[0]
        kept.append(bool(policy._histories["visitor"].stacks["memory"].any()))
    assert kept == [not quiz.LEAVES <= time < quiz.ARRIVES for time in range(quiz.STEPS)]
    policy.reset(np.array([True, False]))
    assert policy._histories["local"].stacks["memory"].any(dim=1).tolist() == [False, False, True, True]


@pytest.mark.parametrize("learner", ["ppo", "sarsa"])
def test_an_arrival_plays_the_policy_of_its_slot(learner):
    own = {"share_policy": False} if learner == "ppo" else {}
    recipe = load_recipe(learner, settings={"scenario": "migration_v0", "n_worlds": 2} | own)
    policy = recipe.make_policy(recipe.make_learner().state())
    env = econ_envs.parallel_env(recipe.scenario, **recipe.env)
    observations, infos = env.reset(seed=0)
    role, asked = env.role_of(first := env.agents[0]), []
    choose, late = policy._choose, f"{role}_{env.batch.n_slots(role) - 1}"
    policy._choose = lambda name, *rest: asked.append(name) or choose(name, *rest)
    policy(late, observations[first], {"slot": 1})
    assert asked == [f"{role}_1"] and infos[first]["slot"] == 0
    with pytest.raises(ValueError, match="names its slot"):
        policy(late, observations[first])


@pytest.mark.slow
@pytest.mark.parametrize("learner", ["ppo", "dqn_dropout", SB3])
def test_runs_in_threads_get_the_weights_that_they_get_alone(learner):
    def weights(seed):
        run = trained(learner=learner, seed=seed, total_steps=120)
        if learner != "sb3":  # Stock SB3 cannot be kept from the global generators.
            torch.rand(1)
        return run.state()

    with ThreadPoolExecutor(3) as pool:
        together = list(pool.map(weights, range(3)))
    for seed, state in enumerate(together):
        assert not differences(weights(seed), state)


def test_a_saved_network_keeps_its_peaks(tmp_path):
    network = policy_of(learner_of(ordered_actions=True, peaks=3)).sb3_model().policy
    network.save(str(tmp_path / "policy"))
    assert type(network).load(str(tmp_path / "policy")).peaks == 3
