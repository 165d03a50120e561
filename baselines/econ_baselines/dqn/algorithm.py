"""SB3's DQN with masks in acting and in targets, and with exploration by dropout."""

import warnings
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from stable_baselines3 import DQN
from stable_baselines3.common.logger import Logger
from torch import Tensor
from torch.nn import functional

from econ_baselines.dqn.network import QPolicy
from econ_baselines.dqn.recipe import DQNRecipe
from econ_baselines.networks.buffer import DecisionReplay
from econ_baselines.networks.encoder import encoder_arguments, encoder_settings
from econ_baselines.networks.heads import MaskedCategorical, discourage_orders
from econ_baselines.networks.seeding import seeded
from econ_baselines.sb3.vec_env import role_env
from econ_envs import Batch


class DropoutDQN(DQN):
    """Masked DQN that learns only from decisions. An episode's end is final, also at the time limit.

    Dropout acts only in `decide`. In the update, its noise would swamp the differences between actions.
    """

    policy: QPolicy
    rollout_buffer: DecisionReplay
    """The replay buffer, under the name by which a `Trainer` knows it."""

    bfloat16 = False
    huber = True
    keep_probability = 1.0
    epsilon: float | None = None
    """The chance of a random action in e-greedy exploration, or None to be greedy."""

    def _setup_model(self) -> None:
        self.rollout_buffer = DecisionReplay(
            1, self.observation_space, self.action_space, self.device, n_envs=self.n_envs
        )
        self.replay_buffer = self.rollout_buffer  # type: ignore[assignment]
        super()._setup_model()
        self.generator = torch.Generator(self.device).manual_seed(
            int(torch.randint(2**62, (), generator=None))
        )

    def _excluded_save_params(self) -> list[str]:
        return [*super()._excluded_save_params(), "generator"]

    @torch.no_grad()
    def decide(self, observation: Tensor | Mapping[str, Tensor], mask: Tensor) -> Tensor:
        """Actions for all rows, as (rows, heads). The decisions among them go into the buffer."""
        network, rows = self.policy.q_net, self.policy.deciding(mask)
        if not len(rows):
            return torch.zeros((len(mask), len(network.head_sizes)), dtype=torch.int64, device=self.device)
        inputs = network.features_extractor.prepare(observation)
        _, scores = network.run(inputs, self.keep_probability, self.generator)
        actions = network.best(scores, mask)
        if self.epsilon is not None:
            random, _ = MaskedCategorical(torch.zeros_like(scores), mask, network.head_sizes).sample(
                self.generator
            )
            exploring = torch.rand(actions.shape, generator=self.generator, device=self.device) < self.epsilon
            actions = torch.where(exploring, random, actions)
        self.rollout_buffer.record(rows, inputs | {"mask": mask, "action": actions})
        self.num_timesteps += len(rows)
        return actions

    @torch.no_grad()
    def targets(self, indices: np.ndarray) -> Tensor:
        """Each decision's reward, plus the discounted value of the best legal action at the agent's next."""
        rewards, going_on, after = self.rollout_buffer.outcomes(indices)
        if not going_on.any():
            return rewards
        network = self.policy.q_net_target
        value, scores = network.run(after)
        best = network.q_values(value, scores, network.best(scores, after["mask"]))
        return rewards + self.gamma * best * going_on

    def train(self, gradient_steps: int, batch_size: int = 100) -> None:
        network, optimizer, buffer = self.policy.q_net, self.policy.optimizer, self.rollout_buffer
        buffer.keep_latest(self.buffer_size)
        if not len(closed := buffer.closed()) or not gradient_steps:
            return
        self._update_learning_rate(optimizer)
        draws = torch.randint(
            len(closed), (gradient_steps, batch_size), generator=self.generator, device=self.device
        )
        losses: list[float] = []
        for indices in closed[draws.cpu().numpy()]:
            sample, targets = buffer.take(buffer.to_torch(indices)), self.targets(indices)
            if not losses:
                network.value_net.follow(targets)
            value, scores = network.run(sample)
            error = (network.q_values(value, scores, sample["action"]) - targets) / network.value_net.std
            loss = (functional.huber_loss if self.huber else functional.mse_loss)(error, 0 * targets)
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(network.parameters(), self.max_grad_norm, foreach=True)
            optimizer.step()
            losses.append(loss.item())
            self._n_updates += 1
            if self._n_updates % self.target_update_interval == 0:
                self.policy.q_net_target.load_state_dict(network.state_dict())
        self.logger.record("train/loss", float(np.mean(losses)))

    @torch.no_grad()
    def predict(
        self, observation: Any, *_: Any, action_masks: np.ndarray | None = None, **__: Any
    ) -> tuple[np.ndarray, None]:
        """The best action among `action_masks`. It is called like MaskablePPO's, and is never random."""
        network = self.policy.q_net
        seen, vectorized = self.policy.obs_to_tensor(observation)
        scores = network.run(network.features_extractor.prepare(seen))[1]
        mask = torch.ones_like(scores) if action_masks is None else scores.new_tensor(action_masks)
        actions = network.best(scores, mask.view_as(scores)).view(-1, *self.action_space.shape or ())
        return actions.cpu().numpy() if vectorized else actions[0].cpu().numpy(), None


def make_dqn(
    recipe: DQNRecipe, batch: Batch, role: str, device: str = "cpu", slot: int | None = None
) -> DropoutDQN:
    env = role_env(recipe, batch, role)
    model = DropoutDQN(
        QPolicy,
        None,  # type: ignore[arg-type]  # stock DQN would refuse an env with several heads
        learning_rate=recipe.lr,
        buffer_size=recipe.buffer_size,
        batch_size=recipe.batch_size,
        gamma=recipe.discount_factor,
        target_update_interval=recipe.target_update_interval,
        policy_kwargs={
            **encoder_arguments(encoder_settings(recipe, batch, role), batch, role),
            "ordered": recipe.ordered_actions,
        },
        device=device,
        _init_setup_model=False,
    )
    model.observation_space, model.action_space = env.observation_space, env.action_space
    model.n_envs, model.huber = env.num_envs, recipe.loss_type == "huber"
    with seeded(recipe, role if slot is None else f"{role}_{slot}"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of environments")  # targets follow gradient steps here
        model._setup_model()
    model.set_logger(Logger(None, []))
    for network in () if recipe.ordered_actions else (model.policy.q_net, model.policy.q_net_target):
        discourage_orders(network, batch.action_names(role))
    return model
