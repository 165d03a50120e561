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
    return adapters.parallel_env(Settings, **settings)


def env(**settings: Any) -> adapters.AecEconomy:
    return adapters.env(Settings, **settings)


def scripted(batch: Batch, **options: Any) -> Script:
    """A yardstick: call it for the actions of all roles. The options are `tax_rate`, `places` and `price`."""
    return MigrationScript(batch, MigrationOptions(**options))
