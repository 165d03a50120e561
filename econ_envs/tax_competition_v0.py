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
    return adapters.parallel_env(Settings, **settings)


def env(**settings: Any) -> adapters.AecEconomy:
    return adapters.env(Settings, **settings)


def scripted(batch: Batch, **options: Any) -> Script:
    """A yardstick: call it for the actions of all roles. The one option is `tax_rates`, by region."""
    return TaxCompetitionScript(batch, TaxCompetitionOptions(**options))
