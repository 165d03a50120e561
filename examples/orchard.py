"""Gather-Trade-Build with a third good, apples, and a rule that presses them into cider for coin."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from econ_envs import Component, Economy, Good, Settings, World, gather_trade_build_v0, register, rule
from econ_envs.layouts import AnyLayout, MapLayout

APPLE = Good("Apple", symbol="A", color="#d55e00")
MAP = (".........", ".AA...WW.", ".AA...WW.", "....@....", ".SS...AA.", ".SS...AA.", ".........")


class PressSettings(Settings):
    apples: int = Field(default=2, ge=1)
    """Apples to a barrel."""
    price: float = Field(default=6, ge=0)
    """Coin for a good barrel."""
    spoilage: float = Field(default=0.1, ge=0, le=1)
    """The chance that a barrel turns sour, and earns nothing."""


class Press(Component):
    settings: PressSettings = PressSettings()

    def setup(self, world: World) -> None:
        self.apple, self.needed = world.good("Apple"), self.settings.apples
        self.price, self.spoilage = float(self.settings.price), float(self.settings.spoilage)
        self.souring = world.purpose("souring")
        self.barrels = world.array(dtype=np.int64)
        self.choice, self.allowed = world.mobile.head("press", ["cider"])
        self.sees_ready = world.mobile.field("ready", "Barrels that the agent's apples would fill")

    @rule
    def step(self) -> None:
        agents = self.agents
        for i in range(agents.slots):
            if self.choice[i] and agents.goods[i, self.apple] >= self.needed:
                agents.goods[i, self.apple] -= self.needed
                agents.labor[i] += 1
                if self.clock.uniform(self.souring, i) >= self.spoilage:
                    agents.earn(i, self.price)
                    self.barrels += 1

    @rule
    def observe(self) -> None:
        for i in range(self.agents.slots):
            self.sees_ready[i] = self.agents.goods[i, self.apple] // self.needed
            self.allowed[i, 0] = self.sees_ready[i] > 0

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {"barrels": self.barrels}


class Orchard(gather_trade_build_v0.Settings):
    layout: AnyLayout = MapLayout(rows=MAP)
    press: PressSettings = PressSettings()

    def economy(self) -> Economy:
        before = "PeriodicBracketTax" if self.tax else None
        return super().economy().adding(goods=[APPLE], components=[Press(self.press)], before=before)


register("orchard_v0", Orchard)
