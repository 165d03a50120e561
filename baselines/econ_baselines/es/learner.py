"""The learner behind `econ train es_planner`. A round is one version of the schedule."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from math import ceil, inf
from pathlib import Path
from typing import Any

import numpy as np

from econ_baselines.es.dispatch import Dispatcher
from econ_baselines.es.evaluators import cluster_evaluators, local_evaluators
from econ_baselines.es.recipe import ESPlannerRecipe
from econ_baselines.es.strategy import Strategy
from econ_baselines.es.welfare import Welfare
from econ_baselines.learner import Learner
from econ_baselines.schedule import SchedulePolicy
from econ_envs.one_step_economy_v0 import Solver


def make_policy(recipe: ESPlannerRecipe, state: Mapping[str, np.ndarray]) -> SchedulePolicy:
    return SchedulePolicy(recipe, state["parameters"])


class PlannerLearner(Learner):
    """Steps and episodes count the samples that were learned from, and not those that were dropped."""

    def __init__(self, recipe: ESPlannerRecipe) -> None:
        economy = Solver(**recipe.env).settings  # Refuses here what the evaluators would refuse.
        assert economy.tax is not None
        self.recipe = recipe
        self._cluster: str | None = None
        self._episode_steps, limit = economy.episode_length(), recipe.term_cond_max_episodes or inf
        self.total_steps = int(min(recipe.total_steps, limit * self._episode_steps))
        pairs = max(recipe.batch_size, ceil((recipe.num_episodes_between_training or 0) / 2))
        pairs = min(pairs, ceil(self.total_steps / (2 * self._episode_steps)))
        self._settings = recipe.model_copy(update={"batch_size": pairs})
        self._bounds = economy.tax.rate_min, economy.tax.rate_max
        self._middle = np.full(len(economy.tax.bracket_cutoffs()), np.mean(self._bounds))
        self._strategy = Strategy(self._middle, self._settings, bounds=self._bounds)
        self._count()
        recipe.make_policy(self.state())  # And what the evaluations would.

    def use_cluster(self, address: str) -> None:
        with cluster_evaluators(address):  # Fails now, before the run is written, if there is none.
            self._cluster = address

    @contextmanager
    def running(self, folder: Path) -> Iterator[None]:
        """The model store may be ahead of the checkpoint, and goes back to it, as the run's metrics do."""
        cluster, state = self._cluster, self.state()
        place = local_evaluators(self.recipe.evaluators) if cluster is None else cluster_evaluators(cluster)
        with place as evaluators:
            self._strategy = Strategy(self._middle, self._settings, bounds=self._bounds, store=folder)
            self._strategy.load_state(state)
            objective = Welfare(json.dumps(self.recipe.env), self._bounds)
            self._dispatcher = Dispatcher(self._strategy, objective, evaluators)
            yield

    def collect(self) -> None:
        self._dispatcher.gather()

    def update(self) -> dict[str, float]:
        round_steps = 2 * self._settings.batch_size * self._episode_steps
        metrics = self._strategy.update((self.steps + round_steps) / self.total_steps)
        self._count()
        rates = {
            f"tax_rate_{bracket}": rate for bracket, rate in enumerate(self._strategy.parameters.tolist())
        }
        return {"welfare": metrics.pop("mean_return")} | metrics | rates

    def init_from(self, recipe: Any, state: Mapping[str, np.ndarray]) -> None:
        """Start from the schedule of an ES or SAC run."""
        if len(rates := getattr(recipe.make_policy(state), "rates", [])) != len(self._middle):
            raise ValueError(f"init_from: that {recipe.learner} run has no schedule with these brackets")
        self._strategy = Strategy(np.clip(rates, *self._bounds), self._settings, bounds=self._bounds)

    def state(self) -> dict[str, np.ndarray]:
        return self._strategy.state()

    def load_state(self, state: Mapping[str, np.ndarray]) -> None:
        self._strategy.load_state(state)
        self._count()

    def _count(self) -> None:
        self.episodes = 2 * self._settings.batch_size * self._strategy.version
        self.steps = self.episodes * self._episode_steps
