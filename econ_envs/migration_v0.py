"""Migration: gatherers, builders and traders, who come and go.

Gatherers sell wood and stone, builders buy them and build, and traders deal with the outside world. Those
who gain less than they could elsewhere leave. A planner sets an income tax, and admits newcomers.

`Settings` lists the keywords. docs/scenarios/migration.md has the rules, spaces and rewards.
"""

from typing import Any

from econ_envs import adapters
from econ_envs.core.batch import Batch
from econ_envs.scenarios.migration import Migration as Settings
from econ_envs.scripted.migration import MigrationOptions, MigrationScript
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
    """Create a scripted baseline for all roles, in which agents trade at fixed prices.

    The options, with their defaults, are:

    - `price` (3): what gatherers ask and traders bid. Builders bid one more, and traders ask that.
    - `tax_rate` (0.3): the planner's flat rate.
    - `places` (1): the newcomers of each role that the planner admits in a period.

    Args:
        batch: The batch to play.
        **options: Any of those options.

    Returns:
        A `Script`. Call it to get the actions for `batch.step`, or use it as a `Policy`.

    Raises:
        ValueError: If an option is unknown or invalid.
        TypeError: If the batch is of another scenario.
    """
    return MigrationScript(batch, MigrationOptions(**options))
