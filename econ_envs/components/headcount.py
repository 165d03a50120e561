"""How much the size of the population matters to the planner."""

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.world import World


class Headcount(Component):
    """Multiplies welfare by `(agents present / agents at the start) ** weight`. It comes after `Welfare`."""

    def __init__(self, weight: float) -> None:
        super().__init__()
        self.weight = float(weight)

    def setup(self, world: World) -> None:
        self.founders = max(1, sum(role.count for role in world.economy.roles))

    @rule
    def score(self) -> None:
        self.agents.welfare *= (self.agents.count / self.founders) ** self.weight
