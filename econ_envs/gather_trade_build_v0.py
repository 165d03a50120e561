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
    return adapters.parallel_env(Settings, **settings)


def env(**settings: Any) -> adapters.AecEconomy:
    return adapters.env(Settings, **settings)


def scripted(batch: Batch, **options: Any) -> Script:
    """A yardstick: call it for the actions of all roles. Nobody trades. The one option is `tax_rate`."""
    return GatherTradeBuildScript(batch, TaxOptions(**options))
