"""The savings economy against its known answers, and its components in Gather-Trade-Build."""

import runpy
from itertools import islice
from pathlib import Path

import numpy as np
import pytest

from econ_baselines import load_policy
from econ_envs import gather_trade_build_v0, make_batch, savings_v0
from econ_envs.components import Saving
from econ_envs.core.policy import episode
from econ_envs.savings_v0 import Solver
from engine.test_ledger import require_balanced
from engine.test_properties import run_checked
from stage import GTB, act, play, small_env

NAME = "savings_v0"
UNTAXED = {"labor_tax": 0, "capital_tax": 0, "consumption_tax": 0}
KNOWN = {0: [0.3409, 0.3389, 0.3329, 0.3146, 0.2548, 0], 0.3: [0.2393, 0.2388, 0.2369, 0.2288, 0.1932, 0]}
FINE = 1000  # choices of the share to save


def on_output(tax):
    return {"labor_tax": tax, "capital_tax": tax}


def course(batch, policy, *names):
    """Each metric's mean over the worlds, after each step."""
    steps = [batch.metrics() for rewards in episode(batch, policy) if rewards]
    return [np.array([metrics[name].mean() for metrics in steps]) for name in names]


def best_deviations(solver):
    """For each step, household 0's best rate in the engine, while all else is the solver's."""
    usual, best = np.rint(FINE * solver.saving_rates()), []
    batch = make_batch(solver.settings, 202)
    for step in range(len(usual)):
        tried = np.append(np.linspace(0, FINE, 101), usual[step] + np.arange(-50, 51)).clip(0, FINE)
        batch.reset(0, streams=np.zeros(len(tried), int))
        for time, choice in enumerate(usual):
            actions = np.full((len(tried), batch.n_slots("household"), 1), choice)
            if time == step:
                actions[:, 0, 0] = tried
            batch.step({"household": actions})
        best.append(tried[batch.agent_metrics()["utility"][:, 0].argmax()] / FINE)
    return np.array(best)


@pytest.mark.parametrize("tax", KNOWN)
def test_the_solver_gives_the_known_rates_and_plays_them(tax):
    solver = Solver(**on_output(tax), consumption_choices=FINE)
    assert solver.saving_rates() == pytest.approx(KNOWN[tax], abs=5e-5)
    (saved,) = course(make_batch(solver.settings, 2, seed=0), solver, "share_saved")
    assert saved == pytest.approx(KNOWN[tax], abs=0.6 / FINE)


@pytest.mark.parametrize(
    "changes",
    [
        {"n_households": 1, "starting_coin": 90, "production": {"shock": {"deviation": 0.5}}},
        {"n_households": 4, **on_output(0.3)},
        {"n_households": 3, "labor_tax": 0.6, "discount": 0.8, "production": {"capital_share": 0.5}},
        {"n_households": 3, "labor_tax": 0.2, "capital_tax": 0.5, "production": {"market": True}},
    ],
    ids=str,
)
def test_no_household_gains_by_another_rate_in_the_engine(changes):
    solver = Solver(atomistic=False, consumption_choices=FINE, **changes)
    assert best_deviations(solver) == pytest.approx(solver.saving_rates(), abs=1.5 / FINE)


@pytest.mark.slow
def test_the_textbooks_rates_are_those_of_many_households():
    few, many = (Solver(n_households=n, consumption_choices=FINE, **on_output(0.3)) for n in (2, 100))
    assert best_deviations(many) == pytest.approx(KNOWN[0.3], abs=2 / FINE)
    assert (best_deviations(few) - KNOWN[0.3])[:-1].min() > 0.03  # half of their tax comes back


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"production": {"depreciation": 0.1}}, "production.depreciation=1"),
        ({"work": {"hours": None, "risk": {"deviation": 0.1}}}, "work.hours, and work.risk.deviation=0"),
        ({"utility": {"eta": 2}}, "utility.eta=1"),
        ({"capital_tax": "planner"}, "a fixed labor_tax and capital_tax"),
        ({"consumption_tax": 0.1}, "consumption_tax=0"),
        ({"production": {"productivity": 0.01}}, "utility.linear_below=0.01"),
    ],
)
def test_the_solver_refuses_what_it_does_not_know(changes, cause):
    with pytest.raises(ValueError, match=cause):
        Solver(**changes)


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda: savings_v0.Settings(labor_tax=1.5), "a rate from 0 to 1, or 'planner'"),
        (lambda: savings_v0.Settings(multi_action=False), "needs fixed work.hours"),
        (lambda: gather_trade_build_v0.Settings(saving={"period": 50}), "a multiple of tax.period"),
        (lambda: Saving(period=0), "period a count from 1"),
        (lambda: Solver().act(make_batch(Solver().settings, max_cycles=7).reset()), "7 steps are left"),
    ],
)
def test_bad_input_is_refused(make, cause):
    with pytest.raises(ValueError, match=cause):
        make()


@pytest.mark.parametrize("market", [True, False])
def test_one_step_by_hand(market):
    taxes = {"labor_tax": 0.2, "capital_tax": 0.5, "consumption_tax": 0.25}
    batch = make_batch(NAME, seed=0, n_households=2, ledger=True, production={"market": market}, **taxes)
    batch.reset()
    batch.world().give("household_1", "Coin", 100)
    capital, hours, saved = np.array([150, 250]), np.array([1.5, 0.5]), np.array([0.8, 0.6])
    labor, shock = hours * batch.agent_metrics()["skill"][0], batch.metrics()["shock"][0]
    _, rewards, _ = batch.step({"household": [[[15, 40], [5, 30]]]})

    used, hired = (capital.sum(), labor.sum()) if market else (capital, labor)
    output = 10 * shock * used**0.36 * hired**0.64
    rents, wages = 0.36 * output * capital / used, 0.64 * output * labor / hired
    flows = {name: amounts[0] for name, amounts in batch.ledger().items()}
    coin = 0.9 * capital + 0.5 * rents + 0.8 * wages + flows["transfers"]
    consumed = (1 - saved) * coin / 1.25
    paid = {"labor_tax": 0.2 * wages, "capital_tax": 0.5 * rents, "consumption_tax": 0.25 * consumed}
    lost = paid | {"consumption": consumed, "depreciation": 0.1 * capital}
    expected = {"earnings": wages, "capital_income": rents} | {name: -lost[name] for name in lost}
    for name, amounts in expected.items():
        assert flows[name] == pytest.approx(amounts), name
    assert flows["transfers"] == pytest.approx([sum(paid.values()).mean()] * 2)
    assert batch.agent_metrics()["wealth"][0] == pytest.approx(saved * coin)
    assert rewards["household"][0] == pytest.approx(np.log(consumed) - 0.8 * hours**3 / 3)


def test_output_is_consumed_or_invested_and_the_budget_balances():
    batch, capital = make_batch(NAME, 8, seed=0, ledger=True), 20 * 150
    for _ in run_checked(batch, 40, np.random.default_rng(0)):
        metrics = batch.metrics()
        assert metrics["consumption"] + metrics["capital"] == pytest.approx(metrics["output"] + 0.9 * capital)
        capital = metrics["capital"]
    assert batch.done.all() and not batch.truncated.any()
    assert sum(batch.budget().values()) == pytest.approx(0, abs=1e-8)
    for tax in UNTAXED:
        assert batch.budget()[tax] == pytest.approx(metrics[f"{tax}_collected"]) and batch.budget()[tax].any()
    had = batch.agent_metrics()["wealth"] - batch.ledger()["consumption"]
    assert metrics["productivity"] == pytest.approx(had.sum(axis=1))


@pytest.mark.parametrize("step", [0, 10])
def test_shocks_have_their_mean_spread_and_persistence(step):
    batch = make_batch(NAME, 200, seed=0, n_households=2, production={"shock": {"persistence": 0.5}})

    def draws():
        return np.vstack([batch.agent_metrics()["skill"].T, batch.metrics()["shock"]])

    pairs = [[draws() for _ in islice(episode(batch, None), step, step + 2)] for _ in range(10)]
    before, after = np.concatenate(pairs, axis=2)  # each of two skills and the shock, in 2,000 episodes
    assert before.mean(axis=1) == pytest.approx(1, abs=0.07)
    assert np.log(before).std(axis=1) == pytest.approx([0.8, 0.8, 0.05], rel=0.06)
    correlations = np.corrcoef(np.log(before), np.log(after))[:3, 3:]
    assert correlations == pytest.approx(np.diag([0.9, 0.9, 0.5]), abs=0.07)


def test_a_rate_is_seen_before_it_is_paid_and_holds_for_a_period():
    batch = make_batch(NAME, seed=0, period=3, capital_tax=0, consumption_tax=0)
    batch.reset()
    place = next(field.slice for field in batch.fields("household") if field.name == "LaborTax-rate")
    seen, collected = [], []
    for choice in 5, 9, 9, 11:  # 20%, two that are masked, and 50%
        observed, _, _ = batch.step({"household": np.full((1, 20, 2), 10), "planner": [[[choice]]]})
        seen.append(observed["household"]["flat"][0, 0, place].item())
        collected.append(batch.metrics()["labor_tax_collected"][0] / (0.64 * batch.metrics()["output"][0]))
    assert seen == pytest.approx([0.2, 0.2, 0.2, 0.5]) and collected[:2] == pytest.approx([0, 0.2])
    assert batch.metrics()["masked_actions"] == 2


def test_a_worker_saves_earns_interest_and_is_taxed_on_it():
    tax = {"cutoffs": [0], "rates": [0.5], "period": 2, "rebate": False}
    saving, utility = {"period": 2, "discount": 0.5}, {"function": "crra", "eta": 1}
    env = small_env(starting_coin=100, tax=tax, saving=saving, utility=utility, ledger=True)
    assert act(env, worker_0="move right", worker_1="save 0.5")[1]["worker_0"] == pytest.approx(-0.21)
    assert env.metrics()["masked_actions"] == 1 and env.world.holdings("worker_1")["Coin"] == 110
    assert act(env, worker_0="save 0.4")[1] == pytest.approx(
        {"worker_0": np.log(63), "worker_1": np.log(105)}
    )
    assert act(env, worker_0="move left")[1]["worker_0"] == pytest.approx(-0.21 / 2)
    assert act(env)[1]["worker_0"] == pytest.approx(np.log(44.1) / 2)
    flows = {name: amount for name, amount in env.ledger()["worker_0"].items() if amount}
    assert flows == pytest.approx({"capital_income": 14.2, "income_tax": -7.1, "consumption": -107.1})


def test_saving_workers_come_and_go_under_all_other_policies():
    policies = {name: {"period": 5} for name in ("saving", "wealth_tax", "government", "tax")}
    accrual = ["econ_envs.components:TaxAccrual"]
    plain, batch = (
        make_batch(
            GTB, 2, seed=0, max_arrivals=1, max_workers=4, starting_coin=30, ledger=True, **policies | more
        )
        for more in ({}, {"extra_components": accrual})
    )
    for each in plain, batch:
        each.reset()
        play(each, 12)
        each.world(0).remove_agent("worker_1")
        play(each, 2)
        newcomer = each.world(0).add_agent("worker")
        play(each, 6)  # it arrives as the third period ends
        figures = {name: values[0, 1] for name, values in each.agent_metrics().items()}
        assert each.world(0).agents[newcomer] == 1 and figures["total_consumption"] == figures["consumption"]
        felt = (figures["consumption"] ** 0.77 - 1) / 0.77 - 0.21 * figures["labor"]
        assert figures["utility"] == pytest.approx(0.95**3 * felt)
        play(each, 2)
        require_balanced(each, 30)
    assert batch.agent_metrics()["utility"] == pytest.approx(plain.agent_metrics()["utility"])


@pytest.mark.slow
def test_a_wealth_tax_lowers_saving_in_gather_trade_build():
    example = runpy.run_path(str(Path(__file__).parents[2] / "examples" / "wealth_tax.py"))
    work = example["scripted_work"](0)
    untaxed, taxed = (example["equilibrium_shares"](rate, work, 0) for rate in (0, 0.2))
    assert (taxed < untaxed).all()


def learned(**settings):
    from training.small import policy_of, trained

    return policy_of(trained({"scenario": NAME, "hidden": [64, 64]}, **settings))


@pytest.mark.slow
@pytest.mark.parametrize("tax", KNOWN)
def test_learned_households_come_near_the_known_rates(tax):
    env = Solver(**on_output(tax)).settings.model_dump(mode="json")
    policy = learned(env=env, total_steps=200_000, gae_lambda=1)
    (saved,) = course(policy.make_batch(64, 2**32), policy, "share_saved")
    assert saved == pytest.approx(KNOWN[tax], abs=0.03)


@pytest.mark.slow
def test_with_uninsured_risk_wealth_spreads_out_and_households_save_more():
    # Without risk, capital tends to the modified golden rule, and all households stay equal.
    per_hour = (0.36 * 10 / (1 / 0.95 - 1 + 0.1)) ** (1 / 0.64)
    hours = (0.64 / 0.8 / (1 - 0.1 * per_hour**0.64 / 10)) ** (1 / 3)
    policy = learned(**UNTAXED, total_steps=200_000)
    capital, gini = course(policy.make_batch(64, 2**32), policy, "capital", "wealth_gini")
    assert capital[19] / 20 > 1.1 * per_hour * hours and gini[19] > 0.3


def test_the_shipped_households_spread_out_and_warn_of_other_taxes():
    policy = load_policy("pretrained:savings")
    saved, gini = course(policy.make_batch(16), policy, "share_saved", "wealth_gini")
    assert saved[19] > 0.7 > 0.2 > saved[-1] and gini[19] > gini[0] + 0.2
    with pytest.warns(UserWarning, match="a planner's labor tax, but runs under a capital tax of 30%"):
        policy.make_batch(**UNTAXED | {"capital_tax": 0.3})
