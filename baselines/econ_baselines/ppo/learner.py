"""The learner behind `econ train ppo` and `mappo`."""

import warnings
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import torch

from econ_baselines.learner import nest, section
from econ_baselines.networks.learner import NetworkLearner
from econ_baselines.networks.trainer import Trainer
from econ_baselines.networks.weights import arrays
from econ_baselines.ppo._central_critic import compress
from econ_baselines.ppo.model import make_model
from econ_baselines.ppo.policy import PPOPolicy
from econ_baselines.ppo.recipe import PPORecipe
from econ_baselines.ppo.transfer import inherit
from econ_envs.core.economy import PLANNER


class PPOTrainer(Trainer):
    _make_model = staticmethod(make_model)
    _sums: Mapping[str, np.ndarray] = {}  # of the weights that are to be averaged, and their "count"

    def act(self, observation: Mapping[str, Any], epsilon: float | None, **more: Any) -> Any:
        model, rows = self.model, self.group.rows
        if not model.fused or self.frames.size > 1:
            return super().act(observation, epsilon, **more)
        flat, mask = rows(observation["flat"]), rows(observation["action_mask"])  # with no tensors to wrap
        central = model._central(len(mask), more.get("state"))
        actions = model.fused.decide(flat, mask, model.generator, model.rollout_buffer, **central)
        return torch.from_numpy(actions.reshape(self.batch.n_worlds, -1, *model.action_space.shape))

    def learn(self, progress: float, last: bool) -> dict[str, float]:
        """A planner waits for enough samples, or for the run's end."""
        buffer, own = self.model.rollout_buffer, self.recipe.planner
        if self.role != PLANNER:
            own = self.recipe._in_force(progress)
            buffer.gamma, buffer.gae_lambda = own.discount_factor, own.gae_lambda
            self.model.batch_size = own.batch_size
        elif not last and buffer.n_closed < own.n_steps * buffer.n_envs:
            return {}
        self.model.ent_coef = self.recipe._entropy_weight(self.role, progress)
        metrics = self._train(own.lr * self.recipe.lr_share(progress))
        if progress >= 1 - self.recipe.averaged_share:
            self._average(last)
        return metrics

    def state(self) -> dict[str, np.ndarray]:
        return super().state() | nest({"sums": self._sums})

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        super().load_state(state)
        self._sums = section(state, "sums")

    def _average(self, last: bool) -> None:
        new = arrays(self.weights()) | {"count": np.ones(1)}
        sums = {
            name: np.atleast_1d(self._sums.get(name, 0) + each.astype(float)) for name, each in new.items()
        }
        self._sums = {} if last else sums
        if last:
            self.model.policy.load_weights({name: sums[name] / sums["count"] for name in self.weights()})


class PPOLearner(NetworkLearner):
    recipe: PPORecipe
    _trainer = PPOTrainer

    def init_from(self, recipe: Any, state: Mapping[str, np.ndarray]) -> None:
        """The other run may be from another economy, and may have shared what this one does not."""
        parent = recipe.make_policy(state)
        if not isinstance(parent, PPOPolicy) or not self.inherit(parent, self.roles):
            raise ValueError(
                f"init_from: that {recipe.learner} run has no PPO network for {next(iter(self.trainers))}"
            )

    def inherit(self, parent: PPOPolicy, roles: Collection[str]) -> bool:
        """Take over the parent's weights for those roles. Returns whether it had any."""
        home, found = parent.make_batch(), False
        for name, trainer in self.trainers.items():
            role, ours = trainer.role, trainer.model.policy
            if role in roles and (model := parent.models.get(name, parent.models.get(role))):
                for key in "hidden", "map_encoder", "recurrent":
                    if (theirs := getattr(parent.recipe, key)) != getattr(self.recipe, key):
                        raise ValueError(
                            f"init_from: that run has {key}={theirs!r}, so this one needs it too"
                        )
                if ours.peaks != model.policy.peaks:
                    raise ValueError(f"init_from: the {role} needs that run's ordered_actions and peaks")
                inherit(ours, self.batch, model.policy, home, role)
                found = True
        return found

    def _round_steps(self) -> int:
        if not self.recipe._is_long(self.progress):
            return super()._round_steps()
        wanted, most = self.recipe._in_force(self.progress).n_steps, self.budget.fitting_steps
        if wanted > most:
            warnings.warn(
                f"long_horizon.n_steps={wanted} would not fit in memory, so it is {most}", stacklevel=2
            )
        return min(wanted, most)

    def _act(self, **more: Any) -> dict[str, Any]:
        if not self.recipe.central_critic:
            return super()._act()
        compress((state := self.batch.state()).reshape(-1))
        return super()._act(state=torch.as_tensor(state, device=self.recipe.device))
