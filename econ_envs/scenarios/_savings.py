"""Savings: households work, consume and save, and their savings are the economy's capital."""

from typing import Annotated, ClassVar, Literal, Self

from pydantic import Field, model_validator

from econ_envs.compiler.rows import MAX_CHOICES
from econ_envs.compiler.rule import rule
from econ_envs.components import (
    Consumption,
    ConsumptionSettings,
    DiscountedUtility,
    UtilitySettings,
    WelfareSettings,
    social_welfare,
)
from econ_envs.components._flat_taxes import CapitalTax, ConsumptionTax, LaborTax
from econ_envs.components._production import Production, ProductionSettings
from econ_envs.components._work import Work, WorkSettings
from econ_envs.core.component import Component
from econ_envs.core.economy import MAX_AGENTS, Economy, Role, Scenario
from econ_envs.core.settings import Reasons
from econ_envs.scenarios.parts import or_planner

Rate = Annotated[Annotated[float, Field(ge=0, le=1)] | Literal["planner"], or_planner("a rate from 0 to 1")]


class _Horizon(Component):
    """The episode terminates after its last step, so households can plan for the end."""

    @rule
    def step(self) -> None:
        if self.clock.time >= self.clock.length:
            self.clock.end()


class Savings(Scenario):
    """The savings economy has a planner if any of the three taxes is left to it."""

    featured_metrics: ClassVar[tuple[str, ...]] = (
        "capital",
        "wealth_gini",
        "share_saved",
        "consumption",
        "output",
    )

    max_cycles: int = Field(default=40, ge=1, le=10**9)
    """Steps in an episode, after which capital is worth nothing."""
    multi_action: bool = True
    """Households choose their hours and their saving in one step. False needs fixed `work.hours`."""
    n_households: int = Field(default=20, ge=1, le=MAX_AGENTS)
    """Households, who differ only in their draws of skill."""
    starting_coin: float = Field(default=150, gt=0, le=1e12)
    """Each household's initial capital."""
    discount: float = Field(default=0.95, gt=0, le=1)
    """The discount factor of utility per step."""
    consumption_choices: int = Field(default=50, ge=1, le=MAX_CHOICES)
    """How many equally spaced shares of its coin, up to all of it, a household may choose to save."""
    labor_tax: Rate = "planner"
    """The tax rate on wages, or "planner"."""
    capital_tax: Rate = "planner"
    """The tax rate on capital income, or "planner"."""
    consumption_tax: Rate = "planner"
    """The tax rate on consumption, which is added to its price, or "planner"."""
    period: int = Field(default=10, ge=1, le=10**9)
    """Steps between the planner's decisions."""
    work: WorkSettings = WorkSettings()
    """The households' hours and skill."""
    production: ProductionSettings = ProductionSettings()
    """The production function."""
    utility: UtilitySettings = UtilitySettings(
        function="crra", eta=1, linear_below=0.01, labor_cost=0.8, elasticity=0.5
    )
    """The households' utility function."""
    welfare: WelfareSettings = WelfareSettings(function="utilitarian")
    """The planner's welfare function."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.multi_action and self.work.hours is None:
            raise ValueError("multi_action=False leaves one choice a step, so it needs fixed work.hours")
        return self

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        if "planner" not in (self.labor_tax, self.capital_tax, self.consumption_tax):
            yield "period", "all three taxes are fixed, so there is no planner"

    def economy(self) -> Economy:
        return Economy(
            roles=[Role("household", self.n_households)],
            starting_coin=self.starting_coin,
            components=[
                Work(self.work),
                Production(self.production),
                LaborTax(self.labor_tax, self.period),
                CapitalTax(self.capital_tax, self.period),
                Consumption(
                    ConsumptionSettings(period=1, choices=self.consumption_choices, discount=self.discount)
                ),
                ConsumptionTax(self.consumption_tax, self.period),
                DiscountedUtility(self.utility),
                social_welfare(self.welfare),
                _Horizon(),
            ],
        )
