"""One role's agents in all worlds as the rows of a table, which is how a network sees them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from econ_envs import Batch


def as_rows(array: Any, device: torch.device | str = "cpu") -> Tensor:
    """A (worlds, slots, ...) array as (rows, ...). It shares the batch's memory if that is on `device`."""
    return torch.as_tensor(array, device=device).flatten(0, 1)


def split_mask(
    observation: Mapping[str, Any], device: torch.device | str = "cpu"
) -> tuple[dict[str, Tensor], Tensor]:
    """A role's observation as rows, and its action mask apart."""
    arrays = {name: as_rows(array, device) for name, array in observation.items()}
    return arrays, arrays.pop("action_mask")


def ended_rows(batch: Batch, role: str, done: np.ndarray) -> np.ndarray:
    """The rows whose agent has just left, or seen its world end."""
    return (batch.left[role] | (batch.active[role] & done[:, None])).ravel()


class Frames:
    """Each row's latest observations, oldest first along the second axis, with zeros before its first."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.stacks: dict[str, Tensor] = {}

    def push(self, observation: dict[str, Tensor]) -> dict[str, Tensor]:
        if self.size == 1:
            return observation
        for name, frame in observation.items():
            older = self.stacks.get(name)
            if older is not None and len(older) != len(frame):
                raise ValueError("the stacked frames are those of another batch: call `policy.reset()` first")
            past = (
                [torch.zeros_like(frame)] * (self.size - 1) if older is None else [older[:, frame.shape[1] :]]
            )
            self.stacks[name] = torch.cat([*past, frame], dim=1)
        self.clear(~observation["flat"].any(dim=1))  # an empty slot: its next agent inherits nothing
        return self.stacks

    def clear(self, rows: np.ndarray | Tensor) -> None:
        for stack in self.stacks.values():
            stack[rows] = 0
