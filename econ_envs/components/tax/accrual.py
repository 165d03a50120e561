"""Rewards count the income tax as income is earned."""

from econ_envs.compiler.rule import rule
from econ_envs.components.tax.collection import IncomeTax
from econ_envs.components.utility import Utility
from econ_envs.core.component import Component
from econ_envs.core.world import World
from econ_envs.economics.brackets import tax_due


class TaxAccrual(Component):
    """Utility includes the tax due so far, and its rebate, before they are paid.

    No coin moves, and an episode's total reward is unchanged. Without it, a learner with a discount factor of
    0.99 perceives only about 60% of the tax, and keeps working at rates where it should not. It has no
    settings, and comes after `IncomeTax` and `Utility`.
    """

    _scope = "region"

    def setup(self, world: World) -> None:
        self.tax, self.utility = world.component(IncomeTax), world.component(Utility)
        self.due = world.buffer(self.agents.slots)

    @rule
    def score(self) -> None:
        agents, tax, revenue, payers = self.agents, self.tax, 0.0, 0.0
        if tax.day == 1 or self.clock.time + tax.period - tax.day >= self.clock.length:
            return  # all is settled, or this period will not be finished
        for i in range(agents.slots):
            if tax.serves(i):
                self.due[i] = tax_due(tax.income(i), tax.cutoffs, tax.rates)
                revenue += agents.weight[i] * self.due[i]
                payers += agents.weight[i]
        rebate = (revenue - tax._requirement) / payers if tax.rebate and payers else 0.0
        cost = self.utility.weighted_cost()
        for i in range(agents.slots):
            if tax.serves(i) and self.utility.serves(i):
                least = min(0.0, agents.wealth(i) + max(0.0, rebate))  # the tax never adds to a debt
                wealth = max(least, agents.wealth(i) - self.due[i] + rebate)
                agents.utility[i] = self.utility._of_agent(i, wealth, cost)
