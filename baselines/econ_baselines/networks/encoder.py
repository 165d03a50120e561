"""Encoders: from an observation to the features that actor and critic share."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

import torch
from gymnasium import spaces
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from torch import Tensor, nn

from econ_baselines.networks.actor import LIMIT
from econ_baselines.rollout.observations import WAGE, field_scales, named, shapes
from econ_envs import Batch

MIDDLE, GAIN = 0.3, 4  # rates and relative wages both lie from 0 to 1, mostly in the lower half
WAVES = (6.0, 12, 18, 24)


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


class WageEncoder(Encoder):
    """Centres the rates and the wage, and adds waves of the wage.

    Without the waves, a network blurs which bracket a worker is in, and a planner learns to exploit that.
    """

    def __init__(
        self, observation_space: spaces.Space, wage: int, rates: Sequence[int], **kwargs: Any
    ) -> None:
        self.wage, self.centred = wage, [wage, *rates]
        super().__init__(observation_space, **kwargs)

    def prepare(self, observation: Tensor | Mapping[str, Tensor]) -> dict[str, Tensor]:
        inputs, raw = super().prepare(observation), named(observation)["flat"]
        inputs["flat"][:, self.centred] = (raw[:, self.centred] - MIDDLE) * GAIN
        angles = raw[:, self.wage, None] * raw.new_tensor(WAVES)
        return inputs | {"flat": torch.cat([inputs["flat"], angles.sin(), angles.cos()], dim=1)}


def encoder_arguments(settings: Mapping[str, Any], batch: Batch, role: str) -> dict[str, Any]:
    """A policy's arguments for the encoder that suits the role, with `Encoder`'s `settings`."""
    (length,) = batch.observation_space(role)["flat"].shape or ()
    newest = {field.name: range(-length, 0)[field.slice] for field in batch.fields(role)}  # of stacked frames
    if WAGE not in newest:
        return {"features_extractor_class": Encoder, "features_extractor_kwargs": dict(settings)}
    places = {
        "wage": newest[WAGE][0],
        "rates": [*newest.get("PeriodicBracketTax-curr_rates", ())],
    }
    return {"features_extractor_class": WageEncoder, "features_extractor_kwargs": {**settings, **places}}


def encoder_settings(recipe: Any, batch: Batch, role: str) -> dict[str, Any]:
    scale = field_scales(batch.fields(role), *shapes(batch.observation_space(role))["flat"])
    return {
        "scale": scale.tolist() * getattr(recipe, "stack_size", 1),
        "hidden": list(recipe.hidden),
        "convolve": getattr(recipe, "map_encoder", "flat") == "conv",
    }
