"""Savings: households work, consume and save, and their savings are the economy's capital.

Output has shocks, and each household's wage has a risk that it cannot insure. A planner taxes labour, capital
and consumption. `Solver` gives the exact saving rates in the case of Brock and Mirman.

`Settings` lists the keywords. docs/scenarios/savings.md has the rules, spaces and rewards.
"""

from typing import Any

from econ_envs import adapters
from econ_envs._brock_mirman import Solver
from econ_envs.scenarios._savings import Savings as Settings

__all__ = ["Settings", "Solver", "env", "parallel_env"]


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
