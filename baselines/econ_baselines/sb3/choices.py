"""Masked categorical choices on plain tensors: torch's distribution objects cost more than the network."""

from collections.abc import Sequence

import torch
from gymnasium import spaces
from torch import Tensor

ILLEGAL = 1e8  # taken off an illegal action's logit; finite, so that 0 * log(0) is 0


def head_sizes(space: spaces.Space) -> list[int]:
    """The number of choices of each head, its no-op included."""
    if isinstance(space, spaces.MultiDiscrete):
        return space.nvec.tolist()
    if isinstance(space, spaces.Discrete):
        return [int(space.n)]
    raise TypeError(f"actions should be Discrete or MultiDiscrete, not {space}")


class Choices:
    """For each row, one independent choice per head among the legal actions. Actions are (rows, heads)."""

    def __init__(self, logits: Tensor, mask: Tensor, sizes: Sequence[int]) -> None:
        logits = torch.add(logits.float(), mask.to(torch.int8) - 1, alpha=ILLEGAL)
        self._logits = logits.split(list(sizes), dim=1) if len(sizes) > 1 else (logits,)
        self._masks = mask.split(list(sizes), dim=1)
        self._probs = [head.softmax(dim=1) for head in self._logits]

    def likeliest(self) -> Tensor:
        return torch.stack([head.argmax(dim=1) for head in self._logits], dim=1)

    def sample(self, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Actions drawn from the policy, and their log-probabilities."""
        actions = _draw(self._probs, generator)
        return actions, _chosen(self._probs, actions).log().sum(dim=1)

    def sample_e_greedy(self, epsilon: float, generator: torch.Generator) -> tuple[Tensor, Tensor]:
        """Each head's likeliest action or, with chance `epsilon`, any legal one; and the log-chance of that."""
        chances = [mask * (epsilon / mask.sum(dim=1, keepdim=True)) for mask in self._masks]
        for chance, best in zip(chances, self.likeliest().T, strict=True):
            chance[torch.arange(len(best)), best] += 1 - epsilon
        actions = _draw(chances, generator)
        return actions, _chosen(chances, actions).log().sum(dim=1)

    def judge(self, actions: Tensor) -> tuple[Tensor, Tensor]:
        """The log-probability of each row's actions, and the row's entropy."""
        logs = [head.log_softmax(dim=1) for head in self._logits]
        entropies = [(probs * log).sum(dim=1) for probs, log in zip(self._probs, logs, strict=True)]
        return _chosen(logs, actions).sum(dim=1), -torch.stack(entropies).sum(dim=0)


def _draw(heads: Sequence[Tensor], generator: torch.Generator) -> Tensor:
    """Inverts each row's cumulative sum at a point in (0, total], which no impossible action can own."""
    drawn = []
    for probs in heads:
        cumulative = probs.cumsum(dim=1)
        point = 1 - torch.rand(len(probs), 1, generator=generator, device=probs.device)
        drawn.append(torch.searchsorted(cumulative, point * cumulative[:, -1:]))
    return torch.cat(drawn, dim=1)


def _chosen(heads: Sequence[Tensor], actions: Tensor) -> Tensor:
    return torch.cat([head.gather(1, actions[:, h : h + 1]) for h, head in enumerate(heads)], dim=1)
