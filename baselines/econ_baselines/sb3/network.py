"""The SB3 policy: an encoder shared by actor and critic, and a critic that learns in standard units."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from econ_baselines.sb3.choices import Choices, head_sizes
from econ_baselines.sb3.encoder import Encoder
from econ_baselines.sb3.ordered import Bell


class Critic(nn.Linear):
    """A value head that follows the size of the returns, so that no economy needs its rewards scaled.

    This is PopArt (van Hasselt et al. 2016).
    """

    mean: Tensor
    std: Tensor
    updates: Tensor

    def __init__(self, width: int) -> None:
        super().__init__(width, 1)
        for name, value in {"mean": 0.0, "std": 1.0, "updates": 0.0}.items():
            self.register_buffer(name, torch.tensor(value))

    def forward(self, features: Tensor) -> Tensor:
        return super().forward(features).float() * self.std + self.mean

    @torch.no_grad()
    def follow(self, returns: Tensor) -> None:
        """Move the units towards those of `returns`. After the first call, no prediction changes."""
        self.updates += 1
        rate = (1 / self.updates).clamp(min=0.05)
        mean = self.mean.lerp(returns.mean(), rate)
        variance = (self.std**2 + (self.mean - mean) ** 2).lerp((returns - mean).square().mean(), rate)
        std = variance.sqrt().clamp(min=1e-4)
        if self.updates > 1:
            self.weight *= self.std / std
            self.bias.copy_((self.bias * self.std + self.mean - mean) / std)
        self.mean.copy_(mean)
        self.std.copy_(std)


class Network(MaskableActorCriticPolicy):
    """Has every method of a stock policy, and `run`, the short way through for inputs already prepared."""

    features_extractor: Encoder
    value_net: Critic

    def __init__(self, *args: Any, peaks: int = 0, **kwargs: Any) -> None:
        self.peaks = peaks  # of a bell over ordered actions; 0 for free logits
        shared: dict[str, Any] = {
            "net_arch": [],
            "features_extractor_class": Encoder,
            "normalize_images": False,
        }
        super().__init__(*args, **shared | kwargs)
        self.head_sizes = head_sizes(self.action_space)

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        if self.peaks:
            self.action_net = Bell(self.features_dim, head_sizes(self.action_space), self.peaks)
        self.value_net = Critic(self.features_dim)
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def weights(self) -> dict[str, Tensor]:
        """Like `state_dict`, which lists the shared encoder three times."""
        return dict(self.named_parameters()) | dict(self.named_buffers())

    @torch.no_grad()
    def load_weights(self, arrays: Mapping[str, np.ndarray]) -> None:
        weights = self.weights()
        if {name: w.numel() for name, w in weights.items()} != {name: a.size for name, a in arrays.items()}:
            raise ValueError("the stored weights do not fit the network that the recipe describes")
        for name, weight in weights.items():
            weight.copy_(torch.tensor(arrays[name]).view_as(weight))

    def deciding(self, mask: Tensor) -> Tensor:
        """The rows that may do more than nothing."""
        return (mask.sum(dim=1, dtype=torch.int32) > len(self.head_sizes)).nonzero().squeeze(1)

    def run(self, inputs: Mapping[str, Tensor], mask: Tensor) -> tuple[Choices, Tensor]:
        """The choices and values for `Encoder.prepare`'s result, in the precision of its vector."""
        dtype = inputs["flat"].dtype
        with torch.autocast(mask.device.type, torch.bfloat16, enabled=dtype == torch.bfloat16):
            features = self.features_extractor.embed(inputs)
            logits, values = self.action_net(features), self.value_net(features)
        return Choices(logits, mask, self.head_sizes), values.squeeze(1)
