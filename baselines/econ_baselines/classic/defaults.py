"""The recipes' defaults: for any Gymnasium env or any economy, and over those for single ones."""

from typing import Any

from econ_baselines.classic.gymnasium_ids import is_gymnasium_id

Table = dict[str, dict[str, Any]]
_COMPACT = {"observation": "compact"}
_UNTAXED = _COMPACT | {"tax": "none"}

TEMPORAL: Table = {
    "gymnasium": {"total_steps": 50_000, "lr_schedule": "linear"},
    "economy": {
        "env": _COMPACT,
        "total_steps": 30_000,
        "n_worlds": 4,
        "tile_coding": {"tilings": 2, "tiles": 3},
        "lr_schedule": "linear",
        "discount_factor": 0.9,
        "trace_decay": 0.7,
        "e_greedy_value": 0.1,
        "epsilon_steps": 5_000,
        "evaluation_epsilon": 0.05,  # A greedy worker can pace between two cells for ever.
        "evaluations": 5,
        "evaluation_worlds": 16,
    },
    # Values start at 0, above any return, so little more exploration is needed.
    "MountainCar-v0": {"lr": 0.5, "discount_factor": 1, "initial_epsilon": 0.1, "e_greedy_value": 0},
    "gather_trade_build_v0": {"env": _UNTAXED},
    # Each worker has one decision, always in the same state.
    "one_step_economy_v0": {
        "env": _UNTAXED,
        "total_steps": 1_200,
        "n_worlds": 1,
        "tile_coding": {"tilings": 1, "tiles": 1},
        "lr": 1,
        "final_lr_share": 0.3,
        "discount_factor": 0,
        "epsilon_steps": 1_000,
        "evaluation_epsilon": 0,
    },
}

REINFORCE: Table = {
    "gymnasium": {"total_steps": 200_000, "n_worlds": 8, "lr": 0.02, "lr_schedule": "linear"},
    "economy": {
        "env": _COMPACT,
        "total_steps": 200_000,
        "n_worlds": 16,
        "num_episodes_between_training": 16,
        "baseline": "time",
        "lr": 0.03,
        "lr_schedule": "linear",
        "discount_factor": 0.9,
        "beta_entropy": 0.02,
        "evaluations": 5,
        "evaluation_worlds": 16,
    },
    # With long episodes, or costly labour from the start, workers learn to idle before they find building.
    "gather_trade_build_v0": {
        "env": _UNTAXED | {"max_cycles": 200},
        "total_steps": 400_000,
        "independent": False,
        "labor_ramp": (0.3, 0.7),
    },
    "one_step_economy_v0": {
        "env": _UNTAXED,
        "total_steps": 16_000,
        "n_worlds": 64,
        "num_episodes_between_training": 64,
        "batch_size": None,
        "mlp": {"hidden": ()},
        "lr": 0.07,
        "beta_entropy": 0.05,
    },
}


def lookup(table: Table, scenario: str) -> dict[str, Any]:
    return table["gymnasium" if is_gymnasium_id(scenario) else "economy"] | table.get(scenario, {})
