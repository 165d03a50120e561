"""The planner's problem alone, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from econ_envs.one_step.solver import Solver


class PlannerEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """An episode is one step: the action sets the rates, workers respond best, and the reward is welfare.

    The action has one entry for each bracket, from -1 (`rate_min`) to 1 (`rate_max`). The observation is
    0 before the step and 1 after it. `info` has the rates, the hours and the scenario's metrics.
    """

    def __init__(self, **settings: Any) -> None:
        if (mode := settings.pop("render_mode", None)) is not None:
            raise ValueError(f"the planner's view draws nothing, so render_mode cannot be {mode!r}")
        self.solver = Solver(**settings)
        self.action_space = spaces.Box(-1, 1, self.solver.cutoffs.shape, np.float32)
        self.observation_space = spaces.Box(0, 1, (1,), np.float32)

    def rates(self, action: ArrayLike) -> np.ndarray:
        """The schedule that an action stands for. Entries past -1 or 1 count as those."""
        tax = self.solver.settings.tax
        assert tax is not None
        return np.interp(np.asarray(action, float), (-1, 1), (tax.rate_min, tax.rate_max))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if np.shape(action) != self.action_space.shape or not np.isfinite(action).all():
            raise ValueError(f"an action is {len(self.solver.cutoffs)} finite numbers, not {action!r:.80}")
        rates = self.rates(action)
        hours = self.solver.best_response(rates)
        info = {name: float(value) for name, value in self.solver.metrics(rates, hours).items()}
        return np.ones(1, np.float32), info["welfare"], True, False, info | {"rates": rates, "hours": hours}
