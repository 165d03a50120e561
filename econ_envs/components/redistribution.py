"""Equal wealth for all, on every step."""

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.world import World
from econ_envs.economics.inequality import _weighted_level


class WealthRedistribution(Component):
    """Free coin is redistributed to make wealth as equal as escrow allows. All share a net debt.

    What it moves counts as income. It has no settings.
    """

    def setup(self, world: World) -> None:
        self.floors, self._sizes = world.buffer(self.agents.slots), world.buffer(self.agents.slots)
        world.account("redistribution", "transfer")

    @rule
    def step(self) -> None:
        agents, count, people, free = self.agents, 0, 0.0, 0.0
        for i in range(agents.slots):
            if self.serves(i):
                self.floors[count], self._sizes[count] = agents.coin_escrow[i], agents.weight[i]
                count += 1
                people += agents.weight[i]
                free += agents.weight[i] * agents.coin[i]
        level = _weighted_level(self.floors, self._sizes, count, max(0.0, free))
        for i in range(agents.slots):
            if self.serves(i):
                agents.coin[i] = max(0.0, level - agents.coin_escrow[i]) if free >= 0 else free / people
