"""The regimes of a study, as settings of its scenario."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy.stats import linregress

from econ_baselines.study import defaults
from econ_baselines.study._budget import shortfall
from econ_baselines.study.estimates import mean
from econ_baselines.study.resolve import changed
from econ_baselines.study.settings import Study
from econ_envs import scenario_settings

Choice = Mapping[str, Any]
"""What a search settled: a flat "rate", Saez's "elasticity", the planner's "rates", or its "lr"."""

TITLES = {
    "free_market": "Free market",
    "us_federal": "US federal",
    "saez": "Saez, own estimate",
    "saez_tuned": "Saez, tuned",
    "saez_standard": "Saez, standard formula",
    "flat": "Best flat tax",
    "planner": "Learned planner",
    "planner_network": "Planner network",
}
_OBJECTIVES = {"equality_times_productivity": "product", "inverse_income_utility": "inverse_income_utility"}


def names(study: Study) -> list[str]:
    return [*(name for name in TITLES if name in study.built_in), *study.regimes]


def env_of(study: Study, name: str, choice: Choice) -> dict[str, Any]:
    """Complete settings. A planner who has other things to decide learns them under any tax."""
    if (name == "planner" and not choice) or (name == "planner_network" and name in study.built_in):
        return study.env
    env = study.env | defaults.untaxed(study.env)
    if name in study.regimes:
        env = changed(study.scenario, env, study.regimes[name].env)
        return env | {"extra_components": [*env["extra_components"], *study.regimes[name].components]}
    if name == "free_market":
        return env
    if name in ("saez", "saez_tuned", "saez_standard"):
        formula = "standard" if name == "saez_standard" else "foundation"
        saez = {"formula": formula, "elasticity": choice.get("elasticity")}
        tax: Any = {"model": "saez", "saez": env["tax"]["saez"] | saez}
    elif name == "flat":
        tax = [choice["rate"]] * len(cutoffs(study) or ())
    else:
        tax = choice.get("rates", name)
    return changed(study.scenario, env, {"tax": tax})


def best_choice(study: Study, trials: Sequence[Mapping[str, Any]]) -> Choice:
    """Return the best candidate by its mean over the seeds. Meeting the required revenue comes first."""
    choices = [trial["choice"] for trial in trials]
    if len(trials) == 1:
        return choices[0]

    required = _required_revenue(study) if "budget" in trials[0]["outcome"] else 0

    def score(choice: Choice) -> tuple[float, float]:
        own = [trial["outcome"] for trial in trials if trial["choice"] == choice]
        found = mean(outcome[objective(study)] for outcome in own)
        return -abs(shortfall(own, required) or 0), -math.inf if found is None else found

    return max(choices, key=score)


def measured_elasticity(rates: Sequence[float], incomes: Sequence[float], kept: float) -> dict[str, float]:
    """The slope of log income on log(1 - rate). `kept` is the share of one's own tax that comes back."""
    tried = np.array([pair for pair in zip(rates, incomes, strict=True) if pair[1] > 0]).reshape(-1, 2)
    if len(set(tried[:, 0])) < 2:
        return {}
    rate, log_income = tried[:, 0], np.log(tried[:, 1])
    fit = linregress(np.log(1 - rate), log_income)
    adjusted = linregress(np.log(1 - rate * (1 - kept)), log_income).slope if kept < 1 else np.nan
    return {
        "measured": fit.slope,
        "error": fit.stderr if len(tried) > 2 else np.nan,
        "rebate_adjusted": adjusted,
    }


def _elasticity_of(flat_trials: Sequence[Mapping[str, Any]], kept: float) -> dict[str, float]:
    incomes = [sum(filter(None, trial["outcome"]["by_rank"]["income"])) for trial in flat_trials]
    return measured_elasticity([trial["choice"]["rate"] for trial in flat_trials], incomes, kept)


def _required_revenue(study: Study) -> float:
    if study.required_revenue is not None:
        return study.required_revenue
    batch = defaults._trial_episode(study.scenario, study.env)
    return 0 - sum(
        float(flows.mean()) for name, flows in batch.budget().items() if batch.accounts[name] == "spending"
    )


def objective(study: Study) -> str:
    """Return the metric that ranks the regimes. By default it rises and falls with the planner's utility."""
    if study.objective:
        return f"metric_{study.objective}" if study.objective in study.metrics else study.objective
    welfare = study.env.get("welfare")
    if not isinstance(welfare, Mapping) or welfare.get("mix") or "population_weight" in study.env:
        return "welfare"
    return _OBJECTIVES.get(welfare.get("function", ""), "welfare")


def cutoffs(study: Study) -> list[float] | None:
    tax = defaults.income_tax(scenario_settings(study.scenario, **study.env))
    return tax.bracket_cutoffs().tolist() if tax else None
