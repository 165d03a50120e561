"""The policies that PPO trains."""

import torch
from torch import Tensor

from econ_baselines.networks.heads import MaskedCategorical
from econ_baselines.networks.policy import NetworkPolicy
from econ_baselines.ppo.algorithm import FastPPO
from econ_baselines.ppo.model import make_model


class PPOPolicy(NetworkPolicy):
    """Draws legal actions from what it learned."""

    _make_model = staticmethod(make_model)

    def sb3_model(self, role: str | None = None) -> FastPPO:
        if self.recipe.recurrent or self.recipe.central_critic:
            raise ValueError(
                "MaskablePPO has no place for a memory or a central critic: use the policy's act"
            )
        return super().sb3_model(role)

    def _pick(self, name: str, observation: dict[str, Tensor], mask: Tensor) -> Tensor:
        model, network = self.models[name], self.models[name].policy
        if not len(rows := network.stepping(observation, mask, model.every_step)):
            return torch.zeros((len(mask), len(network.head_sizes)), dtype=torch.int64)
        inputs = observation | network.features_extractor.prepare(observation)
        if model.fused:
            return model.fused.choose(inputs["flat"], mask, self._generator)["action"]
        distribution, _, memory = network.unroll(inputs, mask)
        if network.memory_size:
            observation["memory"][rows] = memory[rows]
        return self._draw(self.groups[name].role, distribution)

    def _draw(self, role: str, distribution: MaskedCategorical) -> Tensor:
        return distribution.sample(self._generator)[0]


class TwoLevelPolicy(PPOPolicy):
    """A role with `ordered_actions` plays the peaks of its curves, whose spread only served to explore."""

    score_name = "welfare"

    def _draw(self, role: str, distribution: MaskedCategorical) -> Tensor:
        if not self.recipe.for_role(role).ordered_actions:
            return super()._draw(role, distribution)
        return distribution.sample_e_greedy(0, self._generator)[0]
