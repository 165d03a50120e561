"""The settings of `econ train dqn_dropout`. This module imports without torch."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Annotated, Any, Literal

import numpy as np
from pydantic import Field

from econ_baselines.runs.learner import Learner
from econ_baselines.sb3.recipe import Share, TeamRecipe, Width

if TYPE_CHECKING:
    from econ_baselines.sb3.policy import Policy

Keep = Annotated[float, Field(gt=0, le=1)]

SCENARIO_DEFAULTS: dict[str, dict[str, Any]] = {
    "one_step_economy_v0": {
        "ordered_actions": True,
        "n_worlds": 8,
        "n_steps": 2,
        "total_steps": 8000,
        "keep_steps": 8000,
        "epsilon_steps": 4000,
        "buffer_size": 20_000,
        "labor_ramp": (0, 0),
    },
}


class DQNRecipe(TeamRecipe):
    """Masked DQN with one Q-network for each role, which explores by dropout."""

    learner: str = "dqn_dropout"
    scenario: str = "one_step_economy_v0"
    n_worlds: int = Field(default=32, ge=1)
    """Worlds stepped together."""

    hidden: tuple[Width, ...] = Field(default=(64, 64), min_length=1, max_length=8)
    """The widths of the layers. Dropout acts on the last."""
    n_steps: int = Field(default=8, ge=1)
    """Steps of each world between updates."""
    buffer_size: int = Field(default=100_000, ge=1)
    """The latest decisions of a role that are kept for replay."""
    batch_size: int = Field(default=256, ge=2)
    """Samples in one gradient step."""
    num_epochs: int = Field(default=1, ge=1, le=1000)
    """How often a decision is replayed, on average."""
    lr: float = Field(default=2e-3, gt=0, le=1)
    """Adam's step size. It falls to zero over the second half of the run."""
    discount_factor: Share = 0.95
    """The discount from one decision to the next."""
    loss_type: Literal["mean squared error", "huber"] = "huber"
    """The loss on the error of a Q-value, in standard deviations of the targets."""
    target_update_interval: int = Field(default=50, ge=1)
    """Gradient steps between copies of the Q-network to the target network."""

    exploration_type: Literal["dropout", "categorical", "e-greedy"] = "dropout"
    """Act greedily on a network sampled by dropout (`categorical` means the same), or e-greedily."""
    keep_initial: Keep = 0.7
    """The chance that dropout keeps a unit, at the start."""
    keep_final: Keep = 0.9
    """That chance after `keep_steps`. It may be the lower of the two."""
    keep_steps: int = Field(default=500_000, ge=1)
    """The world-steps over which it moves."""

    @classmethod
    def defaults_for(cls, scenario: str) -> dict[str, Any]:
        untaxed = {"tax": "none"} if scenario in ("gather_trade_build_v0", "one_step_economy_v0") else {}
        return {"env": {"observation": "compact"} | untaxed} | SCENARIO_DEFAULTS.get(scenario, {})

    def keep_probability(self, steps: int) -> float:
        if self.exploration_type == "e-greedy":
            return 1.0
        return float(np.interp(steps, (0, self.keep_steps), (self.keep_initial, self.keep_final)))

    def make_learner(self) -> Learner:
        from econ_baselines.sb3.dqn_learner import DQNLearner

        return DQNLearner(self)

    def make_policy(self, state: Mapping[str, np.ndarray]) -> "Policy":
        from econ_baselines.sb3.dqn_learner import GreedyPolicy

        return GreedyPolicy(self, state)  # type: ignore[arg-type]
