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
    """Register a scenario under a name, which `make_batch` and `parallel_env` then accept.

    It is also registered with PettingZoo, as `econ_envs/<words>-v<number>`. A scenario in an entry point
    needs no call: it is registered when `make_batch` or `parallel_env` first uses its name, and only then
    does `pettingzoo.make` know it.

    Args:
        name: A name of the form `<words>_v<number>`, such as "orchard_v0".
        scenario: A subclass of `Scenario`.

    Raises:
        ValueError: If the name has no version, or belongs to another class.
        TypeError: If `scenario` is not a subclass of `Scenario`.
    """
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
    """Return the names of all registered scenarios, and of those in installed packages' entry points."""
    announced = [entry.name for entry in entry_points(group=ENTRY_POINT_GROUP)]
    return list(dict.fromkeys([*_scenarios, *announced]))


def scenario_settings(scenario: str | type[Scenario] | Scenario, **settings: Any) -> Scenario:
    """Return the validated settings of a scenario.

    Args:
        scenario: A scenario's name, its class, or an instance to change. A name is a registered one, or an
            entry point in the group `econ_envs.scenarios`. The form `package.module:name` first imports the
            module, which must register the name or have a class of that name.
        **settings: The settings to change from their defaults, or from the instance's.

    Raises:
        ValueError: If the name is unknown, its module cannot be imported, or a setting is unknown, invalid or
            without effect.
        TypeError: If `scenario` is none of these.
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
    """Create a `Batch` of worlds of a scenario. Call its `reset` before the first step.

    On a GPU, observations, rewards and sampled actions are device arrays, and `step` takes integer device
    arrays or NumPy arrays. `done`, `active`, metrics and snapshots are NumPy arrays. Observations are copied
    to the host only for `state`, and for NumPy hooks of your own such as `reset` and `metrics`. A `reset`
    hook runs on the host, and may use only the worlds that it is given. An error in a rule names the
    component and the world, as on the CPU.

    Args:
        scenario: A scenario's name, class or instance, as in `scenario_settings`.
        n_worlds: The number of worlds.
        seed: The seed of the first `reset`, unless that is given another. None takes one from the system.
        threads: The number of CPU threads that step the worlds.
        device: "cpu", or "cuda", which needs an NVIDIA GPU, the extra `cuda`, and hooks that are rules.
        **settings: The scenario's settings.

    Raises:
        ValueError: If the scenario, a setting or an argument is invalid, or the worlds do not fit in memory.
    """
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
