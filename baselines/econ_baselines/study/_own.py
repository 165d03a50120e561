"""What a user brings to a study from Python, as the names by which its processes find it; and own metrics."""

import sys
from collections.abc import Mapping
from typing import Any

import numpy as np

from econ_baselines.recipes.registry import imported
from econ_envs import Batch, Scenario, scenario_settings, scenarios_available
from econ_envs.core.settings import unknown
from econ_envs.scenarios.registry import name_of


def with_names(layer: Mapping[str, Any]) -> dict[str, Any]:
    """A layer of settings in which the scenario, metrics and components are text."""
    named = {key: _named(key, value) for key, value in layer.items()}
    if isinstance(given := layer.get("scenario"), Scenario):
        named["env"] = given.model_dump(mode="json") | dict(named.get("env") or {})
    return named


def measure(batch: Batch, metrics: Mapping[str, str]) -> dict[str, np.ndarray]:
    """Return the user's metrics for each world of a finished batch, under their keys in an outcome."""
    results, known = {}, batch.metrics()
    for name, source in metrics.items():
        if ":" not in source and source not in known:
            plain = [each for each in known if "/" not in each]
            raise ValueError(f"metrics.{name}: {unknown('metric', source, plain)}; or give module:function")
        try:
            values = np.asarray(imported(source)(batch) if ":" in source else known[source], float)
        except Exception as error:
            raise ValueError(
                f"metrics.{name}: {source} failed with {type(error).__name__}: {error}"
            ) from error
        if values.shape != (batch.n_worlds,):
            raise ValueError(
                f"metrics.{name}: {source} must give one number for each world, not {values.shape}"
            )
        results[f"metric_{name}"] = values
    return results


def _named(path: str, value: Any) -> Any:
    section, last = path.partition(".")[0], path.rpartition(".")[2]
    if section in ("metrics", "regimes") and isinstance(value, Mapping):
        return {key: _named(f"{path}.{key}", item) for key, item in value.items()}
    if section == "regimes" and last == "components" and value is not None:
        return [_name(each) for each in (value if isinstance(value, list | tuple) else [value])]
    if path == "scenario" and not isinstance(value, str):
        settings = scenario_settings(value)
        return name if (name := name_of(settings)) in scenarios_available() else _name(type(settings))
    return _name(value) if section == "metrics" and callable(value) else value


def _name(thing: Any) -> str:
    if isinstance(thing, str):
        return thing
    for module in getattr(thing, "__module__", ""), *sys.modules:
        for name, value in getattr(sys.modules.get(module), "__dict__", {}).items():
            if value is thing:
                return f"{module}:{name}"
    raise ValueError(
        f"the study's processes could not find {thing!r:.80}: give it a name at the top level of its module"
    )
