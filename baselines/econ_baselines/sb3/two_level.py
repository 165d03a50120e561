"""The learner behind `econ train two_level`: PPO for every role, with a planner who joins late."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from torch import Tensor

from econ_baselines.sb3.learner import PPOLearner
from econ_baselines.sb3.policy import Policy
from econ_baselines.sb3.recipe import PLANNER
from econ_baselines.sb3.team import Team
from econ_baselines.sb3.two_level_recipe import TwoLevelRecipe
from econ_envs import Batch


class TwoLevelPolicy(Policy):
    """A role with `ordered_actions` plays the peaks of its curves, whose spread only served to explore."""

    score_name = "welfare"

    def _pick(self, role: str, inputs: Mapping[str, Tensor], mask: Tensor) -> Tensor:
        if not self.recipe.for_role(role).ordered_actions:
            return super()._pick(role, inputs, mask)
        choices, _ = self._models[role].policy.run(inputs, mask)
        return choices.sample_e_greedy(0, self._generator)[0]


class LatePlanner(Team):
    """Does nothing until it has `joined`. Its step size and entropy weight then fall over phase two."""

    joined = False

    def __init__(self, recipe: TwoLevelRecipe, batch: Batch, round_steps: int) -> None:
        own = {"final_entropy_share": recipe.planner_final_entropy_share, "lr_ramp": (0.5, 1)}
        super().__init__(recipe.model_copy(update=own), batch, PLANNER, round_steps)
        self._own_progress = recipe.planner_progress

    def act(self, observation: Mapping[str, Any], epsilon: float | None) -> Any:
        if self.joined:
            return super().act(observation, epsilon)
        return np.zeros((self.batch.n_worlds, 1, *(self.model.action_space.shape or ())), np.int64)

    def learn(self, progress: float, last: bool) -> dict[str, float]:
        if not self.joined:
            return {}
        figures = super().learn(self._own_progress(progress), last)
        return figures and figures | {"beta_entropy": self.model.ent_coef}


class TwoLevelLearner(PPOLearner):
    recipe: TwoLevelRecipe

    def __init__(self, recipe: TwoLevelRecipe) -> None:
        super().__init__(recipe)
        if PLANNER not in self.teams:
            raise ValueError(
                f"two_level needs a planner with something to decide, and {recipe.scenario} has none "
                "with these settings: set tax=planner, or train with ppo"
            )
        self.planner = self.teams[PLANNER] = LatePlanner(recipe, self.batch, self.budget.round_steps)

    def collect(self) -> None:
        progress = self.steps / self.total_steps
        self.planner.joined = self.recipe.planner_progress(progress) >= 0
        cap = self.recipe.tax_cap(progress)
        # Phase one sets the rates too, as the lowest rate may be a subsidy. None restores the scenario's own.
        limits = {"tax_cap": cap if cap < 1 else None, "tax_rates": None if self.planner.joined else 0}
        if limits := {name: value for name, value in limits.items() if name in self.batch.parameters}:
            self.batch.set(**limits)
            self.observations = self.batch.observe()
        super().collect()

    def update(self) -> dict[str, float]:
        figures = super().update() | {"phase": 1 + self.planner.joined}
        if "tax_cap" in self.batch.parameters:
            figures["tax_cap"] = self.recipe.tax_cap(self._progress)
        return figures

    def evaluate(self) -> dict[str, Any]:
        """Workers who have yet to meet the full tax flatter welfare, so until then there is no score."""
        adapted = self._finished or self.steps / self.total_steps >= self.recipe.tax_ramp[1]
        return super().evaluate() | ({} if adapted else {"score": None})
