"""PettingZoo and Gymnasium environments for any scenario."""

from econ_envs.adapters.aec import AecEconomy, env
from econ_envs.adapters.parallel import ParallelEconomy, parallel_env
from econ_envs.adapters.text import TextEnv
from econ_envs.adapters.vector import RoleVectorEnv
from econ_envs.adapters.views import AgentView, RoleView, SlotView

__all__ = [
    "AecEconomy",
    "AgentView",
    "ParallelEconomy",
    "RoleVectorEnv",
    "RoleView",
    "SlotView",
    "TextEnv",
    "env",
    "parallel_env",
]
