"""Tianshou's PPO learns the one-step economy, with one network for all workers. It needs `tianshou`."""

from typing import Any

import numpy as np
import torch
from gymnasium.vector import AutoresetMode
from tianshou.algorithm import PPO
from tianshou.algorithm.modelfree.reinforce import DiscreteActorPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.trainer import OnPolicyTrainerParams
from tianshou.utils.net.common import MLP
from torch import nn

import econ_envs
from econ_baselines import score
from econ_baselines.rollout.observations import field_scales
from econ_envs.adapters import RoleVectorEnv

task = econ_envs.task("one_step_workers_v0")
WORLDS = 50
FIELDS = task.make_batch().fields("worker")
SCALES = field_scales(FIELDS, FIELDS[-1].slice.stop)  # to inputs of about 1


class Rows:
    """A `RoleVectorEnv` as the vector env that Tianshou's collector steps by `n_step`."""

    is_async = False

    def __init__(self, batch: econ_envs.Batch, role: str) -> None:
        self.env = RoleVectorEnv(batch, role, autoreset_mode=AutoresetMode.DISABLED)
        self.action_space = [self.env.single_action_space] * len(self)

    def __len__(self) -> int:
        return self.env.num_envs

    def reset(self, env_id: Any = slice(None)) -> tuple[Any, Any]:
        chosen = np.zeros(len(self), bool)
        chosen[env_id] = True
        seen, _ = self.env.reset(options={"reset_mask": chosen})
        return joined(seen)[env_id], np.full(chosen.sum(), {})

    def step(self, actions: np.ndarray, env_id: np.ndarray) -> tuple[Any, ...]:
        seen, *outcome, _ = self.env.step(actions)
        return joined(seen), *outcome, np.full(len(self), {})


def joined(seen: dict[str, np.ndarray]) -> np.ndarray:
    """The observation and then the mask, as one vector."""
    return np.concatenate([seen["flat"] * SCALES, seen["action_mask"]], axis=-1, dtype=np.float32)


class Network(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.inputs = inputs
        self.layers = MLP(
            input_dim=inputs,
            output_dim=outputs,
            hidden_sizes=[64, 64],
            activation=nn.Tanh,
            flatten_input=False,
        )

    def forward(self, seen: np.ndarray) -> Any:
        return self.layers(seen[..., : self.inputs])


class Actor(Network):
    def forward(self, seen: np.ndarray, **_: Any) -> Any:
        return super().forward(seen).masked_fill(torch.tensor(seen[..., self.inputs :] == 0), -1e9), None


def train(seed: int = 0, steps: int = task.budget // 2) -> econ_envs.Policy:
    torch.manual_seed(seed)
    np.random.seed(seed)
    rows = Rows(task.make_batch(WORLDS, seed), "worker")
    actor = Actor(len(SCALES), len(rows.env.batch.action_names("worker")))
    policy = DiscreteActorPolicy(actor=actor, action_space=rows.action_space[0])
    ppo = PPO(
        policy=policy,
        critic=Network(len(SCALES), 1),
        optim=AdamOptimizerFactory(lr=3e-3),
        return_scaling=True,
        ent_coef=0.03,
        max_batchsize=4096,
    )
    samples = 2 * len(rows)  # one episode
    if steps:
        ppo.run_training(
            OnPolicyTrainerParams(
                training_collector=Collector(ppo, rows, VectorReplayBuffer(samples, len(rows))),
                max_epochs=1,
                epoch_num_steps=steps * len(rows) // WORLDS,
                collection_step_num_env_steps=samples,
                batch_size=1000,
                update_step_num_repetitions=4,
                show_progress=False,
            )
        )
    return Workers(actor)


class Workers:
    """The actor's most likely actions, as an `econ_envs.Policy`."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor

    def act(self, observations: dict[str, Any]) -> dict[str, Any]:
        logits, _ = self.actor(joined(observations["worker"]))
        return {"worker": logits.argmax(-1).numpy()}


if __name__ == "__main__":
    print("Score:", score(train(), task.name, quick=True)["score"])
