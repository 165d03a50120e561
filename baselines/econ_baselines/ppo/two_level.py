"""The learner behind `econ train two_level`: PPO for every role, with a planner who joins late."""

from collections.abc import Mapping
from typing import Any

import torch

from econ_baselines.networks.trainer import Trainer
from econ_baselines.ppo.learner import PPOLearner, PPOTrainer
from econ_baselines.ppo.recipe import TwoLevelRecipe
from econ_envs import Batch
from econ_envs.core.economy import PLANNER


class LatePlanner(PPOTrainer):
    """A planner that idles until it has `joined`. Its learning rate and entropy weight then fall."""

    joined = False

    def __init__(
        self, recipe: TwoLevelRecipe, batch: Batch, round_steps: int, slot: int | None = None
    ) -> None:
        own = {"final_entropy_share": recipe.planner_final_entropy_share, "lr_ramp": (0.5, 1)}
        super().__init__(recipe.model_copy(update=own), batch, PLANNER, round_steps, slot)
        self._own_progress = recipe.planner_progress

    def act(self, observation: Mapping[str, Any], epsilon: float | None, **more: Any) -> Any:
        if self.joined:
            return super().act(observation, epsilon, **more)
        shape = self.batch.n_worlds, self.model.rollout_buffer.n_envs // self.batch.n_worlds
        return torch.zeros((*shape, *self.model.action_space.shape), dtype=torch.int64)

    def learn(self, progress: float, last: bool) -> dict[str, float]:
        if not self.joined:
            return {}
        metrics = super().learn(self._own_progress(progress), last)
        return metrics and metrics | {"beta_entropy": self.model.ent_coef}


class TwoLevelLearner(PPOLearner):
    recipe: TwoLevelRecipe

    def __init__(self, recipe: TwoLevelRecipe) -> None:
        super().__init__(recipe)
        if PLANNER not in self.roles:
            raise ValueError(
                f"two_level needs a planner with something to decide, and {recipe.scenario} has none "
                "with these settings: set tax=planner, or train with ppo"
            )

    def collect(self) -> None:
        for trainer in self.trainers.values():
            if isinstance(trainer, LatePlanner):
                trainer.joined = self.recipe.planner_progress(self.progress) >= 0
        super().collect()

    def update(self) -> dict[str, float]:
        metrics = super().update() | {"phase": 1 + self.planner.joined}
        if "tax_cap" in self.batch.parameters:
            metrics["tax_cap"] = self.recipe.tax_cap(self._began)
        return metrics

    def evaluate(self) -> dict[str, Any]:
        """Evaluate, with no score until the tax cap is gone, as unadapted workers inflate welfare."""
        adapted = self.finished or self.progress >= self.recipe.tax_ramp[1]
        return super().evaluate() | ({} if adapted else {"score": None})

    def _make_trainer(self, role: str, slot: int | None) -> Trainer:
        if role != PLANNER:
            return super()._make_trainer(role, slot)
        slot = slot if self.batch.n_slots(role) > 1 else None
        self.planner = LatePlanner(self.recipe, self.batch, self.budget.round_steps, slot)
        return self.planner
