"""The commons: a wood that regrows only from what is left of it, and can die out.

Workers are paid for each tree that they harvest. A planner sets a fee on the harvest, which is paid back
in equal shares, and a quota.

`Settings` lists the keywords. docs/scenarios/commons.md has the rules, spaces and rewards.
"""

from typing import Any

from econ_envs import adapters
from econ_envs.core.batch import Batch
from econ_envs.scenarios.commons import Commons as Settings
from econ_envs.scripted.commons import CommonsOptions, CommonsScript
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
    """Create a scripted baseline for all roles, in which workers harvest with a fixed restraint.

    The options, with their defaults, are:

    - `restraint` (0.5): a worker takes only trees whose surroundings are at least this full. Give one value
      for all, or one for each.
    - `fee` (0): the planner's fee.
    - `quota` (None): the planner's quota, or None for no limit.

    Args:
        batch: The batch to play.
        **options: Any of those options.

    Returns:
        A `Script`. Call it to get the actions for `batch.step`, or use it as a `Policy`.

    Raises:
        ValueError: If an option is unknown or invalid.
        TypeError: If the batch is of another scenario.
    """
    return CommonsScript(batch, CommonsOptions(**options))
