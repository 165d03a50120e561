"""A user's rule may take coin below 0. No built-in rule then forgives the debt, or adds to it."""

import pytest

from extending.worlds import act, coins, plain


def charged(*charges, incomes=(), **settings):
    """Three workers, after income and then charges such as a user's rule makes."""
    env = plain(**settings)
    for agent, income in zip(env.world.agents, incomes, strict=False):
        env.world.give(agent, "Coin", income, income=True)
    charge(env, *charges)
    return env


def charge(env, *charges):
    for slot, amount in enumerate(charges):
        env.batch._engine.world.agents.transfer((0, slot), -amount)


def flat(rate):
    return {"cutoffs": [0], "rates": [rate], "period": 1}


@pytest.mark.parametrize(
    ("rate", "incomes", "after", "collected"),
    [
        (0, (0, 12, 0), [-20, 12, 0], 0),
        (0.5, (0, 12, 0), [-18, 8, 2], 6),
        (0.5, (8, 12, 0), [-10, 8, 2], 6),  # the debtor's own tax is a shortfall
        (-0.5, (0, 12, 0), [-20, 12, 0], -6),  # the only worker with coin pays for the subsidy
    ],
)
def test_tax_day_leaves_a_debt(rate, incomes, after, collected):
    env = charged(20, incomes=incomes, tax=flat(rate))
    act(env)
    assert (coins(env), env.metrics()["tax_collected"]) == (after, collected)


def test_the_treasury_bears_a_subsidy_that_nobody_can_pay_for():
    env = charged(20, incomes=(8, 0, 0), tax=flat(-0.5))
    act(env)
    assert (coins(env), env.world.array("agents.treasury")) == ([-8, 0, 0], -4)


def test_the_wealth_tax_and_the_budget_leave_a_debt():
    policies = {"wealth_tax": {"rate": 0.5, "period": 1}, "government": {"basic_income": 3, "period": 1}}
    env = charged(20, incomes=(0, 12, 0), **policies)
    act(env)
    assert (coins(env), env.metrics()["deficit"]) == ([-17, 9, 3], 3)


@pytest.mark.parametrize(("income", "each"), [(26, 2), (8, -4)])
def test_redistribution_conserves_coin(income, each):
    env = charged(20, incomes=(0, income, 0), redistribution=True)
    act(env)
    assert coins(env) == [each] * 3


@pytest.mark.parametrize("debt", [0.5, 20])
def test_a_debtor_cannot_bid(debt):
    env = charged(debt)
    mask = act(env, worker_0="buy Wood at 0")[0]["worker_0"]["action_mask"]
    allowed = [name for name, on in zip(env.action_names("worker_0"), mask, strict=True) if on]
    assert coins(env)[0] == -debt
    assert not [name for name in allowed if name.startswith("buy")]


def test_an_expired_bid_reduces_a_debt_by_its_price():
    env = charged(incomes=(5,), auction={"order_duration": 1})
    act(env, worker_0="buy Wood at 5")
    charge(env, 20)
    act(env)
    assert coins(env)[0] == -15


def test_debt_costs_utility_and_is_not_equality():
    env = charged(20, incomes=(0, 8, 0))
    assert act(env)[1]["worker_0"] == pytest.approx(-20)
    assert (env.metrics()["equality"], env.metrics()["welfare"]) == (0, -4)


def test_the_accrued_tax_does_not_hide_a_debt():
    accrual = ["econ_envs.components:TaxAccrual"]
    env = charged(20, incomes=(0, 12, 0), tax=flat(0.5) | {"period": 5}, extra_components=accrual)
    assert act(env)[1]["worker_0"] == pytest.approx(-18)


def test_the_editor_pays_off_part_of_a_debt_but_adds_none():
    env = charged(20)
    env.world.give("worker_0", "Coin", 5)
    with pytest.raises(ValueError, match="has -15 coin"):
        env.world.give("worker_0", "Coin", -1)
