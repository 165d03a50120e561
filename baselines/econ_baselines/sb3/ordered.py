"""An output layer for choices that lie on a scale, such as hours or tax rates."""

from collections.abc import Sequence
from functools import reduce

import torch
from torch import Tensor, nn

NARROWEST = 0.25  # in choices: enough to all but settle on one
SWITCH = 2  # makes the weights of several peaks learn faster than their shapes


class Bell(nn.Module):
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
