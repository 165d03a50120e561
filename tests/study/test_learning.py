"""What a study's jobs learn and measure."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch

from econ_baselines import compare, load_policy
from econ_baselines.evaluation import evaluate
from econ_baselines.ppo.learner import PPOLearner
from econ_baselines.ppo.model import make_model
from econ_baselines.ppo.transfer import inherit
from econ_baselines.recipes.resolve import resolve
from econ_baselines.runs.checkpoint import Checkpoint
from econ_baselines.runs.pretrained import pretrained_file
from econ_baselines.study import regimes, work
from econ_baselines.study.best_response import best_response
from econ_baselines.study.outcome import _shifting, outcome
from econ_baselines.study.resolve import resolve_study
from econ_baselines.study.schedules import EvolvingSchedules
from econ_baselines.study.summary import RANK_GAIN_LIMIT, summarize
from econ_baselines.study.training import _run, train
from econ_envs import make_batch
from econ_envs.components import TaxSettings

TINY = {
    **dict.fromkeys(["base_steps", "regime_steps", "check_steps", "frontier_steps", "search_steps"], 640),
    "seeds": [5],
    "evaluation_worlds": 8,
    "max_cycles": 20,
    "flat_rates": [0, 0.5],
    "saez_elasticities": [2],
    "planner_scales": [1],
    "planner_lrs": [0.001],
    "n_tuning_seeds": 1,
    "max_stages": 1,
    "adapting.n_steps": 10,
    "training.n_worlds": 8,
    "checking.n_worlds": 8,
}


def recipe(**settings):
    return resolve({"learner": "ppo", "fused": True, "evaluation_worlds": 32} | settings)


def shipped(name, **settings):
    """Those weights, as if they had been trained with these settings."""
    saved = Checkpoint.read(pretrained_file(f"pretrained:{name}"))
    return recipe(hidden=saved.recipe["hidden"], **settings).make_policy(saved.state)


def checking(policy, steps):
    same = {"env": policy.recipe.env, "hidden": policy.recipe.hidden}
    return recipe(**same, total_steps=steps, n_worlds=64, batch_size=512, beta_entropy=0.01)


def test_the_shipped_free_market_works_and_divides_its_labour():
    policy = load_policy("pretrained:free_market")
    figures = evaluate(policy, 128, seed=1)
    assert figures["productivity"] >= 2800 and figures["mean_utility"] >= 65
    assert figures["houses"][3] > 80 and figures["houses"][0] < 5


@pytest.mark.slow
def test_the_check_finds_that_idling_pays_under_a_tax_of_95_percent():
    policy = shipped("free_market", tax=[0.95] * 7, max_cycles=500)
    found = best_response(policy, checking(policy, 32_000))
    assert found["idle"][3] > 40 and found["trained"][3] > 10
    assert found["idle"][3] > RANK_GAIN_LIMIT * np.mean(found["utility"])


def test_the_check_finds_a_large_gain_against_untrained_workers():
    policy = train(recipe(total_steps=64, n_worlds=8, max_cycles=100)).policy
    found = best_response(policy, checking(policy, 32_000))
    assert all(
        gain > -0.5 * utility > 0 for gain, utility in zip(found["trained"], found["utility"], strict=True)
    )


def test_a_stage_of_one_episode_still_ends_with_its_worlds_spread_over_time():
    stage = PPOLearner(recipe(total_steps=20 * 96, n_worlds=20, n_steps=8, max_cycles=100))
    _run(stage)
    assert {stage.batch.world(index).time for index in range(20)} == set(range(6, 97, 10))


@pytest.mark.parametrize(("found", "stages"), [([0.03], 1), ([0.2, 0.01], 2), ([0.2, 0.1, 0.05, 0], 3)])
def test_a_regime_trains_on_until_it_passes_or_its_budget_ends(found, stages, monkeypatch):
    checks, luck = iter(found), []

    def check(policy, checking, steps, episodes, seed):
        luck.append(seed)
        return {"exploitability": next(checks)}

    monkeypatch.setattr(work, "_exploitability", check)
    study = resolve_study(TINY | {"max_stages": 3})
    figures = work._checked_regime(study, 5, "us_federal", {}, work.base(study, 5)).figures
    assert figures["checks"] == found[:stages] and len(set(luck)) == stages
    assert figures["steps"] == figures["curve"][-1]["steps"] == 640 * stages


def test_the_drift_is_the_change_between_a_stages_last_thirds():
    curve = [{"productivity": output} for output in (9, 9, 100, 100, 105, 115)]
    assert work._drift(curve) == pytest.approx(0.1)


def test_an_outcomes_books_balance():
    found = outcome(shipped("us_federal", tax="us_federal", max_cycles=500))
    each = {name: np.array(values) for name, values in found["by_rank"].items()}
    assert each["wealth"].sum() == pytest.approx(found["productivity"])
    np.testing.assert_allclose(np.sum(found["period_income"], axis=1), each["income"])
    np.testing.assert_allclose(each["transfers"], each["tax"].mean())
    np.testing.assert_allclose(found["tax_rates"], TaxSettings(model="us_federal").fixed_rates())
    assert (
        each["gathered"].sum() >= 2 * each["houses"].sum() > 0 and each["gathered"][0] >= each["sold"][0] / 2
    )
    assert (each["tax_if_smooth"] < each["tax"]).all()  # the rates are progressive
    assert each["income"].argmax() == 3 and 2 < found["price"] < 6


def test_income_that_alternates_is_told_from_noise():
    tax, random = TaxSettings(cutoffs=(0, 50), rates=(0.5, 0)), np.random.default_rng(0)
    incomes = np.stack([np.tile([[100], [0]], (5, 2000)), random.uniform(0, 50, (10, 2000))], axis=2)
    found = _shifting(incomes, np.broadcast_to(tax.rates, (10, 2000, 2)), tax)
    assert found["tax_if_smooth"][0, 0] == 250
    alternating, noisy = found["income_autocorrelation"].mean(axis=0)
    assert alternating < -0.6 and abs(noisy) < 0.03


def test_workers_keep_their_ways_among_new_observations_and_actions():
    parent = load_policy("pretrained:free_market")
    tax = {"model": "none", "spacing": "linear", "n_brackets": 9}
    wider = recipe(hidden=parent.recipe.hidden, tax=tax, auction={"max_price": 12})
    batches = parent.make_batch(), make_batch(wider.scenario, **wider.env)
    networks = parent.sb3_model().policy, make_model(wider, batches[1], "worker").policy
    inherit(networks[1], batches[1], networks[0], batches[0], "worker")
    logits = []
    for batch, network in zip(batches, networks, strict=True):
        flat = torch.zeros(1, *batch.observation_space("worker")["flat"].shape)
        for field in batch.fields("worker"):
            flat[:, field.slice] = len(field.name) / 40 if field.name.startswith("world") else 0
        scores = network.action_net(network.features_extractor(flat))[0].tolist()
        logits.append(dict(zip(batch.action_names("worker"), scores, strict=True)))
    assert len(logits[1]) > len(logits[0])
    assert {name: logits[1][name] for name in logits[0]} == pytest.approx(logits[0], abs=1e-4)


def test_the_planner_climbs_to_the_best_schedule():
    best, given, worlds = np.array([0, 0.1, 0.6, 0.3, 0.3, 1, 0.5]), {}, np.arange(192)
    planner = EvolvingSchedules(TaxSettings(), np.full(7, 0.3), seed=0)
    for generation in range(60):
        streams = planner.deal(SimpleNamespace(set=lambda worlds, **values: given.update(values)), worlds)
        luck = np.random.default_rng(generation).normal(0, 0.05, 96)[streams]
        planner.settle(worlds, luck - ((given["tax_rates"] - best) ** 2).sum(axis=1), generation / 60)
    np.testing.assert_allclose(planner.strategy.parameters, best, atol=0.05)


@pytest.mark.slow
def test_a_whole_study_with_regimes_of_ones_own():
    mine = {
        "=rich": {"tax": [0, 0, 0, 0.3, 0.3, 0.3, 0.3]},
        "equal": {"components": ["econ_envs.components:WealthRedistribution"]},
    }
    settings = TINY | {"tax.period": 5, "starting_coin": 5, "regimes": mine}
    results = compare(settings, "study", processes=0)
    outcomes = {name: regime["outcome"] for name, regime in results["seeds"][0]["regimes"].items()}
    assert [*outcomes] == [*regimes.TITLES, *mine]
    assert outcomes["free_market"]["equality"] < outcomes["equal"]["equality"] == pytest.approx(1, abs=0.05)
    assert outcomes["=rich"]["tax_rates"] == pytest.approx(mine["=rich"]["tax"])
    assert outcomes["planner"]["tax_rates"] == pytest.approx(results["tuning"]["planner"]["rates"])
    best = max(results["tuning"]["flat"], key=lambda trial: trial["outcome"]["product"])
    assert outcomes["flat"]["tax_rates"] == pytest.approx([best["rate"]] * 7)
    steps = {name: regime["steps"]["total"] // 640 for name, regime in summarize(results)["regimes"].items()}
    assert [*steps.values()] == [2, 2, 2, 4, 5, 5, 6, 4, 2, 2]
    assert all(regime["spread"]["product"] is not None for regime in summarize(results)["regimes"].values())
    assert load_policy("study/seed-5/saez.safetensors").make_batch().settings.tax.saez.first_pairs


@pytest.mark.slow
@pytest.mark.parametrize(
    "scenario", ["commons_v0", "migration_v0", "one_step_economy_v0", "savings_v0", "tax_competition_v0"]
)
def test_other_scenarios_compare_a_planner_with_none(scenario):
    smaller = {"n_workers": 10} if scenario == "one_step_economy_v0" else {}
    settings = TINY | smaller | {"scenario": scenario, "built_in": ["free_market", "planner"]}
    for regime in compare(settings, "study", processes=0)["seeds"][0]["regimes"].values():
        assert regime["outcome"]["welfare"] is not None and None not in regime["best_response"]["idle"]
    idle = load_policy("study/seed-5/free_market.safetensors")
    actions = idle.act(idle.make_batch(8).reset())
    assert not actions.get("planner", np.zeros(1)).any()
