"""The rounds that PPO and DQN share: a trainer for each group of agents, all in one batch of worlds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch

from econ_baselines.learner import nest, section
from econ_baselines.networks.budget import plan
from econ_baselines.networks.recipe import NetworkRecipe
from econ_baselines.networks.trainer import Trainer
from econ_baselines.rollout.collector import agent_groups
from econ_baselines.rollout.learner import BatchLearner


class NetworkLearner(BatchLearner):
    """The base of the PPO and DQN learners. Every schedule is a function of `steps`, and so has no state."""

    recipe: NetworkRecipe
    _trainer: type[Trainer]

    def __init__(self, recipe: NetworkRecipe) -> None:
        torch.set_num_threads(1)  # for the first weights, as its sums depend on the count
        if recipe.device == "cuda" and not torch.cuda.is_available():
            raise ValueError('device="cuda" needs a GPU that torch can use, and torch finds none')
        self.budget = plan(recipe, recipe.example())
        super().__init__(recipe, self.budget.n_worlds, self.budget.groups)
        self.total_steps, self._began = self.budget.total_steps, 0.0  # the progress at the round's start
        self.trainers = {
            name: self._make_trainer(role, None if recipe.share_policy else slots.start)
            for name, (role, slots) in agent_groups(self.batch, self.roles, recipe.share_policy).items()
        }
        if not any(getattr(trainer.model, "fused", None) for trainer in self.trainers.values()):
            torch.set_num_threads(recipe.threads)

    @property
    def teams(self) -> dict[str, Trainer]:
        """An alias of `trainers`."""
        return self.trainers

    @property
    def finished(self) -> bool:
        return self.progress >= 1 or self.episodes >= (self.recipe.term_cond_max_episodes or np.inf)

    def collect(self) -> None:
        super().collect()
        self._began, enough = (
            self.progress,
            self.episodes + (self.recipe.num_episodes_between_training or np.inf),
        )
        for _ in range(self._round_steps()):
            step = self.step(self._act())
            for trainer in self.trainers.values():
                self.results[f"reward/{trainer.role}"] += trainer.credit(step)
            if self.finished or self.episodes >= enough:
                break

    def update(self) -> dict[str, float]:
        """The metrics of a role's networks are averaged."""
        for trainer in self.trainers.values():
            for name, value in trainer.learn(self._began, self.finished).items():
                self.results[f"{name}/{trainer.role}"].append(value)
        epsilon = self.recipe.epsilon(self.steps)
        return super().update() | ({} if epsilon is None else {"epsilon": epsilon})

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | nest({f"roles/{name}": each.state() for name, each in self.trainers.items()})

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        super().load_state(state)
        for name, trainer in self.trainers.items():
            trainer.load_state(section(state, f"roles/{name}"))

    def _round_steps(self) -> int:
        return self.budget.round_steps

    def _make_trainer(self, role: str, slot: int | None) -> Trainer:
        return self._trainer(self.recipe, self.batch, role, self.budget.round_steps, slot)

    def _act(self, **more: Any) -> dict[str, Any]:
        parts: dict[str, list[torch.Tensor]] = {role: [] for role in self.roles}
        epsilon = self.recipe.epsilon(self.steps)
        for trainer in self.trainers.values():
            parts[trainer.role].append(trainer.act(self.observations[trainer.role], epsilon, **more))
        actions = {role: torch.cat(part, dim=1) if part[1:] else part[0] for role, part in parts.items()}
        return {role: each if each.is_cuda else each.numpy() for role, each in actions.items()}
