"""What all updates share: their settings, and what an agent asks of them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Literal

import numpy as np
from pydantic import Field

from econ_baselines.classic.experience import Visits
from econ_baselines.classic.models import Function
from econ_baselines.classic.policies import Behaviour
from econ_baselines.optimizer import Schedule, share_left
from econ_envs.core.settings import Settings


class Update(Settings):
    lr: float | None = Field(default=None, gt=0, le=10)
    """The learning rate. The default is 0.3 for tile coding, divided by its tilings, and 0.01 for an MLP."""
    lr_schedule: Schedule = "constant"
    """How the learning rate falls over a run, or over one call of `train`."""
    final_lr_share: float = Field(default=0.0, ge=0, le=1)
    """The share of `lr` that is left at the end, unless the schedule is constant."""
    discount_factor: float = Field(default=0.99, ge=0, le=1)
    """The discount from one step to the next."""
    loss_type: Literal["mean squared error", "huber"] = "mean squared error"
    """The loss of learned values, such as REINFORCE's baseline. Huber's clips each error at 1."""
    batch_size: int | None = Field(default=None, ge=1)
    """Learn from batches of whole episodes, with at least this many steps."""
    num_episodes_between_training: int | None = Field(default=None, ge=1)
    """Learn from batches of at least this many whole episodes. With neither key, learn after each step."""

    @property
    def batched(self) -> bool:
        return bool(self.batch_size or self.num_episodes_between_training)

    def step_size(self, function: Function, progress: float) -> float:
        share = share_left(self.lr_schedule, self.final_lr_share, progress)
        return (self.lr or function.default_lr) * function.step_scale * share

    def pull(self, errors: np.ndarray) -> np.ndarray:
        """Return the negative derivative of the loss at these errors."""
        if not np.abs(errors).max() < 1e50:
            raise ValueError("the learned values have diverged: lower lr")
        return errors.clip(-1, 1) if self.loss_type == "huber" else errors

    @abstractmethod
    def check(self, policy: Behaviour) -> None:
        """Refuse a policy that this update cannot improve."""

    @abstractmethod
    def build(self, function: Function, policy: Behaviour, new_model: Callable[[int], Function]) -> "Rule":
        """`new_model` makes another function of the same inputs, with so many outputs."""


class Rule(ABC):
    """An update rule that is bound to one function, with its state."""

    progress = 0.0
    """The share of the run that has passed."""

    @abstractmethod
    def learn(self, batch: Visits) -> None:
        """Learn from a batch of whole episodes."""

    def begin(self, n_lanes: int) -> None:  # noqa: B027
        """New episodes start in this many lanes."""

    def step(self, lanes: np.ndarray, now: Visits) -> None:
        """Learn from the step that has led to `now`."""
        raise NotImplementedError

    def arrays(self) -> dict[str, np.ndarray]:
        """Return the rule's state between episodes, without copying it."""
        return {}
