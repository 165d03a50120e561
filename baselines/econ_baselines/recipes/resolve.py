"""From plain values to a learner's typed recipe, with every default filled in."""

import importlib
import logging
import sys
from collections import ChainMap
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import partial
from types import ModuleType
from typing import Any

from econ_baselines.recipes.hyperparameters import HYPERPARAMETERS
from econ_baselines.runs.recipe import Recipe
from econ_envs.core.settings import Settings, dropping_unused, unknown

Values = Mapping[str, Any]
Keys = tuple[str, ...]

LEARNERS = {
    "ppo": "econ_baselines.sb3.recipe:PPORecipe",
    "two_level": "econ_baselines.sb3.two_level_recipe:TwoLevelRecipe",
    "dqn_dropout": "econ_baselines.sb3.dqn_recipe:DQNRecipe",
    "sac_planner": "econ_baselines.sb3.sac_recipe:SACRecipe",
    "es_planner": "econ_baselines.es.recipe:ESPlannerRecipe",
    "sarsa": "econ_baselines.classic.recipe:SarsaRecipe",
    "q_lambda": "econ_baselines.classic.recipe:QLambdaRecipe",
    "reinforce": "econ_baselines.classic.recipe:ReinforceRecipe",
}
log = logging.getLogger(__name__)


def resolve(values: Values, *changes: Values, stored: Values | None = None) -> Recipe:
    """The layers, lowest first, are the learner's defaults, `values`, a run's `stored` recipe and `changes`.

    Keys may be dotted, and a scenario's own settings need no `env.`.
    """
    chosen = ChainMap(*map(dict, (*reversed(changes), stored or {}, values)))
    kind = _recipe_class(chosen.get("learner"))
    scenario = str(chosen.get("scenario", kind.model_fields["scenario"].default))
    env_keys = type(kind.settings_of(scenario, {})).model_fields

    def entries(*layers: Values) -> list[tuple[Keys, Any]]:
        return [entry for layer in layers for entry in _entries(layer, kind.model_fields, env_keys)]

    # A setting that is changed is built as in a new run, so that the same command gives the same recipe.
    changed = {path[:2] for path, _ in entries(*changes)}
    kept = [(path, value) for path, value in entries(stored or {}) if path not in changed]
    merged, unused = dict(kind.defaults_for(scenario)), set()
    merged["env"] = {key: value for key, value in merged.get("env", {}).items() if key in env_keys}
    for path, value in entries(values) + kept + entries(*changes):
        if path[0] == "env":
            merged["env"] = with_setting(merged["env"], path[1:], value, partial(kind.settings_of, scenario))
        elif path[0] in kind.model_fields:
            merged = assigned(merged, path, value)
        else:
            unused.add(path[0])
    # The second pass validates the defaults too, as reading the stored recipe will.
    just_given = [".".join(path[1:]) for path, _ in entries(*changes[-1:]) if path[0] == "env"]
    with dropping_unused(refuse=just_given):
        recipe = _validated(kind, _validated(kind, merged).model_dump(mode="json"))
    for key in sorted(unused):
        log.warning("%s has no effect: %s has no use for it", key, recipe.learner)
    return recipe


def resolve_stored(values: Values) -> Recipe:
    """The recipe in a run's files. They may come from anyone, so they cannot make Python import a module."""
    require_imported(modules_named(values), "run")
    with dropping_unused(warn=False):
        return _validated(_recipe_class(values.get("learner")), values)  # Without today's `defaults_for`.


def require_imported(modules: Iterable[str], kind: str) -> None:
    for module in modules:
        if module not in sys.modules:
            raise ValueError(
                f"the {kind} needs the module {module!r};"
                f" if you trust it, import it first (--import {module})"
            )


def modules_named(values: Values) -> list[str]:
    """The modules that a recipe needs, or a study, or one of its regimes."""
    env = values.get("env")
    extras = env.get("extra_components") if isinstance(env, Mapping) else None
    return modules_in([*map(values.get, ("learner", "scenario", "components")), extras])


def modules_in(value: Any) -> list[str]:
    """Of each `module:name` within a value."""
    if isinstance(value, Mapping | list | tuple):
        items = value.values() if isinstance(value, Mapping) else value
        return [module for item in items for module in modules_in(item)]
    return [value.rpartition(":")[0]] if isinstance(value, str) and ":" in value else []


def import_modules(values: Values) -> None:
    for module in modules_named(values):
        import_module(module)


def import_module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise ValueError(f"there is no module {name!r} on Python's path") from None


def with_setting(env: Values, path: Keys, value: Any, validate: Callable[[Values], Settings]) -> Values:
    """A scenario's settings with one entry set. Within a shorthand such as `tax: none`, the rest stays."""
    name, *within = path
    if within and name in env and not isinstance(env[name], Mapping):
        env = {**env, name: validate({name: env[name]}).model_dump(mode="json")[name]}
    return assigned(env, path, value)


def differences(before: Values, after: Values) -> dict[str, list[Any]]:
    """The old and the new value of each dotted key that differs."""
    old, new = _flattened(before), _flattened(after)
    return {key: [old.get(key), new.get(key)] for key in old | new if old.get(key) != new.get(key)}


def _validated(kind: type[Recipe], values: Values) -> Recipe:
    scenario = str(values.get("scenario", kind.model_fields["scenario"].default))
    env = kind.settings_of(scenario, values.get("env") or {}).model_dump(mode="json")
    complete: Values = {**values, "env": env}
    return kind(**complete)


def assigned(values: Any, path: Keys, value: Any) -> Any:
    if not path:
        return value
    values = values if isinstance(values, Mapping) else {}
    return {**values, path[0]: assigned(values.get(path[0]), path[1:], value)}


def _entries(values: Values, fields: Values, env_keys: Values) -> Iterator[tuple[Keys, Any]]:
    """A section of the recipe, such as `env`, adds to the section beneath it."""
    for key, value in values.items():
        path = tuple(key.split("."))
        if key in fields and isinstance(value, Mapping) and value:
            yield from (((key, *str(name).split(".")), item) for name, item in value.items())
        elif key == "env":
            if value not in (None, {}):
                raise ValueError(f"env={value!r:.60}: should hold the scenario's settings, as in `tax: none`")
        elif path[0] in fields or key in HYPERPARAMETERS:
            yield path, value
        elif path[0] in env_keys:
            yield ("env", *path), value
        else:
            raise ValueError(unknown("setting", path[0], [*fields, *env_keys]))


def _flattened(values: Values) -> dict[str, Any]:
    """Nested mappings as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, dict):
            flat |= {f"{key}.{inner}": item for inner, item in _flattened(value).items()}
        else:
            flat[key] = value
    return flat


def _recipe_class(learner: Any) -> type[Recipe]:
    if learner is None:
        raise ValueError(f"a recipe needs the key `learner`, one of: {', '.join(LEARNERS)}")
    module, colon, name = LEARNERS.get(str(learner), str(learner)).partition(":")
    if not colon:
        raise ValueError(unknown("learner", learner, LEARNERS))
    kind = getattr(import_module(module), name, None)
    if not (isinstance(kind, type) and issubclass(kind, Recipe)):
        raise ValueError(f"the learner {learner} is not a subclass of econ_baselines.Recipe")
    return kind
