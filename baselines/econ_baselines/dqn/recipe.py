"""The settings of `econ train dqn_dropout`. This module imports without torch."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from econ_baselines.networks.recipe import NetworkRecipe
from econ_baselines.recipes.recipe import Share, Width
from econ_envs.core.settings import Reasons

Keep = Annotated[float, Field(gt=0, le=1)]


class DQNRecipe(NetworkRecipe):
    """The settings of `econ train dqn_dropout`: masked DQN with a network for each role, and dropout.

    Action masks apply both in acting and in the targets. A Q-value is a state value plus a score for each
    head's choice, and with `ordered_actions` the scores lie on a parabola. The metrics include
    `keep_probability`. The trained policy's `sb3_model(role)` has `predict` and `save`.
    """

    learner: str = "dqn_dropout"
    scenario: str = "one_step_economy_v0"
    n_worlds: int = Field(default=32, ge=1)
    """Worlds stepped together."""

    hidden: tuple[Width, ...] = Field(default=(64, 64), min_length=1, max_length=8)
    """The widths of the layers. Dropout acts on the last."""
    n_steps: int = Field(default=8, ge=1)
    """Steps of each world between updates."""
    buffer_size: int = Field(default=100_000, ge=1)
    """The latest decisions of a role that are kept for replay.

    Checkpoints include them. All buffers together may take up to 1 GiB.
    """
    batch_size: int = Field(default=256, ge=2)
    """Samples in one gradient step."""
    num_epochs: int = Field(default=1, ge=1, le=1000)
    """How often a decision is replayed, on average."""
    lr: float = Field(default=2e-3, gt=0, le=1)
    """Adam's learning rate. It falls to zero over the second half of the run."""
    discount_factor: Share = 0.95
    """The discount from one decision to the next."""
    loss_type: Literal["mean squared error", "huber"] = "huber"
    """The loss on the error of a Q-value, in standard deviations of the targets."""
    target_update_interval: int = Field(default=50, ge=1)
    """Gradient steps between copies of the Q-network to the target network."""

    exploration_type: Literal["dropout", "categorical", "e-greedy"] = "dropout"
    """Act greedily on a network sampled by dropout (`categorical` means the same), or e-greedily."""
    keep_initial: Keep = 0.7
    """The probability that dropout keeps a unit, at the start."""
    keep_final: Keep = 0.9
    """That probability after `keep_steps`. It may be lower than `keep_initial`."""
    keep_steps: int = Field(default=500_000, ge=1)
    """The environment steps over which it moves from `keep_initial` to `keep_final`."""

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        if self.exploration_type == "e-greedy":
            yield ("keep_initial", "keep_final", "keep_steps"), "exploration_type=e-greedy has no dropout"

    def keep_probability(self, steps: int) -> float:
        if self.exploration_type == "e-greedy":
            return 1.0
        return float(np.interp(steps, (0, self.keep_steps), (self.keep_initial, self.keep_final)))
