"""Formulas for taxes, utility, inequality and welfare. The engine compiles the code that Python calls here.

All but `gini` and `ranked_multipliers` can also be called from a rule.
"""

from econ_envs.economics.brackets import annealed_share, marginal_rate, tax_due
from econ_envs.economics.inequality import gini
from econ_envs.economics.skills import ranked_multipliers
from econ_envs.economics.utility import coin_minus_labor_cost, isoelastic, isoelastic_utility
from econ_envs.economics.welfare import equality_times_productivity, inverse_weighted_mean

__all__ = [
    "annealed_share",
    "coin_minus_labor_cost",
    "equality_times_productivity",
    "gini",
    "inverse_weighted_mean",
    "isoelastic",
    "isoelastic_utility",
    "marginal_rate",
    "ranked_multipliers",
    "tax_due",
]
