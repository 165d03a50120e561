"""The formulas, against cases computed by Foundation or, where it is wrong, by the rules."""

import json
from pathlib import Path

import numpy as np
import pytest

import econ_envs
from econ_envs import economics
from econ_envs.foundation import settings_from_foundation

CASES = json.loads((Path(__file__).parents[1] / "data/formulas.json").read_text())


def cases(name):
    return pytest.mark.parametrize("case", CASES[name], ids=range(len(CASES[name])))


def close(expected, tolerance=1e-9):
    return pytest.approx(expected, rel=tolerance, abs=tolerance)


def taxed_batch(parameters):
    config = {"scenario_name": "uniform/simple_wood_and_stone", "world_size": [6, 6], "n_agents": 2}
    tax = settings_from_foundation(config | {"components": [{"PeriodicBracketTax": parameters}]}).tax
    batch = econ_envs.make_batch("gather_trade_build_v0", tax=tax)
    batch.reset(seed=0)
    return batch


def rates_of(batch):
    return batch.world().array("PeriodicBracketTax.rates")


@cases("bracket_tax")
def test_bracket_tax(case):
    batch = taxed_batch(case["params"])
    cutoffs, rates = batch.settings.tax.bracket_cutoffs(), rates_of(batch)
    assert (cutoffs.tolist(), rates.tolist()) == (close(case["cutoffs"]), close(case["rates"]))
    assert [economics.tax_due(z, cutoffs, rates) for z in case["income"]] == close(case["tax_due"])
    assert [economics.marginal_rate(z, cutoffs, rates) for z in case["income"]] == close(
        case["marginal_rate"]
    )


@cases("annealing")
def test_annealing(case):
    assert economics.annealed_share(case["completions"], *case["schedule"]) == close(case["cap"])
    batch = taxed_batch({"tax_annealing_schedule": case["schedule"], "rate_disc": case["rate_disc"]})
    observed = batch.restore(batch.snapshot() | {"clock.completions": np.array([case["completions"]])})
    assert (
        observed["planner"]["action_mask"].reshape(7, -1)[:, 1:].sum(axis=1).tolist()
        == [case["unmasked_rates"]] * 7
    )


@cases("gini")
def test_gini(case):
    assert economics.gini(np.array(case["coin"], float)) == close(case["gini"])


@pytest.mark.parametrize("wealth", [-3, 0, 0.5, 11.78])
def test_one_agent_alone_is_equal(wealth):
    assert economics.gini(np.array([wealth], float)) == 0


@cases("isoelastic_utility")
def test_isoelastic_utility(case):
    arguments = case["coin"], case["labor"], case["eta"], case["labor_coefficient"]
    assert economics.isoelastic_utility(*arguments) == close(case["utility"])


@cases("coin_minus_labor_cost")
def test_coin_minus_labor_cost(case):
    arguments = case["coin"], case["labor"], case["labor_exponent"], case["labor_cost"]
    assert economics.coin_minus_labor_cost(*arguments) == close(case["utility"])


@cases("welfare")
def test_welfare(case):
    coin, utility = np.array(case["coin"], float), np.array(case["utility"])
    everyone = np.ones(len(coin), bool)
    product = economics.equality_times_productivity(1 - economics.gini(coin), coin.mean(), case["mix"])
    assert product == close(case["coin_eq_times_productivity"])
    assert economics.inverse_weighted_mean(coin, coin, everyone) == close(
        case["inv_income_weighted_coin_endowments"]
    )
    assert economics.inverse_weighted_mean(utility, coin, everyone) == close(
        case["inv_income_weighted_utility"]
    )


@cases("ranked_pay")
def test_ranked_pay(case):
    pay = case["payment"] * economics.ranked_multipliers(case["n_agents"], case["max_multiplier"])
    assert pay.tolist() == close(case["pay"], 1e-6)


def test_ranked_pay_of_thousands_averages_to_the_mean_pay():
    multipliers = economics.ranked_multipliers(4000, 3)
    assert multipliers.mean() == close(1 + 2 * (1 - 2**-3) / 3)
    assert (np.diff(multipliers) > -1e-9).all()


@cases("saez")
def test_saez(case):
    batch = taxed_batch(case["params"] | {"tax_model": "saez"})
    memory = {"pairs": [case["buffer"]], "n_pairs": [500], "elasticity": [float(case["elasticity_before"])]}
    batch.restore(
        batch.snapshot() | {f"PeriodicBracketTax.{name}": np.array(value) for name, value in memory.items()}
    )
    batch.step({})
    assert rates_of(batch).tolist() == close(case["rates"], 1e-6)
    assert batch.world().array("PeriodicBracketTax.elasticity") == close(case["elasticity_after"], 1e-6)
