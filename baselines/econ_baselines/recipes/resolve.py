"""From plain values to a learner's typed recipe, with every default filled in."""

import importlib
import logging
import sys
from collections.abc import Container, Iterable, Mapping
from types import ModuleType
from typing import Any

from econ_baselines.recipes.hyperparameters import HYPERPARAMETERS
from econ_baselines.runs.recipe import Recipe
from econ_envs.core.settings import unknown

LEARNERS = {"ppo": "econ_baselines.sb3.recipe:PPORecipe"}
log = logging.getLogger(__name__)


def resolve(values: Mapping[str, Any], settings: Mapping[str, Any]) -> Recipe:
    """`settings` go over `values`. Their keys may be dotted, and a scenario's own settings need no `env.`."""
    chosen = {**values, **settings}
    kind = _recipe_class(chosen.get("learner"))
    fields = kind.model_fields
    scenario = str(chosen.get("scenario", fields["scenario"].default))
    env_keys = type(kind.settings_of(scenario, {})).model_fields

    merged = dict(kind.defaults_for(scenario))
    merged["env"] = {key: value for key, value in merged.get("env", {}).items() if key in env_keys}
    unused = set()
    for key, value in [*_entries(values, fields), *_entries(settings, fields)]:
        path = key.split(".")
        if path[0] in fields:
            merged = assigned(merged, path, value)
        elif path[0] in env_keys:
            merged = assigned(merged, ["env", *path], value)
        elif key in HYPERPARAMETERS:
            unused.add(key)
        else:
            raise ValueError(unknown("setting", path[0], [*fields, *env_keys]))
    for _ in range(2):  # The second pass validates the defaults too, as reading the stored recipe will.
        merged["env"] = kind.settings_of(scenario, merged["env"]).model_dump(mode="json")
        recipe = kind(**merged)
        merged = recipe.model_dump(mode="json")
    for key in sorted(unused):
        log.warning("%s has no effect: %s has no use for it", key, recipe.learner)
    return recipe


def resolve_stored(values: Mapping[str, Any]) -> Recipe:
    """The recipe in a run's files. They may come from anyone, so they cannot make Python import a module."""
    for module in _modules(values):
        if module not in sys.modules:
            raise ValueError(
                f"the run needs the module {module!r}; if you trust it, import it first (--import {module})"
            )
    return resolve(values, {})


def import_modules(values: Mapping[str, Any]) -> None:
    for module in _modules(values):
        import_module(module)


def import_module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise ValueError(f"there is no module {name!r} on Python's path") from None


def flattened(values: Mapping[str, Any]) -> dict[str, Any]:
    """Nested mappings as one, with dotted keys."""
    flat: dict[str, Any] = {}
    for key, value in values.items():
        if isinstance(value, Mapping):
            flat |= {f"{key}.{inner}": item for inner, item in flattened(value).items()}
        else:
            flat[key] = value
    return flat


def assigned(values: Any, path: list[str], value: Any) -> Any:
    """A copy of nested mappings with one entry set."""
    if not path:
        return value
    values = values if isinstance(values, Mapping) else {}
    return {**values, path[0]: assigned(values.get(path[0]), path[1:], value)}


def _entries(values: Mapping[str, Any], fields: Container[str]) -> Iterable[tuple[str, Any]]:
    """A section of the recipe, such as `env`, adds to the section beneath it."""
    for key, value in values.items():
        if isinstance(value, Mapping) and value and key in fields:
            yield from ((f"{key}.{name}", item) for name, item in value.items())
        elif key != "env":
            yield key, value
        elif value not in (None, {}):
            raise ValueError(f"env={value!r:.60}: should hold the scenario's settings, such as `tax: none`")


def _modules(values: Mapping[str, Any]) -> list[str]:
    names = [str(values.get(key)) for key in ("learner", "scenario")]
    return [name.partition(":")[0] for name in names if ":" in name]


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
