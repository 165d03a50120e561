"""Public works: a river and rough ground separate the goods from the building land.

Workers carry wood and stone home and build. A planner taxes them, and chooses which bridges and roads to
pay for. These wear out.

`Settings` lists the keywords. docs/scenarios/public_works.md has the rules, spaces and rewards.
"""

from typing import Any

from econ_envs import adapters
from econ_envs.core.batch import Batch
from econ_envs.scenarios.public_works import PublicWorks as Settings
from econ_envs.scripted.public_works import PublicWorksOptions, PublicWorksScript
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
    """Create a scripted baseline for all roles, in which workers fetch goods and build.

    The options, with their defaults, are:

    - `sites` ("bridge 0" and "road 0"): the sites that the planner maintains.
    - `repair_below` (0.6): it funds a work with less than this share of its life left.
    - `tax_rate` (0.3): the planner's flat rate.

    Args:
        batch: The batch to play.
        **options: Any of those options.

    Returns:
        A `Script`. Call it to get the actions for `batch.step`, or use it as a `Policy`.

    Raises:
        ValueError: If an option is unknown or invalid.
        TypeError: If the batch is of another scenario.
    """
    return PublicWorksScript(batch, PublicWorksOptions(**options))
