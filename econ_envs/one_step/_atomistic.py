"""Best responses of workers who take the lump sum as given, as in textbooks. It mirrors `responses`."""

import math

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.one_step.responses import (
    MAX_ROUNDS,
    Terms,
    _after_tax,
    _compiled,
    _has_income_effects,
    _lump_sum,
    _totals,
    _utility_of,
)

_PRECISION = 1e-10  # of the lump sum, as a share of its size


@rule
def _utility_with(terms: Terms, rates: np.ndarray, worker: int, choice: int, lump_sum: float) -> float:
    return _utility_of(terms, worker, _after_tax(terms, rates, worker, choice)[0] + lump_sum, choice)


@rule
def _best_choice(terms: Terms, rates: np.ndarray, worker: int, lump_sum: float) -> int:
    """Within a bracket utility is concave in hours, once coin counts at all, so bisection finds its peak."""
    cutoffs, pay, most = terms.cutoffs, terms.wages[worker] * terms.hours_step, terms.choices - 1
    worthless = 1.0 if terms.isoelastic and terms.eta == 1 else 0.0
    best, highest = 0, _utility_with(terms, rates, worker, 0, lump_sum)
    for b in range(len(cutoffs)):
        if cutoffs[b] >= pay * most and (b or not pay):
            break
        low = max(1, math.ceil(cutoffs[b] / pay))
        high = int(min(most, cutoffs[b + 1] / pay)) if b + 1 < len(cutoffs) else most
        while low < high:
            middle = (low + high) // 2
            coin = _after_tax(terms, rates, worker, middle)[0] + lump_sum
            further = _utility_with(terms, rates, worker, middle + 1, lump_sum)
            if (coin <= worthless and rates[b] < 1) or further >= _utility_of(
                terms, worker, coin, middle
            ) - terms.tie:
                low = middle + 1
            else:
                high = middle
        utility = _utility_with(terms, rates, worker, low, lump_sum)
        if low == high and utility >= highest - terms.tie:
            best, highest = low, max(highest, utility)
    return best


@rule
def _settle(terms: Terms, rates: np.ndarray, hours: np.ndarray, sides: np.ndarray, space: np.ndarray) -> None:
    """Find the lump sum that the responses to it pay for. `sides` holds those to one below it, and one above.

    Hours are whole steps, so the budget may jump past balance. Then the side that is nearer to it counts.
    """
    low, high, lump_sum, gap_below, gap_above = -np.inf, np.inf, 0.0, np.inf, np.inf
    for attempt in range(MAX_ROUNDS):
        is_bracketed = high - low < np.inf
        for i in range(len(hours)):
            is_known = is_bracketed and sides[0, i] == sides[1, i] and (low >= 0 or sides[0, i] > 0)
            hours[i] = sides[0, i] if is_known else _best_choice(terms, rates, i, lump_sum)
        paid = _lump_sum(terms, _totals(terms, rates, hours, space), space)
        if paid == lump_sum or (min(paid, lump_sum) >= 0 and not _has_income_effects(terms)):
            return
        side = int(paid < lump_sum)
        if side:
            high, gap_above = lump_sum, lump_sum - paid
        else:
            low, gap_below = lump_sum, paid - lump_sum
        for i in range(len(hours)):
            sides[side, i] = hours[i]
        if high - low < np.inf and high - low <= _PRECISION * max(abs(low), abs(high), abs(paid)):
            break
        lump_sum = paid if low < paid < high and (attempt % 2 or high - low == np.inf) else (low + high) / 2
    for i in range(len(hours)):
        hours[i] = sides[int(gap_above < gap_below), i]


@_compiled
def best_responses(terms: Terms, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    count = len(terms.wages)
    hours, sides, space = (
        np.zeros((len(rates), count), np.int64),
        np.zeros((2, count), np.int64),
        np.empty((3, count)),
    )
    for case in range(len(rates)):
        _settle(terms, rates[case], hours[case], sides, space)
    return hours, np.ones(len(rates), np.bool_)


@_compiled
def switching_utilities(terms: Terms, rates: np.ndarray, hours: np.ndarray) -> np.ndarray:
    count = len(terms.wages)
    space, utilities = np.empty((3, count)), np.empty((len(rates), count, terms.choices))
    for case in range(len(rates)):
        lump_sum = _lump_sum(terms, _totals(terms, rates[case], hours[case], space), space)
        for worker in range(count):
            for choice in range(terms.choices):
                utilities[case, worker, choice] = _utility_with(terms, rates[case], worker, choice, lump_sum)
    return utilities
