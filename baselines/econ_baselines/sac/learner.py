"""The learner behind `econ train sac_planner`: stock SAC on the planner's view of the one-step economy."""

from collections.abc import Mapping
from math import ceil
from typing import Any

import numpy as np
import torch
from stable_baselines3 import SAC
from stable_baselines3.common.buffers import ReplayBuffer
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.type_aliases import ReplayBufferSamples
from stable_baselines3.common.utils import ConstantSchedule

from econ_baselines.learner import HEADLINES, Learner, nest, section
from econ_baselines.networks.seeding import drawing_from
from econ_baselines.networks.weights import arrays, load_moments, moments, tensors
from econ_baselines.sac.recipe import SACRecipe
from econ_baselines.schedule import SchedulePolicy
from econ_envs.core.economy import PLANNER
from econ_envs.core.settings import unknown
from econ_envs.one_step_economy_v0 import PlannerEnv, planner_env

_COLUMNS = ("observations", "next_observations", "actions", "rewards", "dones")


class StandardRewards(ReplayBuffer):
    """A replay buffer that standardises rewards, so that one `sac_alpha` suits every welfare function.

    Every episode is one step long, so the best action stays the best. Samples are drawn by torch's generator.
    """

    def sample(self, batch_size: int, env: Any = None) -> ReplayBufferSamples:
        samples = self._get_samples(torch.randint(self.size(), (batch_size,)).numpy())
        held = self.rewards[: self.size()]
        return samples._replace(rewards=(samples.rewards - held.mean()) / (held.std() + 1e-6))


class SACPolicy(SchedulePolicy):
    """The schedule at the centre of the actor's distribution."""

    def __init__(self, recipe: SACRecipe, state: Mapping[str, np.ndarray]) -> None:
        env = planner_env(**recipe.env)
        with drawing_from(torch.Generator()):
            self._model = _make_model(recipe, env)
        _load_weights(self._model, state)
        action, _ = self._model.predict(env.reset()[0], deterministic=True)
        super().__init__(recipe, env.rates(action))

    def sb3_model(self, role: str | None = None) -> SAC:
        """The planner's SAC, for `predict` and `save`."""
        if role not in (None, PLANNER):
            raise ValueError(f"the policy was not trained for it: {unknown('role', role, [PLANNER])}")
        return self._model


class SACLearner(Learner):
    def __init__(self, recipe: SACRecipe) -> None:
        torch.set_num_threads(recipe.threads)
        self.recipe, self.env = recipe, planner_env(**recipe.env)
        self.generator = torch.Generator().manual_seed(recipe.seed)
        with drawing_from(self.generator):
            self.model = _make_model(recipe, self.env)
        recipe.make_policy(self._weights())  # refuses settings that could not be evaluated
        self.steps = self.episodes = 0
        self.total_steps = min(recipe.total_steps, recipe.term_cond_max_episodes or recipe.total_steps)
        self._outcomes: list[dict[str, Any]] = []  # of the round's episodes

    def collect(self) -> None:
        recipe, env, buffer = self.recipe, self.env, self.model.replay_buffer
        count = min(recipe.num_episodes_between_training or recipe.n_worlds, self.total_steps - self.steps)
        with drawing_from(self.generator):
            actions, _ = self.model.predict(np.tile(env.reset()[0], (count, 1)))
        self._outcomes = []
        for action in actions:
            before, _ = env.reset()
            after, reward, ended, _, outcome = env.step(action)
            buffer.add(before, after, action, np.array([reward]), np.array([ended]), [{}])  # type: ignore[union-attr]
            self._outcomes.append(outcome | {f"reward/{PLANNER}": reward})
        self.steps = self.episodes = self.steps + count

    def update(self) -> dict[str, float]:
        recipe, model, count = self.recipe, self.model, len(self._outcomes)
        names = [name for name in self._outcomes[0] if name.startswith((*HEADLINES, "reward/"))]
        metrics = {name: float(np.mean([outcome[name] for outcome in self._outcomes])) for name in names}
        if self.steps < min(recipe.learning_starts, self.total_steps // 4):
            return metrics
        progress = (self.steps - count) / self.total_steps
        model.lr_schedule = ConstantSchedule(recipe.lr * min(1, 2 * (1 - progress)))
        with drawing_from(self.generator):
            model.train(ceil(recipe.num_epochs * count / recipe.batch_size), recipe.batch_size)
        logged = model.logger.name_to_value
        for name in "actor_loss", "critic_loss", "ent_coef", "learning_rate":
            metrics[f"{name}/{PLANNER}"] = float(logged[f"train/{name}"])
        return metrics

    def state(self) -> dict[str, np.ndarray]:
        buffer: Any = self.model.replay_buffer
        adam = {f"adam/{name}": moments(optimizer) for name, optimizer in self._optimizers().items()}
        replay = {name: getattr(buffer, name)[: buffer.size()] for name in _COLUMNS}
        play = {"steps": np.array([self.steps]), "random": self.generator.get_state()}
        return self._weights() | arrays(nest(adam | {"replay": replay, "play": play}))

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        _load_weights(self.model, state)
        for name, optimizer in self._optimizers().items():
            load_moments(optimizer, section(state, f"adam/{name}"))
        self.steps = self.episodes = state["play/steps"].item()
        self.generator.set_state(torch.tensor(state["play/random"]))
        buffer: Any = self.model.replay_buffer
        buffer.pos, buffer.full = self.steps % buffer.buffer_size, self.steps >= buffer.buffer_size
        for name, column in section(state, "replay").items():
            getattr(buffer, name)[: len(column)] = column

    def _weights(self) -> dict[str, np.ndarray]:
        return arrays(nest({"weights": self.model.policy.state_dict()}))

    def _optimizers(self) -> dict[str, torch.optim.Optimizer]:
        return {"actor": self.model.actor.optimizer, "critic": self.model.critic.optimizer}


def _make_model(recipe: SACRecipe, env: PlannerEnv) -> SAC:
    model = SAC(
        "MlpPolicy",
        env,
        learning_rate=recipe.lr,
        buffer_size=recipe.buffer_size,
        batch_size=recipe.batch_size,
        ent_coef=recipe.sac_alpha,
        replay_buffer_class=StandardRewards,
        policy_kwargs={"net_arch": list(recipe.hidden), "optimizer_kwargs": {"fused": True}},
        device="cpu",
    )
    model.set_logger(Logger(None, []))
    return model


def _load_weights(model: SAC, state: Mapping[str, np.ndarray]) -> None:
    try:
        model.policy.load_state_dict(tensors(section(state, "weights")))
    except RuntimeError:
        raise ValueError("the stored weights do not fit the network that the recipe describes") from None
