"""What `score` takes and reports, and that every task rewards skill."""

import json
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import econ_envs
from econ_baselines import score
from econ_baselines._benchmark.conditions import JointPolicy, batch_for, made, play, unseen
from econ_baselines._benchmark.scoring import EPISODES, SEED, scale_of
from econ_baselines.study.estimates import difference, sign
from econ_envs import commons_v0, labor_market_v0
from econ_envs.core.policy import RandomPolicy

FIRMS = "labor_market_firms_v0"
# Each task's floor and reference, as released. A task that changes them needs a new version.
RELEASED = json.loads(Path(__file__).with_name("scales.json").read_text())


class Idle:
    def act(self, observations):
        return {}


class Offer:
    """Firms that always post one wage. It is an action's number over 2."""

    def __init__(self, wage=6):
        self.wage = wage

    def act(self, observations):
        return {"firm": np.full(observations["firm"]["flat"].shape[:2], int(2 * self.wage))}


class Confiscate:
    """Workers who work as if untaxed, under a planner who takes everything."""

    def __init__(self, batch):
        self._script = econ_envs.one_step_economy_v0.scripted(batch, rates=(1, 1, 1), ignore_tax=True)

    def act(self, observations):
        return self._script(observations)


def test_the_scale_runs_from_the_floor_to_the_exact_optimum():
    best, other = (score(Offer(wage), FIRMS, quick=True) for wage in (6, 8))
    assert (best["score"], best["return"], best["reference"]) == (1, 320, 320)  # 10 rounds of 8 x 4
    assert other["return"] == 240  # 10 rounds of 12 x 2
    assert other["score"] == pytest.approx((240 - other["floor"]) / (320 - other["floor"]))
    assert score(Idle(), FIRMS, quick=True)["score"] < 0
    random = RandomPolicy(econ_envs.task(FIRMS).make_batch())
    assert score(random, FIRMS, quick=True)["score"] == pytest.approx(0)
    assert "generalization" not in best and json.dumps(best)


def test_only_the_focal_agents_count_among_unseen_partners():
    task = econ_envs.task("commons_workers_v0")
    batch = batch_for(task, 4, max_cycles=30)
    joint = JointPolicy(task, batch, None, partial(commons_v0.scripted, restraint=0))
    assert joint.focal["worker"].sum(axis=1).tolist() == [3] * 4 and joint.focal["worker"].any(axis=0).all()
    assert not play(task, batch, joint, 0)["return"].any()
    assert ((batch.agent_metrics()["labor"] > 0) == ~joint.focal["worker"]).all()


@pytest.mark.slow
def test_generalisation_and_exploitability_see_what_the_score_does_not():
    best, other = score(Offer(6), FIRMS), score(Offer(8), FIRMS)
    assert list(best["generalization"]) == ["generous partners", "trained partners", "unseen map"]
    assert best["generalization"]["generous partners"]["return"] == 320  # and not the rival's profit
    assert (best["retrained"], best["exploitability"]) == (None, 0)
    exact = labor_market_v0.Solver(minimum_wage=0, tax=None).regret([8, 8])["firm"].sum()
    assert other["total_gain"] == pytest.approx(10 * exact)
    assert other["exploitability"] == pytest.approx(10 * exact / 480)


@pytest.mark.slow
def test_a_planner_who_counts_on_obedient_workers_fails_once_they_retrain(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    found = score("test_score:Confiscate", "one_step_two_level_v0")
    assert found["retrained"]["score"] < 0 and found["total_gain"] > 100
    fair = score("econ_envs.one_step_economy_v0:scripted", "one_step_two_level_v0")
    assert (fair["score"], fair["retrained"]["score"], fair["total_gain"]) == pytest.approx((1, 1, 0))


@pytest.mark.slow
@pytest.mark.parametrize("name", econ_envs.tasks_available())
def test_the_reference_clearly_beats_doing_nothing_and_random_play(name):
    task = econ_envs.task(name)
    seeds = [scale_of(task, None, 16, seed) for seed in range(5)]
    for baseline in seeds[0].baselines:
        lead = difference([each.reference for each in seeds], [each.baselines[baseline] for each in seeds])
        assert sign(lead) == 1 and lead["low"] > 0.25 * abs(seeds[0].reference)
    released = scale_of(task, None, EPISODES, SEED)
    exact = not any(isinstance(player, str) for player in task._references.values())  # Networks round.
    assert released.floor == pytest.approx(RELEASED[name][0], abs=1e-3)
    assert released.reference == pytest.approx(RELEASED[name][1], rel=1e-4 if exact else 0.05)


@pytest.mark.slow
@pytest.mark.parametrize("name", econ_envs.tasks_available())
def test_a_policy_for_the_task_fits_every_unseen_condition(name):
    task = econ_envs.task(name)
    usual = batch_for(task, 2)
    for partners, settings in unseen(task).values():
        batch = batch_for(task, 2, **settings)
        assert partners or batch.settings != usual.settings
        for role in batch.roles:
            assert batch.observation_space(role)["flat"].shape == usual.observation_space(role)["flat"].shape
            assert batch.action_names(role) == usual.action_names(role)
        joint = JointPolicy(task, batch, made(next(iter(task._references.values())), batch), partners)
        assert joint.act(batch.reset(0)).keys() >= set(batch.slots)


@pytest.mark.parametrize(
    ("policy", "task", "cause"),
    [
        (Idle(), "firms", "unknown task"),
        (Idle, FIRMS, "an instance"),
        ("pretrained:free_market", FIRMS, "trained in gather_trade_build_v0"),
        ("pretrained:labor_market", FIRMS, "observations of shapes"),
        (lambda _: {"frim": 0}, FIRMS, "did you mean 'firm'"),
    ],
)
def test_bad_input_is_named(policy, task, cause):
    with pytest.raises((ValueError, TypeError), match=cause):
        score(policy, task, quick=True)


def test_the_command(econ, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parent)
    assert (
        json.loads(econ("score", "test_score:Offer", "--task", FIRMS, "--quick", "--json").out)["score"] == 1
    )
    assert "320.00" in econ("score", "test_score:Offer", "--task", FIRMS, "--quick").out
    assert "give --task" in econ("score", "pretrained:free_market").err
    assert FIRMS in json.loads(econ("list", "--json").out)["tasks"]
