import numpy as np
import pytest
import torch
from sb3_contrib import MaskablePPO

import econ_envs
from econ_baselines import load_recipe
from econ_baselines.networks.heads import DiscretizedGaussian
from family.tiny import ONE_STEP, TEN_WORKERS, best_flat_gap, learner_of, trained
from training.small import GRID, advance, differences, policy_of

PHASES = {"labor_ramp": (0, 0.4), "tax_ramp": (0.4, 0.8), "planner.n_steps": 1}


def test_the_curriculum_runs_in_two_phases():
    entropy = {"planner.beta_entropy": 0.6, "planner_final_entropy_share": 0}
    small = {"n_workers": 4, "n_worlds": 64, "n_steps": 2, "total_steps": 1280, "batch_size": 256}
    learner = learner_of("two_level", **ONE_STEP | PHASES | entropy | small | {"tax.rate_min": -0.2})
    untrained = learner.planner.state()
    first = advance(learner, 4)
    assert not differences(learner.planner.state(), untrained)
    assert [figures["labor_weight"] for figures in first] == pytest.approx([0, 0.25, 0.5, 0.75])
    assert {(figures["phase"], figures["tax_rate_0"], figures["tax_rate_6"]) for figures in first} == {
        (1, 0, 0)
    }
    assert learner.evaluate()["score"] is None

    second, highest = [], []
    for _ in range(6):
        second += advance(learner, 1)
        highest.append(learner.batch.observe()["planner"]["action_mask"][0, 0].sum() / 7)
    assert {(figures["phase"], figures["labor_weight"]) for figures in second} == {(2, 1)}
    assert [figures["tax_cap"] for figures in second] == pytest.approx([0, 0.25, 0.5, 0.75, 1, 1])
    assert highest == [6, 11, 16, 21, 26, 26]  # the no-op, and the rates from -0.2 up to the cap
    assert [figures["beta_entropy/planner"] for figures in second] == pytest.approx(
        [0.6, 0.5, 0.4, 0.3, 0.2, 0.1]
    )
    result = learner.evaluate()
    assert result["score"] == result["welfare"]


def test_the_planner_gets_one_sample_a_period():
    learner = learner_of("two_level", **GRID | {"n_steps": 12, "labor_ramp": (0, 0), "tax_ramp": (0, 0)})
    learner.collect()
    assert learner.planner.model.rollout_buffer.pos == 8 * 3
    assert learner.trainers["worker"].model.rollout_buffer.pos == 8 * 4 * 12


@pytest.mark.slow
@pytest.mark.parametrize("scenario", econ_envs.scenarios_available())
def test_every_scenario_trains_its_planner_in_phase_two(scenario):
    settings = {
        "n_worlds": 2,
        "n_steps": 100,
        "total_steps": 1000,
        "batch_size": 4096,
        "planner.batch_size": 4096,
    }
    learner = learner_of("two_level", scenario=scenario, **settings | PHASES)
    rounds = advance(learner)
    assert ["entropy/planner" in figures for figures in rounds[:2] + rounds[-1:]] == [False, False, True]
    assert all(f"entropy/{role}" in rounds[0] for role in learner.batch.roles[:-1])
    assert ("tax_cap" in rounds[0]) == ("tax_cap" in learner.batch.parameters)
    assert not learner.batch.metrics()["masked_actions"].any()


@pytest.mark.slow
def test_a_short_run_learns_on_both_levels():
    quick = {
        "n_worlds": 64,
        "batch_size": 320,
        "total_steps": 25_600,
        "planner.n_steps": 1,
        "planner.lr": 1.5e-3,
    }
    result = trained("two_level", **ONE_STEP | TEN_WORKERS | quick).evaluate()
    assert result["regret"] < 0.03
    assert result["gap_closed"] > best_flat_gap(TEN_WORKERS)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (ONE_STEP | {"tax": "none"}, "needs a planner with something to decide"),
        ({"tax_ramp": (0.6, 0.5)}, "should not fall"),
        ({"labor_ramp": (0, 0.9)}, "should end before tax_ramp"),
    ],
)
def test_what_it_cannot_train_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        load_recipe("two_level", settings=settings).make_learner()


def test_a_bell_scores_each_head_with_its_own_parabola():
    bell = DiscretizedGaussian(1, [5, 3])
    bell.shape.weight.data.zero_()
    bell.shape.bias.data[:] = torch.tensor(
        [0, np.log(0.7 / 0.3), np.log(1 / 3), 0]
    )  # peaks 2, 0; widths 2, 1
    assert bell(torch.ones(1, 1))[0].tolist() == pytest.approx(
        [-0.5, -0.125, 0, -0.125, -0.5, 0, -0.5, -2], abs=1e-5
    )


def test_stock_sb3_loads_a_model_with_ordered_actions_and_agrees_with_the_policy():
    learner = learner_of("two_level", **ONE_STEP, n_workers=4)
    advance(learner)
    policy = policy_of(learner)
    policy.sb3_model("planner").save("model")
    seen = policy.make_batch().reset()["planner"]
    action, _ = MaskablePPO.load("model").predict(
        seen["flat"][0], deterministic=True, action_masks=seen["action_mask"][0]
    )
    assert action.tolist() == policy.act({"planner": seen})["planner"][0].tolist()


def test_one_step_workers_get_the_entropy_that_suits_the_welfare_function_unless_it_is_given():
    changes = {}, {"welfare": "equality_times_productivity"}, {"beta_entropy": 0.2}
    recipes = [load_recipe("two_level", settings=ONE_STEP | change) for change in changes]
    assert [(r.beta_entropy, r.final_entropy_share) for r in recipes] == [(0.45, 0.5), (0.9, 1), (0.2, 0.5)]
