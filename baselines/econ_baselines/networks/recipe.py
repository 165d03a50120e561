"""The settings that PPO and DQN share. This module imports without torch."""

from typing import Any, Literal

from pydantic import Field

from econ_baselines.recipes.recipe import Share, Width
from econ_baselines.rollout.recipe import RolloutRecipe
from econ_envs.core.settings import Reasons


class NetworkRecipe(RolloutRecipe):
    hidden: tuple[Width, ...] = Field(default=(64, 64), min_length=1, max_length=8)
    """The widths of the hidden ReLU layers, which all outputs share."""
    share_policy: bool = True
    """Whether the agents of a role share one network. Otherwise each slot has its own."""
    map_encoder: Literal["flat", "conv"] = "flat"
    """How the maps of a structured observation are encoded: flattened, or by two convolutions."""
    ordered_actions: bool = False
    """Whether the choices lie on a scale, as hours do. The policy is then a discretised Gaussian.

    The no-op is at the low end of the scale.
    """
    stack_size: int = Field(default=1, ge=1, le=16)
    """The number of latest observations that a policy sees (frame stacking)."""
    n_steps: int = Field(default=16, ge=1)
    """Steps of each world between updates."""
    num_episodes_between_training: int | None = Field(default=None, ge=1)
    """Whole episodes between updates, summed over the worlds. It replaces `n_steps`.

    It lowers `n_worlds` to a divisor of the count where that keeps over half of the worlds.
    """
    exploration_type: str
    """The learner's own way to explore, or `e-greedy`."""
    e_greedy_value: Share = 0.05
    """The final epsilon of e-greedy exploration, which is the probability of a random legal action."""
    epsilon_steps: int = Field(default=10_000, ge=1)
    """The environment steps over which epsilon falls from 1 to `e_greedy_value`."""

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        if self.exploration_type != "e-greedy":
            yield ("e_greedy_value", "epsilon_steps"), "it needs exploration_type=e-greedy"
        if self.num_episodes_between_training:
            yield "n_steps", "num_episodes_between_training replaces it"
        batch = self.example()
        if not any("map" in batch.observation_space(role).spaces for role in self.learning_roles(batch)):
            yield "map_encoder", "only observation=structured has maps"

    def for_role(self, role: str) -> Any:
        """The settings of that role's model."""
        return self

    def epsilon(self, steps: int) -> float | None:
        if self.exploration_type != "e-greedy":
            return None
        return 1 + (self.e_greedy_value - 1) * min(1, steps / self.epsilon_steps)
