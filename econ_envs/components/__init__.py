"""The built-in components and their settings.

A component takes its settings, or a dict of their values, and the `name` and `roles` of `Component`.
"""

from econ_envs.components._consumption import Consumption, ConsumptionSettings
from econ_envs.components._discounted_utility import DiscountedUtility
from econ_envs.components._population import Population
from econ_envs.components._saving import Saving, SavingSettings
from econ_envs.components.auction import Auction, AuctionSettings
from econ_envs.components.build import Build, BuildSettings
from econ_envs.components.gather import Gather, GatherSettings
from econ_envs.components.government import Government, GovernmentSettings
from econ_envs.components.labor import LaborSettings, SimpleLabor
from econ_envs.components.landscape import Landscape
from econ_envs.components.ranked_start import RankedStart
from econ_envs.components.redistribution import WealthRedistribution
from econ_envs.components.regrowth import Growth, Regrowth, RegrowthSettings
from econ_envs.components.tax import IncomeTax, SaezSettings, TaxAccrual, TaxSettings, income_tax
from econ_envs.components.utility import Utility, UtilitySettings
from econ_envs.components.wealth_tax import WealthTax, WealthTaxSettings
from econ_envs.components.welfare import Welfare, WelfareSettings, social_welfare

__all__ = [
    "Auction",
    "AuctionSettings",
    "Build",
    "BuildSettings",
    "Consumption",
    "ConsumptionSettings",
    "DiscountedUtility",
    "Gather",
    "GatherSettings",
    "Government",
    "GovernmentSettings",
    "Growth",
    "IncomeTax",
    "LaborSettings",
    "Landscape",
    "Population",
    "RankedStart",
    "Regrowth",
    "RegrowthSettings",
    "SaezSettings",
    "Saving",
    "SavingSettings",
    "SimpleLabor",
    "TaxAccrual",
    "TaxSettings",
    "Utility",
    "UtilitySettings",
    "WealthRedistribution",
    "WealthTax",
    "WealthTaxSettings",
    "Welfare",
    "WelfareSettings",
    "income_tax",
    "social_welfare",
]
