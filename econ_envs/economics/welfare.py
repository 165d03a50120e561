"""Social welfare functions."""

import numpy as np

from econ_envs.compiler.rule import rule


@rule
def equality_times_productivity(equality: float, mean_wealth: float, mix: float) -> float:
    """Return `((1 - mix) * equality + mix) * mean_wealth`.

    `equality` is 1 less the Gini index. `mix` runs from 0 (equality counts in full) to 1
    (only wealth counts).
    """
    return ((1 - mix) * equality + mix) * mean_wealth


@rule
def inverse_weighted_mean(values: np.ndarray, incomes: np.ndarray, present: np.ndarray) -> float:
    """Return a mean in which each agent has the weight `1 / max(1, income)`, or 0 if none is present.

    Args:
        values: The values to average, of shape (agents,).
        incomes: The incomes, of the same shape.
        present: Whether each agent is present, or the number of people that it represents.
    """
    total = weights = 0.0
    for i in range(len(values)):
        if present[i]:
            weight = present[i] / max(1.0, incomes[i])
            total += weight * values[i]
            weights += weight
    return total / weights if weights > 0 else 0.0
