"""Gather-Trade-Build, the economy of the AI Economist papers.

Workers collect wood and stone, trade them in a double auction, and build houses for pay that depends on
their skill. A planner sets the rates of an income tax, whose revenue is shared out equally. Workers are
rewarded for coin less labour, and the planner for equality times productivity.

`Settings` lists the keywords. docs/scenarios/gather_trade_build.md has the rules, spaces and rewards.
"""

from typing import Any

from econ_envs import adapters
from econ_envs.core.batch import Batch
from econ_envs.scenarios.gather_trade_build import GatherTradeBuild as Settings
from econ_envs.scripted.builders import GatherTradeBuildScript, TaxOptions
from econ_envs.scripted.script import Script

__all__ = ["Settings", "env", "parallel_env", "scripted"]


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
    """Create a scripted baseline for all roles, in which workers gather and build, and never trade.

    The options, with their defaults, are:

    - `tax_rate` (0.3): the planner's flat rate. It takes the nearest that it may choose.

    Args:
        batch: The batch to play.
        **options: Any of those options.

    Returns:
        A `Script`. Call it to get the actions for `batch.step`, or use it as a `Policy`.

    Raises:
        ValueError: If an option is unknown or invalid.
        TypeError: If the batch is of another scenario.
    """
    return GatherTradeBuildScript(batch, TaxOptions(**options))
