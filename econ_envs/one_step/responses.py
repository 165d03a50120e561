"""A worker's utility for every number of hours, the others' hours given, and the best of those."""

from functools import partial
from typing import NamedTuple

import numpy as np

from econ_envs.compiler.cache import cached_jit
from econ_envs.compiler.rule import rule
from econ_envs.components.labor import MAX_HOURS
from econ_envs.economics.brackets import ROUNDING, tax_due
from econ_envs.economics.inequality import common_level
from econ_envs.economics.utility import coin_minus_labor_cost, isoelastic_utility

CHOICES = MAX_HOURS + 1
MAX_ROUNDS = 200


class Terms(NamedTuple):
    """All that a worker's choice depends on, but for the rates and the others."""

    wages: np.ndarray
    cutoffs: np.ndarray
    rebate: bool
    isoelastic: bool
    eta: float
    exponent: float
    labor_cost: float


_compiled = partial(cached_jit, error_model="numpy")


@rule
def _utility(terms: Terms, coin: float, hours: float) -> float:
    if terms.isoelastic:
        return isoelastic_utility(coin, hours, terms.eta, terms.labor_cost)
    return coin_minus_labor_cost(coin, hours, terms.exponent, terms.labor_cost)


@rule
def _assess(terms: Terms, rates: np.ndarray, taxes: np.ndarray) -> None:
    """Write the tax of each worker for each number of hours."""
    wages, cutoffs = terms.wages, terms.cutoffs
    for i in range(len(wages)):
        for choice in range(CHOICES):
            taxes[i, choice] = tax_due(choice * wages[i], cutoffs, rates)


@rule
def _weigh(
    terms: Terms, taxes: np.ndarray, hours: np.ndarray, worker: int, floors: np.ndarray, utilities: np.ndarray
) -> None:
    """Write a worker's utility for each number of hours. `floors` is working space."""
    wages, count = terms.wages, len(hours)
    others_pay, others_earn, poorest = 0.0, 0.0, np.inf
    for i in range(count):
        if i != worker:
            others_pay += taxes[i, hours[i]]
            others_earn += hours[i] * wages[i]
            poorest = min(poorest, hours[i] * wages[i] - taxes[i, hours[i]])
    for choice in range(CHOICES):
        coin = choice * wages[worker] - taxes[worker, choice]
        share = (others_pay + taxes[worker, choice]) / count if terms.rebate else 0.0
        if share < 0 and share < -min(poorest, coin):  # a levy that not everyone can pay
            for i in range(count):
                floors[i] = -coin if i == worker else taxes[i, hours[i]] - hours[i] * wages[i]
            share = common_level(floors, count, others_earn + choice * wages[worker])
        utilities[choice] = _utility(terms, max(0.0, coin + share), float(choice))


@rule
def _most_of_the_best(utilities: np.ndarray) -> int:
    best = -np.inf
    for utility in utilities:
        best = max(best, utility)
    choice = CHOICES - 1
    while choice > 0 and utilities[choice] < best - ROUNDING:
        choice -= 1
    return choice


@_compiled
def switching_utilities(terms: Terms, rates: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """From (cases, brackets) and (cases, workers) to (cases, workers, CHOICES)."""
    count = len(terms.wages)
    taxes, floors = np.empty((count, CHOICES)), np.empty(count)
    utilities = np.empty((len(rates), count, CHOICES))
    for case in range(len(rates)):
        _assess(terms, rates[case], taxes)
        for worker in range(count):
            _weigh(terms, taxes, hours[case], worker, floors, utilities[case, worker])
    return utilities


@_compiled
def best_responses(terms: Terms, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hours from which nobody would switch, and whether they were found, for each row of rates.

    From no work at all, the workers take turns to switch. One round is enough when the others' hours
    only add a constant to a worker's utility.
    """
    count = len(terms.wages)
    taxes, floors, utilities = np.empty((count, CHOICES)), np.empty(count), np.empty(CHOICES)
    hours, settled = np.zeros((len(rates), count), np.int64), np.zeros(len(rates), np.bool_)
    for case in range(len(rates)):
        _assess(terms, rates[case], taxes)
        independent = not terms.rebate or (not terms.isoelastic and min(rates[case]) >= 0)
        for _ in range(MAX_ROUNDS):
            switches = 0
            for worker in range(count):
                _weigh(terms, taxes, hours[case], worker, floors, utilities)
                choice = _most_of_the_best(utilities)
                switches += choice != hours[case, worker]
                hours[case, worker] = choice
            if independent or not switches:
                settled[case] = True
                break
    return hours, settled
