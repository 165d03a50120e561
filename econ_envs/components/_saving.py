"""Saved coin is capital, which earns a return."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.components._consumption import ConsumptionSettings
from econ_envs.core.component import Component
from econ_envs.core.world import World
from econ_envs.economics.inequality import _sort_with, _weighted_gini


class SavingSettings(ConsumptionSettings):
    """Settings for `Consumption` and `Saving` together."""

    interest: float = Field(default=0.1, ge=0, le=1)
    """The return on saved coin in a period. It is taxed as income."""


class Saving(Component):
    """On the first step of each period, wealth earns interest, which is taxable. Debts bear no interest.

    Place it before every other component that pays. A subclass may compute the return in its own `step`.

    Args:
        interest: The return per period, from 0 to 1.
        period: The number of steps in a period.
        **rest: The `name` and `roles` of `Component`.

    Raises:
        ValueError: If `interest` or `period` is out of range.
    """

    def __init__(self, interest: float = 0.0, period: int = 1, **rest: Any) -> None:
        super().__init__(**rest)
        if not (0 <= interest <= 1 and isinstance(period, int) and period >= 1):
            raise ValueError(
                f"interest must be from 0 to 1, and period a count from 1, not {interest}, {period}"
            )
        self.interest, self.period = float(interest), period

    def setup(self, world: World) -> None:
        slots = self.agents.slots
        self.account = world.account("capital_income", "income")
        self.income = world.buffer(slots)  # on this step
        self.sorted, self.sizes = world.buffer(slots), world.buffer(slots)
        self.total, self.gini = world.buffer(), world.buffer()

    @rule
    def capital(self, agent: int) -> float:
        """Return an agent's wealth, or 0 if it is in debt or the component does not apply to it."""
        return self.serves(agent) * max(0.0, self.agents.wealth(agent))

    @rule
    def pay_return(self, agent: int, rate: float) -> None:
        """Pay an agent `rate` times its capital, as income."""
        self.income[agent] = rate * self.capital(agent)
        self.account.pay(agent, self.income[agent])

    @rule
    def step(self) -> None:
        for i in range(self.agents.slots):
            self.pay_return(i, self.interest if (self.clock.time - 1) % self.period == 0 else 0.0)

    @rule
    def measure(self) -> None:
        count, total = 0, 0.0
        for i in range(self.agents.slots):
            if self.serves(i):
                self.sorted[count], self.sizes[count] = self.capital(i), self.agents.weight[i]
                total += self.agents.weight[i] * self.capital(i)
                count += 1
        _sort_with(self.sorted, self.sizes, count)
        self.total, self.gini = total, _weighted_gini(self.sorted, self.sizes, count)

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {"capital": self.total, "wealth_gini": self.gini}
