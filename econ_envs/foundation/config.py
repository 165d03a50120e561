"""Foundation's environment configs, turned into our settings."""

import os
import warnings
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import Any

from econ_envs.adapters.parallel import ParallelEconomy
from econ_envs.components import (
    AuctionSettings,
    BuildSettings,
    GatherSettings,
    Growth,
    LaborSettings,
    RegrowthSettings,
    SaezSettings,
    TaxSettings,
    UtilitySettings,
    WelfareSettings,
)
from econ_envs.core.economy import Scenario, VisionSettings
from econ_envs.core.files import read_mapping
from econ_envs.core.settings import _handling_unused, keeping_unused, unknown
from econ_envs.foundation import keys
from econ_envs.foundation._passed_over import passed_over
from econ_envs.foundation.keys import _flag, require_known, translate
from econ_envs.foundation.maps import LAYOUT_KEYS, layout_for
from econ_envs.layouts import Layout
from econ_envs.scenarios.gather_trade_build import GatherTradeBuild
from econ_envs.scenarios.one_step_economy import STEPS, OneStepEconomy

Config = Mapping[str, Any] | str | os.PathLike[str]
ONE_STEP = "one-step-economy"
_SCENARIOS = {f"{family}/simple_wood_and_stone": family for family in LAYOUT_KEYS}
_RULES = {
    "Build": "build",
    "ContinuousDoubleAuction": "auction",
    "Gather": "gather",
    "PeriodicBracketTax": "tax",
    "WealthRedistribution": "redistribution",
}
_ENV_KEYS = {
    *chain(keys.STRUCTURE, keys.GRIDWORLD, keys.VISION, keys.UTILITY, keys.ONE_STEP_UTILITY, keys.WELFARE),
    *chain(keys.FILE_REGROWTH, ["fixed_four_skill_and_loc"], *keys.GROWTH.values(), *LAYOUT_KEYS.values()),
}


def from_foundation(config: Config, *, render_mode: str | None = None, **changes: Any) -> ParallelEconomy:
    """Create the PettingZoo parallel environment for a Foundation config.

    The five `simple_wood_and_stone` scenarios and `one-step-economy` are supported. Omitted keys have
    Foundation's defaults, and a key without effect gives a warning. So do an environment's key that stands
    outside `env`, and a key that asks for dense logs, unflattened observations or masks, or collated agents.
    A map file is looked for beside the config file (for a dict, in the working directory), and then in an
    installed Foundation.

    Args:
        config: A dict, or the path of a YAML or JSON file. It may be a training config with the environment
            under `env`. Its `seed` is that of the first `reset`, unless that is given another.
        render_mode: As in `ParallelEconomy`.
        **changes: Settings of econ-envs to apply on top, such as `observation="flat"`.

    Raises:
        ValueError: If a key is unknown, missing or invalid, or a file cannot be read.
        TypeError: If `config` is neither a dict nor a path.
    """
    given, folder = _read(config)
    settings = _in_effect(_as_written(given, folder), given, changes)
    return ParallelEconomy(settings, render_mode=render_mode, seed=given.get("seed"))


def settings_from_foundation(config: Config) -> Scenario:
    """Return the scenario settings for a Foundation config, to pass to `make_batch`.

    `config` and the errors are as in `from_foundation`. The config's `seed` is ignored with a warning.
    """
    given, folder = _read(config)
    if given.get("seed") is not None:
        _warn("seed", given["seed"], "settings hold no seed, so give it to make_batch")
    return _in_effect(_as_written(given, folder), given, {})


def settings_for(config: Mapping[str, Any], folder: Path, layout: Layout | None = None) -> Scenario:
    """A `layout` replaces the config's map and starts. Otherwise map files are looked for in `folder`."""
    return _as_written(config, folder, layout).with_changes()


def _as_written(config: Mapping[str, Any], folder: Path, layout: Layout | None = None) -> Scenario:
    """Settings that still hold what has no effect."""
    for required in ("scenario_name", "components", "n_agents"):
        if config.get(required) is None:
            misspelt = [name for name in config if name != required and str(name)[:5] == required[:5]]
            raise ValueError(
                f"the config has no {required}" + (f", only {misspelt[0]!r}" if misspelt else "")
            )
    name, components = config["scenario_name"], _components(config["components"])
    if name == ONE_STEP:
        with keeping_unused():
            return _one_step(config, components)
    if not isinstance(name, str) or name not in _SCENARIOS:
        raise ValueError(unknown("scenario_name", name, [*_SCENARIOS, ONE_STEP]))
    with keeping_unused():
        return _gridworld(_SCENARIOS[name], config, components, folder, layout)


def _in_effect(written: Scenario, config: Mapping[str, Any], changes: Mapping[str, Any]) -> Scenario:
    """Configs list keys that Foundation ignores too, so those get a warning, and no refusal."""
    settings, reasons = written.with_changes(**changes), {}
    with _handling_unused(lambda name, _, reason: reasons.update({name: reason})):
        type(written)(**written.changed_by(changes))
    for key, value, reason in passed_over(config, _components(config["components"]), reasons):
        _warn(key, value, reason, stacklevel=4)
    return settings


def _warn(key: str, value: Any, reason: str, stacklevel: int = 3) -> None:
    warnings.warn(f"the config's {key}={value!r:.60} has no effect: {reason}", stacklevel=stacklevel)


def _read(config: Config) -> tuple[Mapping[str, Any], Path]:
    if not isinstance(config, Mapping | str | os.PathLike):
        raise TypeError(f"a config is a dict or the path of a file, not a {type(config).__name__}")
    given, folder = (
        (config, Path()) if isinstance(config, Mapping) else (read_mapping(config), Path(config).parent)
    )
    if "env" not in given:
        return given, folder
    if not isinstance(env := given["env"], Mapping):
        found = {list: "a list (in YAML, take out the dashes before its keys)", type(None): "empty"}
        raise ValueError(
            f"the config's env should hold names with values, but is {found.get(type(env), repr(env)[:60])}"
        )
    for key in given:
        if key in _ENV_KEYS:
            _warn(key, given[key], "it stands outside `env`", stacklevel=4)
    return env, folder


def _components(entries: Any) -> dict[str, dict[str, Any]]:
    """Each entry is `{name: parameters}` or `(name, parameters)`."""
    components: dict[str, dict[str, Any]] = {}
    for entry in entries if isinstance(entries, Sequence) else [None]:
        pair = next(iter(entry.items())) if isinstance(entry, Mapping) and len(entry) == 1 else entry
        if not (isinstance(pair, list | tuple) and len(pair) == 2 and isinstance(pair[1], Mapping | None)):
            raise ValueError(
                f"components must be a list of {{name: parameters}}, unlike {entry or entries!r:.80}"
            )
        if pair[0] in components:
            raise ValueError(f"components lists {pair[0]} twice")
        components[pair[0]] = dict(pair[1] or {})
    return components


def _gridworld(
    family: str, config: Mapping[str, Any], components: dict[str, Any], folder: Path, layout: Layout | None
) -> GatherTradeBuild:
    from_file = "env_layout_file" in LAYOUT_KEYS[family]
    regrowth_keys = [keys.FILE_REGROWTH, ["fixed_four_skill_and_loc"]] if from_file else keys.GROWTH.values()
    groups = keys.STRUCTURE, keys.IGNORED, keys.GRIDWORLD, keys.VISION, keys.UTILITY, keys.WELFARE
    require_known(f"a {family} config", config, *groups, LAYOUT_KEYS[family], *regrowth_keys)
    rules: dict[str, Any] = dict.fromkeys(("build", "auction", "gather", "tax"))
    for name, parameters in components.items():
        if name not in _RULES:
            raise ValueError(unknown("component", name, _RULES))
        rules[_RULES[name]] = _component(name, parameters)
    growth = (
        {} if from_file else {good: translate(Growth, names, config) for good, names in keys.GROWTH.items()}
    )
    start = (
        "corners"
        if _flag(config, "fixed_four_skill_and_loc")
        else "auto"
        if family == "split_layout"
        else "random"
    )
    return translate(
        GatherTradeBuild,
        keys.GRIDWORLD,
        config,
        layout=layout or layout_for(family, config, folder),
        start="random" if layout else start,
        vision=translate(VisionSettings, keys.VISION, config),
        regrowth=translate(RegrowthSettings, keys.FILE_REGROWTH, config, goods=growth),
        utility=translate(UtilitySettings, keys.UTILITY, config),
        welfare=translate(WelfareSettings, keys.WELFARE, config),
        order=[_RULES[name] for name in components],
        **rules,
    )


def _one_step(config: Mapping[str, Any], components: dict[str, Any]) -> OneStepEconomy:
    groups = keys.STRUCTURE, keys.IGNORED, keys.COMMON, keys.ONE_STEP_UTILITY, keys.ONE_STEP_WELFARE
    require_known(f"a {ONE_STEP} config", config, *groups)
    if list(components) not in (["SimpleLabor"], ["SimpleLabor", "PeriodicBracketTax"]):
        raise ValueError(
            f"the {ONE_STEP} takes SimpleLabor and then PeriodicBracketTax, not {list(components)}"
        )
    tax = components.get("PeriodicBracketTax")
    settings = translate(
        OneStepEconomy,
        keys.COMMON,
        config,
        labor=_component("SimpleLabor", components["SimpleLabor"]),
        tax=None if tax is None else _component("PeriodicBracketTax", {"period": 100, **tax}),
        utility=translate(UtilitySettings, keys.ONE_STEP_UTILITY, config),
        welfare=translate(WelfareSettings, keys.ONE_STEP_WELFARE, config, weights="production"),
    )
    if settings.max_cycles != STEPS:
        raise ValueError(f"episode_length must be {STEPS} in the {ONE_STEP}, not {settings.max_cycles}")
    return settings


def _component(name: str, given: dict[str, Any]) -> Any:
    if name == "WealthRedistribution":
        require_known(name, given)
        return True
    if name == "PeriodicBracketTax":
        return _tax(given)
    if name == "ContinuousDoubleAuction" and given.get("max_num_orders") is None:
        given = given | {"max_num_orders": given.get("order_duration", 50)}
    kinds: dict[str, tuple[Any, keys.Keys]] = {
        "Build": (BuildSettings, keys.BUILD),
        "Gather": (GatherSettings, keys.GATHER),
        "ContinuousDoubleAuction": (AuctionSettings, keys.AUCTION),
        "SimpleLabor": (LaborSettings, keys.LABOR),
    }
    require_known(name, given, kinds[name][1])
    return translate(*kinds[name], given)


def _tax(given: dict[str, Any]) -> TaxSettings:
    require_known("PeriodicBracketTax", given, keys.TAX, keys.SAEZ, ["disable_taxes"])
    unused: dict[str, Any] = {} if given.get("tax_model") == "fixed-bracket-rates" else {"rates": None}
    if _flag(given, "disable_taxes"):
        saez = given.get("tax_model") == "saez"  # whose memory carries on, with every rate at 0
        unused |= {"rate_min": 0, "rate_max": 0} if saez else {"model": "none", "rates": None}
    return translate(TaxSettings, keys.TAX, given, saez=translate(SaezSettings, keys.SAEZ, given), **unused)
