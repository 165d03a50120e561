"""The one-step economy: the planner sets the rates, then everyone chooses how many hours to work."""

from typing import Any

from pydantic import Field, field_validator

from econ_envs.compiler.rule import rule
from econ_envs.components import (
    LaborSettings,
    SimpleLabor,
    TaxSettings,
    Utility,
    UtilitySettings,
    Welfare,
    WelfareSettings,
    income_tax,
    social_welfare,
)
from econ_envs.core.component import Component
from econ_envs.core.economy import MAX_AGENTS, Economy, Role, Scenario
from econ_envs.core.settings import Reasons, _Tolerated
from econ_envs.core.world import World

STEPS = 2


class _Outcome(Component):
    """Shows the planner how the economy did, and ends the episode."""

    name = "world"

    def setup(self, world: World) -> None:
        self.welfare = world.component(Welfare)
        self.equality = world.planner.field("equality", "1 less the Gini index of wealth")
        self.mean = world.planner.field(
            "normalized_per_capita_productivity", "Mean wealth over 1,000", scale=10
        )

    @rule
    def step(self) -> None:
        if self.clock.time >= STEPS:
            self.clock.end()

    @rule
    def observe(self) -> None:
        self.welfare.tally()
        self.equality[0] = self.welfare.equality
        self.mean[0] = self.welfare.productivity / max(1, self.agents.count) / 1000


class OneStepEconomy(Scenario):
    """An episode is always two steps, and ends as a true ending."""

    max_cycles: int = Field(default=1000, ge=1, le=10**9)
    """An episode is always 2 steps, so any value but 2 and this default gets a warning."""
    n_workers: int = Field(default=100, ge=2, le=MAX_AGENTS)
    """Workers, whose skill rises with their number."""
    labor: LaborSettings = LaborSettings()
    tax: TaxSettings | None = TaxSettings(period=STEPS)
    """A model's name, or a sequence of rates, will do. Its period is always 2."""
    utility: UtilitySettings = UtilitySettings(function="coin_minus_labor_cost", labor_cost=0.06)
    welfare: WelfareSettings = WelfareSettings(function="inverse_income_utility", weights="production")

    @field_validator("tax")
    @classmethod
    def _tax_once(cls, tax: TaxSettings | None) -> Any:
        if tax and "period" in tax.model_fields_set and tax.period != STEPS:
            raise ValueError(f"period must be {STEPS} in the one-step economy, not {tax.period}")
        return tax and tax.model_copy(update={"period": STEPS})

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        yield ("tax.rate_min", "tax.rate_max", "tax.rate_step"), ""  # the solver's range, under any model
        if self.max_cycles != (steps := self.episode_length()):  # which programs give to every scenario alike
            yield "max_cycles", _Tolerated(f"an episode of the one-step economy is always {steps} steps")

    def episode_length(self) -> int:
        return STEPS

    def economy(self) -> Economy:
        taxes = [income_tax(self.tax)] if self.tax else []
        scoring = [Utility(self.utility), social_welfare(self.welfare), _Outcome()]
        return Economy(
            roles=[Role("worker", self.n_workers)], components=[SimpleLabor(self.labor), *taxes, *scoring]
        )
