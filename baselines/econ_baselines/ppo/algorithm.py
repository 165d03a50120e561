"""Our PPO. It has its own buffer, passes and update, and keeps MaskablePPO's interface and file format."""

from collections.abc import Mapping
from functools import partial
from math import ceil
from typing import Any, TypeVar

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import obs_as_tensor
from stable_baselines3.common.vec_env import VecEnv
from torch import Tensor
from torch.nn import functional

from econ_baselines.networks.buffer import DecisionBuffer
from econ_baselines.ppo.fused import Fused
from econ_baselines.ppo.network import Network
from econ_baselines.rollout.observations import named

METRICS = ("policy_gradient_loss", "value_loss", "entropy", "approx_kl", "clip_fraction")
_Values = TypeVar("_Values", Tensor, np.ndarray)


class FastPPO(MaskablePPO):
    """Masked PPO that learns only from decisions. A row whose only legal action is the no-op gives no sample.

    An episode's end is final, also at the time limit. `clip_range_vf` and `target_kl` are not used.
    """

    policy: Network
    rollout_buffer: DecisionBuffer  # type: ignore[assignment]

    bfloat16 = False
    huber = False
    epsilon: float | None = None
    """The chance of a random action in e-greedy exploration, or None to sample from the policy."""
    fused: Fused | None = None
    """If set, it takes the place of the network's own passes."""
    every_step = True
    """Whether a recurrent network sees the steps without a choice too. A planner's does not."""

    def _setup_model(self) -> None:
        self.rollout_buffer_class = DecisionBuffer
        super()._setup_model()
        self.generator = torch.Generator(self.device).manual_seed(
            int(torch.randint(2**62, (), generator=None))
        )

    def _excluded_save_params(self) -> list[str]:
        """Leave our own attributes out of a saved model, so that stock SB3 can load it."""
        return [*super()._excluded_save_params(), "generator", "fused", "rollout_buffer_class"]

    @torch.no_grad()
    def decide(self, observation: Any, mask: Tensor, state: Tensor | None = None) -> Tensor:
        """Actions for all rows, as (rows, heads), whose decisions are stored. `state` has a row per world."""
        central = self._central(len(mask), state)
        if self.fused:
            flat = named(observation)["flat"].numpy()
            return torch.from_numpy(
                self.fused.decide(flat, mask.numpy(), self.generator, self.rollout_buffer, **central)
            )
        if not len(rows := self.policy.stepping(observation, mask, self.every_step)):
            return mask.new_zeros((len(mask), len(self.policy.head_sizes)), dtype=torch.int64)
        # All rows go through the network, because torch compiles its kernels anew for each shape.
        sample = self.policy.features_extractor.prepare(observation) | {"mask": mask} | central
        if self.bfloat16:
            sample["flat"] = sample["flat"].bfloat16()
        if self.policy.memory_size:
            sample["memory"] = observation["memory"].clone()
        sample |= self.choose(sample, mask)
        if self.policy.memory_size:
            observation["memory"][rows] = sample.pop("next_memory")[rows]
        self.rollout_buffer.record(rows, sample)
        return sample["action"]

    @torch.no_grad()
    def choose(self, inputs: Mapping[str, Tensor], mask: Tensor) -> dict[str, Tensor]:
        """Each row's "action" for prepared inputs, with what learning needs to know of it."""
        if self.fused:
            central = {name: inputs[name] for name in ("state", "world") if name in inputs}
            return self.fused.choose(inputs["flat"], mask, self.generator, **central)
        distribution, value, memory = self.policy.unroll(inputs, mask)
        chosen = {"value": value} | ({} if memory is None else {"next_memory": memory})
        if self.epsilon is None:
            action, log_prob = distribution.sample(self.generator)
        else:
            action, log_chance = distribution.sample_e_greedy(self.epsilon, self.generator)
            log_prob, _ = distribution.judge(action)
            chosen["weight"] = (log_prob - log_chance).exp()
        return chosen | {"action": action, "log_prob": log_prob}

    def collect_rollouts(
        self,
        env: VecEnv,
        callback: BaseCallback,
        rollout_buffer: Any,
        n_rollout_steps: int,
        use_masking: bool = True,
    ) -> bool:
        if not use_masking:
            raise ValueError("this model always uses masks")
        rollout_buffer.credit(np.zeros(env.num_envs), self._last_episode_starts)  # `learn` may have reset
        callback.on_rollout_start()
        for _ in range(n_rollout_steps):
            mask = torch.as_tensor(np.asarray(env.env_method("action_masks")), device=self.device)
            actions = self.decide(obs_as_tensor(self._last_obs, self.device), mask).cpu().numpy()  # type: ignore[arg-type]
            new_obs, rewards, dones, infos = env.step(actions.reshape(-1, *self.action_space.shape or ()))
            rollout_buffer.credit(rewards, dones)
            self._last_obs, self._last_episode_starts = new_obs, dones  # type: ignore[assignment]
            self.num_timesteps += env.num_envs
            if dones.any():
                self._update_info_buffer(infos, dones)
            callback.update_locals(locals())
            if not callback.on_step():
                return False
        callback.on_rollout_end()
        return True

    def train(self) -> None:
        buffer, optimizer = self.rollout_buffer, self.policy.optimizer
        if buffer.n_closed < 2:
            return
        self._update_learning_rate(optimizer)
        has_memory = self.policy.memory_size  # and so has samples of steps without a choice
        decisions = self.policy.deciding(buffer.columns["mask"][: buffer.pos]) if has_memory else None
        closed, advantages, returns = buffer.estimate(decisions)
        self.policy.value_net.follow(returns)
        learn = partial(self._learn_fused if self.fused else self._learn, closed, advantages, returns)
        metrics = [learn(picked) for _ in range(self.n_epochs) for picked in self._minibatches(closed)]
        buffer.drop_closed()
        self._n_updates += self.n_epochs
        for name, value in zip(METRICS, torch.stack(metrics).mean(dim=0).tolist(), strict=True):
            self.logger.record(f"train/{name}", value)

    def _central(self, n_rows: int, state: Tensor | None) -> dict[str, Tensor]:
        """What a central critic adds to the rows."""
        if state is None:
            return {}
        return {"state": state, "world": torch.arange(n_rows, device=self.device) * len(state) // n_rows}

    def _learn(self, closed: Tensor, advantages: Tensor, returns: Tensor, picked: Tensor) -> Tensor:
        """One gradient step on the samples at those places. Returns its `METRICS`."""
        metrics = self._backward(closed[picked], advantages[picked], returns[picked], picked >= 0)
        torch.nn.utils.clip_grad_norm_(self.policy.parameters(), self.max_grad_norm, foreach=True)
        self.policy.optimizer.step()
        return metrics

    def _learn_fused(self, closed: Tensor, advantages: Tensor, returns: Tensor, picked: Tensor) -> Tensor:
        assert self.fused
        metrics = self._backward_fused(
            *(each.numpy()[picked.numpy()] for each in (closed, advantages, returns))
        )
        self.fused.step(self.max_grad_norm)
        return metrics

    def _minibatches(self, closed: Tensor) -> Any:
        """Shuffled places in `closed`, about `batch_size` at a time. A few repeat, so that few shapes occur.

        A recurrent network gets whole sequences, as (steps, agents) padded with -1.
        """
        buffer, n_samples, wanted = self.rollout_buffer, len(closed), self.batch_size or len(closed)
        shuffled = partial(torch.randperm, generator=self.generator, device=self.device)
        count, grain = max(1, round(n_samples / wanted)), max(1, min(wanted, n_samples) // 256 * 16)
        if self.policy.memory_size:
            sequences = buffer.sequences(closed)
            return sequences[:, shuffled(sequences.shape[1])].chunk(count, dim=1)
        if self.policy.state_size:  # The agents of a world stay together, so its state is embedded once.
            worlds = buffer.columns["world"][closed]
            order = shuffled(int(worlds.max()) + 1)[worlds].argsort(stable=True)
        else:
            order = shuffled(n_samples)
        size = ceil(n_samples / count / grain) * grain
        return torch.cat([order, order[: count * size - n_samples]]).view(count, size)

    def _backward_fused(self, rows: np.ndarray, advantages: np.ndarray, returns: np.ndarray) -> Tensor:
        assert self.fused
        return self.fused.backward(
            self.rollout_buffer.columns,
            rows,
            self._normalized(advantages),
            returns,
            clip=self.clip_range(self._current_progress_remaining),  # type: ignore[operator]
            entropy_weight=self.ent_coef,
            value_weight=self.vf_coef,
        )

    def _backward(self, rows: Tensor, advantages: Tensor, returns: Tensor, valid: Any = None) -> Tensor:
        """Set the gradients for a minibatch of the buffer's rows, and return its `METRICS`."""
        sample = self.rollout_buffer.take(rows.flatten())
        if "memory" in sample:
            sample["memory"] = sample["memory"][: rows.shape[1]]  # that of the first step
        distribution, values = self.policy.run(sample, sample["mask"])
        log_prob, entropy = distribution.judge(sample["action"])
        # ratio * weight = new probability / chance under e-greedy. The clip stays about the old policy.
        weight, error = sample.get("weight", torch.ones_like(values)), values - returns.flatten()
        terms = [log_prob - sample["log_prob"], entropy, error, advantages.flatten(), weight]
        loss, metrics = self._loss(
            *([each[valid.flatten()] for each in terms] if "memory" in sample else terms)
        )
        self.policy.optimizer.zero_grad()
        loss.backward()
        return metrics

    def _normalized(self, advantages: _Values) -> _Values:
        if not self.normalize_advantage or len(advantages) < 2:
            return advantages
        centred = advantages - advantages.mean()
        return centred / (((centred * centred).sum() / (len(centred) - 1)) ** 0.5 + 1e-8)

    def _loss(
        self, log_ratio: Tensor, entropy: Tensor, error: Tensor, advantages: Tensor, weight: Tensor
    ) -> tuple[Tensor, Tensor]:
        """PPO's loss on a minibatch, and its `METRICS`."""
        clip = self.clip_range(self._current_progress_remaining)  # type: ignore[operator]
        advantages, log_ratio = self._normalized(advantages) * weight, log_ratio.clamp(max=20)
        ratio = log_ratio.exp()
        policy_loss = -torch.min(advantages * ratio, advantages * ratio.clamp(1 - clip, 1 + clip)).mean()
        error = error / self.policy.value_net.std
        value_loss = (functional.huber_loss if self.huber else functional.mse_loss)(
            error, torch.zeros_like(error)
        )
        entropy = entropy.mean()
        with torch.no_grad():
            drift = (ratio - 1 - log_ratio).mean(), ((ratio - 1).abs() > clip).float().mean()
            metrics = torch.stack([policy_loss, value_loss, entropy, *drift])
        return policy_loss + self.vf_coef * value_loss - self.ent_coef * entropy, metrics
