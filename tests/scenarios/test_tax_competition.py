import numpy as np
import pytest

import econ_envs
from econ_baselines import load_recipe
from econ_envs import gather_trade_build_v0, make_batch, render, tax_competition_v0
from econ_envs.recording import Recording, record
from engine.test_properties import unruly_actions
from stage import GTB, assert_same, play

NAME = "tax_competition_v0"
ACCRUAL = "econ_envs.components:TaxAccrual"
MAP = {"rows": ["..WS..", "W.S.WS", "SW...W", ".S.W.S", "W..S..", "..WS.."]}
LIVELY = {"layout": MAP, "start": "random", "regrowth": {"probability": 0.5}, "starting_coin": 30}
CUTOFFS = np.array([0, 10, 30])


def two_regions(rates=(0.5, 0.1), **settings):
    """Idle workers, 0 and 2 in region 0, one step before they may move. Worker 0 has earned 100."""
    settings = {"n_workers": 4, "tax": {"period": 4}, "starting_coin": 10, "ledger": True} | settings
    env = tax_competition_v0.parallel_env(observation="compact", **settings)
    env.reset(seed=0)
    env.world.give("worker_0", "Coin", 100, income=True)
    env.step({f"planner_{k}": [1 + round(10 * rate)] * 3 for k, rate in enumerate(rates)})
    return env, env.step({})[0]


def relocate(env, region):
    return env.action_names("worker").index(f"relocate to region {region}")


def seen(env, observations, agent, name):
    (field,) = (field for field in env.fields(agent) if field.name == name)
    return observations[agent]["observation"][field.slice].tolist()


def coins(env):
    return [env.world.holdings(agent)["Coin"] for agent in env.world.agents]


@pytest.mark.parametrize(
    "changes",
    [
        {"max_cycles": 210},
        LIVELY
        | {"max_cycles": 60, "tax": {"period": 5}, "max_arrivals": 2, "vision": {"planner_sees_map": True}}
        | {"wealth_tax": {"period": 7}, "government": {"period": 5, "basic_income": 1}},
        pytest.param(
            LIVELY
            | {"max_cycles": 60, "tax": {"model": "saez", "period": 3, "saez": {"memory": 20}}}
            | {"observation": "compact", "welfare": "utilitarian", "extra_components": [ACCRUAL]},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_one_region_without_moving_gives_the_episodes_of_gather_trade_build(changes):
    settings = gather_trade_build_v0.Settings(**changes)
    theirs = make_batch(GTB, 6, seed=3, **dict(settings))
    ours = make_batch(NAME, 6, seed=3, n_regions=1, moving_cost=None, **dict(settings))
    assert all(ours.fields(role) == theirs.fields(role) for role in theirs.roles)
    assert_same(ours.reset(), theirs.reset())
    rng = np.random.default_rng(0)
    for step in range(settings.max_cycles):
        for batch in (ours, theirs) if settings.max_arrivals else ():
            if step == 12:
                batch.world(0).remove_agent("worker_1")
            if step == 22:
                batch.world(0).add_agent("worker")
        actions = unruly_actions(theirs, rng)
        for mine, expected in zip(ours.step(actions), theirs.step(actions), strict=True):
            assert_same(mine, expected)
    metrics = ours.metrics()
    for name, expected in theirs.metrics().items():
        assert_same(metrics[name if name in metrics else f"region_0_{name}"], expected)
    assert metrics["tax_collected"].any()


def test_each_planner_taxes_its_own_residents_and_shares_among_them():
    env, _ = two_regions()
    env.step({}), env.step({})
    assert env.agents[-2:] == ["planner_0", "planner_1"]
    assert coins(env) == pytest.approx([110 - 50 + 25, 10, 10 + 25, 10])


def test_a_mover_pays_the_cost_and_is_taxed_on_the_whole_period_in_its_new_region():
    env, observations = two_regions()
    gain = seen(env, observations, "worker_0", "TaxComparison-gain-region_1")
    assert gain == pytest.approx([(10 / 3 - 10) - (25 - 50)])
    observations = env.step({"worker_0": relocate(env, 1)})[0]
    assert seen(env, observations, "worker_0", "Relocation-home") == [0, 1]
    assert seen(env, observations, "worker_0", "PeriodicBracketTax-curr_rates") == pytest.approx([0.1] * 3)
    assert seen(env, observations, "worker_2", "PeriodicBracketTax-curr_rates") == pytest.approx([0.5] * 3)
    assert seen(env, observations, "planner_1", "RegionalObjective-population") == [0.75]
    env.step({})
    assert coins(env) == pytest.approx([110 - 5 - 10 + 10 / 3, 10 + 10 / 3, 10, 10 + 10 / 3])
    assert (env.ledger()["worker_0"]["moving"], env.metrics()["moves"]) == (-5, 1)


@pytest.mark.parametrize(
    ("settings", "waits", "agent", "region"),
    [
        ({"moving_cost": None}, 0, "worker_0", 1),
        ({"moving_cost": 11}, 0, "worker_2", 1),
        ({}, 0, "worker_0", 0),
        ({}, 1, "worker_0", 1),
    ],
    ids=["forbidden", "too dear", "home", "too late"],
)
def test_a_move_that_is_masked_does_nothing(settings, waits, agent, region):
    env, observations = two_regions(**settings)
    for _ in range(waits):
        observations = env.step({})[0]
    assert not observations[agent]["action_mask"][relocate(env, region)]
    env.step({agent: relocate(env, region)})
    assert env.batch.agent_metrics()["region"].tolist() == [[0, 1, 0, 1]]
    assert env.ledger()[agent]["moving"] == 0


@pytest.mark.parametrize(
    ("settings", "welfare"),
    [  # Region 0 has 85 and 35 coin, and region 1 has 10 and 10.
        ({}, [35 * 2 / 4, 10 * 2 / 4]),
        ({"population_weight": 0}, [35, 10]),
        ({"objective": "shared"}, [(35 + 5 * 10) / 6] * 2),
    ],
)
def test_a_planners_utility(settings, welfare):
    """Equality times mean coin is the mean, over pairs, of the poorer one's coin."""
    env, _ = two_regions(**settings)
    before = [env.metrics()[f"region_{k}_welfare"] for k in range(2)]
    rewards = [env.step({})[1] for _ in range(2)]
    earned = [sum(each[f"planner_{k}"] for each in rewards) for k in range(2)]
    assert np.add(before, earned) == pytest.approx(welfare)


def test_under_random_play_each_period_is_taxed_whole_by_one_region():
    batch = make_batch(NAME, 16, seed=0, n_regions=3, tax={"period": 6}, auction=None, ledger=True, **LIVELY)
    batch.reset()
    before = batch.ledger()
    for _ in range(12):
        play(batch, 6)
        ledger, metrics, home = batch.ledger(), batch.metrics(), batch.agent_metrics()["region"].astype(int)
        flows, before = {name: ledger[name] - before[name] for name in ledger}, ledger
        rates = np.array([[metrics[f"region_{k}_tax_rate_{b}"] for b in range(3)] for k in range(3)])
        own_rates = rates[home, :, np.arange(16)[:, None]]
        slices = (flows["earnings"][..., None] - CUTOFFS).clip(0, np.diff([*CUTOFFS, np.inf]))
        due = (slices * own_rates).sum(axis=2)
        neighbours = home[:, :, None] == home[:, None]
        assert -flows["income_tax"] == pytest.approx(due)
        assert flows["transfers"] == pytest.approx((neighbours * due[:, None]).sum(2) / neighbours.sum(2))
    assert batch.agent_metrics()["tax_paid"] == pytest.approx(-ledger["income_tax"])
    assert ledger["moving"].sum(axis=1) == pytest.approx(-5 * metrics["moves"])
    assert metrics["moves"].min() > 5 and metrics["tax_collected"].min() > 0


def test_each_region_has_a_treasury_and_a_budget():
    government = {"period": 6, "basic_income": 1, "revenue_requirement": 2, "return_surplus": False}
    batch = make_batch(NAME, 8, seed=0, tax={"period": 6}, government=government, ledger=True, **LIVELY)
    batch.reset()
    play(batch, 60)
    metrics, budgets = batch.metrics(), [batch.budget(region) for region in range(2)]
    for k, budget in enumerate(budgets):
        assert sum(budget.values()) == pytest.approx(-metrics[f"region_{k}_deficit"])
        assert budget["income_tax"] == pytest.approx(metrics[f"region_{k}_tax_collected"])
        assert budget["spending"] == pytest.approx(np.full(8, -20))
    for name, total in batch.budget().items():
        assert total == pytest.approx(budgets[0][name] + budgets[1][name])
    assert (budgets[0]["income_tax"] != budgets[1]["income_tax"]).any()
    with pytest.raises(ValueError, match="region"):
        batch.budget(2)


def test_accrual_reaches_the_residents_of_every_region():
    env, _ = two_regions(extra_components=[ACCRUAL], rates=(0.5, 0.3))
    env.world.give("worker_1", "Coin", 40, income=True)
    env.step({})
    accrued = env.batch.agent_metrics()["utility"]
    env.step({})
    assert env.batch.agent_metrics()["utility"] == pytest.approx(accrued)
    assert coins(env)[1] == pytest.approx(50 - 12 + 6)


def test_scripted_workers_flee_a_high_tax_and_so_lower_its_revenue():
    def revenue(**settings):
        batch = make_batch(NAME, 4, seed=0, max_cycles=150, observation="compact", **settings)
        batch.reset()
        policy = tax_competition_v0.scripted(batch, tax_rates=(0.9, 0))
        while not batch.done.all():
            batch.step(policy())
        metrics = batch.metrics()
        assert (metrics["region_0_tax_rate_2"] == 0.9).all() and not metrics["region_1_tax_rate_2"].any()
        return metrics["region_0_tax_collected"].mean()

    assert revenue() < revenue(moving_cost=None)
    with pytest.raises(ValueError, match="one for each of 2 regions"):
        tax_competition_v0.scripted(make_batch(NAME), tax_rates=(0, 0, 0))


def test_a_recording_has_each_regions_planner_rates_and_tax_days(tmp_path):
    batch = make_batch(NAME, seed=0, max_cycles=50, observation="compact")
    record(batch, tax_competition_v0.scripted(batch, tax_rates=(0.6, 0.1))).save(tmp_path / "episode.npz")
    recording = Recording.load(tmp_path / "episode.npz")
    rates = {(row["region"], row["rate"]) for row in recording.table("tax_rates") if row["step"] == 1}
    assert rates == {(0, 0.6), (1, 0.1)}
    assert {"planner_0", "planner_1"} <= {row["agent"] for row in recording.table("actions")}
    paid = {row["agent"]: row["tax_paid"] for row in recording.table("tax_days")}
    assert [paid[f"worker_{i}"] for i in range(8)] == pytest.approx(batch.agent_metrics()["tax_paid"][0])
    earned = sum(row["planner_1_reward"] for row in recording.table("metrics"))
    assert earned == pytest.approx(batch.metrics()["region_1_welfare"][0])
    assert "10% 10% 10%" in render.text(batch).splitlines()[-1]


@pytest.mark.parametrize(
    "settings",
    [
        {"n_regions": 1, "moving_cost": 3},
        {"n_regions": 1, "objective": "shared"},
        {"n_regions": 0},
        {"tax": None},
    ],
)
def test_bad_settings_are_refused(settings):
    with pytest.raises(ValueError, match=[*settings][-1]):
        econ_envs.scenario_settings(NAME, **settings)


@pytest.mark.slow
def test_two_level_trains_a_network_for_each_planner():
    small = {"n_worlds": 4, "total_steps": 640, "max_cycles": 20, "tax.period": 4, "share_policy": False}
    learner = load_recipe("two_level", settings={"scenario": NAME} | small).make_learner()
    before = learner.state()
    while not learner.finished:
        learner.collect()
        learner.update()
    for planner in "planner_0", "planner_1":
        names = [name for name in before if name.startswith(f"roles/{planner}/weights/")]
        assert any((learner.state()[name] != before[name]).any() for name in names)
