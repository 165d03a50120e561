"""The recipes' defaults: for any Gymnasium env or any economy, and over those for single ones."""

from typing import Any

from econ_baselines.classic.gymnasium_ids import is_gymnasium_id

Table = dict[str, dict[str, Any]]
_UNTAXED = {"env": {"observation": "compact", "tax": "none"}}

TEMPORAL: Table = {
    "gymnasium": {"total_steps": 60_000, "lr_schedule": "linear"},
    "economy": {"env": {"observation": "compact"}, "total_steps": 100_000, "lr_schedule": "linear"},
    # Values start at 0, above any return, and that is exploration enough.
    "MountainCar-v0": {"lr": 0.5, "discount_factor": 1, "initial_epsilon": 0.1, "e_greedy_value": 0},
    "gather_trade_build_v0": _UNTAXED,
    "one_step_economy_v0": _UNTAXED,
}

REINFORCE: Table = {
    "gymnasium": {"total_steps": 200_000, "n_worlds": 8, "lr_schedule": "linear"},
    "economy": {"env": {"observation": "compact"}, "n_worlds": 16, "lr_schedule": "linear"},
    "gather_trade_build_v0": _UNTAXED,
    "one_step_economy_v0": _UNTAXED,
}


def lookup(table: Table, scenario: str) -> dict[str, Any]:
    return table["gymnasium" if is_gymnasium_id(scenario) else "economy"] | table.get(scenario, {})
