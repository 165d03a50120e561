"""The labour market: firms at the ends of a road post wages to the workers who live along it."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from econ_envs.components import (
    Landscape,
    TaxSettings,
    Utility,
    UtilitySettings,
    WelfareSettings,
    income_tax,
    social_welfare,
)
from econ_envs.components._commute import Commute, CommuteSettings
from econ_envs.components._firms import ROUND, Firms, FirmSettings
from econ_envs.components._minimum_wage import MinimumWage
from econ_envs.core.economy import Economy, Landmark, Role, Scenario, VisionSettings
from econ_envs.core.settings import Reasons
from econ_envs.layouts import MapLayout
from econ_envs.scenarios.parts import _has_only_rules_of, or_planner

HOUSE = Landmark("House", symbol="H", color="#d9a08c")
ROAD = Landmark("Road", symbol="+", color="#d8d2c4")
Wage = Annotated[float, Field(ge=0, le=1e9)]


class LaborMarket(Scenario):
    """The labour market has a planner if the minimum wage, the tax or both are left to it."""

    featured_metrics: ClassVar[tuple[str, ...]] = ("employment", "wage", "minimum_wage")

    max_cycles: int = Field(default=150, ge=1, le=10**9)
    """Steps in an episode. A round takes 3."""
    n_workers: int = Field(default=24, ge=1, le=1000)
    """Workers, whose homes lie evenly along the road."""
    n_firms: int = Field(default=2, ge=1, le=2)
    """A firm at the left end of the road, or one at each end."""
    minimum_wage: Annotated[Wage | Literal["planner"], or_planner("a wage from 0 to 1e9")] = "planner"
    """The lowest wage that a firm may post, or "planner"."""
    firms: FirmSettings = FirmSettings()
    """The firms' product and wages."""
    commute: CommuteSettings = CommuteSettings()
    """The workers' reservation wage and cost of travel."""
    vision: VisionSettings = VisionSettings(radius=2)
    """What agents observe of the map."""
    tax: TaxSettings | None = TaxSettings(period=ROUND, cutoffs=(0, 10), rate_step=0.1)
    """The tax on wages and profits. It may be a model's name or a sequence of rates. Its period is always 3.
    """
    utility: UtilitySettings = UtilitySettings(function="crra", eta=0, labor_cost=1)
    """The agents' utility function."""
    welfare: WelfareSettings = WelfareSettings()
    """The planner's welfare function."""

    @field_validator("tax")
    @classmethod
    def _tax_each_round(cls, tax: TaxSettings | None) -> Any:
        if tax and "period" in tax.model_fields_set and tax.period != ROUND:
            raise ValueError(f"period must be {ROUND} in the labour market, not {tax.period}")
        return tax and tax.model_copy(update={"period": ROUND})

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        if self.observation == "compact" and _has_only_rules_of(LaborMarket, self):
            yield "vision.radius", "compact observations look only for goods, and there are none"

    def economy(self) -> Economy:
        homes = "." + "H" * self.n_workers + "."
        return Economy(
            roles=[Role("worker", self.n_workers), Role("firm", self.n_firms)],
            landmarks=[HOUSE, ROAD],
            map_shape=(1 + self.n_firms, len(homes)),
            vision=self.vision,
            components=[
                Landscape(MapLayout(rows=(homes, *["+" * len(homes)] * self.n_firms))),
                Firms(self.firms),
                MinimumWage(self.minimum_wage),
                Commute(self.commute),
                *([income_tax(self.tax)] if self.tax else []),
                Utility(self.utility),
                social_welfare(self.welfare),
            ],
        )
