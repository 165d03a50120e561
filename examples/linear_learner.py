"""A learner from outside the package: a linear softmax policy, trained by REINFORCE."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from econ_baselines.learner import nest, section
from econ_baselines.rollout.learner import BatchLearner
from econ_baselines.rollout.policy import TrainedPolicy
from econ_baselines.rollout.recipe import RolloutRecipe

State = Mapping[str, np.ndarray]


def features(flat: np.ndarray) -> np.ndarray:
    return np.concatenate([np.tanh(flat), np.ones_like(flat[..., :1])], axis=-1)


def draw(weights: np.ndarray, seen: Mapping[str, Any], random: np.random.Generator) -> tuple[Any, Any]:
    """The actions, and the gradients of their log-probabilities with respect to the logits."""
    logits = np.where(seen["action_mask"], features(seen["flat"]) @ weights, -1e9)
    odds = np.exp(logits - logits.max(axis=-1, keepdims=True))
    actions = (logits + random.gumbel(size=logits.shape)).argmax(axis=-1)
    return actions, np.eye(logits.shape[-1])[actions] - odds / odds.sum(axis=-1, keepdims=True)


class LinearRecipe(RolloutRecipe):
    """Its fields are keys for recipe files and for `--set`."""

    learner: str = "linear_learner:LinearRecipe"
    lr: float = 0.5

    @classmethod
    def defaults_for(cls, scenario: str) -> dict[str, Any]:
        return {"env": {"observation": "compact"}}

    def make_learner(self) -> "LinearLearner":
        return LinearLearner(self)

    def make_policy(self, state: State) -> "LinearPolicy":
        return LinearPolicy(self, state)


class LinearLearner(BatchLearner):
    """The base class has the worlds, their resets, the curriculum and the partners."""

    def __init__(self, recipe: LinearRecipe) -> None:
        super().__init__(recipe)
        self.lr, self.weights = recipe.lr, {}
        for role in self.roles:
            seen = self.observations[role]
            self.weights[role] = np.zeros((seen["flat"].shape[-1] + 1, seen["action_mask"].shape[-1]))

    def collect(self) -> None:
        super().collect()
        random = np.random.default_rng([self.recipe.seed, self.steps])  # so that a resumed run repeats
        self.samples: dict[str, list[Any]] = {role: [] for role in self.roles}
        for _ in range(16):
            seen = {role: features(self.observations[role]["flat"]) for role in self.roles}
            drawn = {role: draw(self.weights[role], self.observations[role], random) for role in self.roles}
            step = self.step({role: actions for role, (actions, _) in drawn.items()})
            for role, (_, gradients) in drawn.items():
                self.samples[role].append((seen[role], gradients, step.rewards[role], step.ended[role]))

    def update(self) -> dict[str, float]:
        for role, samples in self.samples.items():
            seen, gradients, returns, ended = map(np.array, zip(*samples, strict=True))
            for time in reversed(range(len(returns) - 1)):
                returns[time] += 0.8 * returns[time + 1] * ~ended[time]
            advantages = (returns - returns.mean(axis=1, keepdims=True)) / (returns.std() + 1e-8)
            gradient = np.einsum("twsi,twsa,tws->ia", seen, gradients, advantages, optimize=True)
            self.weights[role] += self.lr * gradient / returns.size
        return super().update()

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | nest({"weights": self.weights})

    def load_state(self, state: State) -> None:
        super().load_state(state)
        self.weights = {role: array.copy() for role, array in section(state, "weights").items()}


class LinearPolicy(TrainedPolicy):
    def __init__(self, recipe: LinearRecipe, state: State) -> None:
        super().__init__(recipe, state)
        self.weights = section(state, "weights")
        self.seed(0)

    def seed(self, seed: int) -> None:
        super().seed(seed)
        self.random = np.random.default_rng(seed)

    def _choose(self, name: str, viewer: str, rows: State) -> np.ndarray:
        return draw(self.weights[name], rows, self.random)[0]
