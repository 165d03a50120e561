"""Output layers, and the distribution over legal actions that they give."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import torch
from torch import Tensor, nn

from econ_baselines.networks.actor import ILLEGAL, NARROWEST, NOT_A_NUMBER
from econ_baselines.networks.actor import head_sizes as head_sizes

SWITCH = 2  # makes the weights of several peaks learn faster than their shapes
ORDER_LOGIT = -2.5
"""Most actions are market orders. Untrained agents that post them freely learn little else."""


class MaskedCategorical:
    """For each row, one independent choice per head among the legal actions. Actions are (rows, heads).

    It works on plain tensors, as torch's distribution objects cost more than the network.
    """

    def __init__(self, logits: Tensor, mask: Tensor, sizes: Sequence[int]) -> None:
        self._sizes, self._mask = list(sizes), mask
        self.logits = torch.add(logits.float(), mask.to(torch.int8) - 1, alpha=ILLEGAL)
        self._heads = self.logits.split(self._sizes, dim=1)

    def sample(self, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Actions drawn from the policy, and their log-probabilities."""
        return _draw([head.softmax(dim=1) for head in self._heads], generator)

    def sample_e_greedy(self, epsilon: float, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Each head's likeliest action or, with chance `epsilon`, any legal one; and their log-chances."""
        chances = []
        for head, mask in zip(self._heads, self._mask.split(self._sizes, dim=1), strict=True):
            chance = mask * (epsilon / mask.sum(dim=1, keepdim=True))
            chance[torch.arange(len(chance)), head.argmax(dim=1)] += 1 - epsilon
            chances.append(chance)
        return _draw(chances, generator)

    def judge(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each row's actions, and the row's entropy."""
        logs = [head.log_softmax(dim=1) for head in self._heads]
        log_prob = sum(
            log.gather(1, action) for log, action in zip(logs, actions.split(1, dim=1), strict=True)
        )
        # `softmax` is faster than `exp`, which is slow where it underflows.
        entropy = -sum((log.softmax(dim=1) * log).sum(dim=1) for log in logs)
        return log_prob.squeeze(1), entropy  # type: ignore[union-attr, return-value]


def _draw(heads: Sequence[Tensor], generator: torch.Generator) -> tuple[Tensor, Tensor]:
    """Inverts each row's cumulative sum at a point in (0, total], which no impossible action can own."""
    actions, chances = [], []
    for probs in heads:
        cumulative = probs.cumsum(dim=1)
        if cumulative[:, -1].isnan().any():
            raise ValueError(NOT_A_NUMBER)
        point = 1 - torch.rand(len(probs), 1, generator=generator, device=probs.device)
        actions.append(torch.searchsorted(cumulative, point * cumulative[:, -1:]))
        chances.append(probs.gather(1, actions[-1]))
    return torch.cat(actions, dim=1), torch.cat(chances, dim=1).log().sum(dim=1)


class DiscretizedGaussian(nn.Module):
    """Scores each head's choices with a parabola, so that what is learned of one carries to its neighbours.

    The features say where its peak is, and how wide. As logits, the scores make a normal curve cut into
    choices, with the no-op at the low end. A mixture of several `peaks` can jump between distant choices
    without crossing the poor ones in between.
    """

    def __init__(self, width: int, sizes: Sequence[int], peaks: int = 1) -> None:
        super().__init__()
        self.sizes, self.peaks = list(sizes), peaks
        # For each peak: its place, its width and, among several, its weight. They start evenly spread.
        start = torch.tensor(
            [[0.0, 0]] if peaks == 1 else [[2 * k / (peaks - 1) - 1, -1, 0] for k in range(peaks)]
        )
        self.shape = nn.Linear(width, start.numel() * len(sizes))
        self.shape.weight.data.mul_(0.1)
        self.shape.bias.data[:] = start.ravel().repeat(len(sizes))

    def _start_at(self, share: float) -> None:
        """Put every curve at that share of its scale, and make it about as wide."""
        self.shape.bias.data.view(len(self.sizes) * self.peaks, -1)[:, :2] = torch.tensor(share).logit()

    def forward(self, features: Tensor) -> Tensor:
        heads = self.shape(features).float().chunk(len(self.sizes), dim=1)
        scores = [
            reduce(torch.logaddexp, (_parabola(shape, size) for shape in head.chunk(self.peaks, dim=1)))
            for head, size in zip(heads, self.sizes, strict=True)
        ]
        return scores[0] if len(scores) == 1 else torch.cat(scores, dim=1)


def _parabola(shape: Tensor, size: int) -> Tensor:
    """The peak can pass either end of the scale by a little. Without a weight, its height is 0."""
    peak = (size + 1) * shape[:, :1].sigmoid() - 1
    width = NARROWEST + size / 2 * shape[:, 1:2].sigmoid()
    distance = torch.arange(size, device=shape.device) - peak
    scores = distance * distance * (-0.5 / width**2)
    return scores if shape.shape[1] == 2 else scores + (SWITCH * shape[:, 2:] - width.log())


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


def discourage_orders(network: Any, action_names: list[str]) -> None:
    network.action_net.bias.data[[name.startswith(("buy ", "sell ")) for name in action_names]] = ORDER_LOGIT
