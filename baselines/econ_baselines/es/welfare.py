"""The planner's objective. It travels with every task, so it is small: each evaluator keeps a solver."""

import json
import threading
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from econ_envs.one_step_economy_v0 import Solver


@dataclass(frozen=True)
class Welfare:
    """The welfare of a tax schedule in the one-step economy, when workers give their best responses."""

    settings: str
    """The economy's settings, as JSON."""
    bounds: tuple[float, float]

    def __call__(self, rates: np.ndarray) -> float:
        solver = _solver(self.settings, threading.get_ident())
        try:
            hours = solver.best_response(rates := np.clip(rates, *self.bounds))
        except ValueError:  # The workers never settle, so the schedule ranks last.
            return -np.inf
        return float(solver.welfare(rates, hours))


@lru_cache(maxsize=256)
def _solver(settings: str, thread: int) -> Solver:
    """A solver has worlds of its own, so the threads of a Dask worker cannot share one."""
    return Solver(**json.loads(settings))
