"""The messages between a strategy and its evaluators. They carry the noise's seed, not the noise."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Objective = Callable[[np.ndarray], float]
Seed = tuple[int, int]


class Result(NamedTuple):
    """The result of one `Task`, for `Strategy.tell`."""

    seed: Seed
    """The task's seed."""
    version: int
    """The task's version of the parameters."""
    returns: tuple[float, float]
    """The objective with the noise added, and with it subtracted."""


class Task(NamedTuple):
    """One mirrored pair of samples to evaluate, from `Strategy.ask`."""

    seed: Seed
    """The seed of the noise."""
    version: int
    """The version of the parameters."""
    parameters: np.ndarray
    """A copy of the parameters, of shape (parameters,)."""
    sigma: float
    """The standard deviation of the noise."""

    def evaluate(self, objective: Objective) -> Result:
        """Evaluate the objective at both samples, and return their `Result`. Raises ValueError for NaN."""
        offset = self.sigma * noise(self.seed, len(self.parameters))
        returns = float(objective(self.parameters + offset)), float(objective(self.parameters - offset))
        if any(map(math.isnan, returns)):
            raise ValueError(f"the objective returned NaN near the parameters {self.parameters!s:.200}")
        return Result(self.seed, self.version, returns)


def noise(seed: Seed, size: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(size)
