"""A periodic tax on wealth."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.components.levy import Levy
from econ_envs.core.settings import Settings
from econ_envs.core.world import World


class WealthTaxSettings(Settings):
    """Settings for `WealthTax`."""

    rate: float = Field(default=0.02, ge=0, le=1)
    """The share of wealth above the exemption that is due in each period."""
    exemption: float = Field(default=0, ge=0)
    """Each agent's wealth up to this is not taxed."""
    period: int = Field(default=100, ge=1, le=10**9)
    """Steps between collections."""
    rebate: bool = True
    """Return the revenue in equal shares. If not, it goes to the treasury."""


class WealthTax(Levy):
    """Each period, agents pay a share of their wealth above an exemption. It is not deductible.

    Escrow counts as wealth, but only free coin can be taken, and any shortfall is forgiven. The tax affects
    saving only in an economy with `Consumption`. It takes `WealthTaxSettings`. In Gather-Trade-Build it
    follows the income tax, unless the setting `order` says otherwise.
    """

    settings: WealthTaxSettings = WealthTaxSettings()

    def setup(self, world: World) -> None:
        super().setup(world)
        self.rate, self.exemption = float(self.settings.rate), float(self.settings.exemption)
        self.period, self.rebate = self.settings.period, self.settings.rebate
        self.collected, self._account = world.array(), world.account("wealth_tax", "tax")

    @rule
    def step(self) -> None:
        if self.clock.time % self.period:
            return
        agents, revenue = self.agents, 0.0
        for i in range(agents.slots):
            if self.serves(i):
                paid = min(self._payable(i), self.rate * max(0.0, agents.wealth(i) - self.exemption))
                self._account.pay(i, -paid)
                revenue += agents.weight[i] * paid
        self.collected += revenue
        if self.rebate:
            self.share_out(revenue)
        else:
            agents.treasury += revenue

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {"wealth_tax_collected": self.collected}
