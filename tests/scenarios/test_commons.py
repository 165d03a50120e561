import numpy as np
import pytest

import econ_envs
from gridworlds import Case, random_steps, scripted_episode, scripted_means

COMMONS = "commons_v0"
SEEDS = (0, 1, 2)
WORKERS = ("worker_0", "worker_1")


def wood(**settings):
    """worker_0 stands on the first of three trees, which do not regrow."""
    defaults = {"n_workers": 2, "harvest": {"skills": "none"}, "stock": {"probability": 0}}
    at = dict(zip(WORKERS, [(0, 0), (1, 3)], strict=True))
    return Case(COMMONS, ("WWW.", "...."), at, **defaults | settings)


def test_only_the_harvest_action_takes_a_tree():
    case = wood()
    case.step(worker_0="move right")
    assert case.metric("stock") == 3
    assert "harvest" in case.allowed("worker_0") - case.allowed("worker_1")
    case.step(worker_0="harvest", worker_1="harvest")
    assert case.world.map("Wood")[0].tolist() == [1, 0, 1, 0]
    assert case.coin(*WORKERS) == [5, 0]
    assert case.batch.agent_metrics()["labor"][0].tolist() == [1.5, 0]
    assert "harvest" not in case.allowed("worker_0")


def test_the_fee_comes_back_in_equal_shares_and_holds_for_the_period():
    case = wood(period=3)
    case.step(["fee at 0.4"], worker_0="harvest")
    assert case.coin(*WORKERS) == [5 - 2 + 1, 1]
    assert not case.allowed("planner_0")
    case.step(["fee at 1"], worker_0="move right")
    case.step(worker_0="harvest")
    assert case.coin(*WORKERS) == [8, 2]
    assert (case.metric("fee"), case.metric("fees_collected")) == (0.4, 4)
    assert "fee at 1" in case.allowed("planner_0")
    case.step()
    assert case.sees("worker_1", "HarvestFee-rate") == pytest.approx([0.4])


def test_the_quota_bars_a_worker_until_the_next_period():
    case = wood(period=4)
    case.step(["quota of 1"], worker_0="harvest")
    case.step(worker_0="move right")
    assert "harvest" not in case.allowed("worker_0")
    case.step(worker_0="harvest")
    assert case.metric("harvest") == 1
    case.step()
    assert case.sees("planner_0", "Quota-last_harvest") == [1 / 4]
    case.step(["quota lifted"], worker_0="harvest")
    case.step(worker_0="move right")
    case.step(worker_0="harvest")
    assert case.metric("harvest") == 3


def test_fixed_rules_leave_no_planner():
    case = wood(fee=1, quota=None)
    assert case.batch.roles == ("worker",)
    case.step(worker_0="harvest")
    assert case.coin(*WORKERS) == [2.5, 2.5]
    closed = wood(fee=0, quota=0)
    closed.step(worker_0="harvest")
    assert closed.metric("harvest") == 0


def test_regrowth_is_in_proportion_to_what_is_left_nearby():
    stock = {"probability": 0.6, "halfwidth": 1}
    layout = {"rows": ("WWWWW..",)}
    batch = econ_envs.make_batch(
        COMMONS, 4000, observation="compact", layout=layout, n_workers=1, stock=stock
    )
    batch.reset(seed=0)
    saved = batch.snapshot()
    saved["Grid.amount"][:, 0, :5] = [1, 0, 1, 0, 0]
    batch.restore(saved)
    batch.step({})
    stocked = batch.snapshot()["Grid.amount"][:, 0, :5].mean(axis=0)
    assert stocked == pytest.approx([1, 0.6 * 2 / 3, 1, 0.6 * 1 / 3, 0], abs=0.03)
    assert stocked[4] == 0


def test_a_stock_that_has_died_out_never_returns():
    case = Case(COMMONS, ("W.",), {"worker_0": (0, 0)}, n_workers=1, stock={"probability": 1})
    assert not case.metric("extinct")
    case.step(worker_0="harvest")
    case.wait(50)
    assert case.metric("extinct")


def test_coin_is_made_only_by_harvesting():
    for batch in random_steps(COMMONS, harvest={"skills": "none"}, max_cycles=200):
        wealth, metrics = batch.agent_metrics()["wealth"], batch.metrics()
        assert wealth.min() >= 0
        np.testing.assert_allclose(wealth.sum(axis=1), 5 * metrics["harvest"])
    assert metrics["fees_collected"].min() > 0


@pytest.mark.parametrize("seed", SEEDS)
def test_the_tragedy(seed):
    greedy, restrained, betrayed = (
        scripted_episode(COMMONS, seed, restraint=restraint) for restraint in (0, 0.5, (0, *[0.5] * 5))
    )
    assert greedy.metrics()["extinct"].all()
    assert not restrained.metrics()["extinct"].any()
    assert restrained.metrics()["harvest"].min() > 4 * greedy.metrics()["harvest"].max()
    loyal, defecting = (batch.agent_metrics()["utility"].mean(axis=0) for batch in (restrained, betrayed))
    assert defecting[0] > 1.5 * loyal[0]
    assert defecting[1:].mean() < 0.8 * loyal[1:].mean()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_quota_saves_the_wood_from_the_greedy(seed):
    free, limited = (scripted_means(COMMONS, seed, restraint=0, quota=quota) for quota in (None, 4))
    assert limited["stock_share"] > 0.5
    assert limited["welfare"] > 2 * free["welfare"]


def test_a_fee_shares_out_what_a_defector_gains():
    options = {"restraint": (0, *[0.5] * 5)}
    free, charged = (scripted_means(COMMONS, 0, fee=fee, **options) for fee in (0, 0.8))
    assert charged["productivity"] == pytest.approx(free["productivity"])
    assert charged["equality"] > free["equality"] + 0.2


@pytest.mark.parametrize(
    "setting", [{"fee": 2}, {"fee": "planer"}, {"fee": True}, {"quota": -1}, {"quota": 2.5}, {"quota": False}]
)
def test_bad_rules_are_refused(setting):
    with pytest.raises(ValueError, match=f"^{next(iter(setting))}: should be a .*, or 'planner', not"):
        econ_envs.scenario_settings(COMMONS, **setting)
