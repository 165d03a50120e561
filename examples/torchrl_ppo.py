"""TorchRL's PPO loss on a batch learns the one-step economy. It needs `torchrl`."""

import torch
from tensordict.nn import TensorDictModule
from torchrl.envs import ExplorationType
from torchrl.modules import MLP, MaskedCategorical, ProbabilisticActor
from torchrl.objectives import ClipPPOLoss

import econ_envs
from econ_baselines import score
from econ_baselines.torchrl import ActorPolicy, TorchRLEnv

task = econ_envs.task("one_step_workers_v0")
WORLDS = 100


def train(seed: int = 0, steps: int = task.budget) -> econ_envs.Policy:
    torch.manual_seed(seed)
    env = TorchRLEnv(task.make_batch(WORLDS, seed), task.roles)

    def network(key: str, size: int) -> TensorDictModule:
        layers = MLP(env.observation_spec["worker", "observation"].shape[-1], size, num_cells=[64, 64])
        return TensorDictModule(layers, [("worker", "observation")], [("worker", key)])

    actor = ProbabilisticActor(
        network("logits", env.full_action_spec[env.action_key].n),
        in_keys={"logits": ("worker", "logits"), "mask": ("worker", "action_mask")},
        out_keys=[env.action_key],
        distribution_class=MaskedCategorical,
        default_interaction_type=ExplorationType.RANDOM,
        return_log_prob=True,
    )
    loss = ClipPPOLoss(
        actor,
        network("value", 1),
        entropy_coeff=0.03,
        normalize_advantage=True,
        normalize_advantage_exclude_dims=(-2,),
    )
    loss.set_keys(**{key: ("worker", key) for key in ("action", "reward", "done", "terminated", "value")})
    optimizer = torch.optim.Adam(loss.parameters(), 3e-3)
    for _ in range(steps // (WORLDS * env.batch.max_cycles)):
        with torch.no_grad():
            episodes = env.rollout(env.batch.max_cycles, actor)
            episodes["next", "worker", "reward"] /= 20  # to a size that the critic learns quickly
            samples = loss.value_estimator(episodes).reshape(-1)
        for rows in torch.randperm(len(samples)).chunk(2) * 2:
            losses = loss(samples[rows])
            optimizer.zero_grad()
            (losses["loss_objective"] + losses["loss_critic"] + losses["loss_entropy"]).backward()
            optimizer.step()
    return ActorPolicy(actor, env, deterministic=True)


if __name__ == "__main__":
    print("Score:", score(train(), task.name, quick=True)["score"])
