"""The government's budget: a basic income and a revenue requirement, paid from the treasury."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.components.levy import Levy
from econ_envs.core.settings import Settings
from econ_envs.core.world import World


class GovernmentSettings(Settings):
    """Settings for `Government`."""

    basic_income: float = Field(default=0, ge=0, le=1e9)
    """The untaxed payment to everyone present in each period, whatever the revenue."""
    revenue_requirement: float = Field(default=0, ge=0, le=1e12)
    """The amount spent outside the economy in each period."""
    period: int = Field(default=100, ge=1, le=10**9)
    """Steps between budgets."""
    return_surplus: bool = True
    """Share out equally whatever is left once all debt is paid. If not, the treasury keeps it."""


class Government(Levy):
    """The government spends from the treasury each period, and borrows any shortfall free of interest.

    Place it after the taxes that fund it, which need `rebate=False`. It takes `GovernmentSettings`, and
    reports these metrics for the episode so far:

    - `government_revenue`: taxes, less subsidies.
    - `government_transfers`: basic income and returned surplus.
    - `government_spending`: the revenue requirement, and any public works.
    - `deficit`: transfers plus spending, less revenue. It is negative for a surplus.

    The planner observes the treasury's balance. The treasury also bears any part of a negative lump sum that
    nobody can pay.
    """

    settings: GovernmentSettings = GovernmentSettings()

    def setup(self, world: World) -> None:
        super().setup(world)
        settings = self.settings
        self.basic_income, self.requirement = (
            float(settings.basic_income),
            float(settings.revenue_requirement),
        )
        self.period, self.return_surplus = settings.period, settings.return_surplus
        self.paid_out, self.spent = world.array(), world.array()
        world.account("spending", "spending")
        self.sees_balance = world.planner.field("balance", "The treasury, negative when in debt", scale=0.002)

    @rule
    def step(self) -> None:
        if self.clock.time % self.period:
            return
        agents, count = self.agents, 0.0
        for i in range(agents.slots):
            count += self.serves(i) * agents.weight[i]
        transfers = count * self.basic_income
        if self.return_surplus and count:
            transfers = max(transfers, agents.treasury - self.requirement)
        self.share_out(transfers)
        agents.treasury = agents.treasury - self.requirement - transfers
        self.paid_out += transfers
        self.spent += self.requirement

    @rule
    def observe(self) -> None:
        self.sees_balance[0] = self.agents.treasury

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {
            "government_revenue": self.agents.treasury + self.paid_out + self.spent,
            "government_transfers": self.paid_out,
            "government_spending": self.spent,
            "deficit": 0 - self.agents.treasury,
        }
