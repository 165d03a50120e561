"""Flat taxes on labour, capital and consumption, whose revenue is paid back at once in equal shares."""

from collections.abc import Mapping
from typing import ClassVar, Literal

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.components._consumption import Consumption
from econ_envs.components._production import Production
from econ_envs.components._saving import Saving
from econ_envs.components.decision import Decision
from econ_envs.components.levy import Levy
from econ_envs.core.world import World

RATES = tuple(twentieths / 20 for twentieths in range(21))


class FlatTax(Levy):
    """A planner's rate starts at 0. It holds from the step after it is chosen, so agents see it first."""

    base: ClassVar[str]

    def __init__(self, rate: float | Literal["planner"], period: int) -> None:
        super().__init__()
        self.planned, self.first_rate = rate == "planner", 0.0 if rate == "planner" else float(rate)
        self.period = period

    def setup(self, world: World) -> None:
        super().setup(world)
        self.account, self.rates = world.account(f"{self.base}_tax", "tax"), world.constant(RATES)
        choices = [f"at {rate:g}" for rate in RATES]
        self.decision = Decision(world, [f"{self.base} tax"], choices, self.period, offered=self.planned)
        self.rate, self.collected = world.array(fill=self.first_rate), world.array(in_state=False)
        self.sees, self.planner_sees = (
            each.field(
                "rate",
                "Its rate in the coming step",
                scale=2,
                low=min(0, self.first_rate),
                high=max(1, self.first_rate),
            )
            for each in (world.mobile, world.planner)
        )

    @rule
    def collect(self) -> None:
        """Take the tax, and pay it back."""

    @rule
    def step(self) -> None:
        if self.rate > 0:
            self.collect()
        if self.decision.chosen(0) >= 0:
            self.rate = self.rates[self.decision.chosen(0)]

    @rule
    def _charge(self, agent: int, amount: float) -> float:
        """Returns the revenue."""
        self.account.pay(agent, -amount)
        self.collected += self.agents.weight[agent] * amount
        return self.agents.weight[agent] * amount

    @rule
    def _tax_incomes(self, incomes: np.ndarray) -> None:
        revenue = 0.0
        for i in range(self.agents.slots):
            revenue += self._charge(i, min(self._payable(i), self.rate * incomes[i]))
        self.share_out(revenue)

    @rule
    def observe(self) -> None:
        self.decision.offer(0, True)
        self.planner_sees[0] = self.rate
        for i in range(self.agents.slots):
            self.sees[i] = self.rate

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {f"{self.base}_tax_rate": self.rate, f"{self.base}_tax_collected": self.collected}


class LaborTax(FlatTax):
    """A flat tax on wages. It comes after `Production`."""

    base = "labor"

    def setup(self, world: World) -> None:
        super().setup(world)
        self.production = world.component(Production)

    @rule
    def collect(self) -> None:
        self._tax_incomes(self.production.wages)


class CapitalTax(FlatTax):
    """A flat tax on capital income, before depreciation. It comes after `Saving` or `Production`."""

    base = "capital"

    def setup(self, world: World) -> None:
        super().setup(world)
        self.saving = world.component(Saving)

    @rule
    def collect(self) -> None:
        self._tax_incomes(self.saving.income)


class ConsumptionTax(FlatTax):
    """A unit of consumption costs `1 + rate`. It comes after `Consumption`.

    Agents spend their chosen share of the rebate too, and that is taxed in turn. So all of the revenue comes
    back in the same period, as if it had been paid out first.
    """

    base = "consumption"

    def setup(self, world: World) -> None:
        super().setup(world)
        self.consumption = world.component(Consumption)

    @rule
    def collect(self) -> None:
        agents, consumption, taxed = self.agents, self.consumption, self.rate / (1 + self.rate)
        if not (consumption.is_due() and agents.count):
            return
        spent = shares = people = 0.0
        for i in range(agents.slots):
            if self.serves(i):
                spent += agents.weight[i] * consumption.consumed[i]
                shares += agents.weight[i] * consumption.share(i)
                people += agents.weight[i]
        # people * rebate = taxed * (spent + shares * rebate)
        rebate = taxed * spent / (people - taxed * shares)
        for i in range(agents.slots):
            if self.serves(i):
                agents.transfer(i, rebate)
                consumption.spend(i, consumption.share(i) * rebate)
                due = taxed * consumption.consumed[i]
                consumption.spend(i, -due)  # that part of the spending bought nothing
                self._charge(i, due)
