"""Saez's optimal tax formula on (income, marginal rate) pairs: Foundation's version, and the standard one.

The `TINY` terms are Foundation's. With uniform weights they decide some of the rates, so they stay.
"""

import math

import numpy as np

from econ_envs.compiler.rule import rule

BINS = 100  # of equal width below the top cutoff; bin `BINS` holds the incomes above it
WORKSPACE = (3, BINS + 1)
TINY = 1e-9
_COUNT, _WEIGHT, _RATE = range(3)
_GAIN, _BASE = _WEIGHT, _RATE  # the same rows of the workspace, in the standard formula
_LEAST_INCOME = 0.1  # as a share of the mean; the weight of a lower income is no higher
_LEAST_EARNERS = 0.02  # as a share of all; a bracket with fewer has the rate of its neighbour


@rule
def updated_elasticity(pairs: np.ndarray, elasticity: float) -> float:
    """Move the estimate 2% towards the slope of log income on log(1 - rate), if the data allow one."""
    count, mean_rate, mean_x, mean_y = 0, 0.0, 0.0, 0.0
    for k in range(len(pairs)):
        if pairs[k, 0] > 0 and pairs[k, 1] < 1:
            count += 1
            mean_rate += pairs[k, 1]
            mean_x += _log(1 - pairs[k, 1])
            mean_y += _log(pairs[k, 0])
    if count < 10:
        return elasticity
    rate_spread = x_spread = covariance = 0.0
    for k in range(len(pairs)):
        if pairs[k, 0] > 0 and pairs[k, 1] < 1:
            x = _log(1 - pairs[k, 1]) - mean_x / count
            rate_spread += (pairs[k, 1] - mean_rate / count) ** 2
            x_spread += x * x
            covariance += x * (_log(pairs[k, 0]) - mean_y / count)
    if math.sqrt(rate_spread / count) < 1e-6:
        return elasticity
    return 0.98 * elasticity + 0.02 * max(covariance / x_spread, 0.0)


@rule
def saez_rates(
    pairs: np.ndarray,
    cutoffs: np.ndarray,
    elasticity: float,
    inverse_income: bool,
    workspace: np.ndarray,
    rates: np.ndarray,
) -> None:
    """Write each bracket's optimal rate, not yet clipped, to `rates`."""
    top = cutoffs[len(cutoffs) - 1]
    width = top / BINS
    total_weight, top_income = _fill_bins(pairs, top, inverse_income, workspace)
    _rate_bins(workspace, len(pairs), top, total_weight, top_income, elasticity)
    _interpolate_empty_bins(workspace)
    below = 0.0
    for b in range(len(cutoffs) - 1):
        due = 0.0
        for k in range(BINS):
            due += workspace[_RATE, k] * min(width, max(0.0, cutoffs[b + 1] - k * width))
        due = max(0.0, due)
        rates[b] = (due - below) / (cutoffs[b + 1] - cutoffs[b])
        below = due
    rates[len(cutoffs) - 1] = workspace[_RATE, BINS]


@rule
def _standard_rates(
    pairs: np.ndarray,
    cutoffs: np.ndarray,
    elasticity: float,
    inverse_income: bool,
    workspace: np.ndarray,
    rates: np.ndarray,
) -> None:
    """As `saez_rates`, by the first-order condition of each bracket: t / (1 - t) = gain / (e * base).

    The gain is what a higher rate takes from everyone, times 1 less their welfare weights. The base is the
    income of those whose marginal rate it is. At the top this gives (1 - g) / (1 - g + a e).
    """
    top, earners = len(cutoffs) - 1, _sum_brackets(pairs, cutoffs, inverse_income, workspace)
    least, first, count, gain, base = max(1.0, _LEAST_EARNERS * earners), 0, 0.0, 0.0, 0.0
    for b in range(top + 1):
        count, gain, base = (
            count + workspace[_COUNT, b],
            gain + workspace[_GAIN, b],
            base + workspace[_BASE, b],
        )
        earners -= workspace[_COUNT, b]
        if b == top or min(count, earners) >= least:
            for joined in range(first, b + 1):
                rates[joined] = gain / (gain + elasticity * base) if gain > TINY * base else 0.0
            first, count, gain, base = b + 1, 0.0, 0.0, 0.0


@rule
def _sum_brackets(pairs: np.ndarray, cutoffs: np.ndarray, inverse_income: bool, sums: np.ndarray) -> float:
    """Write each bracket's number of earners, gain and base. Returns the number of all earners."""
    top, least, mean_weight, earners = len(cutoffs) - 1, 0.0, 0.0, 0.0
    for k in range(len(pairs)):
        least += _LEAST_INCOME * max(0.0, pairs[k, 0]) / len(pairs)
    for k in range(len(pairs) if least > 0 else 0):
        mean_weight += 1 / max(least, pairs[k, 0]) / len(pairs)
    for b in range(top + 1):
        sums[_COUNT, b] = sums[_GAIN, b] = sums[_BASE, b] = 0.0
        end = cutoffs[b + 1] if b < top else math.inf
        for k in range(len(pairs)):
            income = pairs[k, 0]
            if income > cutoffs[b]:
                weight = 1 / max(least, income) / mean_weight if inverse_income else 1.0
                sums[_GAIN, b] += (1 - weight) * (min(income, end) - cutoffs[b])
                sums[_COUNT, b] += income <= end
                sums[_BASE, b] += income * (income <= end)
        earners += sums[_COUNT, b]
    return earners


@rule
def _log(value: float) -> float:
    return math.log(max(value, TINY))


@rule
def _fill_bins(pairs: np.ndarray, top: float, inverse_income: bool, bins: np.ndarray) -> tuple[float, float]:
    """Count and weigh the incomes. Returns the total weight, and the sum of incomes above `top`."""
    width = top / BINS
    total_weight, top_income = TINY, 0.0
    for k in range(BINS + 1):
        bins[_COUNT, k] = bins[_WEIGHT, k] = 0
    for pair in range(len(pairs)):
        income = pairs[pair, 0]
        if income < 0:
            total_weight += 1
            continue
        if not income <= top:  # NaN too, which is no index
            k = BINS
            top_income += income
        else:
            k = int(income / width + 0.5)  # the nearest edge; the bin starts or ends there
            k = min(BINS - 1, k if income >= k * width else k - 1)
            income = (k + 0.5) * width
        weight = 1 / max(1.0, income) if inverse_income else 1.0
        bins[_COUNT, k] += 1
        bins[_WEIGHT, k] += weight
        total_weight += weight
    return total_weight, top_income


@rule
def _rate_bins(
    bins: np.ndarray, size: int, top: float, total_weight: float, top_income: float, elasticity: float
) -> None:
    width = top / BINS
    share_above = weight_above = previous = 0.0
    for k in range(BINS, -1, -1):
        share = bins[_COUNT, k] / size
        share_above += share
        weight_above += bins[_WEIGHT, k]
        mean_weight = weight_above / total_weight / (share_above + TINY)
        if k == BINS:
            mean_income = top_income / max(1.0, bins[_COUNT, k])
            tail = mean_income / (mean_income - top + TINY) if share > 0 else 0.0
            gain = 1 - mean_weight
        else:
            tail = (k + 0.5) * width * share / (share_above - share / 2 + TINY) / width
            gain = 1 - (mean_weight + previous) / 2
        bins[_RATE, k] = gain / (gain + tail * elasticity + TINY)
        previous = mean_weight


@rule
def _interpolate_empty_bins(bins: np.ndarray) -> None:
    known, known_rate = -1, 0.0
    for k in range(BINS + 1):
        if k == BINS or bins[_COUNT, k] > 0:
            for empty in range(known + 1, k):
                bins[_RATE, empty] = known_rate + (bins[_RATE, k] - known_rate) * (empty - known) / (
                    k - known
                )
            known, known_rate = k, bins[_RATE, k]
