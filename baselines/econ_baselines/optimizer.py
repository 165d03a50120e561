"""Gradient ascent on one vector, and the schedules of its learning rate."""

import math
from typing import Literal

import numpy as np

Method = Literal["adam", "sgd"]
Schedule = Literal["constant", "linear", "cosine"]
ADAM_BETAS = (0.9, 0.999)


class Optimizer:
    def __init__(self, method: Method, size: int) -> None:
        self._method = method
        self._count, self._moments = np.zeros(1, np.int64), np.zeros((2, size if method == "adam" else 0))

    def direction(self, gradient: np.ndarray) -> np.ndarray:
        """The change that a learning rate of 1 would make."""
        if self._method == "sgd":
            return gradient
        self._count += 1
        unbiased = []
        for moment, beta, value in zip(self._moments, ADAM_BETAS, (gradient, gradient**2), strict=True):
            moment += (1 - beta) * (value - moment)
            unbiased.append(moment / (1 - beta ** self._count.item()))
        return unbiased[0] / (np.sqrt(unbiased[1]) + 1e-8)

    def arrays(self, prefix: str) -> dict[str, np.ndarray]:
        """Return the optimiser's state, without copying it."""
        return {f"{prefix}count": self._count, f"{prefix}moments": self._moments}


def share_left(schedule: Schedule, final_share: float, progress: float) -> float:
    """Falls from 1 to `final_share` as `progress` goes from 0 to 1."""
    progress = min(1, progress)
    fallen = {"constant": 0, "linear": progress, "cosine": (1 - math.cos(math.pi * progress)) / 2}[schedule]
    return 1 + (final_share - 1) * fallen
