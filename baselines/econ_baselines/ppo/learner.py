"""The learner behind `econ train ppo` and `mappo`, and the policy that it trains."""

from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.logger import Logger
from torch import Tensor

from econ_baselines.networks.encoder import encoder_arguments, encoder_settings
from econ_baselines.networks.heads import MaskedCategorical, discourage_orders
from econ_baselines.networks.learner import NetworkLearner
from econ_baselines.networks.policy import NetworkPolicy
from econ_baselines.networks.seeding import seeded
from econ_baselines.networks.trainer import Trainer
from econ_baselines.ppo.algorithm import FastPPO
from econ_baselines.ppo.fused import Fused, can_fuse
from econ_baselines.ppo.network import Network
from econ_baselines.ppo.recipe import PPORecipe
from econ_baselines.ppo.transfer import inherit
from econ_baselines.sb3.vec_env import role_env
from econ_envs import Batch
from econ_envs.core.economy import PLANNER


def make_model(
    recipe: PPORecipe, batch: Batch, role: str, device: str = "cpu", slot: int | None = None
) -> FastPPO:
    """The untrained model of a role, or of one of its slots."""
    own, env = recipe.for_role(role), role_env(recipe, batch, role)
    network = encoder_arguments(encoder_settings(recipe, batch, role), batch, role) | {
        "peaks": own.peaks if own.ordered_actions else 0,
        "memory_size": recipe.hidden[-1] if recipe.recurrent else 0,
        "state_size": batch.state_size if recipe.central_critic else 0,
    }
    with seeded(recipe, role if slot is None else f"{role}_{slot}"):
        model = FastPPO(Network, env, **recipe.sb3_arguments(own), policy_kwargs=network, device=device)
    model.set_logger(Logger(None, []))
    model.huber, model.every_step = recipe.loss_type == "huber", role != PLANNER
    model.bfloat16 = _has_bfloat16(device) if recipe.precision == "auto" else recipe.precision == "bfloat16"
    if recipe._may_fuse() and can_fuse(model.policy):
        model.fused, model.bfloat16 = Fused(model.policy), False
    if not own.ordered_actions:
        discourage_orders(model.policy, batch.action_names(role))
    return model


class PPOPolicy(NetworkPolicy):
    """Draws legal actions from what it learned."""

    _make_model = staticmethod(make_model)

    def sb3_model(self, role: str | None = None) -> FastPPO:
        if self.recipe.recurrent or self.recipe.central_critic:
            raise ValueError(
                "MaskablePPO has no place for a memory or a central critic: use the policy's act"
            )
        return super().sb3_model(role)

    def _pick(self, name: str, observation: dict[str, Tensor], mask: Tensor) -> Tensor:
        model, network = self.models[name], self.models[name].policy
        if not len(rows := network.stepping(observation, mask, model.every_step)):
            return torch.zeros((len(mask), len(network.head_sizes)), dtype=torch.int64)
        inputs = observation | network.features_extractor.prepare(observation)
        if model.fused:
            return model.fused.choose(inputs["flat"], mask, self._generator)["action"]
        distribution, _, memory = network.unroll(inputs, mask)
        if network.memory_size:
            observation["memory"][rows] = memory[rows]
        return self._draw(self.groups[name].role, distribution)

    def _draw(self, role: str, distribution: MaskedCategorical) -> Tensor:
        return distribution.sample(self._generator)[0]


class PPOTrainer(Trainer):
    _make_model = staticmethod(make_model)

    def learn(self, progress: float, last: bool) -> dict[str, float]:
        """A planner waits for enough samples, or for the run's end."""
        buffer, own = self.model.rollout_buffer, self.recipe.for_role(self.role)
        if self.role == PLANNER and not last and buffer.n_closed < own.n_steps * buffer.n_envs:
            return {}
        self.model.ent_coef = own.beta_entropy * self.recipe.entropy_share(progress)
        return self._train(own.lr * self.recipe.lr_share(progress))


class PPOLearner(NetworkLearner):
    recipe: PPORecipe
    _trainer = PPOTrainer

    def init_from(self, recipe: Any, state: Mapping[str, np.ndarray]) -> None:
        """The other run may be from another economy, and may have shared what this one does not."""
        parent = recipe.make_policy(state)
        if not isinstance(parent, PPOPolicy) or not self.inherit(parent, self.roles):
            raise ValueError(
                f"init_from: that {recipe.learner} run has no PPO network for {next(iter(self.teams))}"
            )

    def inherit(self, parent: PPOPolicy, roles: Collection[str]) -> bool:
        """Take over the parent's weights for those roles. Returns whether it had any."""
        home, found = parent.make_batch(), False
        for name, trainer in self.teams.items():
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

    def _act(self, **more: Any) -> dict[str, Any]:
        if not self.recipe.central_critic:
            return super()._act()
        state = torch.as_tensor(self.batch.state(), device=self.recipe.device)
        return super()._act(state=state.abs().log1p_().copysign_(state))  # coins and counts have any size


def _has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
