"""Utility comes from consumption, not from wealth."""

from econ_envs.compiler.rule import rule
from econ_envs.components._consumption import Consumption
from econ_envs.components.utility import Utility
from econ_envs.core.world import World


class DiscountedUtility(Utility):
    """Utility is a discounted sum over periods, of each period's consumption and labour.

    It replaces `Utility`, takes the same `UtilitySettings`, and comes after `Consumption`, whose discount
    factor it uses. Labour costs utility as it is done. Coin that is never consumed is worth nothing.
    """

    def setup(self, world: World) -> None:
        super().setup(world)
        self.consumption = world.component(Consumption)
        self.discount, self.factor = float(self.consumption.settings.discount), world.array(fill=1)
        # As of the last period's end.
        self.utility, self.labor = world.array(self.agents.slots), world.array(self.agents.slots)

    @rule
    def depart(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.left[i]:
                self.utility[i] = self.labor[i] = 0.0

    @rule
    def step(self) -> None:
        if not self.consumption.is_due():
            return
        agents, cost = self.agents, self.weighted_cost()
        for i in range(agents.slots):
            if self.serves(i):
                consumed, labor = self.consumption.consumed[i], agents.labor[i] - self.labor[i]
                self.utility[i] += self.factor * self._with_tastes(i, consumed, labor, cost)
                self.labor[i] = agents.labor[i]
        self.factor *= self.discount

    @rule
    def _of_agent(self, agent: int, wealth: float, cost: float) -> float:
        labor = self.agents.labor[agent] - self.labor[agent]
        if labor == 0:
            return self.utility[agent]
        loss = self._with_tastes(agent, 1.0, 0.0, cost) - self._with_tastes(agent, 1.0, labor, cost)
        return self.utility[agent] - self.factor * loss
