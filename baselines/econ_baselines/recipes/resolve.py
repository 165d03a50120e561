"""The one resolver: from layers of plain values to a typed recipe, with every default filled in."""

import json
import logging
import re
import sys
import warnings
from collections import ChainMap
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from copy import deepcopy
from functools import partial, reduce
from typing import Any

from econ_baselines.recipes.hyperparameters import HYPERPARAMETERS, with_our_names
from econ_baselines.recipes.recipe import Recipe
from econ_baselines.recipes.registry import LEARNERS, built_in_name, import_module, imported, recipe_file
from econ_envs.core.settings import Settings, dropping_unused, unknown

Values = Mapping[str, Any]
Keys = tuple[str, ...]
Entries = list[tuple[Keys, Any]]
log = logging.getLogger(__name__)


def resolve(values: Values, *changes: Values, stored: Values | None = None) -> Recipe:
    """The layers, lowest first, are the learner's defaults, `values`, a run's `stored` recipe and `changes`.

    Keys may be dotted, and a scenario's own settings need no `env.`. One of those that has no effect is
    refused in the last of the `changes`. Earlier layers are files, and there it is left out with a warning.
    """
    kind = _recipe_class(ChainMap(*map(dict, (*reversed(changes), stored or {}, values))).get("learner"))
    written, values, changes = changes, kind._expanded(values), tuple(map(kind._expanded, changes))
    chosen = ChainMap(*map(dict, (*reversed(changes), stored or {}, values)))
    scenario = str(chosen.get("scenario", kind.model_fields["scenario"].default))
    validate = partial(kind.settings_of, scenario)
    env_keys = type(validate({})).model_fields

    def for_task(layer: Values) -> Values:
        """The task's part of a file's `scenarios`, which comes after its scenario's."""
        return (layer.get("scenarios") or {}).get(str(chosen.get("task")), {})

    def read(*layers: Values) -> Entries:
        parts = [part for layer in layers for part in (*kind.layers_of(layer, scenario), for_task(layer))]
        named = [with_our_names(part, {*kind.model_fields, *env_keys}) for part in parts]
        return [entry for part in named for entry in entries(part, kind.model_fields, env_keys)]

    # A setting that is changed is built as in a new run, so that the same command gives the same recipe.
    changed = {path[:2] for path, _ in read(*changes)}
    given = read(values) + [entry for entry in read(stored or {}) if entry[0] not in changed] + read(*changes)
    for key in sorted({path[0] for path, _ in given} - kind.model_fields.keys()):
        log.warning("%s has no effect: %s has no use for it", key, chosen["learner"])
    displaced = kind._displaced_by([path[0] for path, _ in given])
    usual = {key: value for key, value in kind.defaults_for(scenario).items() if key not in displaced}
    usual |= deepcopy(for_task(recipe_file(name) if (name := built_in_name(kind)) else {}))
    usual["env"] = {key: value for key, value in usual.get("env", {}).items() if key in env_keys}
    merged = merge(usual, [entry for entry in given if entry[0][0] in kind.model_fields], validate)
    with dropping_unused(refuse=[".".join(path[1:]) for path, _ in read(*written[-1:]) if path[0] == "env"]):
        recipe = _validated(kind, merged)
    return _validated(kind, recipe.model_dump(mode="json"))  # validates the defaults too, as a run's will be


def check_effects(recipe: Recipe, refuse: Values) -> None:
    """Warn of each setting that is changed to no effect, or refuse it if `refuse` has it.

    It is not refused beside the setting that its reason names, so that a sweep can vary that one alone.
    """
    kind, reasons = type(recipe), list(recipe.without_effect())
    if not reasons:
        return
    usual = _flattened(kind.model_construct(learner="").model_dump(mode="json"))
    usual |= _flattened(json.loads(json.dumps(kind.defaults_for(recipe.scenario))))
    now, given = _flattened(recipe.model_dump(mode="json")), _flattened(with_our_names(refuse, usual))
    for names, reason in reasons:
        starts = tuple(f"{name}." for name in ([names] if isinstance(names, str) else names))
        for key in (key for key in now if f"{key}.".startswith(starts) and now[key] != usual.get(key)):
            if key in given and not given.keys() & set(re.findall(r"\w+(?:\.\w+)*", reason)):
                raise ValueError(f"{key}={now[key]!r:.60} has no effect: {reason}")
            warnings.warn(f"{key}={now[key]!r:.60} has no effect: {reason}", stacklevel=2)


def resolve_stored(values: Values) -> Recipe:
    """The recipe in a run's files. They may come from anyone, so they cannot make Python import a module."""
    require_imported(modules_named(values), "run")
    with dropping_unused(warn=False):
        return _validated(_recipe_class(values.get("learner")), values)  # Without today's `defaults_for`.


def entries(
    values: Values, fields: Values, env_keys: Values, sections: Collection[str] = ("env",)
) -> Iterator[tuple[Keys, Any]]:
    """Each value with its path. A mapping such as `env` adds to the one beneath it."""
    for key, value in values.items():
        path = tuple(key.split("."))
        if key in fields and isinstance(value, Mapping) and value:
            for name, item in value.items():  # A regime's name is any text, dots included.
                yield (key, *([str(name)] if key == "regimes" else str(name).split("."))), item
        elif key in sections:
            if value not in (None, {}):
                wanted = "the scenario's settings, as in `tax: none`" if key == "env" else "names with values"
                raise ValueError(f"{key}={value!r:.60}: should hold {wanted}")
        elif path[0] in fields or (key in HYPERPARAMETERS and "learner" in fields):
            yield path, value
        elif path[0] in env_keys:
            yield ("env", *path), value
        else:
            raise ValueError(unknown("setting", path[0], [*fields, *env_keys]))


def merge(values: Values, given: Entries, validate: Callable[[Values], Settings]) -> dict[str, Any]:
    merged = dict(values)
    for path, value in given:
        if path[0] == "env":
            merged["env"] = with_setting(merged["env"], path[1:], value, validate)
        else:
            merged = assigned(merged, path, value)
    return merged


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
    partners = values.get("partners") if isinstance(values.get("partners"), Mapping) else {}
    factories = [source for source in partners.values() if is_factory(source)]  # type: ignore[union-attr]
    return modules_in([*map(values.get, ("learner", "scenario", "components")), extras, factories])


def is_factory(source: object) -> bool:
    """Whether a policy is named as `module:factory`, and not as a run or as `pretrained:NAME`."""
    return isinstance(source, str) and bool(re.fullmatch(r"(?i)(?!pretrained:)[\w.]{2,}:\w+", source))


def modules_in(value: Any) -> list[str]:
    """Return the module of each `module:name` within a value."""
    if isinstance(value, Mapping | list | tuple):
        items = value.values() if isinstance(value, Mapping) else value
        return [module for item in items for module in modules_in(item)]
    return [value.rpartition(":")[0]] if isinstance(value, str) and ":" in value else []


def import_modules(values: Values) -> None:
    for module in modules_named(values):
        import_module(module)


def with_setting(env: Values, path: Keys, value: Any, validate: Callable[[Values], Settings]) -> Values:
    """A scenario's settings with one entry set. Its siblings stay, in a shorthand or a default too."""
    for within in (path[:depth] for depth in range(1, len(path))):
        if not isinstance(given := reduce(_item, within, env), Mapping):
            with dropping_unused(warn=False):
                settings = validate({key: env[key] for key in path[:1] if key in env})
            if given is not None or isinstance(reduce(_item, within, settings), Mapping):
                env = assigned(env, within, reduce(_item, within, settings.model_dump(mode="json")))
    return assigned(env, path, value)


def _item(values: Any, key: str) -> Any:
    return dict(values).get(key) if isinstance(values, Mapping | Settings) else None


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
    if ":" not in (path := LEARNERS.get(str(learner), str(learner))):
        raise ValueError(unknown("learner", learner, LEARNERS))
    kind = imported(path)
    if not (isinstance(kind, type) and issubclass(kind, Recipe)):
        raise ValueError(f"the learner {learner} is not a subclass of econ_baselines.Recipe")
    return kind
