"""Utility functions of coin and labour."""

import math

from econ_envs.compiler.rule import rule


@rule
def isoelastic(coin: float, eta: float) -> float:
    """Return `(coin ** (1 - eta) - 1) / (1 - eta)`, or `log(max(1, coin))` if `eta` is 1.

    `coin` must not be negative, and `eta` is the coefficient of relative risk aversion.
    """
    return math.log(max(1.0, coin)) if eta == 1 else (coin ** (1 - eta) - 1) / (1 - eta)


@rule
def isoelastic_utility(coin: float, labor: float, eta: float, labor_cost: float) -> float:
    """Return `isoelastic(coin, eta) - labor_cost * labor`."""
    return isoelastic(coin, eta) - labor_cost * labor


@rule
def coin_minus_labor_cost(coin: float, labor: float, exponent: float, labor_cost: float) -> float:
    """Return the quasi-linear utility `coin - labor_cost * labor ** exponent`."""
    return coin - labor_cost * labor**exponent


@rule
def _crra(coin: float, eta: float, linear_below: float) -> float:
    """With no constant, which would swamp it in a large currency. Its tangent keeps it finite at 0."""
    edge = max(coin, linear_below) if eta else coin
    worth = math.log(edge) if eta == 1 else edge ** (1 - eta) / (1 - eta)
    return worth if coin >= linear_below else worth + (coin - edge) * edge**-eta


@rule
def _utility(
    coin: float,
    labor: float,
    labor_cost: float,
    is_isoelastic: bool,
    is_crra: bool,
    eta: float,
    linear_below: float,
    exponent: float,
    elasticity: float,
) -> float:
    """Under any `UtilitySettings`. An `elasticity` of 0 stands for none."""
    debt, worth = -coin if coin < 0 else 0.0, coin
    if is_crra:
        worth = _crra(coin, eta, linear_below)
    elif is_isoelastic:
        worth = isoelastic(coin + debt, eta) - debt
    if elasticity:
        return coin_minus_labor_cost(worth, labor, 1 + 1 / elasticity, labor_cost / (1 + 1 / elasticity))
    if is_crra or is_isoelastic:
        return worth - labor_cost * labor
    return coin_minus_labor_cost(worth, labor, exponent, labor_cost)
