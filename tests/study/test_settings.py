"""From what users write to a complete study, and its jobs."""

from pathlib import Path

import numpy as np
import pytest

from econ_baselines.study import plan, regimes, running
from econ_baselines.study.resolve import resolve_study
from econ_envs import scenario_settings

MINE = {
    "tax.period": 50,
    "regimes": {"1.5% <wealth>": {"wealth_tax.rate": 0.015}, "top": {"tax": [0, 0, 0, 0.3, 0.3, 0.3, 0.3]}},
    "training": {"lr": 0.001},
}


def test_a_stored_study_resolves_to_itself():
    study = resolve_study(MINE)
    assert resolve_study(study.model_dump(mode="json")) == study
    assert resolve_study(study.model_dump(mode="json"), MINE) == study


def test_regimes_keep_the_rest_of_the_studys_tax():
    study = resolve_study(MINE)
    choices = {"flat": {"rate": 0.2}, "saez_tuned": {"elasticity": 3}, "planner": {"rates": [0.1] * 7}}
    choices["saez_standard"] = {"elasticity": 1}
    envs = {name: regimes.env_of(study, name, choices.get(name, {})) for name in regimes.names(study)}
    assert {env["tax"]["period"] for env in envs.values()} == {50}
    assert [env["tax"]["model"] for env in envs.values()] == [
        *("none", "us_federal", "saez", "saez", "saez", "fixed", "fixed", "planner", "none", "fixed")
    ]
    assert [envs[name]["tax"]["saez"]["elasticity"] for name in ("saez", "saez_tuned")] == [None, 3]
    assert [envs[name]["tax"]["saez"]["formula"] for name in ("saez", "saez_standard")] == [
        "foundation",
        "standard",
    ]
    assert envs["flat"]["tax"]["rates"] == [0.2] * 7
    assert envs["1.5% <wealth>"]["wealth_tax"]["rate"] == 0.015


def test_each_job_follows_those_it_needs_and_has_a_plain_name():
    seen = set()
    for job in plan.jobs(resolve_study(MINE)):
        assert seen.issuperset(job.needs) and job.name not in seen
        assert not set(job.name) & set("<>% ")
        seen.add(job.name)


@pytest.mark.parametrize(
    ("scenario", "planner", "count"),
    [
        ("gather_trade_build_v0", "evolution", 8),
        ("one_step_economy_v0", "evolution", 8),
        ("migration_v0", "ppo", 7),
        ("commons_v0", "ppo", 2),
        ("savings_v0", "ppo", 2),
    ],
)
def test_a_scenario_gets_the_regimes_and_the_planner_that_it_allows(scenario, planner, count):
    study = resolve_study({"scenario": scenario})
    assert (study.planner, len(study.built_in)) == (planner, count)


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({"seeds": 3}, r"\[0, 1, 2\]"),
        ({"seeds": [1, 1]}, "twice"),
        ({"seeds": [1_000_002]}, "tuning_seed"),
        ({"exploitability_limit": None, "max_stages": 2}, "no effect without"),
        ({"regime_step": 5}, "did you mean 'regime_steps'"),
        ({"tax": "us_federal"}, "add it as a regime"),
        ({"regimes": {"flat": {"tax": "saez"}}}, "built-in"),
        ({"regimes": {"mine": "saez"}}, "the regime 'mine': should hold settings"),
        ({"regimes": {"mine": {"taxes": "saez"}}}, "the regime 'mine'.*did you mean 'tax'"),
        ({"regimes": {"mine": {"components": "econ_envs:Nothing"}}}, "no component 'Nothing'"),
        ({"training.total_steps": 5}, "not for a study to change"),
        ({"adapting.hidden": [8]}, "training.hidden"),
        ({"checking.lr": -1}, "checking: lr"),
        ({"scenario": "commons_v0", "fee": 0, "quota": None}, "needs a planner"),
        ({"scenario": "commons_v0", "built_in": ["saez"]}, "needs an income tax"),
        ({"scenario": "migration_v0", "planner": "evolution"}, "use ppo"),
    ],
)
def test_bad_settings_are_named(given, cause):
    with pytest.raises(ValueError, match=cause):
        resolve_study(given)


def test_the_elasticity_of_a_power_law_is_its_exponent():
    rates = np.array([0, 0.2, 0.4, 0.6])
    assert plan.measured_elasticity(rates, 900 * (1 - rates) ** 1.5, 0)["measured"] == pytest.approx(1.5)
    found = plan.measured_elasticity(rates, 900 * (1 - 0.75 * rates) ** 3, 0.25)
    assert found["rebate_adjusted"] == pytest.approx(3) and found["measured"] < 2
    assert plan.measured_elasticity(rates, [900, 0, 0, 0], 0.25) == {}


def test_a_regime_may_leave_the_studys_settings_without_effect_but_not_its_own():
    base = {"vision.radius": 3, "tax.usd_scaling": 500}
    study = resolve_study(
        base | {"regimes.even": {"tax.spacing": "linear", "vision.whole_map": True}, "observation": "flat"}
    )
    assert scenario_settings(study.scenario, **regimes.env_of(study, "even", {})).tax.spacing == "linear"
    with pytest.raises(ValueError, match=r"the regime 'few': tax.n_brackets=3 has no effect"):
        resolve_study({"regimes.few": {"tax.n_brackets": 3}})


def test_every_search_gets_equal_care():
    names = [job.name for job in plan.jobs(resolve_study({}))]
    for search in "flat", "saez", "schedule", "network":
        folders = [name.partition("/")[0] for name in names if f"/{search}-" in name]
        assert sorted(folders) == sorted(["tuning", "tuning-1", "tuning-2"] * 3)


def test_a_search_takes_the_best_mean_over_its_seeds_and_not_the_luckiest_run():
    scores = {0.1: [5, 5, 5], 0.3: [9, 1, 2]}
    trials = [{"choice": {"rate": r}, "outcome": {"product": x}} for r, own in scores.items() for x in own]
    assert regimes.best_choice(resolve_study({}), trials) == {"rate": 0.1}


def test_a_presets_name_stands_for_its_file_unless_the_user_has_one():
    assert resolve_study(running._read("long")).seeds == tuple(range(10, 20))
    assert len(resolve_study(running._read("variation")).seeds) == 3
    Path("long").write_text("seeds: [7]")
    assert running._read("long") == {"seeds": [7]}
