"""Workers choose a firm, or stay at home, and bear the cost of the distance."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.components._firms import ROUND, WORKING, Firms
from econ_envs.core.component import Component, mean_or_nan
from econ_envs.core.settings import Settings
from econ_envs.core.world import World


class CommuteSettings(Settings):
    """Settings for the workers' costs in the labour market."""

    reservation_wage: float = Field(default=2, ge=0, le=1e9)
    """The lowest wage worth working for without travel, which is the labour of one round's work."""
    distance_cost: float = Field(default=12, ge=0, le=1e9)
    """The labour of commuting from one end of the road to the other."""


class Commute(Component):
    """Workers choose on the last step of each round.

    It comes after `Firms`. Homes are in row 0, from column 1 on. The firms stand beyond the two ends, each in
    a row of its own, and a worker stands in the row of its employer.
    """

    settings: CommuteSettings = CommuteSettings()
    roles: tuple[str, ...] = ("worker",)

    def setup(self, world: World) -> None:
        self.grid, self.firms = world.grid, world.component(Firms)
        count, homes = self.firms.count, np.flatnonzero(self.members[0])
        self.reservation_wage = float(self.settings.reservation_wage)
        self.cell_cost = self.settings.distance_cost / len(homes)
        height, width = 1 + count, len(homes) + 2
        if self.grid.height < height or self.grid.width < width:
            raise ValueError(f"it needs a map of at least {height} by {width} cells")
        cells = {home: (0, 1 + k) for k, home in enumerate(homes)}
        cells |= {self.firms.first + firm: (1 + firm, firm % 2 * (width - 1)) for firm in range(count)}
        self.placed = world.constant(list(cells))
        self.start_areas = world.constant([(row, row + 1, col, col + 1) for row, col in cells.values()])
        self.employer = world.array(self.agents.slots, np.int32)  # a firm's number plus 1, or 0
        self.employment = world.array()
        self.employment_sum = world.array(in_state=False)

        self.choice, self.allowed = world.mobile.head("work", [f"at firm {k}" for k in range(count)])
        top, product = self.firms.wages.max() / self.firms.product, self.firms.product
        cost = world.mobile._unless_compact(
            (self.reservation_wage + self.cell_cost * self.grid.width) / product
        )
        meaning = "The latest wage of each firm, divided by the product; 0 if closed"
        self.sees_wages = world.mobile.field("wages", meaning, size=count, scale=3, low=0, high=top)
        meaning = "Each firm's wage less the labour of working there, divided by the product"
        self.sees_gains = world.mobile.field("gains", meaning, size=count, scale=10, low=-cost, high=top)
        self.planner_sees = world.planner.field(
            "employment", "The share of workers with a job", low=0, high=1
        )

    def reset(self, worlds: np.ndarray) -> None:
        self.grid.start_area[worlds[:, None], self.placed[0]] = self.start_areas[0]

    @rule
    def labor(self, worker: int, firm: int) -> float:
        """A home is in the middle of its cell, and a firm at the edge of its own."""
        cells = abs(self.grid.cell_of(worker)[1] - self.grid.cell_of(self.firms.first + firm)[1])
        return self.reservation_wage + self.cell_cost * max(0.0, cells - 0.5)

    @rule
    def step(self) -> None:
        if (self.clock.time - 1) % ROUND != WORKING:
            return
        workers, employed = 0, 0
        for i in range(self.agents.slots):
            if self.serves(i):
                firm = self.choice[i] - 1
                works = firm >= 0 and self.firms.offer(firm) > 0
                if works:
                    self.firms.employ(firm, i)
                    self.agents.labor[i] += self.labor(i, firm)
                row = self.employer[i] = firm + 1 if works else 0
                col = self.grid.cell_of(i)[1]
                if self.grid.is_open(i, row, col):
                    self.grid.move(i, row, col)
                workers += 1
                employed += works
        self.employment = employed / max(1, workers)
        self.employment_sum += self.employment

    @rule
    def observe(self) -> None:
        firms, is_turn = self.firms, self.clock.time % ROUND == WORKING
        self.planner_sees[0] = self.employment
        for firm in range(firms.count):
            wage = firms.offer(firm)
            for i in range(self.agents.slots):
                self.sees_wages[i, firm] = wage / firms.product
                self.sees_gains[i, firm] = (wage - self.labor(i, firm)) / firms.product
                self.allowed[i, firm] = is_turn and wage > 0

    def metrics(self) -> Mapping[str, np.ndarray]:
        mean = mean_or_nan(self.employment_sum, self.clock.time // ROUND)
        return {"employment": self.employment, "mean_employment": mean}

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        return {"employer": self.employer * self.agents.active}
