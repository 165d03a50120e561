"""Skill distributions, as functions of uniform numbers in [0, 1)."""

import math
from functools import lru_cache

import numpy as np

from econ_envs.compiler.rule import rule


@rule
def lomax(uniform: float, shape: float) -> float:
    return (1 - uniform) ** (-1 / shape) - 1


@rule
def lognormal(first: float, second: float, mean: float, deviation: float) -> float:
    """By the Box-Muller transform of two uniform numbers."""
    return math.exp(mean + deviation * math.sqrt(-2 * math.log(1 - first)) * math.cos(2 * math.pi * second))


@rule
def pay_multiplier(skill: float, highest: float) -> float:
    return min(highest, 1 + (highest - 1) * skill)


def ranked_multipliers(count: int, highest: float, shape: float = 4.0) -> np.ndarray:
    """Return the expected pay multiplier of each skill rank, for Pareto-distributed skills.

    Args:
        count: The number of workers.
        highest: The highest possible multiplier. The lowest is 1.
        shape: The Pareto shape. A lower one is more unequal.

    Returns:
        An array of shape (`count`,), lowest first.
    """
    return 1 + (highest - 1) * ranked_skills(count, shape)


@lru_cache(maxsize=16)
def ranked_skills(count: int, shape: float) -> np.ndarray:
    """The expected order statistics of `count` draws of `min(1, Lomax(shape))`.

    The j-th exceeds `y` when at most j draws fall below `y`. That binomial chance is integrated over
    [0, 1] by Gauss-Legendre quadrature, with more nodes as it gets steeper.
    """
    nodes, weights = np.polynomial.legendre.leggauss(48 + 8 * math.isqrt(count))
    below = np.arange(count)
    log_choose = np.concatenate([[0.0], np.cumsum(np.log((count - below[:-1]) / below[1:]))])
    skills = np.zeros(count)
    for y, weight in zip((nodes + 1) / 2, weights / 2, strict=True):
        log_above = -shape * math.log1p(y)
        chances = np.exp(log_choose + below * math.log(-math.expm1(log_above)) + (count - below) * log_above)
        skills += weight * np.minimum(1, np.cumsum(chances))
    skills.flags.writeable = False
    return skills
