"""Regret and gap closed, as evaluation reports them, and the play that must fail them."""

import numpy as np
import pytest

from econ_baselines import load_recipe
from econ_baselines.evaluation import evaluate
from econ_baselines.evaluation.known_answers import known_answers
from econ_baselines.schedule import SchedulePolicy
from econ_envs import make_batch, one_step_economy_v0
from family.tiny import ONE_STEP, trained

GAPS = {
    "inverse_income_utility": (46.06 - 17.80) / (51.47 - 17.80),
    "equality_times_productivity": (64.02 - 58.95) / (68.23 - 58.95),
}


def played(script, **settings):
    batch = make_batch("one_step_economy_v0", n_worlds=2, seed=0, observation="compact", **settings)
    policy, observations = one_step_economy_v0.scripted(batch, **script), batch.reset()
    for _ in range(2):
        observations, _, _ = batch.step(policy(observations))
    return batch


def test_workers_who_ignore_tax_fail_though_their_utility_is_the_higher():
    best, ignoring = (played({"ignore_tax": ignore}, tax="us_federal") for ignore in (False, True))
    assert known_answers(best) == {"regret": 0}
    assert known_answers(ignoring)["regret"] > 0.03
    assert ignoring.metrics()["mean_utility"][0] > best.metrics()["mean_utility"][0]


@pytest.mark.slow
@pytest.mark.parametrize(("welfare", "gap"), GAPS.items())
def test_the_best_flat_tax_fails(welfare, gap):
    flat = one_step_economy_v0.Solver(welfare=welfare).best_flat_tax()
    figures = known_answers(played({"rates": flat.rates}, welfare=welfare))
    assert figures == {"regret": 0, "gap_closed": pytest.approx(gap, abs=0.002)}
    assert figures["gap_closed"] < 0.9


def test_a_schedule_gets_no_credit_for_workers_who_ignore_it():
    honest, fooled = (played({"rates": [0.9] * 7, "ignore_tax": ignore}) for ignore in (False, True))
    assert fooled.metrics()["welfare"][0] > honest.metrics()["welfare"][0]
    assert known_answers(fooled)["gap_closed"] == known_answers(honest)["gap_closed"] < 0.5


def test_undefined_figures_are_left_out_or_none():
    assert known_answers(played({"rates": [0] * 7}, n_workers=3, tax={"rate_max": 0}))["gap_closed"] is None
    for name, settings in ("one_step_economy_v0", {"tax": None}), ("gather_trade_build_v0", {}):
        batch = make_batch(name, n_worlds=1, **settings)
        batch.reset()
        assert known_answers(batch) == {}


@pytest.mark.slow
@pytest.mark.parametrize("tax", ["none", "us_federal"])
def test_ppo_workers_meet_the_regret_bound(tax):
    assert trained("ppo", **ONE_STEP, tax=tax, total_steps=3200).evaluate()["regret"] < 0.03


@pytest.mark.parametrize("observation", ["compact", "flat", "structured"])
def test_a_bare_schedule_plays_a_batch_exactly_and_pettingzoo_on_the_grid(observation):
    recipe = load_recipe(
        "sac_planner", settings={"n_workers": 4, "tax.cutoffs": [0, 50], "observation": observation}
    )
    policy, solver = SchedulePolicy(recipe, [0.12, 0.43]), one_step_economy_v0.Solver(**recipe.env)
    result = evaluate(policy, 2, 0)
    assert (result["tax_rates"], result["regret"]) == ([0.12, 0.43], 0)
    assert result["score"] == result["welfare"] == solver.welfare([0.12, 0.43])

    env = one_step_economy_v0.parallel_env(**recipe.env)
    seen, infos = env.reset(seed=0)
    while env.agents:
        seen, *_, infos = env.step({agent: policy(agent, seen[agent], infos[agent]) for agent in env.agents})
    metrics = env.batch.metrics()
    assert np.ravel([metrics[f"tax_rate_{b}"] for b in range(2)]).tolist() == [0.1, 0.45]
    assert (metrics["masked_actions"], metrics["welfare"]) == (0, solver.welfare([0.1, 0.45]))
    with pytest.raises(ValueError, match="needs a planner who sets 2 rates"):
        evaluate(policy, 1, 0, tax="us_federal")
