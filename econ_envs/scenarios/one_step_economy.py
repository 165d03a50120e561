"""The one-step economy: the planner sets the rates, then everyone chooses how many hours to work."""

from typing import Any, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from econ_envs.compiler.rule import rule
from econ_envs.components import (
    LaborSettings,
    Population,
    SimpleLabor,
    TaxSettings,
    Utility,
    UtilitySettings,
    Welfare,
    WelfareSettings,
    income_tax,
    social_welfare,
)
from econ_envs.components._traits import Traits
from econ_envs.core.component import Component
from econ_envs.core.economy import _MAX_WITHOUT_MAP, MAX_AGENTS, Economy, Role, Scenario
from econ_envs.core.settings import Reasons, _Tolerated
from econ_envs.core.world import World
from econ_envs.scenarios.parts import _unused_welfare_weights

STEPS = 2


class _Outcome(Component):
    """Shows the planner how the economy did, and ends the episode."""

    name = "world"

    def setup(self, world: World) -> None:
        self.welfare = world.component(Welfare)
        self.equality = world.planner.field("equality", "1 less the Gini index of wealth", low=0, high=1)
        self.mean = world.planner.field(
            "normalized_per_capita_productivity", "Mean wealth divided by 1,000", scale=10
        )

    @rule
    def step(self) -> None:
        if self.clock.time >= STEPS:
            self.clock.end()

    @rule
    def observe(self) -> None:
        self.welfare.tally()
        self.equality[0] = self.welfare.equality
        self.mean[0] = self.welfare.productivity / self.welfare._people / 1000


class OneStepEconomy(Scenario):
    """An episode of the one-step economy always terminates after two steps."""

    max_cycles: int = Field(default=1000, ge=1, le=10**9)
    """An episode is always 2 steps, so any value but 2 and this default gets a warning."""
    n_workers: int = Field(default=100, ge=2, le=_MAX_WITHOUT_MAP)
    """The number of workers, in order of rising skill, up to 20,000. A `population` has one for each row."""
    population: Population | None = None
    """Your own wages, weights and tastes."""
    labor: LaborSettings = LaborSettings()
    """The workers' hours and wages."""
    tax: TaxSettings | None = TaxSettings(period=STEPS)
    """The income tax. It may be a model's name or a sequence of rates. Its period is always 2."""
    utility: UtilitySettings = UtilitySettings(function="coin_minus_labor_cost", labor_cost=0.06)
    """The workers' utility function."""
    welfare: WelfareSettings = WelfareSettings(function="inverse_income_utility", weights="production")
    """The planner's welfare function."""

    @field_validator("tax")
    @classmethod
    def _tax_once(cls, tax: TaxSettings | None) -> Any:
        if tax and "period" in tax.model_fields_set and tax.period != STEPS:
            raise ValueError(f"period must be {STEPS} in the one-step economy, not {tax.period}")
        return tax and tax.model_copy(update={"period": STEPS})

    @model_validator(mode="after")
    def _count_workers(self) -> Self:
        if self.population is None:
            if self.n_workers > MAX_AGENTS:
                raise ValueError(f"n_workers={self.n_workers}: should be at most {MAX_AGENTS}")
            return self
        if self.n_workers not in (
            type(self).model_fields["n_workers"].default,
            rows := len(self.population.wages),
        ):
            raise ValueError(
                f"n_workers={self.n_workers}, but the population has {rows:,} rows: "
                "for fewer workers, give population.groups"
            )
        vars(self)["n_workers"] = rows
        if (
            self.population.hours
            and self.utility.function != "coin_minus_labor_cost"
            and not self.utility.elasticity
        ):
            raise ValueError("the population's hours need a rising cost of labour: give utility.elasticity")
        return self

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        yield from _unused_welfare_weights(self.welfare)
        if self.population:
            yield ("labor.max_multiplier", "labor.pareto_param"), "the wages are the population's"
            if self.population.hours:
                yield "utility.labor_cost", "the population's hours set the cost of labour"
        yield ("tax.rate_min", "tax.rate_max", "tax.rate_step"), ""  # the solver's range, under any model
        if self.max_cycles != (steps := self.episode_length()):  # which programs give to every scenario alike
            yield "max_cycles", _Tolerated(f"an episode of the one-step economy is always {steps} steps")

    def episode_length(self) -> int:
        return STEPS

    def economy(self) -> Economy:
        taxes = [income_tax(self.tax)] if self.tax else []
        scoring = [Utility(self.utility), social_welfare(self.welfare), _Outcome()]
        roles, people = [Role("worker", self.n_workers)], self.population
        if people is None:
            return Economy(roles=roles, components=[SimpleLabor(self.labor), *taxes, *scoring])
        work = [SimpleLabor(self.labor, wages=people.wages), Traits(self._calibrated(people))]
        return Economy(roles, [*work, *taxes, *scoring], weights=people._column("weights", 1).tolist())

    def _calibrated(self, people: Population) -> Population:
        """With the tastes at which one more hour, at the observed ones, is just worth its cost."""
        if people.hours is None:
            return people
        utility, rate, wages = self.utility, people.observed_rate, np.array(people.wages)
        hours = np.maximum(
            people.hours, self.labor.hours_step / 100
        )  # so that those who do not work never will
        lump_sum = rate * np.average(wages * people.hours, weights=people.weights)
        coin = np.maximum(utility.linear_below, (1 - rate) * wages * people.hours + lump_sum)
        worth = (
            (1 - rate) * wages * (1 if utility.function == "coin_minus_labor_cost" else coin**-utility.eta)
        )
        power = utility.labor_exponent
        cost = hours ** (1 / utility.elasticity) if utility.elasticity else power * hours ** (power - 1)
        tastes = people._column("tastes", 1) * np.where(wages > 0, worth / (utility.labor_cost * cost), 1)
        return people.model_copy(update={"tastes": tuple(tastes.tolist())})
