"""Runs a `Network` through `fused_kernels`, which do what torch would without its overheads.

Threads share the work in pieces that do not depend on their number, and so neither do the results.
"""

from collections.abc import Mapping
from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor

from econ_baselines.networks.buffer import DecisionBuffer
from econ_baselines.networks.encoder import LIMIT, Encoder
from econ_baselines.networks.heads import NOT_A_NUMBER
from econ_baselines.ppo import fused_kernels as kernels
from econ_baselines.ppo._adam import FlatAdam
from econ_baselines.ppo._central_critic import Critic
from econ_baselines.ppo._layers import BLOCK, Layers, transposed
from econ_baselines.ppo.network import Network
from econ_envs.compiler.threads import share

_LIMIT = np.float32(LIMIT)
_PIECE, _MOST_PIECES = 1024, 8  # samples of a minibatch that have a gradient of their own


def can_fuse(network: Network) -> bool:
    """Whether it has one head of free logits, over a vector, and no memory."""
    encoder = network.features_extractor
    sees_a_vector = type(encoder) is Encoder and encoder.from_map is None
    return sees_a_vector and len(network.head_sizes) == 1 and not (network.peaks or network.memory_size)


class Fused:
    """Shares the network's weights, and leaves gradients and moments where its optimiser keeps them."""

    def __init__(self, network: Network, threads: int = 1) -> None:
        encoder, actor, value = network.features_extractor, network.action_net, network.value_net
        self._threads, self._scale = threads, encoder.scale.numpy()
        self._layers: list[list[Any]] = [
            [encoder.from_flat],
            *([each] for each in encoder.layers),
            [actor, value],
        ]
        self._central = [*network.from_state, network.from_features, value] if network.state_size else []
        modules = [module for layer in self._layers for module in layer] + self._central[:-1]
        self._adam = FlatAdam([m.weight for m in modules] + [m.bias for m in modules], network.optimizer)
        (self.weights, self.biases), self._critic_layers = self._cut(self._adam.values)
        self.of_weights, self.of_biases = self._cut(self._adam.gradient)[0]
        self._pieces = np.zeros((_MOST_PIECES, len(self._adam.values)), np.float32)
        self._gradients = list(map(self._cut, self._pieces))
        self.mean, self.std = value.mean.numpy(), value.std.numpy()

    def choose(
        self, flat: Tensor, mask: Tensor, generator: torch.Generator, **central: Tensor
    ) -> dict[str, Tensor]:
        """The "action", its "log_prob" and the "value" of each row of prepared inputs."""
        uniforms = torch.rand(len(flat), generator=generator).numpy()
        actions, chances, values = kernels.choose(
            self.weights, self.biases, _plain(flat), _plain(mask, np.int8), uniforms, self._critic(central)
        )
        if np.isnan(chances).any():
            raise ValueError(NOT_A_NUMBER)
        return {
            "value": torch.from_numpy(values * self.std + self.mean),
            "action": torch.from_numpy(actions.astype(np.int64)[:, None]),
            "log_prob": torch.from_numpy(np.log(chances)),
        }

    def _draw(
        self, flat: np.ndarray, mask: np.ndarray, uniforms: np.ndarray, sharpness: float = 1
    ) -> np.ndarray:
        """An action for each row of observations. The logits are multiplied by `sharpness`."""
        inputs = np.multiply(flat, self._scale, dtype=np.float32)
        weights, biases = (
            (*each[:-1], each[-1] * np.float32(sharpness)) for each in (self.weights, self.biases)
        )
        masks = np.ascontiguousarray(mask, np.int8)
        return kernels.choose(
            weights, biases, inputs.clip(-_LIMIT, _LIMIT, out=inputs), masks, uniforms, None
        )[0]

    def decide(
        self,
        flat: np.ndarray,
        mask: np.ndarray,
        generator: torch.Generator,
        buffer: DecisionBuffer,
        **central: Tensor,
    ) -> np.ndarray:
        """Actions for rows of observations. Those with a choice go straight to the buffer, as samples."""
        seen, masks = np.ascontiguousarray(flat, np.float32), np.ascontiguousarray(mask, np.int8)
        rows, actions = kernels.deciding(masks), np.zeros((len(masks), 1), np.int64)
        if not len(rows):
            return actions
        uniforms = torch.rand(len(masks), generator=generator).numpy()
        like = {"flat": seen, "mask": masks, "value": uniforms, "action": actions, "log_prob": uniforms}
        new = buffer.open(rows, like, **central)
        stored = tuple([buffer.arrays[name][new] for name in like])
        network = self.weights, self.biases, self._scale, _LIMIT, self.mean[()], self.std[()]
        critic = self._critic(buffer.columns, new) if central else None

        def work(first: int, stop: int) -> None:
            part = first * BLOCK, stop * BLOCK
            if not kernels.decide(network, (seen, masks, uniforms), rows, part, stored, actions, critic):
                raise ValueError(NOT_A_NUMBER)

        share(work, -(-len(rows) // BLOCK), self._threads, 1)
        return actions

    def backward(
        self,
        samples: Mapping[str, Tensor],
        rows: np.ndarray,
        advantages: np.ndarray,
        returns: np.ndarray,
        *,
        clip: float,
        entropy_weight: float,
        value_weight: float,
    ) -> Tensor:
        """Set the gradients of PPO's loss on those `rows` of the samples, and return its `METRICS`."""
        flat, masks, actions, log_probs = (
            samples[name].numpy() for name in ("flat", "mask", "action", "log_prob")
        )
        columns, critic = (flat, masks, actions.ravel(), log_probs), self._critic(samples)
        coefficients = float(clip), float(entropy_weight), float(value_weight)
        count = min(_MOST_PIECES, -(-len(rows) // _PIECE))
        parts = [slice(*ends) for ends in pairwise(len(rows) * k // count for k in range(count + 1))]
        targets, metrics = (returns - self.mean) / self.std, np.empty((count, 5))

        def work(first: int, stop: int) -> None:
            for piece in range(first, stop):
                part, (of_layers, of_critic) = parts[piece], self._gradients[piece]
                batch = rows[part], advantages[part], targets[part]
                metrics[piece] = kernels.backward(
                    self.weights,
                    self.biases,
                    columns,
                    *batch,
                    coefficients,
                    *of_layers,
                    critic,
                    critic and of_critic,
                )

        share(work, count, self._threads, 1)
        self._adam.gather(self._pieces[:count], len(rows))
        return torch.from_numpy(metrics.sum(axis=0) / len(rows))

    def step(self, max_grad_norm: float) -> None:
        """Clip the gradients, and take the optimiser's step."""
        self._adam.step(max_grad_norm)

    def _cut(self, flat: np.ndarray) -> tuple[tuple[Layers, Layers], tuple[Layers, Layers]]:
        """The weights and biases in an array like the optimiser's: the layers', then a central critic's."""

        def cut(layers: list[list[Any]]) -> tuple[Layers, Layers]:
            weights = [self._adam.part(flat, [module.weight for module in layer]) for layer in layers]
            biases = [self._adam.part(flat, [module.bias for module in layer]) for layer in layers]
            return tuple(map(np.atleast_2d, weights)), tuple(biases)

        return cut(self._layers), cut([[module] for module in self._central])

    def _critic(self, samples: Mapping[str, Tensor], rows: slice = slice(None)) -> Critic | None:
        if "state" not in samples:
            return None
        weights, biases = self._critic_layers
        return Critic(
            weights, biases, transposed(weights[0]), _plain(samples["state"]), samples["world"].numpy()[rows]
        )


def _plain(tensor: Tensor, dtype: type = np.float32) -> np.ndarray:
    return np.ascontiguousarray(tensor.numpy(), dtype)
