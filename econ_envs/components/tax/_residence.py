"""Income taxes side by side: a record that follows those who move, and what each region's tax would bring."""

from collections.abc import Mapping

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.components.tax.collection import IncomeTax
from econ_envs.components.tax.settings import TaxSettings
from econ_envs.core.component import Component
from econ_envs.core.world import World
from econ_envs.economics.brackets import tax_due


class TaxRegister(Component):
    """The regions' income taxes share their records of each agent's income.

    It comes before their `TaxResidence`.
    """

    settings: TaxSettings

    def setup(self, world: World) -> None:
        self.regions, slots = world.regions, self.agents.slots
        self.cutoffs = world.constant(self.settings.bracket_cutoffs())
        self.rates = world.buffer((self.regions.count, self.cutoffs.shape[1]))
        self.income = world.buffer(slots)  # so far in this period
        self.total_income, self.total_paid = world.buffer(slots), world.buffer(slots)  # of those who move
        self.taxes: list[IncomeTax] = []

    def metrics(self) -> Mapping[str, np.ndarray]:
        """The whole world's. The rates are those that the average agent faces."""
        shares = self.regions.population / np.maximum(1, self.agents.count)[:, None]
        rates = sum(share[:, None] * tax.rates for share, tax in zip(shares.T, self.taxes, strict=True))
        collected = np.sum([tax.records.revenue for tax in self.taxes], axis=0)
        return {f"tax_rate_{b}": rate for b, rate in enumerate(np.transpose(rates))} | {
            "tax_collected": collected
        }


class TaxResidence(Component):
    """The region in which an agent lives on tax day taxes the whole period's income."""

    _scope = "region"

    def setup(self, world: World) -> None:
        self.tax, self.register = world.component(IncomeTax), world.component(TaxRegister)
        self.region = world.region
        self.register.taxes.append(self.tax)

    @rule
    def depart(self) -> None:
        register, records = self.register, self.tax.records
        for i in range(self.agents.slots):
            if self.agents.left[i]:
                register.income[i] = self.tax.income(i)
                register.total_income[i] = records.total_income[i]
                register.total_paid[i] = records.total_paid[i]

    @rule
    def arrive(self) -> None:
        register, records = self.register, self.tax.records
        for i in range(self.agents.slots):
            if self.agents.arrived[i] and not register.agents.arrived[i]:
                self.tax.base[i] -= register.income[i]
                records.total_income[i] = register.total_income[i]
                records.total_paid[i] = register.total_paid[i]

    @rule
    def observe(self) -> None:
        for b in range(len(self.tax.rates)):
            self.register.rates[self.region, b] = self.tax.rates[b]
        for i in range(self.agents.slots):
            if self.agents.active[i]:
                self.register.income[i] = self.tax.income(i)


class TaxComparison(Component):
    """Shows everyone the taxes of all regions. It comes after their `TaxResidence`."""

    def setup(self, world: World) -> None:
        self.register = register = world.component(TaxRegister)
        self.rebate, self.requirement = register.taxes[0].rebate, register.taxes[0]._requirement
        names = [f"region_{k}" for k in range(world.regions.count)]
        self.sees_rates, self.planner_sees_rates = (
            each.field(
                "rates",
                "The rate of each bracket there",
                parts=names,
                size=register.cutoffs.shape[1],
                low=-1,
                high=1,
            )
            for each in (world.mobile, world.planner)
        )
        meaning = "Lump sum less tax there, less that at home, if the period ended now and nobody else moved"
        self.sees_gain = world.mobile.field("gain", meaning, parts=names, scale=0.2)
        self.due = world.buffer(self.agents.slots)
        self.net = world.buffer((self.agents.slots, len(names)))

    @rule
    def observe(self) -> None:
        rates, home = self.register.rates, self.register.regions.home
        for region in range(len(rates)):
            self._find_net_transfers(region)
            for b in range(rates.shape[1]):
                self.planner_sees_rates[0, region, b] = rates[region, b]
                for i in range(self.agents.slots):
                    self.sees_rates[i, region, b] = rates[region, b]
        for i in range(self.agents.slots):
            for region in range(len(rates)):
                self.sees_gain[i, region] = self.net[i, region] - self.net[i, home[i]]

    @rule
    def _find_net_transfers(self, region: int) -> None:
        agents, register, home = self.agents, self.register, self.register.regions.home
        revenue, people = -self.requirement, register.regions.population[region]
        for i in range(agents.slots):
            self.due[i] = tax_due(register.income[i], register.cutoffs, register.rates[region])
            if agents.active[i] and home[i] == region:
                revenue += self.due[i]
        for i in range(agents.slots):
            joins = home[i] != region
            lump_sum = (revenue + joins * self.due[i]) / max(1, people + joins) if self.rebate else 0.0
            self.net[i, region] = lump_sum - self.due[i]
