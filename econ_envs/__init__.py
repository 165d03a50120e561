"""Fast economic gridworlds for multi-agent reinforcement learning."""

from econ_envs.compiler.rule import rule
from econ_envs.core.batch import Batch
from econ_envs.core.component import Component
from econ_envs.core.economy import Economy, Good, Landmark, Role, Scenario, VisionSettings
from econ_envs.core.editor import WorldEditor
from econ_envs.core.interface import Field
from econ_envs.core.settings import Settings
from econ_envs.core.world import World
from econ_envs.scenarios.gather_trade_build import GatherTradeBuild
from econ_envs.scenarios.one_step_economy import OneStepEconomy
from econ_envs.scenarios.registry import make_batch, register, scenario_settings, scenarios_available

register("gather_trade_build_v0", GatherTradeBuild)
register("one_step_economy_v0", OneStepEconomy)
