"""REINFORCE: make actions likelier by how much their return beat a baseline."""

from collections.abc import Callable
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from econ_baselines.classic.experience import Visits
from econ_baselines.classic.models import Function
from econ_baselines.classic.policies import Behaviour, Differentiable
from econ_baselines.classic.update import Rule, Update
from econ_baselines.optimizer import Method, Optimizer

CRITIC_STEPS = 3


class Reinforce(Update):
    """The REINFORCE policy gradient, with one gradient step for each batch of episodes.

    Steps with only one legal action are left out. It does not bootstrap at the time limit.

    It cannot learn after each step, so it needs `batch_size` or `num_episodes_between_training`.
    """

    batch_size: int | None = Field(default=500, ge=1)
    """Learn from batches of whole episodes, with at least this many steps."""
    baseline: Literal["none", "mean", "time", "value"] = "value"
    """What a return is compared with: 0, the batch's mean, its mean at that step, or a learned value."""
    normalize_advantages: bool = True
    """Scale a batch's advantages to a root mean square of 1."""
    beta_entropy: float = Field(default=0.0, ge=0)
    """The weight of the entropy bonus."""
    optimizer: Method = "adam"
    """Adam, or plain gradient ascent."""
    max_grad_norm: float | None = Field(default=None, gt=0)
    """The norm to which the gradient is clipped."""
    weight_decay: float = Field(default=0.0, ge=0)
    """Each update shrinks the weights by this times the learning rate."""

    @model_validator(mode="after")
    def _needs_episodes(self) -> Self:
        if not self.batched:
            raise ValueError(
                "REINFORCE cannot learn after each step, because a return needs the whole episode:"
                " give batch_size or num_episodes_between_training"
            )
        if self.baseline == "time" and (self.num_episodes_between_training or 1) < 2:
            raise ValueError(
                "the baseline 'time' compares episodes: it needs num_episodes_between_training of 2 or more"
            )
        return self

    def check(self, policy: Behaviour) -> None:
        if not isinstance(policy, Differentiable):
            raise ValueError(
                f"REINFORCE follows the gradient of the policy, and {type(policy).__name__} has none:"
                " use a softmax (categorical) or Gaussian policy"
            )

    def build(self, function: Function, policy: Behaviour, new_model: Callable[[int], Function]) -> Rule:
        assert isinstance(policy, Differentiable)
        return _Ascent(self, function, policy, new_model(1) if self.baseline == "value" else None)


class _Ascent(Rule):
    def __init__(
        self, settings: Reinforce, function: Function, policy: Differentiable, critic: Function | None
    ) -> None:
        self._settings, self._function, self._policy, self._critic = settings, function, policy, critic
        self._optimizer = Optimizer(settings.optimizer, len(function.weights))
        self._critic_optimizer = Optimizer("adam", len(critic.weights) if critic else 0)

    def learn(self, batch: Visits) -> None:
        settings, function = self._settings, self._function
        deciding = ~batch.ended & (batch.legal.sum(axis=2) > 1).any(axis=1)
        if not deciding.any():
            return
        returns, times = (column[deciding] for column in _returns(batch, settings.discount_factor))
        batch = batch.take(deciding)
        advantages = returns - self._baseline(batch.features, returns, times)
        if settings.normalize_advantages:
            advantages /= np.sqrt(np.mean(advantages**2)) + 1e-8

        outputs = function.outputs(batch.features).reshape(batch.legal.shape)
        likelihood, entropy = self._policy.slopes(outputs, batch.legal, batch.actions)
        slopes = advantages[:, None, None] * likelihood + settings.beta_entropy * entropy
        gradient = function.gradient(batch.features, slopes.reshape(len(slopes), -1)) / len(slopes)
        if settings.max_grad_norm and (norm := np.linalg.norm(gradient)) > settings.max_grad_norm:
            gradient *= settings.max_grad_norm / norm
        direction = self._optimizer.direction(gradient) - settings.weight_decay * function.weights
        function.weights += settings.step_size(function, self.progress) * direction

    def arrays(self) -> dict[str, np.ndarray]:
        arrays = self._optimizer.arrays("optimizer/")
        if self._critic:
            arrays |= {"critic/weights": self._critic.weights} | self._critic_optimizer.arrays("critic/")
        return arrays

    def _baseline(self, features: np.ndarray, returns: np.ndarray, times: np.ndarray) -> np.ndarray | float:
        if self._critic:
            mean, std = returns.mean(), returns.std() + 1e-8
            return mean + std * self._fit(self._critic, features, (returns - mean) / std)
        if self._settings.baseline == "time":
            return np.bincount(times, returns)[times] / np.bincount(times)[times]
        return returns.mean() if self._settings.baseline == "mean" else 0.0

    def _fit(self, critic: Function, features: np.ndarray, targets: np.ndarray) -> np.ndarray:
        """Returns the critic's guesses from before it saw the targets."""
        guesses = []
        for _ in range(CRITIC_STEPS):
            guesses.append(critic.outputs(features)[:, 0])
            slopes = self._settings.pull(targets - guesses[-1])[:, None] / len(targets)
            direction = self._critic_optimizer.direction(critic.gradient(features, slopes))
            critic.weights += self._settings.step_size(critic, self.progress) * direction
        return guesses[0]


def _returns(batch: Visits, discount: float) -> tuple[np.ndarray, np.ndarray]:
    """The discounted rewards that follow each visit, and its step within its episode."""
    rewards, ended = batch.rewards.tolist(), batch.ended.tolist()
    returns, rows = [0.0] * len(rewards), np.arange(len(rewards))
    for row in range(len(rewards) - 2, -1, -1):
        if not ended[row]:
            returns[row] = rewards[row + 1] + discount * returns[row + 1]
    starts = np.maximum.accumulate(rows * np.roll(batch.ended, 1))
    return np.array(returns), rows - starts
