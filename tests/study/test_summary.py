import json

import pytest
from scipy import stats

from econ_baselines.study.estimates import estimate, sign
from econ_baselines.study.summary import summarize
from econ_baselines.study.terminal import show
from studies import made_up_results, with_convergence

# Student's 1908 data: hours of sleep gained by ten patients under two drugs.
FIRST_DRUG = [0.7, -1.6, -0.2, -1.2, -0.1, 3.4, 3.7, 0.8, 0.0, 2.0]
SECOND_DRUG = [1.9, 0.8, 1.1, 0.1, -0.1, 4.4, 5.5, 1.6, 4.6, 3.4]


def put(results, name, part, **by_seed):
    for key, values in by_seed.items():
        for seed, value in zip(results["seeds"], values, strict=True):
            seed["regimes"][name][part][key] = value


def checked(trained, idle, utility=100.0):
    """The flat tax's summary, given each seed's gains by rank."""
    results = made_up_results(seeds=len(trained))
    put(results, "flat", "best_response", trained=trained, idle=idle)
    put(results, "flat", "outcome", mean_utility=[utility] * len(trained), product=[1e6] * len(trained))
    return summarize(results)["regimes"]["flat"]


def test_an_interval_is_students():
    assert estimate([1, 2, 3]) == pytest.approx(
        {"mean": 2, "low": -0.48414, "high": 4.48414, "n": 3}, abs=1e-5
    )


def test_undefined_values_are_left_out_and_one_value_has_no_interval():
    assert estimate([None, 4.0]) == {"mean": 4, "low": None, "high": None, "n": 1}
    assert estimate([None]) == {"mean": None, "low": None, "high": None, "n": 0}


def test_differences_are_paired_by_seed():
    results = made_up_results(seeds=10)
    put(results, "flat", "outcome", equality=FIRST_DRUG)
    put(results, "planner", "outcome", equality=SECOND_DRUG)
    differences = summarize(results)["differences"]
    lead, lag = differences["planner"]["flat"]["equality"], differences["flat"]["planner"]["equality"]
    assert lead == pytest.approx({"mean": 1.58, "low": 0.7001142, "high": 2.4598858, "n": 10})
    assert (lag["low"], lag["high"]) == pytest.approx(
        stats.ttest_rel(FIRST_DRUG, SECOND_DRUG).confidence_interval()
    )
    assert (sign(lead), sign(lag), sign(estimate(FIRST_DRUG))) == (1, -1, 0)
    assert sum(map(len, differences.values())) == 6 * 5


def test_a_seed_that_lacks_a_figure_drops_out_of_the_pair():
    results = made_up_results()
    put(results, "flat", "outcome", product=[None, 10, 20])
    put(results, "planner", "outcome", product=[500, 11, 23])
    lead = summarize(results)["differences"]["planner"]["flat"]["product"]
    assert (lead["mean"], lead["n"]) == (2, 2)


@pytest.mark.parametrize(
    ("trained", "idle", "utility", "adapted"),
    [
        ([10, 10, 10, 10], [-5, -5, -5, -5], 100, True),
        ([10, 10, 10, 11], [-5, -5, -5, -5], 100, False),
        ([0, 0, 0, 0], [-5, -5, -5, 25], 100, True),
        ([0, 0, 0, 0], [-5, -5, -5, 26], 100, False),
        ([20, 20, 20, -60], [-5, -5, -5, -5], 100, False),  # a loss does not offset a gain
        ([5, 5, 5, 5], [0, 0, 0, 0], -100, True),
        ([1, 0, 0, 0], [0, 0, 0, 0], 0, False),
        ([None] * 4, [None] * 4, 100, None),
    ],
)
def test_a_study_of_the_first_release_keeps_its_limits(trained, idle, utility, adapted):
    regime = checked([trained], [idle], utility)
    assert regime["adapted"] is adapted
    assert regime["rank"] == (1 if adapted else None)


def test_gains_are_averaged_over_seeds_before_the_larger_is_taken():
    check = checked([[40, 8], [-36, 4]], [[-40, 7], [36, 9]])["best_response"]
    assert check["gain"] == [2, 8]
    assert (check["mean_gain"], check["mean_share"], check["largest_share"]) == (5, 0.05, 0.08)


def test_ranks_follow_the_objective_and_ties_share_one():
    results = made_up_results(seeds=1) | {"objective": "welfare"}
    for name, welfare in zip(results["regimes"], [1, 5, 9, 5, None, 7], strict=True):
        put(results, name, "outcome", welfare=[welfare])
    ranks = [regime["rank"] for regime in summarize(results)["regimes"].values()]
    assert ranks == [4, 2, None, 2, None, 1]


def test_total_steps_include_the_base_and_the_tuning():
    regimes = summarize(made_up_results())["regimes"]
    assert [regimes[name]["steps"]["total"] for name in ("us_federal", "flat")] == [6_000_000, 11_000_000]


def test_the_three_elasticities():
    results = made_up_results()
    put(results, "saez", "outcome", estimated_elasticity=[0.1, 0.2, 0.6])
    found = summarize(results)["elasticities"]
    assert (found["estimated"]["mean"], found["tuned"], found["measured"]) == pytest.approx((0.3, 2, 0.5))


@pytest.mark.parametrize("shape", [{}, {"seeds": 1}, {"taxed": False}])
def test_a_summary_is_strict_json_and_shows(shape, capsys):
    summary = summarize(made_up_results(**shape, added=["[red]:cat:\x1b[2J"]))
    assert json.loads(json.dumps(summary, allow_nan=False)) == summary
    show(summary)
    shown = capsys.readouterr().out
    assert "[red]:cat:" in shown and "\x1b" not in shown
    assert f"{summary['regimes']['planner']['product']['mean']:,.0f}" in shown
    assert ("no intervals" in shown) == ("±" not in shown) == (shape == {"seeds": 1})
    assert (
        (summary["regimes"].get("saez", {}).get("adapted") is False)
        == ("Elasticity" in shown)
        == (shape != {"taxed": False})
    )


@pytest.mark.parametrize(
    ("shares", "passes"), [([0.01, 0.04, 0.035], True), ([0.02, 0.04, 0.035], False), ([None] * 3, None)]
)
def test_a_regime_over_the_limit_of_exploitability_is_not_ranked(shares, passes):
    results = with_convergence(made_up_results())
    put(results, "flat", "best_response", exploitability=shares)
    regime = summarize(results)["regimes"]["flat"]
    assert (regime["adapted"], regime["rank"] is not None) == (passes, bool(passes))
    assert regime["exploitability"]["worst"] == shares[1]


@pytest.mark.parametrize(
    ("flat", "spread", "rank"),
    [([4900, 4901, 4902], 90, 2), ([4900, 4901, 4902], 110, 1), ([4700, 4900, 5100], 0, 1)],
)
def test_no_difference_is_claimed_within_its_interval_or_its_spread(flat, spread, rank, capsys):
    results = made_up_results()
    put(results, "planner", "outcome", product=[5000] * 3)
    put(results, "flat", "outcome", product=flat)
    summary = summarize(with_convergence(results, spread))
    assert summary["differences"]["planner"]["flat"]["product"]["spread"] == pytest.approx(spread)
    assert [summary["regimes"][name]["rank"] for name in ("planner", "flat")] == [1, rank]
    show(summary)
    assert ("cannot tell which" in capsys.readouterr().out) == (rank == 1)


def test_one_seed_gives_no_order(capsys):
    summary = summarize(with_convergence(made_up_results(seeds=1)))
    assert {regime["rank"] for regime in summary["regimes"].values()} == {1, None}
    show(summary)
    assert "cannot tell the order" in capsys.readouterr().out


@pytest.mark.parametrize("count", [1, 3])
def test_searches_on_one_seed_are_said_to_be_rough(count, capsys):
    results = with_convergence(made_up_results())
    results["study"]["n_tuning_seeds"] = count
    show(summarize(results))
    assert ("The searches ran on one seed" in capsys.readouterr().out) == (count == 1)
