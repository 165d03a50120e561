"""Other tools' names for settings: AWS DeepRacer's, which recipes use too, and Stable-Baselines3's."""

import os
import re
import warnings
from collections.abc import Container, Mapping
from typing import Any

from econ_envs.core.settings import read_mapping, unknown

_WORDS = ("exploration_type", "loss_type")
HYPERPARAMETERS = (
    *("batch_size", "beta_entropy", "discount_factor", "e_greedy_value", "epsilon_steps", "lr"),
    *("num_episodes_between_training", "num_epochs", "sac_alpha", "stack_size"),
    *("term_cond_avg_score", "term_cond_max_episodes", *_WORDS),
)
SB3_NAMES = {
    "gamma": "discount_factor",
    "ent_coef": "beta_entropy",
    "learning_rate": "lr",
    "n_epochs": "num_epochs",
}
_OF_THE_JOB = re.compile("s3|aws|sagemaker|rlcoach|pretrained|rl_estimator", re.IGNORECASE)


def read_hyperparameters(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The flat file of a DeepRacer job. The keys that say where the job ran are passed over."""
    values = read_mapping(path)
    if passed := [key for key in values if _OF_THE_JOB.match(key)]:
        warnings.warn(f"{path}: ignoring the job's own {', '.join(passed)}", stacklevel=2)
    try:
        return {key: _parse(key, value) for key, value in values.items() if key not in passed}
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def with_our_names(values: Mapping[str, Any], known: Container[str] = ()) -> dict[str, Any]:
    """The values with SB3's names replaced, also in `planner`. A name that is `known` stays."""
    names = SB3_NAMES | ({"ent_coef": "sac_alpha"} if "sac_alpha" in known else {})
    renamed = {}
    for key, value in values.items():
        start, dot, name = str(key).rpartition(".")
        ours = (
            start + dot + (names.get(name, name) if start in ("", "planner") and key not in known else name)
        )
        if ours != key and ours in values:
            raise ValueError(f"{key} and {ours} are two names of one setting: give one")
        renamed[ours] = with_our_names(value) if key == "planner" and isinstance(value, Mapping) else value
    return renamed


def _parse(key: str, value: Any) -> Any:
    if key not in (names := (*HYPERPARAMETERS, *SB3_NAMES)):
        raise ValueError(unknown("hyperparameter", key, names))
    if key in _WORDS:
        return value.strip().lower() if isinstance(value, str) else value
    if value is None:
        return None
    try:
        number = float(str(value))
    except ValueError:
        raise ValueError(f"{key}={value!r:.60}: should be a number") from None
    return int(number) if number.is_integer() else number
