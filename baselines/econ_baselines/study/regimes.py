"""The regimes of a study, as settings of its scenario."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any

from econ_baselines.study import defaults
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
    if name in ("saez", "saez_tuned"):
        tax: Any = {"model": "saez", "saez": env["tax"]["saez"] | {"elasticity": choice.get("elasticity")}}
    elif name == "flat":
        tax = [choice["rate"]] * len(cutoffs(study) or ())
    else:
        tax = choice.get("rates", name)
    return changed(study.scenario, env, {"tax": tax})


def best_choice(study: Study, trials: Sequence[Mapping[str, Any]]) -> Choice:
    """Of the trials of a search, by their mean over its seeds. A lone one needs no score."""
    choices = [trial["choice"] for trial in trials]
    if len(trials) == 1:
        return choices[0]

    def score(choice: Choice) -> float:
        return fmean(trial["outcome"][objective(study)] for trial in trials if trial["choice"] == choice)

    return max(choices, key=score)


def objective(study: Study) -> str:
    """The figure of an outcome that rises and falls with the planner's utility."""
    welfare = study.env.get("welfare")
    if not isinstance(welfare, Mapping) or welfare.get("mix") or "population_weight" in study.env:
        return "welfare"
    return _OBJECTIVES.get(welfare.get("function", ""), "welfare")


def cutoffs(study: Study) -> list[float] | None:
    tax = defaults.income_tax(scenario_settings(study.scenario, **study.env))
    return tax.bracket_cutoffs().tolist() if tax else None
