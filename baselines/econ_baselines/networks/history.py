"""What each agent keeps of its episode so far."""

import numpy as np
import torch
from torch import Tensor


class History:
    """For each row, its latest `size` observations and a recurrent network's "memory". All start as zeros.

    The observations are stacked along the second axis, oldest first.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.stacks: dict[str, Tensor] = {}

    def push(self, observation: dict[str, Tensor], memory_size: int = 0) -> dict[str, Tensor]:
        """The observation with its history. The network is to update the memory in place."""
        if self.size == 1 and not memory_size:
            return observation
        flat = observation["flat"]
        if any(len(stack) != len(flat) for stack in self.stacks.values()):
            raise ValueError(
                "the stacked frames or the memory are those of another batch: call `policy.reset()` first"
            )
        for name, frame in observation.items() if self.size > 1 else ():
            older = self.stacks.get(name)
            past = (
                [torch.zeros_like(frame)] * (self.size - 1) if older is None else [older[:, frame.shape[1] :]]
            )
            self.stacks[name] = torch.cat([*past, frame], dim=1)
        if memory_size and "memory" not in self.stacks:
            self.stacks["memory"] = flat.new_zeros(len(flat), memory_size)
        self.clear(~flat.any(dim=1))  # an empty slot: its next agent inherits nothing
        return observation | self.stacks

    def clear(self, rows: np.ndarray | Tensor) -> None:
        for stack in self.stacks.values():
            stack[rows] = 0
