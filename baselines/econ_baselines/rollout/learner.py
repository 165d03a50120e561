"""The base of learners that play in one batch of worlds."""

from collections import defaultdict
from collections.abc import Mapping
from typing import Any

import numpy as np

from econ_baselines.learner import HEADLINES, Learner, nest, section
from econ_baselines.rollout.collector import Collector, Step
from econ_baselines.rollout.curriculum import follow
from econ_baselines.rollout.partners import make_partners, stored_partners
from econ_baselines.rollout.recipe import RolloutRecipe
from econ_envs import make_batch


class BatchLearner(Learner):
    """The base class of learners that collect rollouts in one batch of worlds.

    It makes and resets the worlds, follows the curriculum and plays the partners. A subclass extends
    `collect`, `update`, `state` and `load_state`, and calls `step` from `collect`.

    Args:
        recipe: The run's settings.
        n_worlds: The number of worlds, if it is not the recipe's.
        groups: The number of groups of worlds whose episodes are staggered in time.

    Attributes:
        batch: The worlds.
        roles: The roles that learn.
        results: Lists of values by name. `update` logs their means, and clears them.
    """

    def __init__(self, recipe: RolloutRecipe, n_worlds: int | None = None, groups: int = 1) -> None:
        self.recipe, self.steps, self.episodes, self.total_steps = recipe, 0, 0, recipe.total_steps
        self.roles = recipe.learning_roles(recipe.example())
        options: dict[str, Any] = {"seed": recipe.seed, "threads": recipe.threads, "device": recipe.device}
        self.batch = make_batch(recipe.scenario, n_worlds or recipe.n_worlds, **options, **recipe.env)
        self._stored_partners = stored_partners(recipe.partners, recipe.task)
        partners = make_partners(recipe.partners, self._stored_partners, self.batch, recipe.task)
        self.collector = Collector(self.batch, partners, groups)
        self.collector.reset()
        self.results: dict[str, list[float]] = defaultdict(list)  # of the episodes that ended in the round
        self._parameters: dict[str, float] = {}
        self._shown: dict[str, float] | None = None  # the parameters that the observations are known to show

    @property
    def observations(self) -> Mapping[str, Mapping[str, Any]]:
        """The current observations, as role -> name -> array of shape (worlds, slots, ...)."""
        return self.collector.observations

    @property
    def progress(self) -> float:
        """The share of `total_steps` that has been taken."""
        return self.steps / self.total_steps

    def collect(self) -> None:
        """Begin a round: follow the curriculum, and reseed the partners so that a resumed run repeats."""
        self._parameters = follow(self.recipe.whole_curriculum(), [self.batch], self.progress)
        if self._parameters != self._shown:
            self.collector.observations, self._shown = self.batch.observe(), self._parameters
        self.collector.partners.seed(self.recipe.seed << 48 | self.steps << 4)

    def step(self, actions: Mapping[str, Any]) -> Step:
        """Step every world once, and reset those whose episode has ended.

        Args:
            actions: For each role that learns, an array of shape (worlds, slots) or (worlds, slots, heads).

        Returns:
            A `Step`, with each role's `rewards` and the agents whose episode has `ended`.
        """
        step = self.collector.step(actions)
        self.steps += self.batch.n_worlds
        self.episodes += int(step.done.sum())
        for name, values in step.metrics.items():
            if name.startswith(HEADLINES):
                self.results[name] += values[step.done].tolist()
        return step

    def update(self) -> dict[str, float]:
        """Return the means of the round's `results`, and the curriculum's values."""
        means = {name: float(np.mean(values)) for name, values in self.results.items() if values}
        self.results.clear()
        return means | self._parameters

    def state(self) -> dict[str, np.ndarray]:
        counts = np.array([self.steps, self.episodes])
        return {"counts": counts} | nest({"worlds": self.batch.snapshot()}) | self._stored_partners

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        self.steps, self.episodes = state["counts"].tolist()
        self.collector.observations = self.batch.restore(section(state, "worlds"))
        self._shown = None
        self.collector.time = self.steps // self.batch.n_worlds
