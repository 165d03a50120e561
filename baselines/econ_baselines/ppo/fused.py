"""Runs a `Network` through `fused_kernels`, which do what its own passes do without torch's overheads."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy.linalg  # noqa: F401 (loads the BLAS that the kernels call, so that its threads can be limited)
import torch
from threadpoolctl import threadpool_limits
from torch import Tensor

from econ_baselines.networks.encoder import Encoder
from econ_baselines.networks.heads import NOT_A_NUMBER
from econ_baselines.ppo import fused_kernels as kernels
from econ_baselines.ppo.network import Network


def can_fuse(network: Network) -> bool:
    """Whether it has one head of free logits, over a vector."""
    encoder = network.features_extractor
    sees_a_vector = type(encoder) is Encoder and encoder.from_map is None
    return sees_a_vector and len(network.head_sizes) == 1 and not network.peaks


class Fused:
    """Shares the network's weights, and leaves gradients where its optimiser looks for them."""

    def __init__(self, network: Network) -> None:
        threadpool_limits(1, "blas")  # the blocks are too small to share
        encoder, actor, critic = network.features_extractor, network.action_net, network.value_net
        layers: list[list[Any]] = [
            [encoder.from_flat],
            *([layer] for layer in encoder.layers),
            [actor, critic],
        ]
        self.weights, self.of_weights = zip(
            *(_joined([m.weight for m in each]) for each in layers), strict=True
        )
        self.biases, self.of_biases = zip(*(_joined([m.bias for m in each]) for each in layers), strict=True)
        self.mean, self.std = critic.mean.numpy(), critic.std.numpy()

    def choose(self, flat: Tensor, mask: Tensor, generator: torch.Generator) -> dict[str, Tensor]:
        """The "action", its "log_prob" and the "value" of each row of prepared inputs."""
        uniforms = torch.rand(len(flat), generator=generator).numpy()
        actions, chances, values = kernels.choose(
            self.weights,
            self.biases,
            flat.contiguous().numpy(),
            mask.to(torch.int8).contiguous().numpy(),
            uniforms,
        )
        if np.isnan(chances).any():
            raise ValueError(NOT_A_NUMBER)
        return {
            "value": torch.from_numpy(values * self.std + self.mean),
            "action": torch.from_numpy(actions.astype(np.int64)[:, None]),
            "log_prob": torch.from_numpy(np.log(chances)),
        }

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
        gradients = self.of_weights + self.of_biases
        for gradient in gradients:
            gradient.fill(0)
        metrics = kernels.backward(
            self.weights,
            self.biases,
            (flat, masks, actions.ravel(), log_probs),
            rows,
            advantages,
            (returns - self.mean) / self.std,
            (float(clip), float(entropy_weight), float(value_weight)),
            self.of_weights,
            self.of_biases,
        )
        for gradient in gradients:
            gradient /= len(rows)
        return torch.from_numpy(metrics / len(rows))


def _joined(parameters: list[Tensor]) -> tuple[np.ndarray, np.ndarray]:
    """Move the parameters into one array, and their gradients into another."""
    values = torch.cat([parameter.data for parameter in parameters])
    gradients, sizes = torch.zeros_like(values), [len(parameter) for parameter in parameters]
    for parameter, value, gradient in zip(
        parameters, values.split(sizes), gradients.split(sizes), strict=True
    ):
        parameter.data, parameter.grad = value, gradient
    return values.numpy(), gradients.numpy()
