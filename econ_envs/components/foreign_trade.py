"""Trade with the outside world, at prices that follow the seasons."""

import math
from collections.abc import Mapping

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.settings import Settings
from econ_envs.core.world import World

EXPORT, IMPORT = 0, 1


class ForeignTradeSettings(Settings):
    """Settings for exports and imports."""

    price: float = Field(default=6, gt=0, le=1e9)
    """The mean price that an export fetches."""
    swing: float = Field(default=0.6, ge=0, le=1)
    """Each good's price follows a sine wave, from a random phase, this share above and below the mean."""
    season: int = Field(default=200, ge=1, le=10**9)
    """Steps in one wave."""
    markup: float = Field(default=0.5, ge=0, le=1e9)
    """The amount by which the import price exceeds the export price."""
    labor: float = Field(default=0.5, ge=0)
    """Labour for one shipment."""


class ForeignTrade(Component):
    """Ships one unit at a time. Exports count as production, and imports against it."""

    settings: ForeignTradeSettings = ForeignTradeSettings()

    def setup(self, world: World) -> None:
        settings, names = self.settings, [good.name for good in world.goods if good.tradable]
        self.traded = world.constant([world.good(name) for name in names], np.int64)
        self.mean, self.swing, self.season = float(settings.price), float(settings.swing), settings.season
        self.markup, self.labor = float(settings.markup), float(settings.labor)
        self.seasons = world.purpose("seasons")
        self.phase, self.price = world.array(len(names)), world.array(len(names))
        self.shipped, self.balance = world.array(2, np.int64), world.array()
        self.choice, self.allowed = world.mobile.heads([f"ship {name}" for name in names], ["out", "in"])
        meaning = "What an export fetches on the coming step"
        self.sees, self.planner_sees = (
            each.field(
                "price", meaning, parts=names, scale=1 / self.mean, low=0, high=self.mean * (1 + self.swing)
            )
            for each in (world.mobile, world.planner)
        )

    @rule
    def start(self) -> None:
        for good in range(len(self.traded)):
            self.phase[good] = self.clock.uniform(self.seasons, good)
        self.finish()

    @rule
    def can_ship(self, agent: int, good: int, way: int) -> bool:
        if way == EXPORT:
            return self.agents.goods[agent, self.traded[good]] > 0
        return self.agents.coin[agent] >= self.price[good] + self.markup

    @rule
    def step(self) -> None:
        agents = self.agents
        for i in range(agents.slots):
            for good in range(len(self.traded)):
                way = self.choice[i, good] - 1
                if way >= 0 and self.can_ship(i, good, way):
                    pay = self.price[good] if way == EXPORT else -(self.price[good] + self.markup)
                    agents.goods[i, self.traded[good]] += -1 if way == EXPORT else 1
                    agents.earn(i, pay)
                    agents.labor[i] += self.labor
                    self.shipped[way] += 1
                    self.balance += pay

    @rule
    def finish(self) -> None:
        for good in range(len(self.traded)):
            angle = 2 * math.pi * (self.clock.time / self.season + self.phase[good])
            self.price[good] = self.mean * (1 + self.swing * math.sin(angle))

    @rule
    def observe(self) -> None:
        for good in range(len(self.traded)):
            self.planner_sees[0, good] = self.price[good]
            for i in range(self.agents.slots):
                if self.members[i]:
                    self.sees[i, good] = self.price[good]
                    for way in range(2):
                        self.allowed[i, good, way] = self.can_ship(i, good, way)

    def metrics(self) -> Mapping[str, np.ndarray]:
        exports, imports = self.shipped.T
        return {"exports": exports, "imports": imports, "trade_balance": self.balance}
