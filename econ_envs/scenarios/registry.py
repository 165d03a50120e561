"""Scenarios by name: ours, those that users register, and those that installed packages announce."""

import importlib
import re
from importlib.metadata import entry_points
from typing import Any

import pettingzoo

from econ_envs.core.batch import Batch
from econ_envs.core.economy import Scenario
from econ_envs.core.settings import unknown

ENTRY_POINT_GROUP = "econ_envs.scenarios"
_scenarios: dict[str, type[Scenario]] = {}


def register(name: str, scenario: type[Scenario]) -> None:
    """Name a scenario, as `<words>_v<number>`, here and as `econ_envs/<words>-v<number>` in PettingZoo."""
    if not (isinstance(scenario, type) and issubclass(scenario, Scenario)):
        raise TypeError(f"a scenario is a subclass of Scenario, which {scenario!r} is not")
    if not (parts := re.fullmatch(r"(\w+)_v(\d+)", name)):
        raise ValueError(f"a scenario's name ends in its version, as in 'orchard_v0', unlike {name!r}")
    if (earlier := _scenarios.get(name)) is None:
        for api, function in (("parallel", "parallel_env"), ("aec", "env")):
            entry_point = f"econ_envs:{function}"
            pettingzoo.register(
                api, f"econ_envs/{parts[1]}-v{parts[2]}", entry_point, kwargs={"scenario": name}
            )
    elif (earlier.__module__, earlier.__qualname__) != (scenario.__module__, scenario.__qualname__):
        raise ValueError(f"the name {name!r} belongs to {earlier.__module__}.{earlier.__qualname__}")
    _scenarios[name] = scenario


def scenarios_available() -> list[str]:
    announced = [entry.name for entry in entry_points(group=ENTRY_POINT_GROUP)]
    return list(dict.fromkeys([*_scenarios, *announced]))


def scenario_settings(scenario: str | type[Scenario] | Scenario, **settings: Any) -> Scenario:
    """Validated settings, from a scenario's name, its class, or settings to change.

    `package.module:name` first imports the module, which registers the name or has a class of that name.
    """
    if isinstance(scenario, Scenario):
        return scenario.with_changes(**settings) if settings else scenario
    if isinstance(scenario, type) and issubclass(scenario, Scenario):
        return scenario(**settings)
    if not isinstance(scenario, str):
        raise TypeError(f"a scenario is a name such as 'gather_trade_build_v0', not {scenario!r}")
    return _find(scenario)(**settings)


def make_batch(
    scenario: str | type[Scenario] | Scenario,
    n_worlds: int = 1,
    *,
    seed: int | None = None,
    threads: int = 1,
    device: str = "cpu",
    **settings: Any,
) -> Batch:
    """Many worlds of a scenario. The first `reset` uses `seed` unless it is given another."""
    return Batch(scenario_settings(scenario, **settings), n_worlds, seed=seed, threads=threads, device=device)


def name_of(settings: Scenario) -> str:
    return next(
        (name for name, kind in _scenarios.items() if kind is type(settings)), type(settings).__name__
    )


def _find(name: str) -> type[Scenario]:
    module, _, name = name.rpartition(":")
    if module:
        if module.endswith(".py") or not all(module.split(".")) or "/" in module:
            raise ValueError(
                f"give a module's name, not a path such as {module}, with its folder on PYTHONPATH"
            )
        try:
            found = getattr(importlib.import_module(module), name, None)
        except ModuleNotFoundError as error:
            raise ValueError(f"cannot import {module} for the scenario {name}: {error}") from None
        if name not in _scenarios and isinstance(found, type) and issubclass(found, Scenario):
            return found
    if name not in _scenarios:
        for entry in entry_points(group=ENTRY_POINT_GROUP, name=name):
            try:
                scenario = entry.load()
            except (ImportError, AttributeError) as error:
                raise ValueError(f"cannot load the scenario {name} from {entry.value}: {error}") from None
            register(name, scenario)
    if name not in _scenarios:
        raise ValueError(unknown("scenario", name, scenarios_available()))
    return _scenarios[name]
