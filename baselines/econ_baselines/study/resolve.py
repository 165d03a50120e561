"""Turns what a user wrote into a `Study`, with every default filled in."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np

from econ_baselines.recipes.hyperparameters import with_our_names
from econ_baselines.recipes.resolve import Values, assigned, entries, import_module, merge, resolve
from econ_baselines.study import defaults
from econ_baselines.study._own import measure
from econ_baselines.study.settings import STAGES, Regime, Study
from econ_envs import Scenario, make_batch, scenario_settings
from econ_envs.core.settings import Settings, keeping_unused, unknown

_PER_JOB = {"learner", "scenario", "env", "seed", "total_steps", "evaluation_seed", "evaluation_worlds"}
_FIXED: tuple[str, ...] = (
    "stack_size",
    "threads",
    "device",
    "num_episodes_between_training",
    "term_cond_max_episodes",
)
_FIXED += ("init_from", "partners", "curriculum", "share_policy", "recurrent", "central_critic")
_UNUSED = ("term_cond_avg_score", "evaluations", "checkpoint_seconds")
_SHAPES = ("hidden", "map_encoder", "ordered_actions", "peaks")


def resolve_study(*layers: Values, quick: bool = False) -> Study:
    """Layers are lowest first. Keys may be dotted, and a scenario's own settings need no `env.`."""
    scenario = str(next((x["scenario"] for x in reversed(layers) if "scenario" in x), defaults.SCENARIO))
    validate = partial(_validated, scenario)
    env_keys = type(validate({})).model_fields
    sections = "env", "regimes", "metrics", *STAGES
    given = [entry for layer in layers for entry in entries(layer, Study.model_fields, env_keys, sections)]
    merged: Any = merge(
        {"scenario": scenario, "env": {"observation": "compact"}, "regimes": {}}, given, validate
    )
    merged["env"] = validate(merged["env"]).model_dump(mode="json")
    merged["regimes"] = {name: _regime(name, given, merged) for name, given in merged["regimes"].items()}
    usual = defaults.for_scenario(scenario, merged["env"], quick)
    for stage in STAGES:
        own = _stage_keys(stage, with_our_names(merged.get(stage, {})))
        if isinstance(own.get("planner"), Mapping):
            own = {**own, "planner": usual[stage].get("planner", {}) | own["planner"]}
        merged[stage] = {**usual[stage], **own}
    if merged.get("planner") == "ppo":  # which is a network already
        usual["built_in"] = [name for name in usual["built_in"] if name != "planner_network"]
    if merged.get("exploitability_limit", True) is None:
        usual["max_stages"] = 1
    study = Study(**usual | merged)
    if study.n_spread_seeds and "labor_weight" not in make_batch(scenario, **study.env).parameters:
        raise ValueError(
            f"n_spread_seeds needs a scenario with the parameter labor_weight, unlike {scenario}"
        )
    defaults.require_possible(study.scenario, study.env, study.built_in, study.planner)
    if not study.regimes and usual["built_in"] == ("free_market",):
        raise ValueError(
            f"a study needs a planner or regimes of your own, and {scenario} has no planner here"
        )
    if study.metrics:
        with np.errstate(all="ignore"):
            measure(defaults._trial_episode(scenario, study.env), study.metrics)
    return study.model_copy(update=_completed_stages(study))


def changed(scenario: str, env: Values, changes: Values) -> dict[str, Any]:
    """Complete settings. Within a section such as `tax`, what the changes leave out stays."""
    before, after = _validated(scenario, env), dict(env)
    for key, value in changes.items():
        section = getattr(before, key, None)
        after[key] = section.changed_by(value) if isinstance(section, Settings) and key != "layout" else value
    with keeping_unused():
        wanted = _validated(scenario, after)
    return before.with_changes(**{key: getattr(wanted, key) for key in changes}).model_dump(mode="json")


def _validated(scenario: str, env: Values) -> Scenario:
    return scenario_settings(scenario, **env)


def _regime(name: str, given: Any, study: Values) -> dict[str, Any]:
    """Resolve a user's regime. It is stored in full, so the study has a map's rows and not its path."""
    try:
        if not isinstance(given, Mapping) or not isinstance(given.get("env", {}), Mapping):
            raise ValueError(f"should hold settings, as in `tax: us_federal`, not {given!r:.60}")
        scenario, changes = study["scenario"], dict(given.get("env", {}))
        for key, value in given.items():
            if key not in Regime.model_fields:
                changes = assigned(changes, tuple(str(key).split(".")), value)
        components = given.get("components") or ()
        regime = Regime(components=[components] if isinstance(components, str) else components)
        for component in regime.components:
            if module := component.rpartition(":")[0]:
                import_module(module)
        untaxed = changed(scenario, study["env"], defaults.untaxed(study["env"]))
        env = changed(scenario, untaxed, changes)
        changed(scenario, env, {"extra_components": [*env["extra_components"], *regime.components]})
    except ValueError as error:
        raise ValueError(f"the regime {name!r}: {error}") from None
    return {"env": {key: env[key] for key in changes}, "components": regime.components}


def _stage_keys(stage: str, keys: Values) -> Values:
    for key in keys:
        if key in {*_PER_JOB, *_FIXED, *_UNUSED}:
            raise ValueError(f"{stage}.{key} is not for a study to change")
        if key in _SHAPES and stage != "training":
            raise ValueError(f"{stage}.{key}: all stages have one network, so set training.{key}")
    return keys


def _completed_stages(study: Study) -> dict[str, Any]:
    """Validates each stage's keys, and spells out all those of `training`, as defaults may change."""
    stages, values = {}, {"learner": "ppo", "scenario": study.scenario}
    for count, stage in enumerate(STAGES, start=1):
        try:
            recipe = resolve(values, *(getattr(study, name) for name in STAGES[:count]))
            keys = recipe.model_dump(mode="json", exclude={*_PER_JOB, *_FIXED, *_UNUSED})
            for key in getattr(study, stage):
                if key not in keys:
                    raise ValueError(unknown("setting", key, keys))
        except ValueError as error:
            raise ValueError(f"{stage}: {error}") from None
        stages[stage] = {key: keys[key] for key in (keys if stage == "training" else getattr(study, stage))}
    return stages
