"""Firms post wages, and keep what their workers produce beyond them."""

from collections.abc import Mapping
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from econ_envs.compiler.rows import MAX_CHOICES
from econ_envs.compiler.rule import rule
from econ_envs.core.arguments import _require_grid
from econ_envs.core.component import Component, mean_or_nan
from econ_envs.core.settings import Settings
from econ_envs.core.world import World
from econ_envs.economics.brackets import ROUNDING

ROUND = 3  # steps: the planner's, the firms' and the workers'
POSTING, WORKING = 1, 2


class FirmSettings(Settings):
    """Settings for the firms in the labour market."""

    product: float = Field(default=10, gt=0, le=1e9)
    """The coin that a worker makes for its firm in a round."""
    max_wage: float = Field(default=12, gt=0, le=1e9)
    """The highest wage that a firm can post, and the planner's highest minimum."""
    wage_step: float = Field(default=0.5, ge=1e-6)
    """Wages are multiples of this, of which there may be 2,047."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_grid(self, "max_wage", "wage_step", MAX_CHOICES - 1)
        return self

    def _wages(self) -> np.ndarray:
        """The wage of each of a firm's actions. The first, 0, is no offer."""
        return np.round(self.wage_step * np.arange(round(self.max_wage / self.wage_step) + 1), 12)


class Firms(Component):
    """All firms post at once, on a round's second step. One that posts no legal wage closes for the round."""

    settings: FirmSettings = FirmSettings()
    roles: tuple[str, ...] = ("firm",)

    def setup(self, world: World) -> None:
        slots, wages = world.slots(self.roles[0]), self.settings._wages()
        self.first, self.count = slots.start, slots.stop - slots.start
        self.product, self.wages = float(self.settings.product), world.constant(wages)
        self.wage_account, self.profit_account = (world.account(n, "income") for n in ("wages", "profits"))
        self.minimum, self.offers = world.array(), world.array(self.count)
        self.staff = world.array(self.count, np.int32)
        self.jobs, self.wage_bill = world.array(dtype=np.int64, in_state=False), world.array(in_state=False)

        self.choice, self.allowed = world.mobile.head("offer", [f"{wage:.10g}" for wage in wages[1:]])
        top = wages.max() / self.product
        meaning = "The latest wage of each firm, its own first, divided by the product; 0 if closed"
        self.sees_wages = world.mobile.field("wages", meaning, size=self.count, scale=3, low=0, high=top)
        self.sees_staff = world.mobile.field(
            "staff", "Its workers in the last round, as a share of all agents", scale=3, low=0, high=1
        )
        meaning = "The latest wage of each firm, divided by the product; 0 if closed"
        self.planner_sees = world.planner.field("wages", meaning, size=self.count, low=0, high=top)

    @rule
    def offer(self, firm: int) -> float:
        """The wage of the firm with this number, or 0 if it is closed or gone."""
        return self.offers[firm] if self.agents.active[self.first + firm] else 0.0

    @rule
    def employ(self, firm: int, worker: int) -> None:
        """A round's work. A firm that pays more than the product may go into debt."""
        wage = self.offers[firm]
        self.wage_account.earn(worker, wage)
        self.profit_account.earn(self.first + firm, self.product - wage)
        self.staff[firm] += 1
        self.jobs += 1
        self.wage_bill += wage

    @rule
    def _is_legal(self, wage: float) -> bool:
        return wage >= self.minimum - ROUNDING

    @rule
    def step(self) -> None:
        turn = (self.clock.time - 1) % ROUND
        for firm in range(self.count):
            if turn == POSTING:
                wage = self.wages[self.choice[self.first + firm]]
                self.offers[firm] = wage if self._is_legal(wage) else 0.0
            elif turn == WORKING:
                self.staff[firm] = 0

    @rule
    def observe(self) -> None:
        is_turn = self.clock.time % ROUND == POSTING
        for firm in range(self.count):
            i = self.first + firm
            self.planner_sees[0, firm] = self.offer(firm) / self.product
            self.sees_staff[i] = self.staff[firm] / self.agents.slots
            for k in range(self.count):
                self.sees_wages[i, k] = self.offer((firm + k) % self.count) / self.product
            for k in range(self.allowed.shape[1]):
                self.allowed[i, k] = is_turn and self._is_legal(self.wages[k + 1])

    def metrics(self) -> Mapping[str, np.ndarray]:
        offers = self.agent_metrics()["offer"]
        open_firms = np.count_nonzero(offers, axis=1)
        return {
            "open_firms": open_firms,
            "wage": offers.sum(axis=1) / np.maximum(1, open_firms),
            "mean_wage": mean_or_nan(self.wage_bill, self.jobs),
        }

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        others = (0, 0), (self.first, self.agents.slots - self.first - self.count)
        metrics = {"offer": self.offers, "staff": self.staff}
        return {name: np.pad(values, others) * self.agents.active for name, values in metrics.items()}
