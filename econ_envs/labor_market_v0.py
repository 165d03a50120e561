"""The labour market: can a minimum wage raise employment?

Firms at the ends of a road post wages. Workers who live along it choose where to work, or stay at home, and
bear the cost of the distance, which gives the firms market power. A planner sets a minimum wage and an income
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
    """Create this scenario's PettingZoo parallel environment.

    Args:
        **settings: Any fields of `Settings`, and `render_mode` and `seed` as in `ParallelEconomy`.

    Raises:
        ValueError: If a setting is unknown, invalid or without effect.
    """
    return adapters.parallel_env(Settings, **settings)


def env(**settings: Any) -> adapters.AecEconomy:
    """Create this scenario's PettingZoo AEC environment.

    Args:
        **settings: Any fields of `Settings`, and `render_mode` and `seed` as in `ParallelEconomy`.

    Raises:
        ValueError: If a setting is unknown, invalid or without effect.
    """
    return adapters.env(Settings, **settings)


def scripted(batch: Batch, **options: Any) -> Script:
    """Create a scripted baseline for all roles, in which workers take the best offer.

    The options, with their defaults, are:

    - `wage` (the monopsony wage): each firm posts the lowest legal wage from this up, and closes if that is
      above the product. Give one value for all, or one for each.
    - `minimum_wage` (0): the planner's minimum wage.

    Args:
        batch: The batch to play.
        **options: Any of those options.

    Returns:
        A `Script`. Call it to get the actions for `batch.step`, or use it as a `Policy`.

    Raises:
        ValueError: If an option is unknown or invalid.
        TypeError: If the batch is of another scenario.
    """
    return LaborMarketScript(batch, LaborMarketOptions(**options))
