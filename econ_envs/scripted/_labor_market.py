"""Firms that hold to a wage, workers who take the best offer, and a planner with a fixed minimum."""

import numpy as np
from pydantic import Field, PositiveFloat

from econ_envs.components._commute import Commute
from econ_envs.components._firms import Firms
from econ_envs.core.batch import Batch
from econ_envs.core.economy import PLANNER
from econ_envs.core.settings import Settings
from econ_envs.economics.brackets import ROUNDING
from econ_envs.scenarios._labor_market import LaborMarket
from econ_envs.scripted.script import Script


class LaborMarketOptions(Settings):
    wage: PositiveFloat | tuple[PositiveFloat, ...] | None = None
    """What firms would like to pay, as one wage for all or one for each. By default, the monopsony wage."""
    minimum_wage: float = Field(default=0, ge=0)
    """The planner's minimum wage."""


class LaborMarketScript(Script):
    """A firm posts the lowest legal wage from its own up, unless that is above the product."""

    scenario = LaborMarket

    def __init__(self, batch: Batch, options: LaborMarketOptions) -> None:
        super().__init__(batch, options)
        self.firms = firms = self.world.component(Firms)
        monopsony = (firms.product + self.world.component(Commute).reservation_wage) / 2
        self.wage = np.array(monopsony if options.wage is None else options.wage, ndmin=1)
        if isinstance(options.wage, tuple) and len(options.wage) != firms.count:
            raise ValueError(f"wage has {len(options.wage)} values, but n_firms is {firms.count}")
        self.minimum = f"of {options.minimum_wage:.10g}"
        self.require_choice("minimum_wage", "minimum wage", self.minimum)
        self.gains = next(field.slice for field in batch.fields("worker") if field.name == "Commute-gains")

    def decide(self) -> None:
        self.wish(PLANNER, f"minimum wage {self.minimum}")
        for wage in self.firms.wages[0, 1:]:
            if wage <= self.firms.product + ROUNDING:
                self.wish("firm", f"offer {wage:.10g}", wage >= self.wage - ROUNDING)
        gains = self.batch._engine.observations["worker"].arrays["flat"][..., self.gains]
        best, is_worth_it = gains.argmax(axis=2), gains.max(axis=2) > ROUNDING
        for firm in range(self.firms.count):
            self.wish("worker", f"work at firm {firm}", is_worth_it & (best == firm))
