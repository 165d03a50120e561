"""What a learner gives the run layer, which does the rest: checkpoints, metrics, signals and uploads."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import Any

import numpy as np

HEADLINES = ("productivity", "equality", "welfare", "mean_utility", "tax_rate_")
"""How the names of the metrics begin that learners log while they train."""


class Learner(ABC):
    """Learns in rounds of `collect` then `update`. Between rounds, `state` is all there is to it."""

    recipe: Any
    steps: int
    """World-steps taken so far, summed over the worlds."""
    total_steps: int
    """The world-steps that the run will take unless it stops early."""
    episodes: int
    """Episodes finished so far, summed over the worlds."""

    @abstractmethod
    def collect(self) -> None:
        """Gather one round of experience."""

    @abstractmethod
    def update(self) -> dict[str, float]:
        """Learn from the round, and return its metrics."""

    @abstractmethod
    def state(self) -> dict[str, np.ndarray]:
        """Weights, optimiser, schedules, random streams and worlds, as plain arrays."""

    @abstractmethod
    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        """Carry on exactly from where `state` was taken."""

    def evaluate(self) -> dict[str, Any]:
        """Play fixed seeds without disturbing training. The result has a "score": higher is better."""
        recipe = self.recipe
        return recipe.evaluate(
            recipe.make_policy(self.state()), recipe.evaluation_worlds, recipe.evaluation_seed
        )

    def init_from(self, recipe: Any, state: Mapping[str, np.ndarray]) -> None:
        """Start from the weights of another run: the arrays with a level called "weights" in their names."""
        own, theirs = _weight_shapes(self.state()), _weight_shapes(state)
        models = own.keys() & theirs.keys()
        if not models or any(own[model] != theirs[model] for model in models):
            raise ValueError(
                f"init_from: the weights of that {recipe.learner} run do not fit this recipe's models"
            )
        self.load_state(self.state() | {name: state[name].copy() for model in models for name in own[model]})

    def running(self, folder: Path) -> AbstractContextManager[object]:
        """Surrounds the rounds, for a learner with processes to stop or files of its own.

        It may create `folder` and keep files there, which travel with the run.
        """
        return nullcontext()

    def use_cluster(self, address: str) -> None:
        """Work on a Dask cluster. No recipe holds the address, so a stored run never names a host."""
        raise ValueError("--cluster: this learner runs on one machine only")


def section(state: Mapping[str, np.ndarray], title: str) -> dict[str, np.ndarray]:
    prefix = f"{title}/"
    return {name.removeprefix(prefix): array for name, array in state.items() if name.startswith(prefix)}


def nest(sections: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    """One flat mapping, as a state is, with a `/` between the levels of a name. `section` undoes it."""
    return {f"{title}/{name}": array for title, part in sections.items() for name, array in part.items()}


def _weight_shapes(state: Mapping[str, np.ndarray]) -> dict[str, dict[str, tuple[int, ...]]]:
    models: dict[str, dict[str, tuple[int, ...]]] = {}
    for name, array in state.items():
        model, found, _ = f"/{name}/".partition("/weights/")
        if found:
            models.setdefault(model, {})[name] = array.shape
    return models
