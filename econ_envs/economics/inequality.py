"""Inequality, and equal sharing."""

import math

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.economics.brackets import ROUNDING


@rule
def sort(values: np.ndarray, count: int) -> None:
    """Sort the first `count` values in place. Shell's method needs no memory, which a rule cannot get."""
    gap = count
    while gap > 1:
        gap = 1 if gap < 8 else gap * 5 // 11
        for i in range(gap, count):
            value, j = values[i], i
            while j >= gap and values[j - gap] > value:
                values[j] = values[j - gap]
                j -= gap
            values[j] = value


@rule
def gini_of_sorted(wealth: np.ndarray, count: int) -> float:
    total = spread = 0.0
    for i in range(count):
        total += wealth[i]
        spread += (2 * i - count + 1) * wealth[i]
    if not math.isfinite(total):
        return math.nan
    if count < 2:
        return 0.0
    if total <= 0:
        return 1.0 if spread > ROUNDING * count * (1 - total) else 0.0
    return min(1.0, max(0.0, spread / ((count - 1) * total)))


def gini(wealth: np.ndarray) -> float:
    """Return the Gini index times N / (N - 1), as in Foundation.

    Args:
        wealth: The wealth of N agents, of shape (N,).

    Returns:
        0 if all have the same, and 1 if one has everything. It is also 1 for unequal wealth whose total is 0
        or less, and NaN if any wealth is not finite.
    """
    return float(gini_of_sorted(np.sort(wealth), len(wealth)))


@rule
def common_level(floors: np.ndarray, count: int, amount: float) -> float:
    """The level `L` at which `sum(max(0, L - floor))` over the first `count` floors is `amount`.

    The floors are sorted in place.
    """
    sort(floors, count)
    below, total = 1, amount + floors[0]
    while below < count and total > below * floors[below]:
        total += floors[below]
        below += 1
    return total / below


@rule
def _sort_with(values: np.ndarray, carried: np.ndarray, count: int) -> None:
    """As `sort`, with each entry of `carried` staying beside its value, and breaking ties."""
    gap = count
    while gap > 1:
        gap = 1 if gap < 8 else gap * 5 // 11
        for i in range(gap, count):
            value, load, j = values[i], carried[i], i
            while j >= gap and (
                values[j - gap] > value or (values[j - gap] == value and carried[j - gap] > load)
            ):
                values[j], carried[j] = values[j - gap], carried[j - gap]
                j -= gap
            values[j], carried[j] = value, load


@rule
def _weighted_level(floors: np.ndarray, weights: np.ndarray, count: int, amount: float) -> float:
    """As `common_level`, where each floor is that of so many people."""
    _sort_with(floors, weights, count)
    k, below, total = 1, weights[0], amount + weights[0] * floors[0]
    while k < count and total > below * floors[k]:
        total += weights[k] * floors[k]
        below += weights[k]
        k += 1
    return total / below


@rule
def _weighted_gini(wealth: np.ndarray, weights: np.ndarray, count: int) -> float:
    """The usual Gini index, with no factor N / (N - 1), of sorted wealth that so many people have each."""
    people = total = area = 0.0
    for i in range(count):
        held = weights[i] * wealth[i]
        area += weights[i] * (2 * total + held)
        people += weights[i]
        total += held
    if total <= 0:
        return 1.0 if count and wealth[count - 1] - wealth[0] > ROUNDING else 0.0
    return min(1.0, max(0.0, 1 - area / (people * total)))
