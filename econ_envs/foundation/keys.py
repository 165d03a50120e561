"""Foundation's names for things, and ours."""

import re
from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from pydantic import TypeAdapter

from econ_envs.core.settings import Settings, unknown

AnySettings = TypeVar("AnySettings", bound=Settings)
OURS: Any = object()


class Key(NamedTuple):
    """One of Foundation's keys: our name for it, its default if that is not ours, and its values' names."""

    name: str
    default: Any = OURS
    values: Mapping[str, str] | None = None


Keys = Mapping[str, Key]


def translate(kind: type[AnySettings], keys: Keys, given: Mapping[str, Any], **extra: Any) -> AnySettings:
    """Our settings, from those of `keys` in `given`. Errors speak of Foundation's names."""
    values = {}
    for theirs, key in keys.items():
        value = given.get(theirs, key.default)
        if key.values is not None and value is not OURS:
            if not isinstance(value, str) or value.lower() not in key.values:
                raise ValueError(unknown(theirs, value, key.values))
            value = key.values[value.lower()]
        if value is not OURS:
            values[key.name] = value
    try:
        return kind(**(values | extra))
    except ValueError as error:
        names = {key.name: theirs for theirs, key in keys.items()}
        raise ValueError(
            re.sub(r"\b\w+(?=[=:])", lambda word: names.get(word[0], word[0]), str(error))
        ) from None


def require_known(where: str, given: Mapping[str, Any], *known: Any) -> None:
    names = [name for group in known for name in group]
    for name in given:
        if name not in names:
            raise ValueError(unknown(f"key of {where}", name, names))


def _flag(given: Mapping[str, Any], name: str) -> bool:
    try:
        return TypeAdapter(bool).validate_python(given.get(name, False))
    except ValueError:
        raise ValueError(f"{name} must be true or false, not {given[name]!r}") from None


def _same(*names: str) -> dict[str, Key]:
    return {name: Key(name) for name in names}


# These choose how Foundation logs and packs its output. They change nothing, and `passed_over` says so.
IGNORED = (
    "dense_log_frequency",
    "world_dense_log_frequency",
    "flatten_observations",
    "flatten_masks",
    "collate_agent_step_and_reset_data",
)
STRUCTURE = ("scenario_name", "components", "world_size", "seed")
COMMON = {
    "n_agents": Key("n_workers", None),
    "episode_length": Key("max_cycles"),
    "multi_action_mode_agents": Key("multi_action"),
    "multi_action_mode_planner": Key("planner_multi_action"),
    "allow_observation_scaling": Key("observation_scaling"),
}
GRIDWORLD = COMMON | {"starting_agent_coin": Key("starting_coin")}
VISION = {
    "mobile_agent_observation_range": Key("radius"),
    "full_observability": Key("whole_map"),
    "planner_gets_spatial_info": Key("planner_sees_map", True),
}
UTILITY = {
    "isoelastic_eta": Key("eta"),
    "energy_cost": Key("labor_cost"),
    "energy_warmup_constant": Key("warmup"),
    "energy_warmup_method": Key("warmup_method", OURS, {"decay": "decay", "auto": "auto"}),
}
_WELFARE_FUNCTIONS = {
    "coin_eq_times_productivity": "equality_times_productivity",
    "inv_income_weighted_coin_endowments": "inverse_income_coin",
    "inv_income_weighted_utility": "inverse_income_utility",
}
WELFARE = {
    "planner_reward_type": Key("function", OURS, _WELFARE_FUNCTIONS),
    "mixing_weight_gini_vs_coin": Key("mix"),
}
ONE_STEP_WELFARE = WELFARE | {
    "planner_reward_type": Key("function", "inv_income_weighted_utility", _WELFARE_FUNCTIONS)
}
ONE_STEP_UTILITY = {
    "agent_reward_type": Key(
        "function",
        "coin_minus_labor_cost",
        {"coin_minus_labor_cost": "coin_minus_labor_cost", "isoelastic_coin_minus_labor": "isoelastic"},
    ),
    "isoelastic_eta": Key("eta"),
    "labor_cost": Key("labor_cost", 1),
    "labor_exponent": Key("labor_exponent"),
}

FILE_REGROWTH = {"resource_regen_prob": Key("probability")}
GROWTH = {
    good: {
        f"{good.lower()}_regen_weight": Key("probability"),
        f"{good.lower()}_regen_halfwidth": Key("halfwidth"),
        f"{good.lower()}_max_health": Key("max_units"),
    }
    for good in ("Stone", "Wood")
}
SPLIT = _same("water_row") | {"skill_rank_of_top_agents": Key("top_ranks")}
GENERATED = _same("wood_clumpiness", "stone_clumpiness") | {
    "starting_wood_coverage": Key("wood_coverage"),
    "starting_stone_coverage": Key("stone_coverage"),
    "checker_source_blocks": Key("checkered"),
}
GRADIENT = {"gradient_steepness": Key("steepness")}
ZONES = {
    "num_partitions_row": Key("block_rows"),
    "num_partitions_col": Key("block_cols"),
    "num_wood_zones": Key("wood_zones"),
    "num_stone_zones": Key("stone_zones"),
    "num_wood_and_stone_zones": Key("mixed_zones"),
}

_SKILLS = {"skill_dist": Key("skills", "none", {name: name for name in ("none", "pareto", "lognormal")})}
BUILD = (
    _same("payment")
    | _SKILLS
    | {"payment_max_skill_multiplier": Key("max_multiplier", 1), "build_labor": Key("labor")}
)
GATHER = _same("move_labor", "collect_labor") | _SKILLS
AUCTION = _same("order_labor", "order_duration") | {
    "max_bid_ask": Key("max_price"),
    "max_num_orders": Key("max_orders"),
}
LABOR = _same("mask_first_step", "pareto_param") | {"payment_max_skill_multiplier": Key("max_multiplier", 3)}
TAX = _same("period", "rate_min", "rate_max", "n_brackets", "usd_scaling") | {
    "tax_model": Key(
        "model",
        "model_wrapper",
        {
            "model_wrapper": "planner",
            "us-federal-single-filer-2018-scaled": "us_federal",
            "fixed-bracket-rates": "fixed",
            "saez": "saez",
        },
    ),
    "fixed_bracket_rates": Key("rates"),
    "rate_disc": Key("rate_step"),
    "top_bracket_cutoff": Key("top_cutoff"),
    "bracket_spacing": Key("spacing", OURS, {"us-federal": "us_federal", "linear": "linear", "log": "log"}),
    "tax_annealing_schedule": Key("annealing"),
}
SAEZ = {"pareto_weight_type": Key("weights"), "saez_fixed_elas": Key("elasticity")}
