"""An output layer for choices that lie on a scale, such as hours or tax rates."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

NARROWEST = 0.25  # in choices: enough to all but settle on one


class Bell(nn.Module):
    """Scores each head's choices with a parabola, so that what is learned of one carries to its neighbours.

    A head takes two numbers from the features: where its peak is, and how wide. As logits, the scores make
    a normal curve cut into choices. The no-op lies at the low end of the scale.
    """

    def __init__(self, width: int, sizes: Sequence[int]) -> None:
        super().__init__()
        self.shape = nn.Linear(width, 2 * len(sizes))
        self.shape.weight.data.mul_(0.1)
        self.shape.bias.data.zero_()
        self.sizes = list(sizes)

    def forward(self, features: Tensor) -> Tensor:
        shapes = self.shape(features).float().split(2, dim=1)
        scores = [_parabola(shape, size) for shape, size in zip(shapes, self.sizes, strict=True)]
        return scores[0] if len(scores) == 1 else torch.cat(scores, dim=1)


def _parabola(shape: Tensor, size: int) -> Tensor:
    """It starts in the middle, a quarter of the scale wide. The peak can pass either end by a little."""
    peak = (size + 1) * shape[:, :1].sigmoid() - 1
    width = NARROWEST + size / 2 * shape[:, 1:].sigmoid()
    distance = torch.arange(size, device=shape.device) - peak
    return distance * distance * (-0.5 / width**2)
