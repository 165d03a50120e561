"""The planner's problem alone, as a Gymnasium environment."""

from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from numpy.typing import ArrayLike

from econ_envs.one_step.solver import Solver


class PlannerEnv(gymnasium.Env[np.ndarray, np.ndarray]):
    """A Gymnasium environment for the planner alone, with continuous rates and best-responding workers.

    An episode is one step, whose reward is welfare. The action has the shape (brackets,), and runs from -1
    (`tax.rate_min`) to 1 (`tax.rate_max`). The observation is 0 before the step and 1 after it.

    Args:
        **settings: The arguments of `Solver`.

    Raises:
        ValueError: If `Solver` refuses the settings, or a `render_mode` is given.
    """

    def __init__(self, **settings: Any) -> None:
        if (mode := settings.pop("render_mode", None)) is not None:
            raise ValueError(f"PlannerEnv does not render, so render_mode cannot be {mode!r}")
        self.solver = Solver(**settings)
        """The `Solver` that computes the workers' responses."""
        self.action_space = spaces.Box(-1, 1, self.solver.cutoffs.shape, np.float32)
        self.observation_space = spaces.Box(0, 1, (1,), np.float32)

    def rates(self, action: ArrayLike) -> np.ndarray:
        """Return the tax rates for an action. Entries beyond -1 or 1 are clipped."""
        tax = self.solver.settings.tax
        assert tax is not None
        return np.interp(np.asarray(action, float), (-1, 1), (tax.rate_min, tax.rate_max))

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        """Start an episode, and return `(observation, info)`. Nothing in it is random."""
        super().reset(seed=seed)
        return np.zeros(1, np.float32), {}

    def step(self, action: np.ndarray) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        """Set the rates, and let the workers respond.

        Returns:
            A tuple `(observation, welfare, True, False, info)`. `info` has "rates", "hours" and the metrics.

        Raises:
            ValueError: If the action is not one finite number for each bracket, or the workers' best
                responses do not converge.
        """
        if np.shape(action) != self.action_space.shape or not np.isfinite(action).all():
            raise ValueError(f"an action is {len(self.solver.cutoffs)} finite numbers, not {action!r:.80}")
        rates = self.rates(action)
        hours = self.solver.best_response(rates)
        info = {name: float(value) for name, value in self.solver.metrics(rates, hours).items()}
        return np.ones(1, np.float32), info["welfare"], True, False, info | {"rates": rates, "hours": hours}
