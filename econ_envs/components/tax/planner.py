"""Rates chosen by the planner."""

import math

import numpy as np

from econ_envs.compiler.rows import allow_first
from econ_envs.compiler.rule import rule
from econ_envs.components.tax.collection import IncomeTax
from econ_envs.components.tax.settings import TaxSettings
from econ_envs.core.world import World
from econ_envs.economics.brackets import ROUNDING


class PlannerTax(IncomeTax):
    """The planner chooses each bracket's rate on the first step of a period. No choice keeps the rate.

    A masked choice counts as none.
    """

    settings: TaxSettings = TaxSettings()

    def setup(self, world: World) -> None:
        super().setup(world)
        grid = self.settings.rate_grid()
        self.grid, self.rate_max = world.constant(grid), float(grid[-1])
        heads = [f"bracket {b}" for b in range(self.cutoffs.shape[1])]
        self.choice, self.allowed = world.planner.heads(heads, [f"at {rate:g}" for rate in grid])

    def reset(self, worlds: np.ndarray) -> None:
        self.proposed[worlds] = self.grid[0, 0]

    @rule
    def propose(self) -> None:
        for b in range(len(self.proposed)):
            if self.choice[0, b] > 0 and self.grid[self.choice[0, b] - 1] <= self.cap() + ROUNDING:
                self.proposed[b] = self.grid[self.choice[0, b] - 1]

    @rule
    def highest_rate(self) -> float:
        """Annealing only masks choices, so it never takes a rate below `rate_min`."""
        return 1.0 if math.isnan(self.given_cap) else self.given_cap

    @rule
    def observe(self) -> None:
        self._observe_cycle()
        limit, count = self.cap() + ROUNDING if self.day == 1 else -math.inf, 0
        while count < len(self.grid) and self.grid[count] <= limit:
            count += 1
        for b in range(len(self.proposed)):
            allow_first(self.allowed[0, b], count)
