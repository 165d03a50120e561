"""The one-step economy's known answers, against the engine, brute force and small cases worked out here."""

import warnings
from functools import cache
from itertools import product

import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import econ_envs
from econ_envs import one_step_economy_v0 as one_step
from econ_envs.economics.brackets import US_FEDERAL_RATES

NAME = "one_step_economy_v0"
NO_TAX = [0] * 7
ISOELASTIC = {"function": "isoelastic", "eta": 0.5, "labor_cost": 0.3}
# Two workers who both earn 1 an hour, with utility coin - hours^2 / 100 and one bracket.
TWINS = {
    "n_workers": 2,
    "labor": {"max_multiplier": 1},
    "utility": {"labor_cost": 0.01},
    "tax": {"cutoffs": [0]},
}
SMALL = {"n_workers": 6, "tax": {"cutoffs": [0, 40, 150], "rate_step": 0.1}}


@cache
def solver(welfare="inverse_income_utility"):
    return one_step.Solver(welfare=welfare)


def utilities_in_the_engine(settings, rates, hours):
    """Plays one world for each worker and each number of hours that it could switch to."""
    count = len(hours)
    worlds, workers = np.arange(count * 101), np.repeat(np.arange(count), 101)
    played = np.tile(hours, (len(worlds), 1))
    played[worlds, workers] = worlds % 101
    batch = econ_envs.make_batch(settings, len(worlds), observation="compact")
    batch.set(tax_rates=rates)
    batch.reset()
    batch.step({})
    batch.step({"worker": played})
    return batch.agent_metrics()["utility"][worlds, workers].reshape(count, 101)


@pytest.mark.parametrize("utility", [{}, ISOELASTIC, ISOELASTIC | {"eta": 1, "labor_cost": 0.03}])
@pytest.mark.parametrize("rebate", [True, False])
@pytest.mark.parametrize(
    "rates", [(0.1, 0.7, 0.3), (1, 1, 1), (-0.5, 0.4, 0.6), (-0.2, -0.1, 0), (-0.4, -0.4, -0.4)]
)
def test_no_worker_gains_by_leaving_its_best_response(utility, rebate, rates):
    small = one_step.Solver(n_workers=6, utility=utility, tax=SMALL["tax"] | {"rebate": rebate})
    hours = small.best_response(rates)
    table = utilities_in_the_engine(small.settings, rates, hours)
    np.testing.assert_allclose(small.utilities(rates, hours), table, atol=1e-9)
    assert hours.tolist() == [np.flatnonzero(row >= row.max() - 1e-9)[-1] for row in table]
    assert not small.regret(rates, hours).any()

    others = np.array([0, 3, 100, 20, 1, 77])
    table = utilities_in_the_engine(small.settings, rates, others)
    np.testing.assert_allclose(small.utilities(rates, others), table, atol=1e-9)


@pytest.mark.parametrize(
    ("rate", "rebate", "hours"),
    [
        (0, True, 50),  # h - h^2/100 peaks at 50
        (0.4, True, 40),  # half of its own tax comes back, so it keeps 0.8
        (0.4, False, 30),
        (0.38, True, 41),  # it keeps 0.81, and 40 and 41 hours both give 16.4
        (1, False, 0),
        (-0.4, False, 70),
    ],
)
def test_best_response_by_hand(rate, rebate, hours):
    twins = one_step.Solver(**TWINS | {"tax": {"cutoffs": [0], "rebate": rebate}})
    assert twins.best_response([rate]).tolist() == [hours, hours]


def test_regret_and_welfare_by_hand():
    twins = one_step.Solver(**TWINS)
    # At 40%, h hours gain 0.8 h - h^2/100: 16 at best, 15 for 50 hours and -20 for 100.
    np.testing.assert_allclose(twins.regret([0.4], [[50, 0], [40, 100]]), [[1 / 16, 1], [0, 36 / 16]])
    assert twins.welfare([0.4]) == pytest.approx(40 - 16)
    # 50 hours leave 30 + 10 - 25 = 15, weighted by 1/50. None leaves 10, weighted by 1.
    assert twins.welfare([0.4], [50, 0]) == pytest.approx((15 / 50 + 10) / (1 / 50 + 1))


@pytest.mark.parametrize("name", ["wages", "cutoffs", "settings"])
def test_what_a_solver_shows_cannot_be_changed(name):
    with pytest.raises(AttributeError, match=f"{name} cannot be changed: make another"):
        setattr(solver(), name, getattr(solver(), name))
    if name != "settings":
        with pytest.raises(ValueError, match="read-only"):
            getattr(solver(), name)[-1] = 50


def test_regret_where_no_work_is_best():
    twins = one_step.Solver(**TWINS | {"tax": {"cutoffs": [0], "rebate": False}})
    assert twins.regret([1], [0, 7]).tolist() == [0, 1]


def test_rates_default_to_the_settings_and_cases_broadcast():
    assert one_step.Solver(tax="us_federal").welfare() == solver().welfare(US_FEDERAL_RATES)
    assert one_step.Solver(tax={"rates": [0.9] * 7, "rate_max": 0.3}).welfare() == solver().welfare([0.3] * 7)
    schedules = np.random.default_rng(0).random((2, 70, 7))  # more than are played at once
    welfare = solver().welfare(schedules)
    assert welfare.shape == (2, 70)
    assert [welfare[0, 0], welfare[1, 69]] == [solver().welfare(schedules[at]) for at in [(0, 0), (1, 69)]]
    assert solver().regret(schedules[0, :3], np.zeros((2, 1, 100))).shape == (2, 3, 100)


def test_labour_has_its_full_cost_in_spite_of_a_warm_up():
    assert one_step.Solver(utility={"warmup": 100}).welfare(NO_TAX) == solver().welfare(NO_TAX)


def poorest(wealth, utility, present):
    return utility.min(axis=1)


@pytest.mark.parametrize(
    "welfare",
    [
        "inverse_income_utility",
        "equality_times_productivity",
        "inverse_income_coin",
        {"weights": "skill"},
        poorest,
    ],
)
def test_optimum_agrees_with_brute_force(welfare):
    small = one_step.Solver(**SMALL, welfare=welfare)
    everything = np.array(list(product(np.arange(11) / 10, repeat=3)))
    scores = small.welfare(everything)
    assert small.optimum().welfare == pytest.approx(scores.max(), abs=1e-9)
    assert small.best_flat_tax().welfare == pytest.approx(scores[np.ptp(everything, axis=1) == 0].max())
    assert small.gap_closed([[0, 0, 0], small.optimum().rates]) == pytest.approx([0, 1])


@pytest.mark.slow
def test_continuous_optimum_beats_a_finer_grid():
    small = one_step.Solver(**SMALL)
    finer = np.array(list(product(np.arange(26) / 25, repeat=3)))
    best = small.optimum(continuous=True)
    assert best.welfare == small.welfare(best.rates) >= small.welfare(finer).max() > small.optimum().welfare
    assert small.gap_closed(small.optimum().rates, continuous=True) < 1


@pytest.mark.parametrize(
    ("welfare", "figures"),
    [
        ("inverse_income_utility", [17.80, 40.47, 46.06, 51.47]),
        ("equality_times_productivity", [58.95, 64.26, 64.02, 68.23]),
    ],
)
def test_figures_of_a_separate_calculation(welfare, figures):
    known = solver(welfare)
    flat, best = known.best_flat_tax(), known.optimum()
    found = [known.welfare(NO_TAX), known.welfare(US_FEDERAL_RATES), flat.welfare, best.welfare]
    assert found == pytest.approx(figures, abs=0.005)
    assert known.gap_closed(flat.rates) < 0.9
    assert known.regret(US_FEDERAL_RATES, known.best_response(NO_TAX)).mean() == pytest.approx(
        0.086, abs=5e-4
    )


def test_weights_from_income_can_reward_a_change_that_helps_nobody():
    # Utility is h - h^2/100. The second worker's falls from 25 to 24, but its weight rises from 1/50 to 1/40.
    before, after = [10, 50], [10, 40]
    by_income, by_skill = one_step.Solver(**TWINS), one_step.Solver(**TWINS, welfare={"weights": "skill"})
    assert by_income.welfare([0], [before, after]) == pytest.approx([35 / 3, 12])
    assert by_skill.welfare([0], [before, after]) == pytest.approx([17, 16.5])


@pytest.mark.parametrize(("weights", "figures"), [("production", [17.80, 19.42]), ("skill", [36.15, 29.85])])
def test_the_documented_tax_that_helps_nobody(weights, figures):
    wasteful = one_step.Solver(tax={"rebate": False}, welfare={"weights": weights})
    rates = [NO_TAX, [0, 0, 0, 0, 0, 1, 0]]
    before, after = wasteful.utilities(rates, wasteful.best_response(rates)).max(axis=-1)
    assert (after <= before).all() and (after < before).any()
    assert wasteful.welfare(rates) == pytest.approx(figures, abs=0.005)


def play(batch, policy):
    observations = batch.reset()
    for _ in range(2):
        observations, _, done = batch.step(policy(observations))
    assert done.all() and not batch.truncated.any() and not batch.metrics()["masked_actions"].any()
    return batch.metrics()["welfare"].tolist()


@pytest.mark.parametrize("settings", [{}, {"multi_action": True, "observation": "compact"}])
def test_scripted_roles_reach_the_optimum(settings):
    batch = econ_envs.make_batch(NAME, 2, **SMALL, **settings)
    best = one_step.Solver(**SMALL).optimum()
    assert play(batch, one_step.scripted(batch)) == pytest.approx([best.welfare] * 2)


def test_scripted_roles_follow_their_options_and_each_worlds_cap():
    batch = econ_envs.make_batch(NAME, 2, **TWINS)
    batch.set(tax_cap=[1, 0.2])
    # Hours are 50 - 25 * rate, and all tax comes back.
    assert play(batch, one_step.scripted(batch, rates=[0.4])) == pytest.approx([24, 45 - 20.25])
    assert play(batch, one_step.scripted(batch, rates=[0.4], ignore_tax=True)) == pytest.approx([25, 25])
    with pytest.raises(ValueError, match=r"0\.41 is not on the planner's grid"):
        one_step.scripted(batch, rates=[0.41])
    fixed = econ_envs.make_batch(NAME, **TWINS | {"tax": {"cutoffs": [0], "rates": [0.4]}})
    assert play(fixed, one_step.scripted(fixed)) == pytest.approx([24])
    with pytest.raises(ValueError, match="has none"):
        one_step.scripted(fixed, rates=[0.4])


def test_planner_view_passes_gymnasiums_and_sb3s_checks():
    sb3_checker = pytest.importorskip("stable_baselines3.common.env_checker")
    with warnings.catch_warnings(action="error"):
        check_env(one_step.planner_env(), skip_render_check=True)
        sb3_checker.check_env(one_step.planner_env())


def test_planner_view_pays_welfare_for_continuous_rates():
    env = one_step.planner_env(**TWINS | {"tax": {"cutoffs": [0], "rate_max": 0.8}})
    env.reset()
    _, reward, terminated, truncated, info = env.step(np.array([-0.2]))
    assert (terminated, truncated, info["hours"].tolist()) == (True, False, [42, 42])
    assert [reward, info["rates"][0], info["productivity"]] == pytest.approx([42 - 17.64, 0.32, 84])
    assert env.rates([[-7], [7]]).tolist() == [[0], [0.8]]
    for action in ([0, 0], [np.nan]):
        with pytest.raises(ValueError, match="1 finite numbers"):
            env.step(np.array(action))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: solver().best_response(), "give the rates"),
        (lambda: solver().best_response([0.1]), "one for each bracket"),
        (lambda: solver().welfare([np.nan] * 7), "rates must be from -1 to 1"),
        (lambda: solver().welfare([40] * 7), "rates must be from -1 to 1"),
        (lambda: solver().welfare("us_federal"), "rates must be numbers"),
        (lambda: solver().regret(NO_TAX, [101] * 100), "hours must be from 0 to 100"),
        (lambda: solver().regret(NO_TAX, [1.5] * 100), "whole numbers"),
        (lambda: solver().regret([NO_TAX] * 2, np.ones((3, 100))), "do not broadcast"),
        (lambda: one_step.Solver(**SMALL).best_response([-1, -1, -1]), "may be no equilibrium"),
        (lambda: one_step.Solver(tax=None), "needs a tax"),
        (lambda: one_step.Solver(extra_components=["econ_envs.components:WealthRedistribution"]), "rules of"),
        (lambda: one_step.Solver(labor={"mask_first_step": False}), "mask_first_step"),
        (lambda: one_step.Solver(econ_envs.gather_trade_build_v0.Settings()), "GatherTradeBuild"),
        (lambda: one_step.Solver(**TWINS, welfare={"weights": "skill"}).gap_closed([0]), "no gap"),
    ],
)
def test_refusals(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()


def test_a_flat_tax_moves_final_coin_and_income_by_the_powers_that_the_results_give():
    """Every choice of hours is played, under Gather-Trade-Build's utility and with no rebate."""
    rates, hours, eta = np.array([0, 0.1, 0.2, 0.3]), np.arange(101), 0.23
    utility = {"function": "isoelastic", "eta": eta, "labor_cost": 0.36}
    settings = {"n_workers": 2, "labor": {"max_multiplier": 1}, "tax": {"model": "none", "rebate": False}}
    batch = econ_envs.make_batch("one_step_economy_v0", 101, utility=utility, **settings)
    coin = []
    for rate in rates:
        batch.set(tax_rates=rate)
        batch.reset()
        batch.step({})
        batch.step({"worker": np.column_stack([hours, hours])})
        agents = batch.agent_metrics()
        best = agents["utility"][:, 0].argmax()
        assert 10 < best < 100
        coin.append(agents["wealth"][best, 0])
    powers = [np.polyfit(np.log(1 - rates), np.log(each), 1)[0] for each in (coin, coin / (1 - rates))]
    assert powers == pytest.approx([1 / eta, 1 / eta - 1], abs=0.05)
