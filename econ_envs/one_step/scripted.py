"""A scripted baseline for the one-step economy, in which each role plays optimally."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from econ_envs.core.batch import Batch
from econ_envs.core.policy import require_own_batch
from econ_envs.economics.brackets import ROUNDING
from econ_envs.one_step.solver import Solver


def scripted(
    batch: Batch, *, rates: Sequence[float] | None = None, ignore_tax: bool = False
) -> Callable[..., dict[str, np.ndarray]]:
    """Create a scripted baseline for all roles, in which workers give their best responses.

    Args:
        batch: The batch to play.
        rates: The planner's rate for each bracket, which must be on its grid. By default, the optimum. Under
            a cap, the planner goes as high as it may.
        ignore_tax: Have workers respond as if there were no tax.

    Returns:
        A function that returns the actions for `batch.step`. It needs no observations.

    Raises:
        ValueError: If `rates` are not on the grid or there is no planner to choose them, or `Solver` refuses
            the settings.
    """
    solver = Solver(batch.settings, atomistic=False)  # type: ignore[arg-type]
    brackets = len(solver.cutoffs)
    if "planner" in batch.roles:
        wanted = _grid_choices(solver, solver.optimum().rates if rates is None else rates)
    elif rates is not None:
        raise ValueError("rates are for the planner, and this economy has none")

    def policy(observations: Any = None) -> dict[str, np.ndarray]:
        require_own_batch(batch, observations)
        seen, metrics = batch.observe() if observations is None else observations, batch.metrics()
        in_force = np.column_stack([metrics[f"tax_rate_{b}"] for b in range(brackets)])
        schedules, which = np.unique(in_force * (not ignore_tax), axis=0, return_inverse=True)
        hours = solver._steps(solver.best_response(schedules))[which.ravel()]
        hours *= seen["worker"]["action_mask"][..., 1]
        actions = {"worker": hours[..., None] if batch.settings.multi_action else hours}
        if "planner" in batch.roles:
            allowed = seen["planner"]["action_mask"].reshape(batch.n_worlds, 1, brackets, -1)
            actions["planner"] = np.minimum(wanted, allowed.sum(axis=-1, dtype=np.int64) - 1)
        return actions

    return policy


def _grid_choices(solver: Solver, rates: Sequence[float]) -> np.ndarray:
    settings = solver.settings
    if not settings.planner_multi_action:
        raise ValueError("the scripted planner sets all brackets at once, so it needs planner_multi_action")
    assert settings.tax is not None
    if np.shape(rates) != solver.cutoffs.shape:
        raise ValueError(
            f"rates must be {len(solver.cutoffs)} numbers, one for each bracket, not {rates!r:.60}"
        )
    matches = np.abs(np.subtract.outer(rates, settings.tax.rate_grid())) <= ROUNDING
    if not (found := matches.any(axis=1)).all():
        raise ValueError(
            f"the rate {rates[int(found.argmin())]} is not on the planner's grid: see tax.rate_step"
        )
    return 1 + matches.argmax(axis=1)
