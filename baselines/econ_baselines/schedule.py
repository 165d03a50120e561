"""A learned tax schedule of the one-step economy, as a policy for all its roles."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from econ_baselines.recipes.recipe import Recipe
from econ_baselines.rollout.conditions import Conditions
from econ_baselines.rollout.observations import seen_and_mask
from econ_envs import Batch, make_batch
from econ_envs.core.settings import dropping_unused, unknown
from econ_envs.one_step_economy_v0 import Solver


class SchedulePolicy:
    """A tax schedule for the one-step economy, as a policy for both of its roles.

    The planner sets `rates`, and workers give their exact best responses to the rates that they see. A
    planner's actions lie on a grid, so they name the nearest legal rates. In a batch from `make_batch`, the
    exact `rates` are in force instead. The methods are those of `TrainedPolicy`.

    Args:
        recipe: The run's settings.
        rates: The marginal rates, of shape (brackets,). They are kept as the attribute `rates`.
    """

    score_name = "welfare"
    roles = ("worker", "planner")

    def __init__(self, recipe: Recipe, rates: ArrayLike) -> None:
        self.recipe, self.rates = recipe, np.array(rates, float)
        self._conditions = Conditions(make_batch(recipe.scenario, **recipe.env))
        self.make_batch()

    def seed(self, seed: int) -> None:
        """Do nothing, as the policy is deterministic."""

    def reset(self, worlds: np.ndarray | None = None) -> None:
        """Do nothing, as the policy has no memory."""

    def make_batch(self, n_worlds: int = 1, seed: int = 0, **overrides: Any) -> Batch:
        """Make a `Batch` of the run's economy, with any settings changed. The policy then plays that one."""
        with dropping_unused(warn=False, refuse=overrides):
            batch = make_batch(self.recipe.scenario, n_worlds, seed=seed, **self.recipe.env | overrides)
        solver = Solver(batch.settings)  # type: ignore[arg-type]
        if "planner" not in batch.roles or batch.action_space("planner").shape != self.rates.shape:
            raise ValueError(f"the schedule needs a planner who sets {len(self.rates)} rates at once")
        assert solver.settings.tax is not None
        self._solver, self._grid = solver, solver.settings.tax.rate_grid()
        self._seen_rates = next(f.slice for f in batch.fields("worker") if f.name.endswith("-curr_rates"))
        self._conditions.check(batch)
        batch.set(tax_rates=self.rates)
        return batch

    def act(self, observations: Mapping[str, Mapping[str, Any]]) -> dict[str, np.ndarray]:
        """Return the actions of each role in a batch's observations, of shape (worlds, slots[, heads])."""
        actions = {}
        for role, seen in observations.items():
            mask = seen["action_mask"]
            if self._role(role) == "planner":
                actions[role] = self._choices(mask)
            else:
                actions[role] = self._shaped(self._hours(seen["flat"][:, 0]) * mask[..., 1])
        return actions

    def __call__(self, agent: str, observation: Any, info: Mapping[str, Any] | None = None) -> Any:
        """Return one PettingZoo agent's action. With flat observations, pass its `info` for the mask."""
        seen, mask = seen_and_mask(observation, info)
        role, _, number = agent.rpartition("_")
        if self._role(role) == "planner":
            return self._choices(mask)
        hours = self._hours(seen["flat"] if isinstance(seen, Mapping) else seen)
        return self._shaped(hours[int(number)] * mask[1])

    def _role(self, role: str) -> str:
        if role not in self.roles:
            raise ValueError(unknown("role", role, self.roles))
        return role

    def _hours(self, flat: np.ndarray) -> np.ndarray:
        return self._solver.best_response(flat[..., self._seen_rates])

    def _shaped(self, hours: np.ndarray) -> np.ndarray:
        return hours[..., None] if self._solver.settings.multi_action else hours

    def _choices(self, mask: np.ndarray) -> np.ndarray:
        """The legal rates are always the lowest of the grid."""
        legal = mask.reshape(*mask.shape[:-1], len(self.rates), -1).sum(axis=-1, dtype=np.int64) - 1
        return np.minimum(1 + np.abs(self.rates[:, None] - self._grid).argmin(axis=1), legal)
