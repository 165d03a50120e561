"""The labour market: can a minimum wage raise employment?

Firms at the ends of a road post wages. Workers who live along it choose where to work, or stay at home, and
bear the cost of the distance, which gives the firms their power. A planner sets a minimum wage and an income
tax. `Solver` gives the exact best responses, regrets and equilibria of one round.

`Settings` lists the keywords. docs/scenarios/labor_market.md has the rules, spaces and rewards.
"""

from typing import Any

from econ_envs import adapters
from econ_envs._labor_market_solver import Solver
from econ_envs.core.batch import Batch
from econ_envs.scenarios._labor_market import LaborMarket as Settings
from econ_envs.scripted._labor_market import LaborMarketOptions, LaborMarketScript
from econ_envs.scripted.script import Script

__all__ = ["Settings", "Solver", "env", "parallel_env", "scripted"]


def parallel_env(**settings: Any) -> adapters.ParallelEconomy:
    return adapters.parallel_env(Settings, **settings)


def env(**settings: Any) -> adapters.AecEconomy:
    return adapters.env(Settings, **settings)


def scripted(batch: Batch, **options: Any) -> Script:
    """A yardstick: call it for the actions of all roles. The options are `wage` and `minimum_wage`."""
    return LaborMarketScript(batch, LaborMarketOptions(**options))
