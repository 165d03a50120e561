"""Cobb-Douglas production, which pays capital and labour their marginal products."""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.components._saving import Saving
from econ_envs.components._shock import Shock, ShockSettings
from econ_envs.components._work import Work
from econ_envs.core.settings import Settings
from econ_envs.core.world import World


class ProductionSettings(Settings):
    """Settings for Cobb-Douglas production."""

    productivity: float = Field(default=10, gt=0, le=1e6)
    """Output is this times the shock times `capital**capital_share * labour**(1 - capital_share)`."""
    capital_share: float = Field(default=0.36, gt=0, le=0.9)
    """The share of output that is paid to capital. The rest is wages."""
    depreciation: float = Field(default=0.1, ge=0, le=1)
    """The share of capital that is lost on each step. It is not deductible."""
    market: bool = True
    """One competitive firm hires everyone's capital and labour. If not, each agent produces with its own."""
    shock: ShockSettings = ShockSettings(deviation=0.05)
    """The shock to output, which is the same for everyone."""


class Production(Saving):
    """Each step, capital earns its rent and wears out, and labour earns its wage. It comes after `Work`."""

    settings: ProductionSettings = ProductionSettings()

    def __init__(self, settings: Any = None, **rest: Any) -> None:
        super().__init__(settings=settings, **rest)

    def setup(self, world: World) -> None:
        super().setup(world)
        settings, both = self.settings, (world.mobile, world.planner)
        self.productivity, self.alpha = float(settings.productivity), float(settings.capital_share)
        self.depreciation, self.market = float(settings.depreciation), settings.market
        self.work, self.wear = world.component(Work), world.account("depreciation", "other")
        self.process, self.shock = Shock(world, settings.shock), world.array(fill=1)
        self.wages, self.output = world.buffer(self.agents.slots), world.array(in_state=False)
        self.scale = world.scale
        unit = "times 0.01" if world.scale != 1 else "in coin"
        self.sees_capital, self.each_capital = (
            field("capital", f"The agent's capital, {unit}", scale=0.005 / world.scale, low=0)
            for field in (world.mobile.field, world.planner.field_per_agent)
        )
        self.sees_mean, self.planner_sees_mean = (
            each.field("mean_capital", f"Everyone's mean capital, {unit}", scale=0.005 / world.scale, low=0)
            for each in both
        )
        self.sees_shock, self.planner_sees_shock = (
            each.field("shock", "The log of the shock to output in the coming step", scale=5) for each in both
        )

    @rule
    def start(self) -> None:
        self.shock = self.process.first(0)

    @rule
    def step(self) -> None:
        agents, supplied, capital, labor = self.agents, self.work.supplied, 0.0, 0.0
        for i in range(agents.slots):
            capital += agents.weight[i] * self.capital(i)
            labor += agents.weight[i] * self.serves(i) * supplied[i]
        rent, wage = self._prices(capital, labor)
        self.output = 0.0
        for i in range(agents.slots):
            own = self.capital(i)
            if not self.market:
                rent, wage = self._prices(own, supplied[i])
            self.wages[i] = self.serves(i) * wage * supplied[i]
            self.pay_return(i, rent)
            self.wear.pay(i, -self.depreciation * own)
            agents.earn(i, self.wages[i])
            self.output += agents.weight[i] * (self.income[i] + self.wages[i])
        self.shock = self.process.after(0, self.shock)

    @rule
    def _prices(self, capital: float, labor: float) -> tuple[float, float]:
        """The rent of a coin of capital, and the wage of an hour at a skill of 1."""
        if capital <= 0 or labor <= 0:
            return 0.0, 0.0
        output = self.productivity * self.shock * labor * (capital / labor) ** self.alpha
        return self.alpha * output / capital, (1 - self.alpha) * output / labor

    @rule
    def observe(self) -> None:
        agents, total, people = self.agents, 0.0, 0.0
        for i in range(agents.slots):
            total += agents.weight[i] * self.capital(i)
            people += agents.weight[i] * self.serves(i)
        mean, shock = self.scale * total / people if people else 0.0, math.log(self.shock)
        self.planner_sees_mean[0], self.planner_sees_shock[0] = mean, shock
        for i in range(agents.slots):
            self.sees_capital[i] = self.each_capital[i] = self.scale * self.capital(i)
            self.sees_mean[i], self.sees_shock[i] = mean, shock

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {**super().metrics(), "output": self.output, "shock": self.shock}
