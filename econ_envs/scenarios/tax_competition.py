"""Tax competition: Gather-Trade-Build in regions, each with its own planner, between which workers move."""

from dataclasses import replace
from typing import Literal

from pydantic import Field

from econ_envs.components import TaxSettings, UtilitySettings, WealthRedistribution, social_welfare
from econ_envs.components._objective import RegionalObjective
from econ_envs.components._relocation import Relocation
from econ_envs.components.headcount import Headcount
from econ_envs.components.levy import Levy
from econ_envs.components.tax._residence import TaxComparison, TaxRegister, TaxResidence
from econ_envs.core._regions import regional
from econ_envs.core.component import Component
from econ_envs.core.economy import _MAX_REGIONS, MAX_AGENTS, Economy
from econ_envs.core.settings import Reasons
from econ_envs.scenarios.gather_trade_build import GatherTradeBuild
from econ_envs.scenarios.parts import STONE, WOOD, _has_only_rules_of, _overridden


class TaxCompetition(GatherTradeBuild):
    """Under tax competition, regions share the map and the market, and each has its own taxes and budget."""

    featured_metrics = ("region_0_population", "region_0_productivity", "moves")

    max_cycles: int = Field(default=500, ge=1, le=10**9)
    """Steps in an episode."""
    n_workers: int = Field(default=8, ge=2, le=MAX_AGENTS)
    """Workers at the start of an episode. They are assigned to the regions in turn."""
    tax: TaxSettings = TaxSettings(period=50, cutoffs=(0, 10, 30), rate_step=0.1)
    """Each region's income tax."""
    utility: UtilitySettings = UtilitySettings(labor_cost=0.05)
    """The workers' utility function."""
    n_regions: int = Field(default=2, ge=1, le=_MAX_REGIONS)
    """The number of regions, each with its own planner."""
    moving_cost: float | None = Field(default=5, ge=0, le=1e12)
    """The coin that a move to another region costs, or None if nobody may move."""
    objective: Literal["regional", "shared"] = "regional"
    """Each planner is rewarded for the welfare of its own residents, or all for that of everyone."""
    population_weight: float = Field(default=1, ge=0, le=10)
    """A region's welfare is multiplied by its share of the workers at the start, to this power."""

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        if _has_only_rules_of(TaxCompetition, self):
            yield from _overridden("regrowth", self.regrowth, STONE, WOOD)
        if self.n_regions == 1:
            unused = ("objective", "population_weight", *["moving_cost"] * (self.moving_cost is not None))
            yield unused, "there is only one region"
        elif self.objective == "shared":
            yield "population_weight", "the planners share one objective"

    def economy(self) -> Economy:
        economy = super().economy()
        components = [
            regional(each) if isinstance(each, Levy | WealthRedistribution) else each
            for each in economy.components
        ]
        components += [regional(social_welfare(self.welfare)), TaxRegister(self.tax), TaxResidence()]
        return replace(economy, n_regions=self.n_regions, components=[*components, *self._rivalry()])

    def _rivalry(self) -> list[Component]:
        """With one region there is nothing to compare, and nowhere to go."""
        if self.n_regions == 1:
            return []
        return [
            Relocation(self.moving_cost, self.tax.period),
            TaxComparison(),
            regional(Headcount(self.population_weight)),
            RegionalObjective(is_shared=self.objective == "shared"),
        ]
