"""The settings that PPO and DQN share. This module imports without torch."""

from typing import Any, Literal

from pydantic import Field

from econ_baselines.recipes.recipe import Share, Width
from econ_baselines.rollout.recipe import RolloutRecipe
from econ_envs.core.settings import Reasons


class NetworkRecipe(RolloutRecipe):
    hidden: tuple[Width, ...] = Field(default=(64, 64), min_length=1, max_length=8)
    """The widths of the layers, which all outputs share."""
    share_policy: bool = True
    """One network for each role, or else one for each of its slots."""
    map_encoder: Literal["flat", "conv"] = "flat"
    """How the maps of a structured observation reach the first layer: as they are, or convolved."""
    ordered_actions: bool = False
    """Whether the choices lie on a scale, as hours do. The policy is then a bell curve over them."""
    stack_size: int = Field(default=1, ge=1, le=16)
    """How many of its latest observations a policy sees."""
    n_steps: int = Field(default=16, ge=1)
    """Steps of each world between updates."""
    num_episodes_between_training: int | None = Field(default=None, ge=1)
    """Whole episodes between updates, summed over the worlds. It replaces `n_steps`."""
    exploration_type: str
    """The learner's own way to explore, or `e-greedy`."""
    e_greedy_value: Share = 0.05
    """The chance of a random legal action in e-greedy exploration, once it has fallen from 1."""
    epsilon_steps: int = Field(default=10_000, ge=1)
    """The world-steps over which it falls."""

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
