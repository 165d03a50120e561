"""What must hold in every economy, under legal actions and under any others."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import econ_envs
from econ_envs.core.settings import dropping_unused
from stage import GTB, SCENARIOS, assert_same, play

pytestmark = pytest.mark.filterwarnings("ignore:.*has no effect")

RULES = ["build", "auction", "gather", "tax", "redistribution", "wealth_tax"]
seeded = settings(max_examples=40, derandomize=True, deadline=None, database=None)


def some(**strategies):
    return st.fixed_dictionaries({}, optional=strategies)


@st.composite
def economies(draw):
    height, width = draw(st.integers(3, 9)), draw(st.integers(3, 9))
    rows = [draw(st.text("...WS@", min_size=width, max_size=width)) for _ in range(height - 2)] + [
        "." * width
    ] * 2
    rates = st.lists(st.floats(-0.5, 1), min_size=7, max_size=7)
    tax = draw(st.sampled_from(["planner", "none", "us_federal", "saez"]) | rates)
    tax = {"model": tax, "saez": {"memory": 10}} if isinstance(tax, str) else {"rates": tax}
    skills = st.sampled_from(["none", "pareto", "lognormal"])
    drawn = draw(
        st.fixed_dictionaries(
            {
                "layout": st.just({"rows": rows}),
                "start": st.just("random"),
                "n_workers": st.integers(2, 6),
                "max_arrivals": st.integers(0, 3),
                "tax": st.just(tax | {"period": draw(st.integers(1, 9)), "usd_scaling": 10_000}),
                "regrowth": some(
                    probability=st.floats(0, 1), halfwidth=st.integers(0, 3), max_units=st.integers(1, 4)
                ),
                "starting_coin": st.sampled_from([0, 1.1, 25]),
                "multi_action": st.booleans(),
                "order": st.permutations(RULES),
            },
            optional={
                "planner_multi_action": st.booleans(),
                "redistribution": st.booleans(),
                "observation": st.sampled_from(["flat", "compact"]),
                "vision": some(
                    radius=st.integers(0, 6), whole_map=st.booleans(), planner_sees_map=st.booleans()
                ),
                "wealth_tax": some(rate=st.floats(0, 1), period=st.integers(1, 9)),
                "build": some(payment=st.floats(0.5, 30), skills=skills),
                "gather": some(skills=skills),
                "auction": some(
                    max_price=st.integers(1, 12),
                    order_duration=st.integers(1, 9),
                    max_orders=st.integers(1, 30),
                ),
                "utility": some(
                    eta=st.sampled_from([0, 0.5, 1]), warmup=st.just(3), warmup_method=st.just("auto")
                ),
                "welfare": st.sampled_from(["inverse_income_coin", "inverse_income_utility"]),
            },
        )
    )
    with dropping_unused(warn=False):
        return econ_envs.scenario_settings(GTB, **drawn).model_dump(mode="json")


def unruly_actions(batch, rng):
    """Mostly legal, and otherwise anything in the space."""
    actions = batch.sample_actions()
    for role, legal in actions.items():
        space = batch.action_space(role)
        anything = rng.integers(getattr(space, "nvec", None) if space.shape else space.n, size=legal.shape)
        actions[role] = np.where(rng.random(legal.shape) < 0.25, anything, legal)
    return actions


def check_invariants(batch, observed, state):
    active = state["agents.active"]
    for name in ("coin", "coin_escrow", "goods", "goods_escrow", "labor"):
        may_owe = batch.slots.get("firm", []) if name == "coin" else []
        assert (np.delete(state[f"agents.{name}"], may_owe, axis=1) >= 0).all(), name
        assert not state[f"agents.{name}"][~active].any(), name
    for role, arrays in observed.items():
        space, empty = batch.observation_space(role), ~batch.active[role]
        assert space.contains({name: array[0, 0] for name, array in arrays.items()})
        assert np.isfinite(arrays["flat"]).all()
        assert ((space["flat"].low <= arrays["flat"]) & (arrays["flat"] <= space["flat"].high)).all()
        assert not any(array[empty].any() for name, array in arrays.items() if name != "action_mask")
        assert (
            arrays["action_mask"][empty].sum(axis=1) == np.prod(batch.action_space(role).shape or 1)
        ).all()
    if "Grid.ids" in state:
        world, slot = np.nonzero(active)
        rows, cols = state["Grid.position"][active].T
        owner, occupant = state["Grid.ids"][world, rows, cols].T
        assert (occupant == slot + 2).all()  # so no two share a cell
        assert np.count_nonzero(state["Grid.ids"][..., 1]) == len(slot)
        assert ((owner == 0) | (owner == occupant)).all()
        entities = batch.world().entities
        blocking = [
            kind for kind, entity in enumerate(entities, 1) if getattr(entity, "access", "") == "blocking"
        ]
        assert not np.isin(state["Grid.kind"][world, rows, cols], blocking).any()


def run_checked(batch, steps, rng, between=lambda: None):
    """Yields the state before and after each step. Rewards must add up to each agent's change in utility."""
    observed = batch.reset()
    state = batch.snapshot()
    planners = "Regions.welfare" if "Regions.welfare" in state else "agents.welfare"
    utility, welfare = state["agents.utility"], state[planners]
    for _ in range(steps):
        check_invariants(batch, observed, state)
        between()
        observed, rewards, done = batch.step(unruly_actions(batch, rng))
        before, state = state, batch.snapshot()
        stayed = state["agents.active"] & before["agents.active"]
        earned = np.concatenate([rewards[role] for role in batch.slots], axis=1)
        assert not earned[~stayed].any()
        utility = np.where(stayed, utility + earned, state["agents.utility"])
        np.testing.assert_allclose(utility, state["agents.utility"], atol=1e-8)
        if "planner" in rewards:
            welfare = welfare + rewards["planner"].reshape(welfare.shape)
            np.testing.assert_allclose(welfare, state[planners], atol=1e-8)
        yield before, state
        if done.all():
            return


@seeded
@given(economies(), st.integers(0, 1000))
def test_coin_and_goods_are_conserved(economy, seed):
    batch, rng = econ_envs.make_batch(GTB, 3, seed=seed, **economy), np.random.default_rng(seed)

    def come_and_go():
        world = batch.world(0)
        if rng.random() < 0.05 and len(world.agents) > 1:
            world.remove_agent(rng.choice(list(world.agents)))
        if rng.random() < 0.1 and world.array("Turnover.admitted")[0] < batch.most_agents("worker"):
            world.add_agent("worker")

    for before, after in run_checked(batch, 50, rng, come_and_go):
        stayed, arrived = after["agents.active"] & before["agents.active"], after["agents.arrived"]
        wealth = [state["agents.coin"] + state["agents.coin_escrow"] for state in (before, after)]
        built = (after["Build.built"] - before["Build.built"]) * stayed
        made = (built * after["Build.pay"]).sum(axis=1) + economy["starting_coin"] * arrived.sum(axis=1)
        # Every coin of tax has come back, or this would not balance.
        np.testing.assert_allclose(wealth[1].sum(axis=1), (wealth[0] * stayed).sum(axis=1) + made, atol=1e-8)

        goods = [state["agents.goods"] + state["agents.goods_escrow"] for state in (before, after)]
        gained = (
            goods[1].sum(axis=1) - (goods[0] * stayed[..., None]).sum(axis=1) + built.sum(axis=1)[:, None]
        )
        world = np.nonzero(stayed)[0]
        rows, cols = after["Grid.position"][stayed].T
        kind, units = before["Grid.kind"][world, rows, cols], before["Grid.amount"][world, rows, cols]
        collected = np.array(
            [np.bincount(world[(kind == good + 1) & (units > 0)], minlength=3) for good in (0, 1)]
        ).T
        most = collected * (1 if economy.get("gather", {}).get("skills") == "none" else 2)
        assert ((collected <= gained) & (gained <= most)).all()

        orders = after["ContinuousDoubleAuction.book.own"]
        assert_same(
            (orders[:, :, 0::2] * np.arange(orders.shape[3])).sum(axis=(2, 3)), after["agents.coin_escrow"]
        )
        assert_same(orders[:, :, 1::2].sum(axis=3), after["agents.goods_escrow"])


@seeded
@given(economies(), st.integers(0, 1000))
def test_a_world_of_any_settings_is_the_same_alone_or_among_threads(economy, seed):
    alone, together = (econ_envs.make_batch(GTB, n, threads=min(n, 3), **economy) for n in (1, 5))
    alone.reset(seed, streams=[3])
    together.reset(seed)
    for ours, theirs in zip(play(alone, 30), play(together, 30), strict=True):
        assert_same(ours, theirs, other_rows=[3])
    assert_same(alone.snapshot(), together.snapshot(), other_rows=[3])


@pytest.mark.parametrize("observation", ["structured", "flat", "compact"])
@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_scenario_keeps_the_invariants(scenario, observation):
    batch = econ_envs.make_batch(scenario, 4, seed=1, max_cycles=220, observation=observation)
    assert len(list(run_checked(batch, 220, np.random.default_rng(0)))) >= 2
    assert batch.done.all()
    assert {"productivity", "equality", "welfare"} <= batch.metrics().keys()


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_scenario_is_the_same_in_any_batch_and_on_any_threads(scenario):
    batches = [
        econ_envs.make_batch(scenario, n, seed=7, threads=threads)
        for n, threads in ((3, 1), (20, 1), (20, 3))
    ]
    outcomes = []
    for batch in batches:
        for _ in range(2):
            batch.reset()
            outcome = play(batch, min(150, batch.max_cycles))
        outcomes.append(
            {"seen": outcome[0], "earned": outcome[1], "state": batch.snapshot(), **batch.metrics()}
        )
    assert_same(outcomes[0], outcomes[1], other_rows=slice(3))
    assert_same(outcomes[1], outcomes[2])
    assert len(np.unique(outcomes[1]["mean_utility"])) > 10


@pytest.mark.parametrize("scenario", SCENARIOS)
def test_every_scenario_carries_on_from_a_snapshot(scenario):
    batch, twin = (econ_envs.make_batch(scenario, 3, seed=seed) for seed in (0, 1))
    steps = min(120, batch.max_cycles // 2)
    batch.reset()
    seen = play(batch, steps)[0]
    assert_same(twin.restore(batch.snapshot()), seen)
    for ours, theirs in zip(play(batch, steps), play(twin, steps), strict=True):
        assert_same(ours, theirs)
    assert_same(batch.reset(), twin.reset())


def test_a_batch_that_outgrows_the_cache_is_the_same():
    small, large = (econ_envs.make_batch(GTB, n, seed=2, threads=2) for n in (40, 1001))
    small.reset(), large.reset()
    assert_same(play(small, 20)[0], play(large, 20)[0], other_rows=slice(40))


@pytest.mark.slow
def test_hundreds_of_workers_keep_the_invariants():
    layout = {"rows": ["W.S.." * 8] * 40}
    batch = econ_envs.make_batch(
        GTB, 1, seed=0, n_workers=300, layout=layout, start="random", starting_coin=20
    )
    *_, (_, state) = run_checked(batch, 110, np.random.default_rng(0))
    wealth = (state["agents.coin"] + state["agents.coin_escrow"])[0]
    gini = np.abs(wealth[:, None] - wealth).sum() / (2 * 299 * wealth.sum())
    assert batch.metrics()["equality"][0] == pytest.approx(1 - gini)
    assert batch.metrics()["Trade/n_trades"][0] > 100
    assert batch.observe()["worker"]["idx_map"].max() == 301
