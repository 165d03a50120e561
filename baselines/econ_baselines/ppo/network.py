"""PPO's network, as an SB3 policy: an encoder that actor and critic share, and memory if it is recurrent."""

from collections.abc import Mapping
from typing import Any

import torch
from sb3_contrib.common.maskable.policies import MaskableActorCriticPolicy
from stable_baselines3.common.type_aliases import Schedule
from torch import Tensor, nn

from econ_baselines.networks.encoder import Encoder
from econ_baselines.networks.heads import Critic, DiscretizedGaussian, MaskedCategorical, head_sizes
from econ_baselines.networks.weights import TrainedNetwork


class Network(TrainedNetwork, MaskableActorCriticPolicy):
    """An SB3 actor-critic policy that also has `run`, a shorter forward pass for inputs already prepared.

    `peaks` are those of a policy over ordered actions, or 0 for free logits. With a `memory_size`, a GRU's
    output is added to the features. With a `state_size`, the critic also sees the global state.
    """

    features_extractor: Encoder
    value_net: Critic

    def __init__(
        self, *args: Any, peaks: int = 0, memory_size: int = 0, state_size: int = 0, **kwargs: Any
    ) -> None:
        self.peaks, self.memory_size, self.state_size = peaks, memory_size, state_size
        ours: dict[str, Any] = {"net_arch": [], "features_extractor_class": Encoder}
        kwargs = ours | {"normalize_images": False} | kwargs
        super().__init__(*args, **kwargs)
        self.head_sizes = head_sizes(self.action_space)

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"peaks": self.peaks}

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        width = self.features_dim
        if self.peaks:
            self.action_net = DiscretizedGaussian(width, head_sizes(self.action_space), self.peaks)
        self.value_net = Critic(width)
        if self.memory_size:
            self.gru = nn.GRU(width, self.memory_size)
        if self.state_size:
            self.from_state = nn.Sequential(nn.Linear(self.state_size, width), nn.LayerNorm(width))
            self.from_features = nn.Linear(width, width)
        self.optimizer = torch.optim.Adam(self.parameters(), lr_schedule(1), eps=1e-5, fused=True)

    def stepping(self, observation: Any, mask: Tensor, every_step: bool) -> Tensor:
        """The rows that give a sample: those that decide, or all present if a memory sees `every_step`."""
        if not (self.memory_size and every_step):
            return self.deciding(mask)
        return (observation["flat"].any(dim=1) | (mask.sum(dim=1) > len(self.head_sizes))).nonzero()[:, 0]

    def run(self, inputs: Mapping[str, Tensor], mask: Tensor) -> tuple[MaskedCategorical, Tensor]:
        """The distribution of actions and the values, for `Encoder.prepare`'s result, in its precision."""
        return self.unroll(inputs, mask)[:2]

    def unroll(self, inputs: Mapping[str, Tensor], mask: Tensor) -> tuple[MaskedCategorical, Tensor, Any]:
        """As `run`, with the last memory. The rows are successive steps of as many agents as "memory" has."""
        memory = inputs.get("memory")
        with torch.autocast(mask.device.type, torch.bfloat16, enabled=inputs["flat"].dtype == torch.bfloat16):
            features = self.features_extractor.embed(inputs)
            if memory is not None:
                outputs, _ = self.gru(features.view(-1, *memory.shape), memory[None].to(features.dtype))
                features, memory = features + outputs.flatten(0, 1), outputs[-1].float()
            logits = self.action_net(features)
            if "state" in inputs:
                world = self.from_state(inputs["state"]).index_select(0, inputs["world"])
                features = (self.from_features(features) + world).relu()
            values = self.value_net(features)
        return MaskedCategorical(logits, mask, self.head_sizes), values.squeeze(1), memory
