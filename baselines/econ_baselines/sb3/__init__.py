"""PPO on the batched engine, through Stable-Baselines3. Torch loads with the first name that needs it."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from econ_baselines.sb3.policy import Policy
    from econ_baselines.sb3.recipe import PPORecipe
    from econ_baselines.sb3.vec_env import BatchVecEnv

__all__ = ["BatchVecEnv", "PPORecipe", "Policy"]

_MODULES = {"BatchVecEnv": "vec_env", "PPORecipe": "recipe", "Policy": "policy"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
