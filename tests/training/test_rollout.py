"""What every learner takes: partners, curricula and weights to start from. Any policy can be evaluated."""

import json
import shutil

import numpy as np
import pytest

import econ_baselines
from econ_baselines import cli, load_recipe
from econ_baselines.evaluation import evaluate
from econ_baselines.rollout.curriculum import tax_ramp, value_at
from econ_baselines.runs.loading import load_checkpoint
from training import quiz
from training.small import GRID, QUIZ, SB3, advance, differences

LEARNERS = ["ppo", "dqn_dropout", SB3, "sarsa", "reinforce"]
SMALL = {"scenario": quiz.NAME, "n_worlds": 4, "total_steps": 96, "evaluations": 1, "evaluation_worlds": 2}
every_learner = pytest.mark.parametrize("learner", LEARNERS)


class Right:
    """It follows the hint, as a local."""

    def act(self, observations):
        legal = observations["local"]["action_mask"][..., 1:]
        return {"local": (legal.argmin(axis=-1) - 1) % 5 + 1}


def prize(batch):
    return lambda observations: {"planner": np.full((len(observations["planner"]["flat"]), 1, 1), 2)}


def econ(*arguments):
    with pytest.raises(SystemExit, match="0"):
        cli.main([str(each) for each in arguments])


def test_an_object_with_act_is_evaluated():
    assert evaluate(Right(), 3, 0, scenario=quiz.NAME)["rewards"] == {"local": 12, "visitor": 0, "planner": 0}
    with pytest.raises(TypeError, match="say where it plays"):
        evaluate(Right(), 3, 0)


def test_commands_take_a_factory(capsys, tmp_path):
    econ(
        "evaluate", "training.test_rollout:Right", "--scenario", quiz.NAME, "--set", "max_cycles=7", "--json"
    )
    assert json.loads(capsys.readouterr().out)["rewards"]["local"] == 7
    econ("play", "training.test_rollout:Right", "--scenario", quiz.NAME, "--out", tmp_path / "right.npz")
    assert (tmp_path / "right.npz").exists()


@every_learner
def test_a_partner_plays_in_training_and_in_evaluation(learner):
    run = load_recipe(
        learner, settings=SMALL | {"partners.planner": "training.test_rollout:prize"}
    ).make_learner()
    assert [metrics["welfare"] for metrics in advance(run) if "welfare" in metrics][-1] == 3
    assert run.evaluate()["rewards"]["planner"] == 3


@pytest.mark.slow
@every_learner
def test_a_trained_partner_travels_with_the_run(learner, tmp_path):
    econ_baselines.train("ppo", tmp_path / "partner", settings=SMALL)
    settings = SMALL | {"partners.visitor": str(tmp_path / "partner")}
    econ_baselines.train(learner, tmp_path / "run", settings=settings)
    before = evaluate(econ_baselines.load_policy(tmp_path / "run"), 4, 0)
    shutil.rmtree(tmp_path / "partner")
    assert evaluate(econ_baselines.load_policy(tmp_path / "run"), 4, 0) == before
    assert (
        econ_baselines.train(None, tmp_path / "run", resume=True, settings={"total_steps": 192}).steps >= 192
    )


@pytest.mark.slow
@every_learner
def test_init_from_starts_from_that_runs_weights(learner, tmp_path):
    econ_baselines.train(learner, tmp_path / "parent", settings=SMALL)
    weights, still = {}, {"seed": 1, "lr": 1e-12} | ({"planner.lr": 1e-12} if learner == "ppo" else {})
    for name, more in ("child", {"init_from": str(tmp_path / "parent")}), ("fresh", {}):
        econ_baselines.train(learner, tmp_path / name, settings=SMALL | still | more)
    for name in "parent", "child", "fresh":
        state = load_checkpoint(tmp_path / name).state
        kept = [key for key in sorted(state) if "/weights" in key and "value_net" not in key]
        weights[name] = np.concatenate([state[key].ravel() for key in kept])
    assert np.allclose(weights["child"], weights["parent"], atol=1e-6)
    assert not np.allclose(weights["fresh"], weights["parent"], atol=1e-6)


def test_init_from_refuses_weights_that_do_not_fit(tmp_path):
    econ_baselines.train("ppo", tmp_path / "parent", settings=SMALL)
    for learner, more in ("ppo", {"hidden": [8]}), ("sarsa", {}):
        with pytest.raises(ValueError, match="init_from"):
            settings = SMALL | more | {"init_from": str(tmp_path / "parent")}
            econ_baselines.train(learner, tmp_path / learner, settings=settings)


@every_learner
def test_a_curriculum_sets_the_parameter(learner):
    env = {"scenario": "gather_trade_build_v0", "max_cycles": 12, "tax": {"model": "us_federal", "period": 4}}
    rates = []
    for cap in 0.05, None:
        recipe = load_recipe(learner, settings=SMALL | env | {"curriculum.tax_cap": [[0, cap]]})
        rates.append(
            [metrics for metrics in advance(recipe.make_learner()) if "welfare" in metrics][-1]["tax_rate_6"]
        )
    assert rates == pytest.approx([0.05, 0.37])


def test_a_curriculum_joins_its_points_by_lines():
    assert [value_at(tax_ramp(0.25, 0.75), share) for share in (0, 0.5, 0.75, 1)] == [0, 0.5, None, None]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"curriculum.tax_cup": [[0, 1]]}, "tax_cap"),
        ({"curriculum.tax_cap": [[0.5, 1], [0.2, 0]]}, "should not fall"),
        ({"partners.plannr": "idle"}, "planner"),
        ({"partners": {"planner": "idle", "worker": "random"}}, "nobody is left"),
    ],
)
def test_what_does_not_fit_is_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        load_recipe("ppo", settings=GRID | settings).make_learner()


@pytest.mark.parametrize("learner", ["ppo", SB3])
def test_random_partners_resume_exactly(learner):
    recipe = load_recipe(learner, settings=QUIZ | {"partners.visitor": "random"})
    whole, parts = recipe.make_learner(), recipe.make_learner()
    advance(whole, 5)
    parts.load_state(whole.state())
    assert advance(whole) == advance(parts)
    assert not differences(whole.state(), parts.state())
