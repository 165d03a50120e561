"""The learner behind `econ train dqn_dropout`: PPO's rounds and teams, around a DQN for each role."""

from collections.abc import Mapping
from math import ceil
from typing import Any

import numpy as np
from stable_baselines3.common.utils import ConstantSchedule
from torch import Tensor

from econ_baselines.sb3.budget import step_bytes
from econ_baselines.sb3.dqn import DropoutDQN, make_dqn
from econ_baselines.sb3.dqn_recipe import DQNRecipe
from econ_baselines.sb3.learner import PPOLearner
from econ_baselines.sb3.policy import Policy
from econ_baselines.sb3.team import Team

MAX_REPLAY_BYTES = 2**30


class GreedyPolicy(Policy):
    """Takes the legal action with the highest Q-value, with no dropout."""

    _make_model: Any = staticmethod(make_dqn)

    def _pick(self, role: str, inputs: Mapping[str, Tensor], mask: Tensor) -> Tensor:
        network: Any = self._models[role].policy.q_net
        return network.best(network.run(inputs)[1], mask)


class DQNTeam(Team):
    _make_model: Any = staticmethod(make_dqn)
    model: DropoutDQN  # type: ignore[assignment]

    def learn(self, progress: float, last: bool) -> dict[str, float]:
        """Replay `num_epochs` samples for each decision made since the last update."""
        model, recipe = self.model, self.recipe
        if not model.rollout_buffer.n_closed:
            return {}
        model.lr_schedule = ConstantSchedule(recipe.lr * recipe.lr_share(progress))
        model.logger.name_to_value.clear()
        model.train(ceil(recipe.num_epochs * model.num_timesteps / recipe.batch_size), recipe.batch_size)
        model.num_timesteps = 0
        return {name.removeprefix("train/"): value for name, value in model.logger.name_to_value.items()}

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | {"counts": np.array([self.model.num_timesteps, self.model._n_updates])}

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        super().load_state(state)
        self.model.num_timesteps, self.model._n_updates = state["counts"].tolist()


class DQNLearner(PPOLearner):
    _team = DQNTeam
    recipe: DQNRecipe  # type: ignore[assignment]
    teams: dict[str, DQNTeam]  # type: ignore[assignment]

    def __init__(self, recipe: DQNRecipe) -> None:
        super().__init__(recipe)  # type: ignore[arg-type]
        batch = self.batch
        one_each = sum(step_bytes(batch, role) / batch.n_slots(role) for role in batch.roles)
        if (size := recipe.buffer_size * recipe.stack_size * one_each) > MAX_REPLAY_BYTES:
            raise ValueError(
                f"the replay buffers would take {size / 2**30:.1f} GiB, over the limit of "
                f"{MAX_REPLAY_BYTES >> 30} GiB: lower buffer_size or stack_size, or use compact observations"
            )

    def update(self) -> dict[str, float]:
        """Logs the keep probability of the round's last step."""
        return super().update() | {"keep_probability": self._keep_probability}

    def _step(self) -> None:
        self._keep_probability = self.recipe.keep_probability(self.steps)
        for team in self.teams.values():
            team.model.keep_probability = self._keep_probability
        super()._step()
