"""A group of agents while they learn: their model, and what each has seen and earned so far."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.utils import ConstantSchedule
from torch import Tensor

from econ_baselines.learner import nest, section
from econ_baselines.networks.history import History
from econ_baselines.networks.weights import arrays, load_moments, moments, tensors
from econ_baselines.rollout.collector import AgentGroup, Step
from econ_envs import Batch
from econ_envs.core.economy import PLANNER


class Trainer(ABC):
    """Trains the model of all slots of a role, or of one `slot`."""

    _make_model: Callable[..., Any]

    def __init__(
        self, recipe: Any, batch: Batch, role: str, round_steps: int, slot: int | None = None
    ) -> None:
        self.recipe, self.batch, self.role = recipe, batch, role
        self.group = AgentGroup(role, slice(0, None) if slot is None else slice(slot, slot + 1))
        self.model = self._make_model(recipe, batch, role, recipe.device, slot)
        buffer = self.model.rollout_buffer
        buffer.n_envs = self.model.n_envs if slot is None else batch.n_worlds
        buffer.buffer_size = buffer.buffer_size if role == PLANNER else round_steps
        buffer.reset()
        self.frames, self.returns = History(recipe.stack_size), np.zeros(buffer.n_envs)

    def act(self, observation: Mapping[str, Any], epsilon: float | None, **more: Any) -> Any:
        """The group's actions, as (worlds, slots[, heads]), for its role's observation."""
        model = self.model
        rows = {k: self.group.rows(torch.as_tensor(v, device=model.device)) for k, v in observation.items()}
        model.epsilon, mask = epsilon, rows.pop("action_mask")
        actions = model.decide(self.frames.push(rows, model.policy.memory_size), mask, **more)
        return actions.view(self.batch.n_worlds, -1, *model.action_space.shape or ())

    def credit(self, step: Step) -> list[float]:
        """Take in the result of a step, and return the total rewards of the whole episodes that it ended."""
        earned, ended = self.group.rows(step.rewards[self.role]), self.group.rows(step.ended[self.role])
        self.model.rollout_buffer.credit(earned, ended)
        self.returns += earned
        if not ended.any():
            return []
        totals = self.returns[ended & ~step.cut.repeat(len(ended) // len(step.cut))].tolist()
        self.returns[ended] = 0
        self.frames.clear(ended)
        return totals

    def reward(self, rewards: Any, done: np.ndarray) -> list[float]:
        """As `credit`, for a program that steps the batch itself."""
        ended = self.batch.left[self.role] | self.batch.active[self.role] & done[:, None]
        return self.credit(Step({self.role: np.asarray(rewards)}, {self.role: ended}, done, done & False, {}))

    @abstractmethod
    def learn(self, progress: float, last: bool) -> dict[str, float]:
        """Update the model, and return the update's metrics."""

    def weights(self) -> dict[str, Tensor]:
        return self.model.policy.weights()

    def state(self) -> dict[str, np.ndarray]:
        model = self.model
        parts = {
            "weights": self.weights(),
            "buffer": model.rollout_buffer.state(),
            "frames": self.frames.stacks,
            "adam": moments(model.policy.optimizer),
            "play": {"returns": self.returns, "random": model.generator.get_state()},
        }
        return arrays(nest(parts))

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        model = self.model
        model.policy.load_weights(section(state, "weights"))
        load_moments(model.policy.optimizer, section(state, "adam"))
        precision = torch.bfloat16 if model.bfloat16 else torch.float32
        model.rollout_buffer.load_state(section(state, "buffer"), precision)
        model.generator.set_state(torch.tensor(state["play/random"]))
        self.frames.stacks = tensors(section(state, "frames"), model.device)
        self.returns = state["play/returns"].copy()

    def _train(self, lr: float, *arguments: int) -> dict[str, float]:
        logged = self.model.logger.name_to_value
        logged.clear()
        self.model.lr_schedule = ConstantSchedule(lr)
        self.model.train(*arguments)
        return {name.removeprefix("train/"): value for name, value in logged.items()}
