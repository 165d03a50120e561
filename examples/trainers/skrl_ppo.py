"""skrl's PPO learns the one-step economy, with one network for all workers. It needs `skrl`."""

from typing import Any

import torch
from gymnasium.vector import AutoresetMode
from skrl.agents.torch.ppo import PPO, PPO_CFG
from skrl.envs.wrappers.torch import wrap_env
from skrl.memories.torch import RandomMemory
from skrl.models.torch import CategoricalMixin, DeterministicMixin, Model
from skrl.trainers.torch import SequentialTrainer
from skrl.utils import set_seed
from skrl.utils.spaces.torch import unflatten_tensorized_space
from torch import nn

import econ_envs
from econ_baselines import score
from econ_baselines.rollout.observations import field_scales
from econ_envs.adapters import RoleVectorEnv

task = econ_envs.task("one_step_workers_v0")
WORLDS = 100
FIELDS = task.make_batch().fields("worker")
SCALES = torch.tensor(field_scales(FIELDS, FIELDS[-1].slice.stop)).float()  # to inputs of about 1


class Network(Model):
    def __init__(self, env: Any, outputs: int) -> None:
        Model.__init__(
            self, observation_space=env.observation_space, action_space=env.action_space, device="cpu"
        )
        inputs = env.observation_space["flat"].shape[0]
        self.layers = nn.Sequential(
            nn.Linear(inputs, 64), nn.Tanh(), nn.Linear(64, 64), nn.Tanh(), nn.Linear(64, outputs)
        )

    def compute(self, inputs: dict[str, torch.Tensor], role: str = "") -> tuple[torch.Tensor, dict]:
        return self.output(unflatten_tensorized_space(self.observation_space, inputs["observations"])), {}


class Actor(CategoricalMixin, Network):
    def __init__(self, env: Any) -> None:
        Network.__init__(self, env, env.action_space.n)
        CategoricalMixin.__init__(self)

    def output(self, seen: dict[str, torch.Tensor]) -> torch.Tensor:
        return self.layers(seen["flat"] * SCALES).masked_fill(seen["action_mask"] == 0, -1e9)


class Critic(DeterministicMixin, Network):
    def __init__(self, env: Any) -> None:
        Network.__init__(self, env, 1)
        DeterministicMixin.__init__(self)

    def output(self, seen: dict[str, torch.Tensor]) -> torch.Tensor:
        return self.layers(seen["flat"] * SCALES)


def train(seed: int = 0, steps: int = task.budget) -> econ_envs.Policy:
    set_seed(seed)
    workers = RoleVectorEnv(task.make_batch(WORLDS, seed), "worker", autoreset_mode=AutoresetMode.SAME_STEP)
    env = wrap_env(workers, "gymnasium", verbose=False)
    actor = Actor(env)
    settings = PPO_CFG(
        rollouts=2,
        learning_epochs=2,
        learning_rate=3e-3,
        value_clip=0,
        entropy_loss_scale=0.03,
        rewards_shaper=lambda rewards, *_: rewards / 20,
    )
    settings.experiment.write_interval = settings.experiment.checkpoint_interval = 0
    agent = PPO(
        models={"policy": actor, "value": Critic(env)},
        memory=RandomMemory(memory_size=settings.rollouts, num_envs=env.num_envs, device="cpu"),
        observation_space=env.observation_space,
        action_space=env.action_space,
        device="cpu",
        cfg=settings,
    )
    training = {"timesteps": steps // WORLDS, "headless": True, "close_environment_at_exit": False}
    SequentialTrainer(env=env, agents=agent, cfg=training).train()
    return Workers(actor)


class Workers:
    """The actor's most likely actions, as an `econ_envs.Policy`."""

    def __init__(self, actor: Actor) -> None:
        self.actor = actor

    def act(self, observations: dict[str, Any]) -> dict[str, Any]:
        seen = {name: torch.tensor(array) for name, array in observations["worker"].items()}
        return {"worker": self.actor.output(seen).argmax(-1).numpy()}


if __name__ == "__main__":
    print("Score:", score(train(), task.name, quick=True)["score"])
