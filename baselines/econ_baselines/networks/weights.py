"""A network's weights and its optimiser's moments, as plain arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from econ_baselines.learner import nest, section
from econ_baselines.networks.actor import MISFIT


class TrainedNetwork:
    """What a trainer asks of an SB3 policy."""

    head_sizes: list[int]
    memory_size = 0

    def weights(self: Any) -> dict[str, Tensor]:
        """Return each weight once. `state_dict` would list a shared encoder three times."""
        return dict(self.named_parameters()) | dict(self.named_buffers())

    @torch.no_grad()
    def load_weights(self: Any, arrays: Mapping[str, np.ndarray]) -> None:
        weights = TrainedNetwork.weights(self)
        if {name: w.numel() for name, w in weights.items()} != {name: a.size for name, a in arrays.items()}:
            raise ValueError(MISFIT)
        for name, weight in weights.items():
            weight.copy_(torch.tensor(arrays[name]).view_as(weight))

    def deciding(self, mask: Tensor) -> Tensor:
        """The rows that may do more than nothing."""
        return (mask.sum(dim=1, dtype=torch.int32) > len(self.head_sizes)).nonzero().squeeze(1)


def moments(optimizer: torch.optim.Optimizer) -> dict[str, Tensor]:
    return nest(optimizer.state_dict()["state"])


def load_moments(optimizer: torch.optim.Optimizer, arrays: Mapping[str, np.ndarray]) -> None:
    indices = sorted({int(name.partition("/")[0]) for name in arrays})
    state = {index: tensors(section(arrays, str(index))) for index in indices}
    optimizer.load_state_dict(optimizer.state_dict() | {"state": state})


def tensors(arrays: Mapping[str, np.ndarray], device: torch.device | str = "cpu") -> dict[str, Tensor]:
    return {name: torch.tensor(array, device=device) for name, array in arrays.items()}


def arrays(tensors: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Copies of tensors or arrays."""
    return {name: _copy(each) for name, each in tensors.items()}


def _copy(array: np.ndarray | Tensor) -> np.ndarray:
    if isinstance(array, Tensor):
        array = (array.float() if array.dtype == torch.bfloat16 else array).numpy(force=True)
    return np.array(array, order="C")
