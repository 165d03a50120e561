"""PPO's hyperparameters, and the settings of `econ train sb3`. This module imports without torch."""

from typing import Any, Literal

from pydantic import Field

from econ_baselines.recipes.hyperparameters import SB3_NAMES
from econ_baselines.recipes.recipe import Share, Width
from econ_baselines.rollout.recipe import Ramp, RolloutRecipe
from econ_envs import Batch
from econ_envs.core.settings import Settings, unknown


class PPOSettings(Settings):
    """The hyperparameters that our PPO and SB3's have in common."""

    n_steps: int = Field(default=16, ge=1)
    """Steps of each world between updates."""
    batch_size: int = Field(default=4096, ge=2)
    """Samples in one gradient step."""
    num_epochs: int = Field(default=1, ge=1, le=1000)
    """Passes over the samples of an update."""
    lr: float = Field(default=4e-3, gt=0, le=1)
    """Adam's learning rate. It falls over the second half of the run."""
    discount_factor: Share = 0.99
    """The discount from one decision to the next."""
    gae_lambda: Share = 0.8
    """The lambda of generalised advantage estimation."""
    clip_range: float = Field(default=0.2, gt=0)
    """PPO's clip range: the probability ratio is clipped this far from 1."""
    vf_coef: float = Field(default=0.5, ge=0)
    """The weight of the critic's loss."""
    beta_entropy: float = Field(default=0.1, ge=0)
    """The weight of the entropy bonus at the start."""
    final_entropy_share: Share = 0.3
    """The share of `beta_entropy` that is left at the end."""

    def entropy_share(self, progress: float) -> float:
        return 1 + (self.final_entropy_share - 1) * progress

    def sb3_arguments(self, own: Any = None) -> dict[str, Any]:
        """Return the arguments of SB3's PPO. A role may have its `own` values for some."""
        values = dict(self) | dict(own or {})
        names = "n_steps", "batch_size", "gae_lambda", "clip_range", "vf_coef", *SB3_NAMES
        return {name: values[SB3_NAMES.get(name, name)] for name in names}


class SB3Recipe(PPOSettings, RolloutRecipe):
    """The settings of `econ train sb3`, which trains one role with SuperSuit and SB3's MaskablePPO or PPO."""

    learner: str = "sb3"
    device: Literal["cpu"] = "cpu"
    """SuperSuit's copies run on the CPU."""
    n_worlds: int = Field(default=64, ge=1, le=4096)
    """Copies of the economy."""
    total_steps: int = Field(default=1_600_000, ge=1)
    n_steps: int = Field(default=32, ge=1)
    batch_size: int = Field(default=2048, ge=2)
    num_epochs: int = Field(default=3, ge=1, le=1000)
    lr: float = Field(default=3e-3, gt=0, le=1)
    labor_ramp: Ramp = (0.1, 0.6)
    role: str | None = None
    """The role that learns. By default, the first without a partner. Others without one do nothing."""
    masks: bool = True
    """Whether to use MaskablePPO. Otherwise it uses PPO, whose illegal actions do nothing."""
    hidden: tuple[Width, ...] = Field(default=(64, 64), min_length=1, max_length=8)
    """The widths of the layers, which actor and critic share."""

    def learning_roles(self, batch: Batch) -> list[str]:
        free = super().learning_roles(batch)
        if self.role not in (None, *free):
            raise ValueError(f"role: of those without a partner, {unknown('role', self.role, free)}")
        return [self.role] if self.role else free[:1]

    def for_role(self, role: str) -> "SB3Recipe":
        return self
