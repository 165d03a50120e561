"""The base of taxes, whose revenue goes to the treasury or is rebated in equal shares."""

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.world import World
from econ_envs.economics.brackets import ROUNDING
from econ_envs.economics.inequality import _weighted_level


class Levy(Component):
    def setup(self, world: World) -> None:
        self.floors, self._sizes = world.buffer(self.agents.slots), world.buffer(self.agents.slots)

    @rule
    def _payable(self, agent: int) -> float:
        """The most that can be taken: the free coin, or nothing from an agent in debt."""
        return max(0.0, self.agents.coin[agent])

    @rule
    def share_out(self, amount: float) -> float:
        """Pay out `amount` in equal shares, as a transfer, and return the share.

        A negative amount is collected, and agents with enough free coin make up for those without. The
        treasury bears what nobody can pay.
        """
        agents, count, people, free = self.agents, 0, 0.0, 0.0
        for i in range(agents.slots):
            if self.serves(i):
                self.floors[count], self._sizes[count] = -self._payable(i), agents.weight[i]
                count += 1
                people += agents.weight[i]
                free += agents.weight[i] * self._payable(i)
        if free + amount < -ROUNDING:
            agents.treasury += free + amount
        share = amount / people if count else amount
        if amount < 0 and count:
            share = _weighted_level(self.floors, self._sizes, count, max(0.0, free + amount))
        for i in range(agents.slots):
            if self.serves(i):
                agents.transfer(i, max(share, -self._payable(i)))
        return share
