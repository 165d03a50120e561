"""Social welfare functions."""

import numpy as np

from econ_envs.compiler.rule import rule


@rule
def equality_times_productivity(equality: float, mean_wealth: float, mix: float) -> float:
    """`mix` runs from 0 (equality counts in full) to 1 (only wealth counts)."""
    return ((1 - mix) * equality + mix) * mean_wealth


@rule
def inverse_weighted_mean(values: np.ndarray, incomes: np.ndarray, present: np.ndarray) -> float:
    """The mean of `values` over those present, each weighted by `1 / max(1, income)`.

    `present` may also hold the number of people that each stands for.
    """
    total = weights = 0.0
    for i in range(len(values)):
        if present[i]:
            weight = present[i] / max(1.0, incomes[i])
            total += weight * values[i]
            weights += weight
    return total / weights if weights > 0 else 0.0
