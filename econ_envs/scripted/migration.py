"""Gatherers, builders and traders who deal at one price, under a planner with a fixed policy."""

import numpy as np
from pydantic import Field

from econ_envs.components import Auction
from econ_envs.components.admission import MOST_PLACES, Admission
from econ_envs.components.foreign_trade import ForeignTrade
from econ_envs.core.batch import Batch
from econ_envs.core.economy import PLANNER
from econ_envs.scenarios.migration import BUILDER, GATHERER, TRADER, Migration
from econ_envs.scripted.builders import TaxOptions
from econ_envs.scripted.script import Script, cells

SURPLUS = 3  # units of a good that a gatherer holds before it stops looking for more


class MigrationOptions(TaxOptions):
    places: int = Field(default=1, ge=0, le=MOST_PLACES)
    """The newcomers of each role that the planner admits in a period."""
    price: int = Field(default=3, ge=0)
    """What gatherers ask and traders bid. Builders bid one more, and traders ask that."""


class MigrationScript(Script):
    scenario = Migration

    def __init__(self, batch: Batch, options: MigrationOptions) -> None:
        super().__init__(batch, options)
        self.market, self.abroad = self.world.component(Auction), self.world.component(ForeignTrade)
        self.admission = self.world.component(Admission)
        if options.price + 1 >= self.market.prices:
            raise ValueError(
                f"price={options.price} must be below the market's highest, {self.market.prices - 1}"
            )

    def decide(self) -> None:
        self.gather()
        self.build()
        self.trade()
        for role, places in zip(self.batch.slots, self.admission.places.T, strict=True):
            changed = (places != self.options.places)[:, None]
            self.wish(PLANNER, f"admit {role} up to {self.options.places}", changed)
        self.set_flat_tax(self.options.tax_rate)

    def gather(self) -> None:
        wanted = np.zeros_like(self.land())
        for good in self.market.names:
            self.wish(GATHERER, f"sell {good} at {self.options.price}")
            wanted = wanted | self.stocked(good) & cells(self.held(GATHERER, good) < SURPLUS)
        self.walk(GATHERER, self.route(GATHERER, wanted)[0])

    def build(self) -> None:
        self.wish(BUILDER, "build")
        for number, good in enumerate(self.market.names):
            coming = self.held(BUILDER, good) + self.market.book.n_open[:, self.batch.slots[BUILDER], number]
            needed = self.settings.build.recipe.get(good, 0)
            self.wish(BUILDER, f"buy {good} at {self.options.price + 1}", coming < needed)
        self.walk(BUILDER, self.route(BUILDER, self.land())[0])

    def trade(self) -> None:
        """Buy to export while the price abroad is high, and import to sell while it is low."""
        price = self.options.price
        for number, good in enumerate(self.market.names):
            abroad, idle = (
                self.abroad.price[:, [number]],
                self.market.book.n_open[:, self.batch.slots[TRADER], number] == 0,
            )
            self.wish(TRADER, f"ship {good} out", abroad > price + 1)
            self.wish(TRADER, f"sell {good} at {price + 1}")
            self.wish(TRADER, f"buy {good} at {price}", idle & (abroad > price + 1))
            self.wish(TRADER, f"ship {good} in", idle & (abroad + self.abroad.markup < price + 1))
