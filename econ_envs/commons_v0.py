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
    return adapters.parallel_env(Settings, **settings)


def env(**settings: Any) -> adapters.AecEconomy:
    return adapters.env(Settings, **settings)


def scripted(batch: Batch, **options: Any) -> Script:
    """A yardstick: call it for the actions of all roles. The options are `restraint`, `fee` and `quota`."""
    return CommonsScript(batch, CommonsOptions(**options))
