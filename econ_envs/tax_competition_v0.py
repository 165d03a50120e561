"""Tax competition: what becomes of redistribution when workers can choose who taxes them.

Gather-Trade-Build has two or more regions here, each with its own planner, tax schedule, treasury and
welfare. Before each tax day, a worker may pay to move to another.

`Settings` lists the keywords. docs/scenarios/tax_competition.md has the rules, spaces and rewards.
"""

from typing import Any

from econ_envs import adapters
from econ_envs.core.batch import Batch
from econ_envs.scenarios.tax_competition import TaxCompetition as Settings
from econ_envs.scripted._tax_competition import TaxCompetitionOptions, TaxCompetitionScript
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
    """Create a scripted baseline for all roles, in which workers build, and move when it pays.

    The options, with their defaults, are:

    - `tax_rates` (0.3): a sequence of flat rates, with one for all planners or one for each.

    Args:
        batch: The batch to play.
        **options: Any of those options.

    Returns:
        A `Script`. Call it to get the actions for `batch.step`, or use it as a `Policy`.

    Raises:
        ValueError: If an option is unknown or invalid.
        TypeError: If the batch is of another scenario.
    """
    return TaxCompetitionScript(batch, TaxCompetitionOptions(**options))
