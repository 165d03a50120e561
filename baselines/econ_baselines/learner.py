"""The interface of a learner. The run layer adds checkpoints, metrics, signals and uploads."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

HEADLINES = ("productivity", "equality", "welfare", "mean_utility", "tax_rate_")
"""The prefixes of the economy's metrics that learners log while they train."""


class Learner(ABC):
    """The base class of learning algorithms.

    Training proceeds in rounds. Each calls `collect` and then `update`. Between rounds, `state` must hold
    everything that later rounds depend on, so that a resumed run equals an uninterrupted one.
    """

    recipe: Any
    """The `Recipe` that made this learner."""
    steps: int
    """Environment steps taken so far, summed over the worlds."""
    total_steps: int
    """The environment steps that the run will take unless it stops early."""
    episodes: int
    """Episodes finished so far, summed over the worlds."""

    @abstractmethod
    def collect(self) -> None:
        """Collect one round's rollout."""

    @abstractmethod
    def update(self) -> dict[str, float]:
        """Learn from the round's rollout, and return the metrics to log, by name."""

    @abstractmethod
    def state(self) -> dict[str, np.ndarray]:
        """Return the weights, optimiser, schedules, random streams and worlds, as NumPy arrays by name."""

    @abstractmethod
    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        """Restore the learner exactly from a result of `state`."""

    def evaluate(self) -> dict[str, Any]:
        """Evaluate the current policy on the recipe's evaluation seed, without disturbing training.

        Returns:
            Metrics by name. The highest "score" picks the best checkpoint.
        """
        recipe = self.recipe
        return recipe.evaluate(
            recipe.make_policy(self.state()), recipe.evaluation_worlds, recipe.evaluation_seed
        )

    def init_from(self, recipe: Any, state: Mapping[str, np.ndarray]) -> None:
        """Copy the weights of another run, which are the arrays with a level "weights" in their names.

        Args:
            recipe: That run's recipe.
            state: That run's `state()`.

        Raises:
            ValueError: If the weights do not fit this learner's models.
        """
        own, theirs = _weight_shapes(self.state()), _weight_shapes(state)
        models = own.keys() & theirs.keys()
        if not models or any(own[model] != theirs[model] for model in models):
            raise ValueError(
                f"init_from: the weights of that {recipe.learner} run do not fit this recipe's models"
            )
        self.load_state(self.state() | {name: state[name].copy() for model in models for name in own[model]})

    def running(self, folder: Path) -> AbstractContextManager[object]:
        """Return a context that surrounds all rounds, for a learner with processes or files of its own.

        Args:
            folder: A folder that the learner may create. Its files are uploaded and resumed with the run.
        """
        return nullcontext()

    def use_cluster(self, address: str) -> None:
        """Use the Dask scheduler at `address`. A learner that overrides this accepts `--cluster`.

        The address is not part of the recipe, so a stored run never names a host.

        Raises:
            ValueError: If the learner runs on one machine only, which is the default.
        """
        raise ValueError("--cluster: this learner runs on one machine only")


def section(state: Mapping[str, np.ndarray], title: str) -> dict[str, np.ndarray]:
    """Return the arrays of a state whose names begin with `title/`, without that prefix."""
    prefix = f"{title}/"
    return {name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)}


def nest(sections: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """Flatten `{title: {name: array}}` into a state, `{"title/name": array}`. `section` undoes this."""
    return {f"{title}/{name}": array for title, part in sections.items() for name, array in part.items()}


def _weight_shapes(state: Mapping[str, np.ndarray]) -> dict[str, dict[str, tuple[int, ...]]]:
    models: dict[str, dict[str, tuple[int, ...]]] = {}
    for name, array in state.items():
        model, found, _ = f"/{name}/".partition("/weights/")
        if found:
            models.setdefault(model, {})[name] = array.shape
    return models
