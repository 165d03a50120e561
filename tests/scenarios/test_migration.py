import math

import numpy as np
import pytest

import econ_envs
from gridworlds import Case, random_steps, scripted_means

MIGRATION = "migration_v0"
SEEDS = (0, 1, 2)
FOUNDERS = {"gatherer_0": (0, 1), "builder_0": (1, 1), "trader_0": (3, 3)}


def town(period=10, **settings):
    """One of each role, with 20 coin each. Nobody comes or goes unless asked for."""
    defaults = {
        "gatherers": {"count": 1},
        "builders": {"count": 1},
        "gather": {"skills": "none"},
        "build": {"skills": "none"},
        "regrowth": {"probability": 0},
        "tax": {"period": period},
        "arrival_chance": 0,
        "leave_chance": 0,
    }
    return Case(MIGRATION, ("W...", "S...", "....", "...."), FOUNDERS, **defaults | settings)


def test_each_role_has_actions_of_its_own():
    batch = econ_envs.make_batch(MIGRATION)
    verbs = {role: {name.split()[0] for name in batch.action_names(role)[1:]} for role in batch.slots}
    assert verbs == {
        "gatherer": {"move", "sell"},
        "builder": {"move", "buy", "build"},
        "trader": {"buy", "sell", "ship"},
    }


def test_only_gatherers_collect_and_builders_buy_from_them():
    case = town()
    case.step(gatherer_0="move left", builder_0="move left")
    assert (case.world.map("Wood").sum(), case.world.map("Stone").sum()) == (0, 1)
    case.step(gatherer_0="sell Wood at 3", builder_0="buy Wood at 3")
    assert case.world.holdings("builder_0") == {"Coin": 17, "Stone": 0, "Wood": 1}
    assert case.coin("gatherer_0") == [23]


def test_traders_ship_at_the_price_that_they_saw():
    case = town(foreign_trade={"markup": 1})
    assert "ship Wood out" not in case.allowed("trader_0")
    [bought_at] = case.sees("trader_0", "ForeignTrade-price-Wood")
    case.step(trader_0="ship Wood in")
    [sold_at] = case.sees("trader_0", "ForeignTrade-price-Wood")
    case.step(trader_0="ship Wood out")
    case.step(trader_0="ship Wood out")
    assert sold_at != bought_at
    assert case.coin("trader_0") == pytest.approx([20 - bought_at - 1 + sold_at])
    assert (case.metric("imports"), case.metric("exports")) == (1, 1)
    case.world.give("trader_0", "Coin", -case.coin("trader_0")[0])
    case.step(trader_0="ship Stone in")
    assert case.world.holdings("trader_0") == {"Coin": 0, "Stone": 0, "Wood": 0}


def test_prices_abroad_follow_a_sine_wave():
    case, prices = town(foreign_trade={"price": 10, "swing": 0.5, "season": 4}), []
    for _ in range(5):
        prices += case.sees("trader_0", "ForeignTrade-price-Stone")
        case.step()
    assert prices[4] == pytest.approx(prices[0])
    assert prices[0] + prices[2] == pytest.approx(20)
    assert math.hypot(prices[0] - 10, prices[1] - 10) == pytest.approx(5, abs=1e-4)


@pytest.mark.parametrize(("rate", "stayers"), [(0, {"builder_0"}), (0.9, {"gatherer_0", "trader_0"})])
def test_those_who_gain_less_than_elsewhere_leave(rate, stayers):
    """At 90%, the builder keeps 9 + 27 of its 90, below its 50 elsewhere. The others' 27 beats 20 and 10."""
    case = town(period=3, leave_chance=1)
    case.world.give("builder_0", "Coin", 90, income=True)
    case.step([f"bracket {b} at {rate}" for b in range(7)])
    case.wait(2)
    assert set(case.world.agents) == set(FOUNDERS)
    case.step()
    assert set(case.world.agents) == stayers
    assert case.metric("departures_builder") == ("builder_0" not in stayers)


def test_a_more_skilled_builder_needs_more():
    case = town(build={"skills": "pareto"})
    skill = case.batch.agent_metrics()["skill"][0, case.world.agents["builder_0"]]
    assert skill > 1
    assert case.sees("builder_0", "Emigration-surplus") == pytest.approx([-50 * skill])


def test_a_newcomer_is_judged_only_on_a_whole_period():
    case = town(period=3, leave_chance=1, arrival_chance=1)
    case.wait(4)
    assert {"gatherer_0", "gatherer_1"} & set(case.world.agents) == {"gatherer_1"}
    case.wait(3)
    assert "gatherer_1" not in case.world.agents


def test_admission_stops_at_the_places_and_the_capacity():
    case = town(period=5, arrival_chance=1)
    case.step(["admit gatherer up to 2", "admit builder up to 0", "admit trader up to 3"])
    case.wait(4)
    assert [case.metric(f"population_{role}") for role in case.batch.slots] == [3, 1, 2]
    assert case.coin("gatherer_2") == [20]
    case.wait(5)
    assert case.metric("population_gatherer") == 5


def test_fixed_policies_leave_no_planner():
    case = town(tax="none", admission=2, arrival_chance=1)
    assert "planner" not in case.batch.roles
    case.wait(5)
    assert case.metric("population_builder") == 3


@pytest.mark.parametrize(("weight", "welfare"), [(0, 20), (0.5, 20 * 2**0.5), (1, 40)])
def test_the_weight_of_population_in_welfare(weight, welfare):
    case = town(arrival_chance=1, population_weight=weight)
    case.step()
    assert case.metric("population") == 6
    assert case.metric("welfare") == pytest.approx(welfare)


def test_coin_is_conserved_as_agents_come_and_go():
    for batch in random_steps(MIGRATION, build={"skills": "none"}, max_cycles=300):
        metrics = batch.metrics()
        brought = 20 * (6 + metrics["arrivals"])
        made = 15 * metrics["Build/total_builds"] + metrics["trade_balance"]
        np.testing.assert_allclose(metrics["productivity"] + metrics["coin_taken_away"], brought + made)
    assert min(metrics["departures"].min(), metrics["arrivals"].min(), metrics["exports"].min()) > 0


@pytest.mark.slow
@pytest.mark.parametrize("seed", SEEDS)
def test_the_population_answers_to_policy(seed):
    closed, closed_and_taxed, admitting, admitting_and_taxed = (
        scripted_means(MIGRATION, seed, n_worlds=32, places=places, tax_rate=rate)
        for places in (0, 1)
        for rate in (0, 0.9)
    )
    assert closed["arrivals"] == 0
    assert admitting["population"] > 2 * closed["population"]
    assert closed_and_taxed["population_builder"] < 0.6 * closed["population_builder"]
    assert admitting_and_taxed["departures_builder"] > 1.5 * admitting["departures_builder"]
    assert admitting_and_taxed["departures_gatherer"] < 0.3 * admitting["departures_gatherer"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [({"admission": -1}, "admission: should be 0 to"), ({"builders": {"count": 9}}, "capacity=4 is below")],
)
def test_bad_settings_are_refused(settings, cause):
    with pytest.raises(ValueError, match=cause):
        econ_envs.scenario_settings(MIGRATION, **settings)
