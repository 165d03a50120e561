"""The flat hyperparameter file of AWS DeepRacer. Recipes use the same names for their keys."""

import os
from typing import Any

from econ_envs.core.settings import read_mapping, unknown

_WORDS = ("exploration_type", "loss_type")
HYPERPARAMETERS = (
    *("batch_size", "beta_entropy", "discount_factor", "e_greedy_value", "epsilon_steps", "lr"),
    *("num_episodes_between_training", "num_epochs", "sac_alpha", "stack_size"),
    *("term_cond_avg_score", "term_cond_max_episodes", *_WORDS),
)


def read_hyperparameters(path: str | os.PathLike[str]) -> dict[str, Any]:
    values = read_mapping(path)
    try:
        return {key: _parse(key, value) for key, value in values.items()}
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def _parse(key: str, value: Any) -> Any:
    if key not in HYPERPARAMETERS:
        raise ValueError(unknown("hyperparameter", key, HYPERPARAMETERS))
    if key in _WORDS:
        return value.strip().lower() if isinstance(value, str) else value
    if value is None:
        return None
    try:
        number = float(str(value))
    except ValueError:
        raise ValueError(f"{key}={value!r:.60}: should be a number") from None
    return int(number) if number.is_integer() else number
