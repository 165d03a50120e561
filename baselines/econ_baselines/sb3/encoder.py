"""From an observation to the features that actor and critic share."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

LIMIT = 10  # on scaled inputs, so that one rich agent cannot swamp a layer


class Encoder(BaseFeaturesExtractor):
    """`prepare` has no weights, so training calls it once for each observation, and `embed` in each epoch."""

    scale: Tensor

    def __init__(
        self,
        observation_space: spaces.Space,
        scale: Sequence[float],
        hidden: Sequence[int],
        convolve: bool = False,
    ) -> None:
        super().__init__(observation_space, hidden[-1])
        self.register_buffer("scale", torch.tensor(scale, dtype=torch.float32))
        inputs = self.prepare(
            {name: torch.zeros(1, *shape) for name, shape in shapes(observation_space).items()}
        )
        self.from_flat = nn.Linear(inputs["flat"].shape[1], hidden[0])
        self.from_map = _map_layers(inputs["map"], hidden[0], convolve) if "map" in inputs else None
        self.layers = nn.ModuleList(nn.Linear(*widths) for widths in pairwise(hidden))

    def prepare(self, observation: Tensor | Mapping[str, Tensor]) -> dict[str, Tensor]:
        """The scaled vector, and the maps as bytes with channels last."""
        arrays = named(observation)
        inputs = {"flat": (arrays["flat"] * self.scale).clamp_(-LIMIT, LIMIT)}
        if "map" in arrays:
            # Agents' numbers mean nothing to a shared policy: 1 is the observer's own, and more is another's.
            owners = arrays["idx_map"].movedim(1, -1).clamp(max=2).byte()
            planes = [arrays["map"].movedim(1, -1).byte(), owners & 1, owners >> 1]
            inputs["map"] = torch.cat(planes, dim=-1)
        return inputs

    def embed(self, inputs: Mapping[str, Tensor]) -> Tensor:
        features = self.from_flat(inputs["flat"])
        if self.from_map is not None:
            features = features + self.from_map(inputs["map"].to(features.dtype).movedim(-1, 1))
        for layer in self.layers:
            features = layer(features.relu_())
        return features.relu_()

    def forward(self, observation: Tensor | Mapping[str, Tensor]) -> Tensor:
        return self.embed(self.prepare(observation))


def named(observation: Any) -> Mapping[str, Any]:
    """An observation's arrays by name. One that is a lone vector is "flat"."""
    return observation if isinstance(observation, Mapping) else {"flat": observation}


def shapes(space: spaces.Space) -> dict[str, tuple[int, ...]]:
    return {name: box.shape for name, box in named(space).items()}


class _Cells(nn.Module):
    """Flattens in storage order, which needs no copy."""

    def forward(self, maps: Tensor) -> Tensor:
        return maps.movedim(1, -1).flatten(1)


def _map_layers(example: Tensor, width: int, convolve: bool) -> nn.Module:
    layers = nn.Sequential()
    if convolve:
        layers.extend([nn.Conv2d(example.shape[-1], 16, 3, stride=2, padding=1), nn.ReLU(inplace=True)])
        layers.extend([nn.Conv2d(16, 32, 3, stride=2, padding=1), nn.ReLU(inplace=True)])
    layers.append(_Cells())
    return layers.append(nn.Linear(layers(example.float().movedim(-1, 1)).shape[1], width, bias=False))
