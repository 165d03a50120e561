"""Transfers, the wealth tax, the government's budget, subsidies and users' welfare functions."""

import numpy as np
import pytest

import econ_envs
from econ_envs import Component
from extending.worlds import PLAIN, act, coins, extended, plain

BUDGET = ("government_revenue", "government_transfers", "government_spending", "deficit")


def flat(rate, **more):
    return {"cutoffs": [0], "rates": [rate], "period": 2, **more}


def earn(env, *incomes):
    for agent, income in zip(env.world.agents, incomes, strict=False):
        env.world.give(agent, "Coin", income, income=True)


def budget(env):
    return [env.metrics()[name] for name in BUDGET]


class Grant(Component):
    """Pays worker 0 three coin a step as a transfer, and worker 1 as much as income."""

    def step(self):
        self.agents.transfer(..., np.array([3, 0, 0]))
        self.agents.coin[:, 1] += 3


def test_a_transfer_is_not_taxed():
    env = plain(extended(components=[Grant()], before="Build"), tax=flat(0.5))
    env.world.give("worker_2", "Coin", 10)
    act(env, steps=4)
    assert coins(env) == [12 + 2, 12 - 6 + 2, 10 + 2]


def test_a_wealth_tax_falls_on_wealth_above_the_exemption():
    env = plain(wealth_tax={"rate": 0.1, "exemption": 20, "period": 2})
    earn(env, 110, 50, 5)
    act(env)
    assert coins(env) == [110, 50, 5]
    act(env)
    assert coins(env) == pytest.approx([110 - 9 + 4, 50 - 3 + 4, 5 + 4])
    assert env.metrics()["wealth_tax_collected"] == pytest.approx(12)


def test_a_wealth_tax_counts_escrow_but_takes_only_free_coin():
    env = plain(starting_coin=10, wealth_tax={"rate": 0.5, "period": 1, "rebate": False})
    act(env, worker_0="buy Wood at 8", worker_1="buy Wood at 2")
    assert coins(env) == [0, 3, 5]


def test_a_wealth_tax_is_not_deductible():
    env = plain(tax=flat(0.5, rebate=False), wealth_tax={"rate": 0.2, "period": 1, "rebate": False})
    earn(env, 100)
    act(env, steps=2)
    # 20 goes on step 1. On step 2 all 100 is still income, and the wealth tax takes a fifth of the 30 left.
    assert (env.metrics()["tax_collected"], coins(env)) == (50, [24, 0, 0])


def test_a_basic_income_is_borrowed_untaxed_and_repaid():
    env = plain(tax=flat(0.5), government={"basic_income": 5, "revenue_requirement": 4, "period": 2})
    earn(env, 20)
    act(env, steps=2)
    assert (coins(env), budget(env)) == ([15, 5, 5], [10, 15, 4, 9])
    act(env, steps=2)
    assert (coins(env), budget(env)) == ([20, 10, 10], [10, 30, 8, 28])
    earn(env, 106)
    act(env, steps=2)  # 53 pays the debt of 28 and the requirement of 4, and leaves 7 each
    assert (coins(env), budget(env)) == ([20 + 53 + 7, 17, 17], [63, 51, 12, 0])


def test_a_government_may_keep_its_surplus():
    government = {"basic_income": 1, "period": 2, "return_surplus": False}
    env = plain(tax=flat(0.5), wealth_tax={"rate": 0.1, "period": 2}, government=government)
    earn(env, 100)
    act(env, steps=2)
    assert (coins(env), budget(env)) == ([46, 1, 1], [55, 3, 0, -52])


def test_custom_cutoffs_and_a_subsidy_out_of_the_lump_sum():
    env = plain(tax={"cutoffs": [0, 10, 50], "rates": [-0.5, 0.25, 1], "period": 1})
    earn(env, 4, 30, 59)  # due: -2, -5 + 5 and -5 + 10 + 9
    act(env)
    assert coins(env) == [4 + 2 + 4, 30 + 4, 59 - 14 + 4]


def test_those_who_can_pay_for_a_subsidy_make_up_for_those_who_cannot():
    env = plain(tax=flat(-1))
    earn(env, 30)
    env.world.give("worker_1", "Coin", 4)
    act(env, steps=2)
    assert coins(env) == [60 - 26, 0, 0]


def test_a_government_borrows_for_a_subsidy():
    env = plain(tax=flat(-0.5), government={"period": 2})
    earn(env, 30)
    act(env, steps=2)
    assert (coins(env), budget(env)) == ([45, 0, 0], [-15, 0, 0, 15])


@pytest.mark.parametrize("government", [None, {"basic_income": 1, "revenue_requirement": 2, "period": 5}])
def test_coin_is_accounted_for_and_never_negative_under_random_play(government):
    settings = {
        "tax": {"rate_min": -1, "cutoffs": [0, 5, 12], "period": 7},
        "wealth_tax": {"rate": 0.3, "period": 11},
        "regrowth": {"probability": 0.5},
        "starting_coin": 6,
    }
    batch = econ_envs.make_batch(
        "gather_trade_build_v0", 64, seed=0, government=government, **PLAIN | settings
    )
    batch.reset()
    for _ in range(200):
        batch.step(batch.sample_actions())
        assert batch.snapshot()["agents.coin"].min() >= 0
    metrics, earned = batch.metrics(), 18 + 10 * batch.agent_metrics()["houses"].sum(axis=1)
    assert metrics["tax_collected"].min() < -5 and metrics["tax_collected"].max() > 5
    if government:
        revenue, transfers, spending, deficit = (metrics[name] for name in BUDGET)
        assert revenue == pytest.approx(metrics["tax_collected"] + metrics["wealth_tax_collected"])
        assert (spending == 2 * 40).all() and (transfers >= 3 * 40).all()
        earned = earned + deficit - spending
    assert metrics["productivity"] == pytest.approx(earned)


def poorest(wealth, utility, present):
    return np.where(present, wealth, np.inf).min(axis=1)


def test_a_users_welfare_function_rewards_the_planner():
    env = plain(tax="planner", welfare=poorest)
    earn(env, 2, 5, 9)
    assert act(env)[1]["planner_0"] == 2
    env.world.remove_agent("worker_0")
    assert (act(env)[1]["planner_0"], env.metrics()["welfare"]) == (3, 5)
    stored = env.batch.settings.model_dump(mode="json")
    assert econ_envs.scenario_settings("gather_trade_build_v0", **stored) == env.batch.settings


def test_a_users_welfare_function_is_not_asked_about_an_empty_world():
    env = plain(tax="planner", welfare=poorest, starting_coin=3)
    for agent in env.world.agents:
        env.world.remove_agent(agent)
    assert act(env)[1]["planner_0"] == -3


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"welfare": lambda wealth, utility, present: wealth.min()}, "Welfare: .*one value for each world"),
        ({"welfare": lambda wealth, utility, present: wealth.min(axis=0)}, "one value for each world"),
        ({"welfare": lambda wealth: wealth[:, 0]}, "Welfare: .*positional argument"),
        ({"welfare": lambda wealth, utility, present: wealth[:, 0] * np.nan}, "returned nan"),
        ({"welfare": "my_package:poorest"}, "unknown welfare function"),
        ({"tax": {"cutoffs": [5, 10], "rates": [0, 0]}}, "start at 0"),
        ({"tax": {"cutoffs": [0, 10], "rates": [0.1]}}, "one rate for each cutoff"),
        ({"wealth_tax": {"rate": 2}}, "wealth_tax"),
        ({"government": {"basic_income": -1}}, "basic_income"),
    ],
)
def test_bad_policies_are_refused_when_the_scenario_is_built(settings, message):
    with pytest.raises((ValueError, TypeError), match=message):
        econ_envs.make_batch("gather_trade_build_v0", **PLAIN | settings)
