"""Fast economic gridworlds for multi-agent reinforcement learning."""

from econ_envs import (
    commons_v0,
    foundation,
    gather_trade_build_v0,
    labor_market_v0,
    migration_v0,
    one_step_economy_v0,
    public_works_v0,
    recording,
    render,
    savings_v0,
    tax_competition_v0,
)
from econ_envs._benchmark.task import Task
from econ_envs._benchmark.tasks import task, tasks_available
from econ_envs.adapters import env, parallel_env
from econ_envs.compiler.rule import rule
from econ_envs.core._regions import regional
from econ_envs.core.batch import Batch
from econ_envs.core.component import Component
from econ_envs.core.economy import Economy, Good, Landmark, Role, Scenario, VisionSettings
from econ_envs.core.editor import WorldEditor
from econ_envs.core.interface import Field
from econ_envs.core.policy import Policy
from econ_envs.core.settings import Settings
from econ_envs.core.world import World
from econ_envs.foundation import from_foundation
from econ_envs.scenarios.registry import make_batch, register, scenario_settings, scenarios_available

__all__ = [
    "Batch",
    "Component",
    "Economy",
    "Field",
    "Good",
    "Landmark",
    "Policy",
    "Role",
    "Scenario",
    "Settings",
    "Task",
    "VisionSettings",
    "World",
    "WorldEditor",
    "commons_v0",
    "env",
    "foundation",
    "from_foundation",
    "gather_trade_build_v0",
    "labor_market_v0",
    "make_batch",
    "migration_v0",
    "one_step_economy_v0",
    "parallel_env",
    "public_works_v0",
    "recording",
    "regional",
    "register",
    "render",
    "rule",
    "savings_v0",
    "scenario_settings",
    "scenarios_available",
    "task",
    "tasks_available",
    "tax_competition_v0",
]

register("gather_trade_build_v0", gather_trade_build_v0.Settings)
register("one_step_economy_v0", one_step_economy_v0.Settings)
register("commons_v0", commons_v0.Settings)
register("public_works_v0", public_works_v0.Settings)
register("migration_v0", migration_v0.Settings)
register("labor_market_v0", labor_market_v0.Settings)
register("savings_v0", savings_v0.Settings)
register("tax_competition_v0", tax_competition_v0.Settings)
