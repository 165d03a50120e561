"""The learner behind `econ train dqn_dropout`: a DQN for each group of agents."""

from collections.abc import Mapping
from math import ceil
from typing import Any

import numpy as np
import torch

from econ_baselines.dqn.algorithm import make_dqn
from econ_baselines.dqn.recipe import DQNRecipe
from econ_baselines.networks.budget import step_bytes
from econ_baselines.networks.learner import NetworkLearner
from econ_baselines.networks.policy import NetworkPolicy
from econ_baselines.networks.trainer import Trainer

MAX_REPLAY_BYTES = 2**30


class GreedyPolicy(NetworkPolicy):
    """Takes the legal action with the highest Q-value, with no dropout."""

    _make_model: Any = staticmethod(make_dqn)

    @torch.no_grad()
    def _choose(self, name: str, viewer: str, rows: dict[str, np.ndarray]) -> np.ndarray:
        network, (observation, mask) = self.models[name].policy.q_net, self._tensors(name, viewer, rows)
        return network.best(network.run(network.features_extractor.prepare(observation))[1], mask).numpy()


class DQNTrainer(Trainer):
    _make_model: Any = staticmethod(make_dqn)

    def learn(self, progress: float, last: bool) -> dict[str, float]:
        """Replay `num_epochs` samples for each decision made since the last update."""
        model, recipe = self.model, self.recipe
        if not model.rollout_buffer.n_closed:
            return {}
        steps, model.num_timesteps = ceil(recipe.num_epochs * model.num_timesteps / recipe.batch_size), 0
        return self._train(recipe.lr * recipe.lr_share(progress), steps, recipe.batch_size)

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | {"counts": np.array([self.model.num_timesteps, self.model._n_updates])}

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        super().load_state(state)
        self.model.num_timesteps, self.model._n_updates = state["counts"].tolist()


class DQNLearner(NetworkLearner):
    _trainer = DQNTrainer
    recipe: DQNRecipe

    def __init__(self, recipe: DQNRecipe) -> None:
        super().__init__(recipe)
        batch = self.batch
        one_each = sum(step_bytes(batch, t.role) / batch.n_slots(t.role) for t in self.trainers.values())
        if (size := recipe.buffer_size * recipe.stack_size * one_each) > MAX_REPLAY_BYTES:
            raise ValueError(
                f"the replay buffers would take {size / 2**30:.1f} GiB, over the limit of "
                f"{MAX_REPLAY_BYTES >> 30} GiB: lower buffer_size or stack_size, or use compact observations"
            )

    def update(self) -> dict[str, float]:
        """Logs the keep probability of the round's last step."""
        return super().update() | {"keep_probability": self._keep_probability}

    def _act(self, **more: Any) -> dict[str, Any]:
        self._keep_probability = self.recipe.keep_probability(self.steps)
        for trainer in self.trainers.values():
            trainer.model.keep_probability = self._keep_probability
        return super()._act()
