"""Scores a finished episode against the exact answers, in the one economy that has them."""

from collections.abc import Callable
from functools import lru_cache
from threading import get_ident

import numpy as np

from econ_envs import Batch
from econ_envs.one_step_economy_v0 import Settings, Solver


def known_answers(batch: Batch) -> dict[str, float | None]:
    """Means over the worlds of the workers' `regret` and, with a planner, of its schedule's `gap_closed`.

    A metric is None if the settings leave it undefined, as when no schedule does better than no tax.
    """
    settings = batch.settings
    if type(settings) is not Settings or settings.extra_components:
        return {}
    if settings.tax is None or not settings.labor.mask_first_step:
        return {}
    solver, metrics = _solver(settings, get_ident()), batch.metrics()
    rates = np.column_stack([metrics[f"tax_rate_{bracket}"] for bracket in range(len(solver.cutoffs))])
    results = {"regret": _mean(lambda: solver.regret(rates, batch.agent_metrics()["labor"]))}
    if "planner" in batch.roles:
        results["gap_closed"] = _mean(lambda: solver.gap_closed(rates))
    return results


@lru_cache(maxsize=4)
def _solver(settings: Settings, thread: int) -> Solver:
    """A solver keeps its optimum, which takes seconds to find. It has a batch, so threads cannot share it."""
    return Solver(settings, atomistic=False)


def _mean(measure: Callable[[], np.ndarray]) -> float | None:
    try:
        return float(measure().mean())
    except ValueError:
        return None
