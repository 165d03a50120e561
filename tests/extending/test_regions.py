"""A regional component sees only its region: the residents, the treasury, the welfare and the planner."""

import numpy as np
import pytest

from econ_envs import Component, Economy, Role, Scenario, make_batch, parallel_env, regional, rule
from econ_envs.components import TaxAccrual, TaxSettings, Utility, Welfare, income_tax


class Hostel(Component):
    """Counts comings and goings, and gives a resident who asks the coin that the planner has chosen."""

    def setup(self, world):
        self.region, self.ins, self.outs = world.region, world.array(), world.array()
        self.asks, self.may_ask = world.mobile.head("ask", ["please"])
        self.grant, self.may_grant = world.planner.head("grant", ["1", "2"])
        self.sees = world.mobile.field("count", "Residents")
        self.sees_each = world.planner.field_per_agent("mark", "1 plus the region")

    def arrive(self):
        self.ins += self.agents.arrived.sum(axis=1)

    def depart(self):
        self.outs += self.agents.left.sum(axis=1)

    def step(self):
        paid = self.asks * self.grant
        self.agents.transfer(..., paid)
        self.agents.treasury -= paid.sum(axis=1)

    def observe(self):
        self.sees[:], self.sees_each[:] = self.agents.count[:, None], 1 + self.region
        self.may_ask[:], self.may_grant[:] = self.region, 1

    def metrics(self):
        return {"ins": self.ins, "outs": self.outs, "treasury": self.agents.treasury}

    def agent_metrics(self):
        return {"hostel": np.full(self.agents.coin.shape, 10 + self.region)}


class Mover(Component):
    def setup(self, world):
        self.regions = world.regions
        self.choice, _ = world.mobile.head("go", ["0", "1", "2"])
        self.sees_each = world.planner.field_per_agent("mark", "7")

    @rule
    def step(self):
        for i in range(self.agents.slots):
            if self.choice[i]:
                self.regions.move(i, self.choice[i] - 1)

    def observe(self):
        self.sees_each[:] = 7


def country(*components, n_regions=2):
    class Country(Scenario):
        def economy(self):
            roles = [Role("worker", 3, max_arrivals=1)]
            return Economy(roles, components, starting_coin=10, n_regions=n_regions)

    return Country


@pytest.fixture
def env():
    env = parallel_env(country(regional(Hostel()), Mover()), ledger=True)
    env.reset(seed=0)
    return env


def act(env, **actions):
    named = {agent: env.action_names(agent).index(name) for agent, name in actions.items()}
    return env.step({agent: [k] if "planner" in agent else k for agent, k in named.items()})[0]


def by_region(env, name):
    return [env.metrics()[f"region_{k}_{name}"] for k in range(2)]


def fields(env, observations, agent):
    return {f.name: observations[agent]["observation"]["flat"][f.slice].item() for f in env.fields(agent)}


def test_fields_and_masks_reach_residents_only(env):
    seen, ask = act(env), env.action_names("worker").index("ask please")
    assert [fields(env, seen, f"worker_{i}")["Hostel-count"] for i in range(3)] == [2, 1, 2]
    assert [seen[f"worker_{i}"]["action_mask"][ask] for i in range(3)] == [0, 1, 0]
    first, second = (fields(env, seen, f"planner_{k}") for k in range(2))
    assert first["time"] == second["time"] > 0
    for name, marks in ("Hostel", [[1, 0, 1, 0], [0, 2, 0, 0]]), ("Mover", [[7, 0, 7, 0], [0, 7, 0, 0]]):
        assert [[each[f"p{i}.{name}-mark"] for i in range(4)] for each in (first, second)] == marks


def test_a_region_gets_its_own_planners_and_residents_choices(env):
    act(env, worker_0="ask please", worker_1="ask please", planner_0="grant 1", planner_1="grant 2")
    assert env.batch.agent_metrics()["wealth"].tolist() == [[11, 12, 10, 0]]
    assert by_region(env, "treasury") == [-1, -2]
    assert [env.batch.budget(k)["Hostel_transfers"].item() for k in (0, 1, None)] == [-1, -2, -3]


def test_a_move_is_a_departure_and_an_arrival_for_regional_components_alone(env):
    act(env, worker_0="go 1")
    assert (by_region(env, "ins"), by_region(env, "outs")) == ([2, 2], [1, 0])
    assert env.batch.agent_metrics()["hostel"].tolist() == [[11, 11, 10, 0]]
    assert env.metrics()["departures"] == 0 and "worker_0" in env.agents
    env.world.remove_agent("worker_0")
    act(env, worker_1="go 0")
    assert (by_region(env, "ins"), by_region(env, "outs")) == ([3, 2], [1, 2])
    env.world.add_agent("worker")
    act(env)  # The newcomer takes slot 0, and so begins in region 0.
    assert (by_region(env, "ins"), by_region(env, "population")) == ([4, 2], [3, 0])


def test_a_move_to_no_region_raises(env):
    with pytest.raises(ValueError, match=r"Mover.* does not exist"):
        act(env, worker_0="go 2")


def test_a_snapshot_whose_residents_are_at_odds_with_their_homes_is_refused(env):
    saved = env.batch.snapshot()
    with pytest.raises(ValueError, match=r"must follow Regions\.home"):
        env.batch.restore(saved | {"Regions.home": 1 - saved["Regions.home"]})


def test_regional_welfare_is_that_of_the_final_utilities():
    welfare = Welfare({"function": "utilitarian"})
    tax = regional(income_tax(TaxSettings(rates=[0.5] * 7)))
    batch = make_batch(country(tax, Utility(), welfare, regional(welfare), TaxAccrual()))
    batch.reset()
    batch.world().give("worker_0", "Coin", 100, income=True)
    batch.step({})
    utility, metrics = batch.agent_metrics()["utility"][0], batch.metrics()
    assert utility[2] > utility[1]
    found = [metrics[name].item() for name in ("region_0_welfare", "region_1_welfare", "welfare")]
    assert found == pytest.approx([utility[[0, 2]].mean(), utility[1], utility[:3].mean()])


class Inspector(Component):
    def setup(self, world):
        world.component(Hostel)


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        (country(Hostel()), r"Hostel: .* decision needs regional\(component\)"),
        (country(regional(Hostel()), Inspector()), "Inspector: each region has its own Hostel"),
        (country(Mover(), n_regions=0), "Mover: this economy has no regions"),
        (country(n_regions=-1), "0 to 64 regions"),
    ],
)
def test_mistakes_are_named(scenario, message):
    with pytest.raises(ValueError, match=message):
        make_batch(scenario)


def test_without_regions_a_regional_component_is_an_ordinary_one():
    batch = make_batch(country(regional(income_tax(TaxSettings())), n_regions=0))
    batch.reset()
    assert batch.n_slots("planner") == 1 and "PeriodicBracketTax.rates" in batch.snapshot()
