"""Bracket taxes. `cutoffs` are the brackets' lower ends, rising from 0."""

import numpy as np

from econ_envs.compiler.rule import rule

US_FEDERAL_CUTOFFS = (0, 9_700, 39_475, 84_200, 160_725, 204_100, 510_300)  # dollars, single filer, 2019
US_FEDERAL_RATES = (0.10, 0.12, 0.22, 0.24, 0.32, 0.35, 0.37)
ROUNDING = 1e-9  # amounts or rates this close are equal


@rule
def tax_due(income: float, cutoffs: np.ndarray, rates: np.ndarray) -> float:
    """Return the tax on one income, which is 0 for a loss.

    Args:
        income: The income.
        cutoffs: The lower end of each bracket, rising from 0, of shape (brackets,).
        rates: The marginal rate of each bracket, of shape (brackets,).
    """
    top = len(cutoffs) - 1
    due = 0.0
    for b in range(top):
        due += rates[b] * min(cutoffs[b + 1] - cutoffs[b], max(0.0, income - cutoffs[b]))
    return due + rates[top] * max(0.0, income - cutoffs[top])


@rule
def bracket_of(income: float, cutoffs: np.ndarray) -> int:
    """The bracket that holds an income. Losses count in the first."""
    bracket = 0
    while bracket + 1 < len(cutoffs) and income + ROUNDING >= cutoffs[bracket + 1]:
        bracket += 1
    return bracket


@rule
def marginal_rate(income: float, cutoffs: np.ndarray, rates: np.ndarray) -> float:
    """Return the marginal rate at an income, which is 0 for a loss. The arguments are as in `tax_due`.

    An income within 1e-9 of a cutoff is in the bracket that starts there.
    """
    return 0.0 if income < -ROUNDING else rates[bracket_of(income, cutoffs)]


@rule
def snap_to_cutoff(income: float, cutoffs: np.ndarray) -> float:
    """The cutoff that an income misses only by rounding, or else the income."""
    cutoff = cutoffs[bracket_of(income, cutoffs)]
    return cutoff if abs(income - cutoff) <= ROUNDING else income


@rule
def annealed_share(completions: int, warmup: float, slope: float) -> float:
    """Return `slope * (completions - warmup)`, clipped to [0, 1].

    This is the share of the highest tax rate that annealing allows after `completions` episodes.
    """
    return min(1.0, max(0.0, slope * (completions - warmup)))
