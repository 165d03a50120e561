"""What coin and labour are worth to a worker."""

import math

from econ_envs.compiler.rule import rule


@rule
def isoelastic(coin: float, eta: float) -> float:
    return math.log(max(1.0, coin)) if eta == 1 else (coin ** (1 - eta) - 1) / (1 - eta)


@rule
def isoelastic_utility(coin: float, labor: float, eta: float, labor_cost: float) -> float:
    return isoelastic(coin, eta) - labor_cost * labor


@rule
def coin_minus_labor_cost(coin: float, labor: float, exponent: float, labor_cost: float) -> float:
    return coin - labor_cost * labor**exponent
