"""What the learner and its evaluators say to each other. The noise itself never travels, only its seed."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

Objective = Callable[[np.ndarray], float]
Seed = tuple[int, int]


class Result(NamedTuple):
    seed: Seed
    version: int
    returns: tuple[float, float]
    """With the noise added, and with it subtracted."""


class Task(NamedTuple):
    """A clone of one version of the model, and the seed of one mirrored pair of samples."""

    seed: Seed
    version: int
    parameters: np.ndarray
    sigma: float

    def evaluate(self, objective: Objective) -> Result:
        offset = self.sigma * noise(self.seed, len(self.parameters))
        returns = float(objective(self.parameters + offset)), float(objective(self.parameters - offset))
        if any(map(math.isnan, returns)):
            raise ValueError(f"the objective returned NaN near the parameters {self.parameters!s:.200}")
        return Result(self.seed, self.version, returns)


def noise(seed: Seed, size: int) -> np.ndarray:
    return np.random.default_rng(seed).standard_normal(size)
