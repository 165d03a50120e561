"""The one-step economy, which can be solved exactly.

A planner sets the rates of an income tax. Then workers of unequal skill choose their hours, pay the tax,
and get equal shares of its revenue. `Solver` gives their exact best responses, the welfare of a schedule,
the best schedules, and a learner's regret.

`Settings` lists the keywords. docs/scenarios/one_step_economy.md has the rules, spaces and rewards.
"""

from typing import Any

from econ_envs import adapters
from econ_envs.one_step.planner_env import PlannerEnv
from econ_envs.one_step.scripted import scripted
from econ_envs.one_step.solver import Schedule, Solver
from econ_envs.scenarios.one_step_economy import OneStepEconomy as Settings

__all__ = ["PlannerEnv", "Schedule", "Settings", "Solver", "env", "parallel_env", "planner_env", "scripted"]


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


def planner_env(**settings: Any) -> PlannerEnv:
    """Create a `PlannerEnv`, in which the planner sets continuous rates and workers give best responses.

    Args:
        **settings: The arguments of `Solver`.
    """
    return PlannerEnv(**settings)
