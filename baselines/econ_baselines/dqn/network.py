"""The SB3 policy of DQN: a Q-network that takes masks and dropout."""

from collections.abc import Mapping
from typing import Any

import torch
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.type_aliases import PyTorchObs, Schedule
from stable_baselines3.dqn.policies import DQNPolicy, QNetwork
from torch import Tensor, nn

from econ_baselines.networks.encoder import Encoder
from econ_baselines.networks.heads import Critic, DiscretizedGaussian, head_sizes
from econ_baselines.networks.weights import TrainedNetwork


class MaskedQNetwork(QNetwork):
    """An action's Q-value is the state's value plus one score for the choice of each head."""

    features_extractor: Encoder

    def __init__(self, encoder: Encoder, ordered: bool, **spaces: Any) -> None:
        BasePolicy.__init__(self, features_extractor=encoder, normalize_images=False, **spaces)
        self.head_sizes, width = head_sizes(self.action_space), encoder.features_dim
        self.value_net = Critic(width)
        self.action_net = (
            DiscretizedGaussian(width, self.head_sizes) if ordered else nn.Linear(width, sum(self.head_sizes))
        )

    def forward(self, obs: PyTorchObs) -> Tensor:
        """As in stock DQN, the Q-value of each action of a single head, legal or not."""
        value, scores = self.run(self.features_extractor.prepare(obs))
        return value[:, None] + scores

    def run(
        self, inputs: Mapping[str, Tensor], keep: float = 1, generator: torch.Generator | None = None
    ) -> tuple[Tensor, Tensor]:
        """Values and scores for `Encoder.prepare`'s result. Each row has its own draw of dropout."""
        features = self.features_extractor.embed(inputs)
        if keep < 1:
            kept = torch.rand(features.shape, generator=generator, device=features.device) < keep
            features = features * kept / keep
        return self.value_net(features).squeeze(1), self.action_net(features)

    def best(self, scores: Tensor, mask: Tensor) -> Tensor:
        """The legal choice with the highest score in each head, as (rows, heads)."""
        heads = scores.masked_fill(mask == 0, -torch.inf).split(self.head_sizes, dim=1)
        return torch.stack([head.argmax(dim=1) for head in heads], dim=1)

    def q_values(self, value: Tensor, scores: Tensor, actions: Tensor) -> Tensor:
        starts = actions.new_tensor([0, *self.head_sizes[:-1]]).cumsum(dim=0)
        return value + scores.gather(1, actions + starts).sum(dim=1)


class QPolicy(TrainedNetwork, DQNPolicy):
    q_net: MaskedQNetwork
    q_net_target: MaskedQNetwork

    def __init__(self, *args: Any, ordered: bool = False, **kwargs: Any) -> None:
        self.ordered = ordered
        super().__init__(*args, **kwargs)
        self.head_sizes = self.q_net.head_sizes

    def _build(self, lr_schedule: Schedule) -> None:
        super()._build(lr_schedule)
        self.features_extractor = self.q_net.features_extractor
        self.optimizer = torch.optim.Adam(self.q_net.parameters(), lr_schedule(1), fused=True)

    def make_q_net(self) -> MaskedQNetwork:
        spaces = {"observation_space": self.observation_space, "action_space": self.action_space}
        return MaskedQNetwork(self.make_features_extractor(), self.ordered, **spaces)  # type: ignore[arg-type]

    def _get_constructor_parameters(self) -> dict[str, Any]:
        return super()._get_constructor_parameters() | {"ordered": self.ordered}
