"""Public works: a river and rough ground part the goods from the building land.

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
    return adapters.parallel_env(Settings, **settings)


def env(**settings: Any) -> adapters.AecEconomy:
    return adapters.env(Settings, **settings)


def scripted(batch: Batch, **options: Any) -> Script:
    """A yardstick: call it for the actions of all roles. Options: `sites`, `repair_below`, `tax_rate`."""
    return PublicWorksScript(batch, PublicWorksOptions(**options))
