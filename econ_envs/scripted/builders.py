"""Workers who fetch their own goods and build."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from econ_envs.core.settings import Settings
from econ_envs.scenarios.gather_trade_build import GatherTradeBuild
from econ_envs.scripted.script import Script, cells


class TaxOptions(Settings):
    tax_rate: float = Field(default=0.3, ge=-1, le=1)
    """The planner's flat rate of tax. It takes the nearest that it may choose."""


class BuildersScript(Script):
    def fetch_and_build(self, recipe: Mapping[str, int], load: int) -> None:
        """Collect up to `load` of each good. One who could build does so if land is nearer than goods."""
        wanted, ready = np.zeros_like(self.land()), np.ones((1, 1), bool)
        for good, units in recipe.items():
            held = self.held("worker", good)
            wanted = wanted | self.stocked(good) & cells(held < (max(load, units) if units else 0))
            ready = ready & (held >= units)
        self.wish("worker", "build")
        self.walk("worker", self.route("worker", wanted | self.land() & cells(ready))[0])


class GatherTradeBuildScript(BuildersScript):
    """Nobody trades, so it shows what workers make on their own."""

    scenario = GatherTradeBuild

    def decide(self) -> None:
        if build := self.settings.build:
            self.fetch_and_build(build.recipe, 1)
        self.set_flat_tax(self.options.tax_rate)
