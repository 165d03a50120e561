"""Evolution strategies that can use a result from an older version of the model."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from econ_baselines.es.store import MAX_TO_KEEP, ModelStore
from econ_baselines.es.tasks import Result, Task, noise
from econ_baselines.optimizer import Method, Optimizer, Schedule, share_left
from econ_envs.core.settings import Settings


class StrategySettings(Settings):
    """The hyperparameters of a `Strategy`."""

    seed: int = Field(default=0, ge=0, lt=2**32)
    """The seed of the noise."""
    batch_size: int = Field(default=16, ge=1, le=2**16)
    """Results for one update. Each is a mirrored pair of samples."""
    sigma: float = Field(default=0.1, gt=0, le=1e100)
    """The standard deviation of the noise at the start."""
    lr: float = Field(default=0.03, gt=0, le=1e100)
    """The learning rate at the start."""
    schedule: Schedule = "constant"
    """How `sigma` and `lr` fall together over the run."""
    final_share: float = Field(default=0.1, gt=0, le=1)
    """The share of `sigma` and `lr` that is left at the end, unless the schedule is constant."""
    optimizer: Method = "adam"
    """Adam, or plain gradient ascent."""
    max_to_keep: int = Field(default=10, ge=1, le=MAX_TO_KEEP)
    """Versions in the model store. A result from an older one is dropped."""
    correct_stale: bool = True
    """Correct an old sample by how far the parameters have moved. Turn it off only to compare."""
    synchronous: bool = False
    """Wait for every result of a version before the next. Only this repeats bit for bit."""


class Strategy:
    """Asynchronous evolution strategies with mirrored sampling, which maximise an objective.

    `ask` for tasks, `tell` their results in any order, and `update` whenever it is `ready`.

    In a loop of your own, `tell(ask().evaluate(objective))` evaluates one task.

    Args:
        initial: The first parameters, of shape (parameters,).
        settings: The hyperparameters.
        bounds: The lowest and highest parameters, as numbers or vectors. Samples may lie outside them.
        store: A folder for the `ModelStore`. If it holds versions, the latest replaces `initial`.

    Attributes:
        parameters: The current parameters.
        version: The number of updates so far.
        dropped: The number of results that came too late to be used.

    Raises:
        ValueError: If `initial` is not a finite vector within the bounds, or the store holds another model.
    """

    def __init__(
        self,
        initial: ArrayLike,
        settings: StrategySettings | None = None,
        *,
        bounds: tuple[ArrayLike, ArrayLike] = (-np.inf, np.inf),
        store: str | os.PathLike[str] | None = None,
    ) -> None:
        self.settings = settings = settings or StrategySettings()
        self.parameters = np.array(initial, float)
        if self.parameters.ndim != 1 or not self.parameters.size or not np.isfinite(self.parameters).all():
            raise ValueError(f"initial should be a vector of finite numbers, not {initial!r:.60}")
        self._low, self._high = (np.asarray(bound, float) for bound in bounds)
        if not ((self._low <= self.parameters) & (self.parameters <= self._high)).all():
            raise ValueError("initial should lie within the bounds")
        self.version, self.dropped, self._asked, self._share = 0, 0, 0, 1.0
        self._optimizer = Optimizer(settings.optimizer, self.parameters.size)
        self._results: list[Result] = []
        self.store = ModelStore(store, settings.max_to_keep)
        if self.store.versions:
            self.load_state(self.store[self.store.versions[-1]])
        else:
            self.store.save(self.version, self.state())

    @property
    def sigma(self) -> float:
        """The current standard deviation of the noise."""
        return self.settings.sigma * self._share

    @property
    def ready(self) -> bool:
        """Whether `batch_size` results are waiting for an update."""
        return len(self._results) >= self.settings.batch_size

    def ask(self) -> Task:
        """Return a new `Task` for the current parameters."""
        self._asked += 1
        return Task((self.settings.seed, self._asked), self.version, self.parameters.copy(), self.sigma)

    def tell(self, result: Result) -> None:
        """Accept a task's result. One whose version has left the store is counted in `dropped` instead."""
        if result.version in self.store.versions:
            self._results.append(result)
        else:
            self.dropped += 1

    def update(self, progress: float = 0.0) -> dict[str, float]:
        """Update the parameters from all the results that are waiting.

        Args:
            progress: The share of the run that is done, for the schedule of `sigma` and `lr`.

        Returns:
            The metrics `mean_return`, `sigma`, `version`, `dropped` and `staleness`, which is the mean age of
            the results in versions.

        Raises:
            ValueError: If no result is waiting.
        """
        if not self._results:
            raise ValueError("there are no results to learn from: tell() some first")
        settings, results, self._results = self.settings, sorted(self._results), []
        returns = np.array([result.returns for result in results])
        gradient = self._gradient(results, centred_ranks(returns))
        step = settings.lr * self._share * self._optimizer.direction(gradient)
        self.parameters = np.clip(self.parameters + step, self._low, self._high)
        staleness = self.version - float(np.mean([result.version for result in results]))
        self.version += 1
        self._share = share_left(settings.schedule, settings.final_share, progress)
        self.store.save(self.version, self.state())
        metrics = {"mean_return": float(returns.mean()), "staleness": staleness, "sigma": self.sigma}
        return metrics | {"version": self.version, "dropped": self.dropped}

    def state(self) -> dict[str, np.ndarray]:
        """Return the current version as arrays by name, as the store keeps it."""
        state: dict[str, Any] = {
            "parameters": self.parameters,
            "counts": [self.version, self.dropped, self._asked],
            "share": [self._share],
            "sigma": [self.sigma],
        }
        return {name: np.array(value) for name, value in (state | self._optimizer.arrays("adam/")).items()}

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        """Restore a result of `state`. Raises ValueError if its size or optimiser differs."""
        for name, array in self.state().items():
            if name not in state or state[name].shape != array.shape:
                raise ValueError(
                    f"the stored model is not one of {self.parameters.size} parameters"
                    f" with the optimizer {self.settings.optimizer!r}"
                )
        for name, array in self._optimizer.arrays("adam/").items():
            array[...] = state[name]
        self.parameters, self._share, self._results = state["parameters"].copy(), state["share"].item(), []
        self.version, self.dropped, self._asked = state["counts"].tolist()
        self.store.save(self.version, self.state())

    def _gradient(self, results: list[Result], ranks: np.ndarray) -> np.ndarray:
        """Estimate the gradient from results that may be stale.

        From the current parameters, a pair's samples lie at `drift + offset` and `drift - offset`. Weighted
        by their ranks alone, the drift would act as momentum, as old samples mostly rank low, and overshoot.
        So it counts only as far as the pair beat the newest pairs, and for no more than sigma.
        """
        versions, total = np.array([result.version for result in results]), np.zeros_like(self.parameters)
        newest = ranks[versions == versions.max()].mean()
        for result, (plus, minus) in zip(results, ranks, strict=True):
            then = self.store[result.version]
            total += (plus - minus) * then["sigma"] * noise(result.seed, len(total))
            if self.settings.correct_stale:
                drift = then["parameters"] - self.parameters
                total += (
                    max(0, plus + minus - 2 * newest) * drift / max(1, np.linalg.norm(drift) / self.sigma)
                )
        return total / (ranks.size * self.sigma**2)


def centred_ranks(returns: np.ndarray) -> np.ndarray:
    """Rank the returns from -0.5 for the lowest to 0.5 for the highest. Equal returns share a rank."""
    ordered = np.sort(returns, axis=None)
    ranks = (np.searchsorted(ordered, returns, "left") + np.searchsorted(ordered, returns, "right") - 1) / 2
    return ranks / (returns.size - 1) - 0.5
