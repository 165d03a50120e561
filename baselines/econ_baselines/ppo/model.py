"""Builds the torch model that a PPO recipe describes."""

import torch
from stable_baselines3.common.logger import Logger

from econ_baselines.networks.encoder import encoder_arguments, encoder_settings
from econ_baselines.networks.heads import discourage_orders
from econ_baselines.networks.seeding import seeded
from econ_baselines.ppo.algorithm import FastPPO
from econ_baselines.ppo.fused import Fused, can_fuse
from econ_baselines.ppo.network import Network
from econ_baselines.ppo.recipe import PPORecipe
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
        model.fused, model.bfloat16 = Fused(model.policy, recipe.threads), False
    if not own.ordered_actions:
        discourage_orders(model.policy, batch.action_names(role))
    return model


def _has_bfloat16(device: str) -> bool:
    if device == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return bool(torch.cpu.get_capabilities().get("avx512_bf16"))
