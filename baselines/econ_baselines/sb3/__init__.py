"""Unmodified Stable-Baselines3: the SuperSuit chain, a VecEnv over a batch, and the reference learner."""

from econ_baselines._moved import lazily

__all__ = ["BatchVecEnv", "PPORecipe", "Policy"]

__getattr__ = lazily(
    BatchVecEnv="sb3.vec_env:BatchVecEnv", PPORecipe="ppo.recipe:PPORecipe", Policy="ppo.policy:PPOPolicy"
)
