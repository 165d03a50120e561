"""The ledger: its accounts add up, and each agrees with figures that the rules keep for themselves."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import econ_envs
from econ_envs import Component, gather_trade_build_v0, make_batch, rule
from econ_envs.core.policy import PolicyByRole
from engine.test_properties import economies, seeded, unruly_actions
from stage import GTB, SCENARIOS, assert_same, play

pytestmark = pytest.mark.filterwarnings("ignore:.*has no effect")
BUSY = {"tax": {"rates": [0.3] * 7, "period": 10}, "starting_coin": 20, "max_cycles": 60}


def require_balanced(batch, start):
    wealth, treasury = batch.agent_metrics()["wealth"], batch.snapshot()["agents.treasury"]
    np.testing.assert_allclose(sum(batch.ledger().values()), wealth - start, atol=1e-8)
    np.testing.assert_allclose(sum(batch.budget().values()), treasury, atol=1e-8)
    present = batch.agent_metrics()["active"]
    own = batch.ledger(since_arrival=True)
    brought = np.where(own["arrivals"] != 0, 0, start * (batch.ledger()["departures"] == 0))
    founders = present & (own["arrivals"] == 0) & (batch.ledger()["departures"] == 0)
    known = founders | (present & (own["arrivals"] != 0))
    np.testing.assert_allclose(sum(own.values())[known], (wealth - brought)[known], atol=1e-8)
    assert not batch.budget()["other_spending"].any()


def played(scenario=GTB, steps=60, **changes):
    batch = make_batch(scenario, 8, seed=0, ledger=True, **changes)
    batch.reset()
    play(batch, steps)
    return batch


@seeded
@given(
    economies(),
    st.sampled_from([None, {"basic_income": 2, "revenue_requirement": 3, "period": 4}]),
    st.integers(0, 99),
)
def test_the_accounts_add_up_under_any_mix_of_policies(economy, government, seed):
    batch = make_batch(GTB, 3, seed=seed, **economy | {"ledger": True, "government": government})
    batch.reset()
    start, rng = batch.agent_metrics()["wealth"], np.random.default_rng(seed)
    for _ in range(40):
        world = batch.world(0)
        if rng.random() < 0.05 and len(world.agents) > 1:
            world.remove_agent(rng.choice(list(world.agents)))
        if rng.random() < 0.1 and world.array("Turnover.admitted")[0] < batch.most_agents("worker"):
            world.add_agent("worker")
        if rng.random() < 0.1 and world.agents:
            world.give(next(iter(world.agents)), "Coin", 3, income=rng.random() < 0.5)
        batch.step(unruly_actions(batch, rng))
        require_balanced(batch, start)


@pytest.mark.parametrize("scenario", SCENARIOS)
@settings(seeded, max_examples=6)
@given(st.data())
def test_the_accounts_add_up_in_every_scenario_under_any_mix_of_policies(scenario, data):
    batch = make_batch(scenario, 2, seed=data.draw(st.integers(0, 99)), max_cycles=110, ledger=True)
    observations, rng = batch.reset(), np.random.default_rng(0)
    policies = {"idle": lambda _: {}, "random": lambda _: unruly_actions(batch, rng)}
    if hasattr(module := getattr(econ_envs, scenario), "scripted"):
        flat = (
            {"rates": [0.2] * 7} if scenario == "one_step_economy_v0" else {}
        )  # not the search for the best
        policies["scripted"] = module.scripted(batch, **flat)
    mix = {role: policies[data.draw(st.sampled_from(sorted(policies)))] for role in batch.roles}
    start, policy = batch.agent_metrics()["wealth"], PolicyByRole(batch, mix)
    while not batch.done.all():
        observations = batch.step(policy.act(observations))[0]
    require_balanced(batch, start)


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_the_ledger_changes_no_episode_and_starts_anew_with_each(scenario):
    batch, plain = (make_batch(scenario, 4, seed=1, max_cycles=220, ledger=on) for on in (True, False))
    for _ in range(2):
        batch.reset(), plain.reset()
        start, rng = batch.agent_metrics()["wealth"], np.random.default_rng(0)
        assert not any(flows.any() for flows in batch.ledger().values())
        while not batch.done.all():
            actions = unruly_actions(batch, rng)
            ours, theirs = batch.step(actions), plain.step(actions)
        require_balanced(batch, start)
        assert_same(ours[0], theirs[0])
        assert_same(batch.state(), plain.state())
    assert any(flows.any() for flows in batch.ledger().values())


def test_each_account_agrees_with_the_rules_own_figures():
    batch = played(**BUSY, wealth_tax={"period": 10}, government={"revenue_requirement": 2, "period": 10})
    ledger, budget, state, metrics = batch.ledger(), batch.budget(), batch.snapshot(), batch.metrics()
    turnover = state["ContinuousDoubleAuction.turnover"]
    expected = {
        "earnings": state["Build.built"] * state["Build.pay"],
        "trades": turnover[..., 1::2].sum(axis=2) - turnover[..., 0::2].sum(axis=2),
        "income_tax": -batch.agent_metrics()["tax_paid"],
    }
    for account, amounts in expected.items():
        assert ledger[account] == pytest.approx(amounts), account
    assert ledger["trades"].any() and ledger["income_tax"].any()
    assert budget["wealth_tax"] == pytest.approx(metrics["wealth_tax_collected"])
    assert budget["transfers"] == pytest.approx(-metrics["government_transfers"])
    assert budget["spending"] == pytest.approx(np.full(8, -12))
    assert (ledger["wealth_tax"] <= 0).all() and (ledger["transfers"] >= 0).all()


def test_the_harvest_fee_is_a_tax():
    batch = played("commons_v0", 200, fee=0.4, quota=None)
    ledger = batch.ledger()
    assert batch.accounts["harvest_fee"] == "tax" and ledger["earnings"].any()
    assert ledger["harvest_fee"] == pytest.approx(-0.4 * ledger["earnings"])
    assert (ledger["harvest_fee"] + ledger["transfers"]).sum(axis=1) == pytest.approx(0, abs=1e-9)


def test_public_works_are_the_governments_investment():
    batch = played("public_works_v0", 120)
    assert batch.budget()["public_works"] == pytest.approx(-batch.metrics()["government_spending"])
    assert batch.budget()["public_works"].any()


class Toll(Component):
    def setup(self, world):
        self.toll, self.tips = world.account("toll", "tax"), world.account("tips", "income")

    @rule
    def step(self):
        self.toll.pay(0, -2.0)
        self.tips.pay(1, 0.5)
        self.agents.earn(2, 1.0)
        self.agents.treasury += 1.5


class NumpyToll(Toll):
    def step(self):
        self.toll.pay(..., [-2, 0, 0, 0])
        self.tips.pay(..., [0, 0.5, 0, 0])
        self.agents.earn(..., [0, 0, 1, 0])
        self.agents.treasury += 1.5


class Lottery(Component):
    def finish(self):
        self.agents.coin[:, 0] += 3
        self.agents.transfer(..., 1)


def idle(component, steps=4, **changes):
    batch = make_batch(GTB, 2, seed=0, extra_components=[f"{__name__}:{component}"], **changes)
    batch.reset()
    for _ in range(steps):
        batch.step({})
    return batch


def moved(accounts):
    return {name: flows[0].tolist() for name, flows in accounts.items() if flows.any()}


@pytest.mark.parametrize("component", ["Toll", "NumpyToll"])
def test_a_users_rule_books_to_its_own_accounts(component):
    batch = idle(component, ledger=True)
    assert moved(batch.ledger()) == {"earnings": [0, 0, 4, 0], "toll": [-8, 0, 0, 0], "tips": [0, 2, 0, 0]}
    assert moved(batch.budget()) == {"toll": 8, "other_spending": -2}
    assert batch.snapshot()["agents.transfers"][0].tolist() == [-8, 0, 0, 0]
    assert_same(idle(component).state(), batch.state())


def test_a_rule_that_keeps_no_books_gets_accounts_under_its_name():
    batch = idle("Lottery", ledger=True)
    assert moved(batch.ledger()) == {"Lottery": [12, 0, 0, 0], "Lottery_transfers": [4] * 4}
    assert moved(batch.budget()) == {"Lottery_transfers": -16, "other_spending": 16}
    with pytest.raises(AssertionError):  # coin from nowhere, which the check above must notice
        require_balanced(batch, 0)


def test_an_env_gives_each_agents_accounts_with_edits_apart():
    env = gather_trade_build_v0.parallel_env(ledger=True)
    env.reset(seed=0)
    env.world.give("worker_1", "Coin", 7)
    assert {name: amount for name, amount in env.ledger()["worker_1"].items() if amount} == {"edits": 7}


def test_the_ledger_survives_snapshots_and_pickles():
    batch = played(steps=25, **BUSY)
    twin, copy = make_batch(batch.settings, 8), pickle.loads(pickle.dumps(batch))
    twin.restore(batch.snapshot())
    for each in batch, twin, copy:
        play(each, 20)
        assert_same(each.ledger(), batch.ledger())


def test_with_the_ledger_off_a_step_has_no_more_stages_and_no_more_state():
    batch = econ_envs.make_batch(GTB)
    batch.reset()
    assert not any("ledger" in name for name in batch.snapshot())
    assert not any(stage.__module__.endswith("_ledger") for stage in batch._engine.step_stages())
    with pytest.raises(ValueError, match="ledger=True"):
        batch.ledger()
