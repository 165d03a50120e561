"""Builders who move when it pays at once, under planners who each hold to a flat rate."""

import numpy as np
from pydantic import Field

from econ_envs.components.tax._residence import TaxRegister
from econ_envs.components.tax.planner import PlannerTax
from econ_envs.components.tax.settings import Rate
from econ_envs.core.batch import Batch
from econ_envs.core.economy import PLANNER
from econ_envs.core.settings import Settings
from econ_envs.scenarios.tax_competition import TaxCompetition
from econ_envs.scripted.builders import BuildersScript


class TaxCompetitionOptions(Settings):
    tax_rates: tuple[Rate, ...] = Field(default=(0.3,), min_length=1)
    """The planners' flat rates, one for all or one each. A planner takes the nearest that it may choose."""


class TaxCompetitionScript(BuildersScript):
    scenario = TaxCompetition

    def __init__(self, batch: Batch, options: TaxCompetitionOptions) -> None:
        super().__init__(batch, options)
        self.taxes = self.world.component(TaxRegister).taxes
        if len(options.tax_rates) not in (1, len(self.taxes)):
            raise ValueError(f"tax_rates should have one rate, or one for each of {len(self.taxes)} regions")
        self.gains = [
            f.slice.start for f in batch.fields("worker") if f.name.startswith("TaxComparison-gain")
        ]

    def decide(self) -> None:
        self.relocate()
        if build := self.settings.build:
            self.fetch_and_build(build.recipe, 1)
        self.set_rates()

    def relocate(self) -> None:
        if self.gains and self.settings.moving_cost is not None:
            gains = self.batch._engine.observations["worker"].arrays["flat"][..., self.gains]
            pays, best = gains.max(axis=2) > self.settings.moving_cost, gains.argmax(axis=2)
            for region in range(len(self.gains)):
                self.wish("worker", f"relocate to region {region}", pays & (best == region))

    def set_rates(self) -> None:
        regions = np.arange(len(self.taxes))
        for region, rate in enumerate(np.resize(self.options.tax_rates, len(regions))):
            if isinstance(tax := self.taxes[region], PlannerTax) and (tax.day == 1).any():
                nearest = tax.grid[0, np.abs(tax.grid[0] - rate).argmin()]
                for bracket, rates in enumerate(tax.proposed.T):
                    changes = (rates != nearest)[:, None] & (regions == region)
                    self.wish(PLANNER, f"bracket {bracket} at {nearest:g}", changes)
