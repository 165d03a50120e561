"""Policies: from a model's outputs, (rows, heads, width), to legal actions, (rows, heads)."""

from abc import abstractmethod

import numpy as np
from numpy.random import Generator
from pydantic import Field

from econ_envs.core.settings import Settings

LOG_STD_RANGE = (-5.0, 2.0)


class Behaviour(Settings):
    @abstractmethod
    def choose(self, outputs: np.ndarray, legal: np.ndarray, rng: Generator, steps: int | None) -> np.ndarray:
        """Choose each row's action. `steps` is how long the agent has trained, or None outside training."""


class Differentiable(Behaviour):
    @abstractmethod
    def slopes(
        self, outputs: np.ndarray, legal: np.ndarray, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The derivatives by the outputs of the actions' log-probability, and of the entropy."""


class Random(Behaviour):
    """A policy that picks any legal action with equal probability."""

    def choose(self, outputs: np.ndarray, legal: np.ndarray, rng: Generator, steps: int | None) -> np.ndarray:
        return _draw(legal, rng)


class _Epsilon(Settings):
    initial_epsilon: float = Field(default=1.0, ge=0, le=1)
    """Epsilon, the probability of a random legal action, at the start of training."""
    e_greedy_value: float = Field(default=0.05, ge=0, le=1)
    """The value to which epsilon falls linearly."""
    epsilon_steps: int = Field(default=10_000, ge=1)
    """The environment steps over which epsilon falls."""
    evaluation_epsilon: float = Field(default=0.0, ge=0, le=1)
    """Epsilon outside training."""


class EpsilonGreedy(_Epsilon, Behaviour):
    """A policy that takes the best legal action or, with probability epsilon, a random one."""

    def epsilon(self, steps: int | None) -> float:
        if steps is None:
            return self.evaluation_epsilon
        floor = self.e_greedy_value
        return floor + max(0, self.initial_epsilon - floor) * max(0, 1 - steps / self.epsilon_steps)

    def choose(self, outputs: np.ndarray, legal: np.ndarray, rng: Generator, steps: int | None) -> np.ndarray:
        values = np.where(legal, outputs, -np.inf)
        exploring = rng.random((*legal.shape[:2], 1)) < self.epsilon(steps)
        return _draw(np.where(exploring, legal, values == values.max(axis=2, keepdims=True)), rng)


class Softmax(Differentiable):
    """A policy that samples legal actions in proportion to `exp(output / temperature)`."""

    temperature: float = Field(default=1.0, ge=1e-6)
    """The softmax temperature. A higher one makes the probabilities more equal."""

    def choose(self, outputs: np.ndarray, legal: np.ndarray, rng: Generator, steps: int | None) -> np.ndarray:
        return _draw(np.exp(self._logits(outputs, legal)), rng)

    def slopes(
        self, outputs: np.ndarray, legal: np.ndarray, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        logits = self._logits(outputs, legal)
        chances = np.exp(logits)
        chances /= chances.sum(axis=2, keepdims=True)
        weighted = chances * np.where(legal, logits, 0)
        entropy = chances * weighted.sum(axis=2, keepdims=True) - weighted
        return (one_hot(actions, legal.shape[2]) - chances) / self.temperature, entropy / self.temperature

    def _logits(self, outputs: np.ndarray, legal: np.ndarray) -> np.ndarray:
        values = np.where(legal, outputs, -np.inf)
        return (values - values.max(axis=2, keepdims=True)) / self.temperature


class Gaussian(Differentiable):
    """A Gaussian policy for `Box` actions, with a learned mean and standard deviation.

    Actions are clipped to their space. Outside training it takes the mean.
    """

    initial_std: float = Field(default=0.5, gt=0)
    """The standard deviation at the start, in halves of the action's range."""

    def choose(self, outputs: np.ndarray, legal: np.ndarray, rng: Generator, steps: int | None) -> np.ndarray:
        means = outputs[..., 0]
        return means if steps is None else rng.normal(means, self._std(outputs))

    def slopes(
        self, outputs: np.ndarray, legal: np.ndarray, actions: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        std = self._std(outputs)
        noise, free = (
            (actions - outputs[..., 0]) / std,
            outputs[..., 1] == outputs[..., 1].clip(*LOG_STD_RANGE),
        )
        return np.stack([noise / std, (noise**2 - 1) * free], 2), np.stack([np.zeros_like(std), free], 2)

    def _std(self, outputs: np.ndarray) -> np.ndarray:
        return self.initial_std * np.exp(outputs[..., 1].clip(*LOG_STD_RANGE))


def one_hot(actions: np.ndarray, width: int) -> np.ndarray:
    return actions[..., None] == np.arange(width)


def _draw(odds: np.ndarray, rng: Generator) -> np.ndarray:
    totals = odds.cumsum(axis=2)
    return (totals > rng.random((*odds.shape[:2], 1)) * totals[..., -1:]).argmax(axis=2)
