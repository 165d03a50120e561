"""Observations and states lie within their spaces, whose bounds are the fields' own or else infinite."""

import numpy as np
import pytest

import econ_envs
from econ_envs import Component
from stage import GTB, SCENARIOS

pytestmark = pytest.mark.filterwarnings("ignore:.*has no effect")

SHORT = {"tax": {"period": 4}}
MARKET = {"starting_coin": 30, "auction": {"max_price": 1, "max_orders": 2}, "multi_action": True}
SUBSIDY = {"period": 3, "rate_min": -1, "revenue_requirement": 50}
UNUSUAL = [
    (GTB, MARKET | {"tax": SUBSIDY, "observation_scaling": False, "max_arrivals": 2}),
    (GTB, {"tax": {"model": "saez", "period": 1, "saez": {"memory": 10}}, "government": {"basic_income": 9}}),
    ("commons_v0", {"period": 3, "stock": {"probability": 1, "max_units": 3}}),
    ("commons_v0", {"period": 3, "quota": 0, "fee": 1}),
    ("labor_market_v0", {"firms": {"product": 1, "max_wage": 40}, "commute": {"distance_cost": 99}}),
    ("migration_v0", MARKET | SHORT | {"admission": 50, "arrival_chance": 1}),
    ("one_step_economy_v0", {"n_workers": 5, "utility": {"tastes": (1e-9, 1, 1e9)}, "tax": {"rate_min": -1}}),
    ("public_works_v0", SHORT | {"rough_effort": 9, "works": {"lifetime": 2}}),
    ("savings_v0", {"period": 1, "work": {"risk": {"deviation": 3}}, "consumption_tax": 1}),
    ("tax_competition_v0", MARKET | {"tax": SUBSIDY, "n_regions": 3, "n_workers": 3, "moving_cost": 0}),
]


def outside(scenario, **settings):
    """The fields that leave their bounds in random play, masked actions included, then in debt."""
    env = econ_envs.parallel_env(scenario, max_cycles=40, **settings)
    batch, rng, found = econ_envs.make_batch(env.batch.settings, 6), np.random.default_rng(0), set()
    parts = [(batch.observation_space(role)["flat"], batch.fields(role)) for role in batch.roles]
    parts.append((env.state_space, batch.state_fields()))
    if "tax_rates" in batch.parameters:
        batch.set(
            [0, 1], tax_rates=np.repeat([[-1], [1]], len(batch._world.parameters["tax_rates"].values[0]), 1)
        )
    observed = batch.reset(0)
    while True:
        vectors = [*(seen["flat"] for seen in observed.values()), batch.state()]
        for (space, fields), vector in zip(parts, vectors, strict=True):
            finite = np.abs([space.low, space.high])[np.isfinite([space.low, space.high])]
            assert (space.low < space.high).all() and finite.max() <= 1e15
            if (strays := ~((space.low <= vector) & (vector <= space.high))).any():
                found |= {field.name for field in fields if strays[..., field.slice].any()}
        if batch.done.all():
            return found
        actions = batch.sample_actions()
        for role, space in ((role, batch.action_space(role)) for role in batch.roles):
            actions[role][-1] = rng.integers(
                space.nvec if space.shape else space.n, size=actions[role][-1].shape
            )
        agents = batch._world.agents
        agents.transfer(..., -40.0 * agents.active * (rng.random(agents.active.shape) < 0.03))
        observed = batch.step(actions)[0]


@pytest.mark.parametrize("observation", ["flat", "compact"])
@pytest.mark.parametrize(("scenario", "settings"), [(name, {}) for name in SCENARIOS] + UNUSUAL, ids=str)
def test_observations_and_states_are_within_their_bounds(scenario, settings, observation):
    assert not outside(scenario, observation=observation, **settings)


class Gauges(Component):
    def setup(self, world):
        self.free = world.mobile.field("free", "")
        self.dials = world.mobile.field("dial", "", parts=["a", "b"], low=[-2, 1], high=[9, 8])
        self.each = world.planner.field_per_agent("each", "", low=0)

    def observe(self):
        self.free[...], self.dials[...], self.each[...] = -1e9, 8.5, 3


def bounds(env, agent):
    space = env.observation_space(agent)
    return {
        field.name: (*space.low[field.slice][:1], space.high[field.slice][0]) for field in env.fields(agent)
    }


def test_a_users_field_has_the_bounds_that_it_is_given():
    settings = {"observation": "flat", "extra_components": [f"{__name__}:Gauges"]}
    env = econ_envs.parallel_env(GTB, **settings)
    own = {name: pair for name, pair in bounds(env, "worker_0").items() if name.startswith("Gauges")}
    assert own == {"Gauges-free": (-np.inf, np.inf), "Gauges-dial-a": (-2, 9), "Gauges-dial-b": (0, 8)}
    assert bounds(env, "planner_0")["p3.Gauges-each"] == (0, np.inf)
    assert outside(GTB, **settings) == {"Gauges-dial-b"}


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"low": 1, "high": 1}, "a low below its high"),
        ({"low": np.nan}, "a low below"),
        ({"high": [1, 2]}, "one high"),
    ],
)
def test_bad_bounds_are_refused(given, message, monkeypatch):
    monkeypatch.setattr(Gauges, "setup", lambda _, world: world.mobile.field("x", "", **given))
    with pytest.raises(ValueError, match=message):
        econ_envs.make_batch(GTB, extra_components=[f"{__name__}:Gauges"])


def test_the_bounds_of_some_fields():
    env = econ_envs.parallel_env(GTB, observation="flat")
    expected = {
        "time": (0, 1),
        "world-inventory-Coin": (-np.inf, np.inf),
        "world-inventory-Wood": (0, np.inf),
        "PeriodicBracketTax-curr_rates": (-1, 1),
        "ContinuousDoubleAuction-market_rate-Wood": (0, 10),
        "ContinuousDoubleAuction-my_bids-Wood": (0, 5),
        "world-idx_map": (0, 5),
    }
    assert expected.items() <= bounds(env, "worker_0").items()
    state = {field.name: field.slice for field in env.batch.state_fields()}
    assert_equal, space = np.testing.assert_array_equal, env.state_space
    assert_equal(space.high[state["planner"]], env.observation_space("planner_0").high)
    for name, pair in {
        "agents.active": (0, 1),
        "agents.goods": (0, np.inf),
        "agents.coin": (-np.inf, np.inf),
    }.items():
        assert {*zip(space.low[state[name]], space.high[state[name]], strict=True)} == {pair}


@pytest.mark.parametrize(
    ("scenario", "more"),
    [
        ("commons_v0", {"n_workers": 3}),
        ("public_works_v0", {"n_workers": 3}),
        ("labor_market_v0", {"n_workers": 7}),
        ("migration_v0", {"gatherers": {"capacity": 4, "max_arrivals": 9}}),
    ],
)
def test_a_compact_space_is_the_same_for_any_population(scenario, more):
    usual, other = (econ_envs.make_batch(scenario, observation="compact", **own) for own in ({}, more))
    assert all(usual.observation_space(role) == other.observation_space(role) for role in usual.roles)
