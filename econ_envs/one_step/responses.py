"""A worker's utility for every number of hours, the others' hours given, and the best of those.

Hours are counted in steps of `Terms.hours_step`. Each worker allows for its share of its own tax.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from econ_envs.compiler.cache import cached_jit
from econ_envs.compiler.rule import rule
from econ_envs.components.labor import MAX_HOURS
from econ_envs.economics.brackets import ROUNDING, tax_due
from econ_envs.economics.inequality import _weighted_level
from econ_envs.economics.utility import _utility

CHOICES = MAX_HOURS + 1
MAX_ROUNDS = 200
_COIN = 2
_Totals = tuple[float, float, float]
"""The revenue that is left to share out, the people who share it, and no more than the least that one has."""


class Terms(NamedTuple):
    """All that a worker's choice depends on, but for the rates and the others."""

    wages: np.ndarray
    cutoffs: np.ndarray
    rebate: bool
    isoelastic: bool
    eta: float
    exponent: float
    labor_cost: float
    crra: bool = False
    linear_below: float = 1.0
    elasticity: float = 0.0
    people: np.ndarray = np.array([[1.0, 1.0, 0.0]])
    """Each worker's weight, taste and participation cost, or one row for all."""
    hours_step: float = 1.0
    choices: int = CHOICES
    revenue_requirement: float = 0.0
    tie: float = ROUNDING
    """Utilities this close are equal."""


_compiled = partial(cached_jit, error_model="numpy")


@rule
def _weight(terms: Terms, worker: int) -> float:
    return terms.people[min(worker, len(terms.people) - 1), 0]


@rule
def _after_tax(terms: Terms, rates: np.ndarray, worker: int, choice: int) -> tuple[float, float]:
    """A worker's coin before the lump sum, and its tax."""
    income = choice * terms.hours_step * terms.wages[worker]
    tax = tax_due(income, terms.cutoffs, rates)
    return income - tax, tax


@rule
def _utility_of(terms: Terms, worker: int, coin: float, choice: int) -> float:
    row, hours = min(worker, len(terms.people) - 1), choice * terms.hours_step
    cost, fixed_cost = terms.labor_cost * terms.people[row, 1], terms.people[row, 2] if choice else 0.0
    isoelastic, crra, eta, floor = terms.isoelastic, terms.crra, terms.eta, terms.linear_below
    coin = max(0.0, coin)
    return (
        _utility(coin, hours, cost, isoelastic, crra, eta, floor, terms.exponent, terms.elasticity)
        - fixed_cost
    )


@rule
def _has_income_effects(terms: Terms) -> bool:
    return (terms.isoelastic or terms.crra) and terms.eta > 0


@rule
def _totals(terms: Terms, rates: np.ndarray, hours: np.ndarray, space: np.ndarray) -> _Totals:
    """It also writes each worker's coin before the lump sum to `space`, which is (3, workers)."""
    surplus, people, poorest = -terms.revenue_requirement, 0.0, np.inf
    for i in range(len(hours)):
        space[_COIN, i], tax = _after_tax(terms, rates, i, hours[i])
        surplus += _weight(terms, i) * tax
        people += _weight(terms, i)
        poorest = min(poorest, space[_COIN, i])
    return surplus, people, poorest


@rule
def _lump_sum(terms: Terms, totals: _Totals, space: np.ndarray) -> float:
    """As `Levy.share_out` gives it: those who can pay a negative one make up for those who cannot."""
    surplus, people, poorest = totals
    if not terms.rebate or surplus / people >= -poorest:
        return surplus / people if terms.rebate else 0.0
    for i in range(space.shape[1]):
        space[0, i], space[1, i] = -space[_COIN, i], _weight(terms, i)
        surplus -= space[0, i] * space[1, i]
    return _weighted_level(space[0], space[1], space.shape[1], max(0.0, surplus))


@rule
def _switch(
    terms: Terms, rates: np.ndarray, worker: int, choice: int, tax: float, totals: _Totals, space: np.ndarray
) -> _Totals:
    """The totals once a worker who paid `tax` makes another choice."""
    space[_COIN, worker], due = _after_tax(terms, rates, worker, choice)
    return totals[0] + _weight(terms, worker) * (due - tax), totals[1], min(totals[2], space[_COIN, worker])


@rule
def _weigh(
    terms: Terms,
    rates: np.ndarray,
    worker: int,
    played: int,
    totals: _Totals,
    space: np.ndarray,
    utilities: np.ndarray,
) -> None:
    """Write a worker's utility for each number of hours."""
    coin, tax = _after_tax(terms, rates, worker, played)
    for choice in range(terms.choices):
        share = _lump_sum(terms, _switch(terms, rates, worker, choice, tax, totals, space), space)
        utilities[choice] = _utility_of(terms, worker, space[_COIN, worker] + share, choice)
    space[_COIN, worker] = coin


@rule
def _last_argmax(utilities: np.ndarray, tie: float) -> int:
    best = -np.inf
    for utility in utilities:
        best = max(best, utility)
    choice = len(utilities) - 1
    while choice > 0 and utilities[choice] < best - tie:
        choice -= 1
    return choice


@_compiled
def switching_utilities(terms: Terms, rates: np.ndarray, hours: np.ndarray) -> np.ndarray:
    """From (cases, brackets) and (cases, workers) to (cases, workers, choices)."""
    count = len(terms.wages)
    space, utilities = np.empty((3, count)), np.empty((len(rates), count, terms.choices))
    for case in range(len(rates)):
        totals = _totals(terms, rates[case], hours[case], space)
        for worker in range(count):
            _weigh(terms, rates[case], worker, hours[case, worker], totals, space, utilities[case, worker])
    return utilities


@_compiled
def best_responses(terms: Terms, rates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Hours from which nobody would switch, and whether they were found, for each row of rates.

    From no work at all, the workers take turns to switch. One round is enough when the others' hours
    only add a constant to a worker's utility.
    """
    count = len(terms.wages)
    space, utilities = np.empty((3, count)), np.empty(terms.choices)
    hours, settled = np.zeros((len(rates), count), np.int64), np.zeros(len(rates), np.bool_)
    for case in range(len(rates)):
        own, played = rates[case], hours[case]
        may_levy = min(own) < 0 or terms.revenue_requirement > 0
        independent = not terms.rebate or not (may_levy or _has_income_effects(terms))
        for _ in range(MAX_ROUNDS):
            switches, totals = 0, _totals(terms, own, played, space)
            for worker in range(count):
                _weigh(terms, own, worker, played[worker], totals, space, utilities)
                choice = _last_argmax(utilities, terms.tie)
                if choice != played[worker]:
                    tax = _after_tax(terms, own, worker, played[worker])[1]
                    totals = _switch(terms, own, worker, choice, tax, totals, space)
                    switches, played[worker] = switches + 1, choice
            if independent or not switches:
                settled[case] = True
                break
    return hours, settled
