"""What a region's planner is rewarded for, and what it sees of its region."""

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.world import World


class RegionalObjective(Component):
    """A planner is rewarded for its region's welfare, or for everyone's if the objective is shared."""

    _scope = "region"

    def __init__(self, *, is_shared: bool) -> None:
        super().__init__()
        self.is_shared = is_shared

    def setup(self, world: World) -> None:
        self.region, self.everyone, field = world.region, world.regions.agents, world.planner.field
        self.sees_region = field("region", "1 for the planner's own region", size=world.regions.count)
        self.sees_share = field("population", "Its share of those present")
        self.sees_wealth = field(
            "wealth", "Its residents' coin, divided by the number of all agents present", scale=0.01
        )
        self.sees_welfare = field("welfare", "The planner's utility", scale=0.01)

    @rule
    def score(self) -> None:
        if self.is_shared:
            self.agents.welfare = self.everyone.welfare

    @rule
    def observe(self) -> None:
        agents, people, wealth = self.agents, max(1, self.everyone.count), 0.0
        for i in range(agents.slots):
            wealth += agents.active[i] * agents.wealth(i)
        for region in range(self.sees_region.shape[1]):
            self.sees_region[0, region] = region == self.region
        self.sees_share[0], self.sees_wealth[0] = agents.count / people, wealth / people
        self.sees_welfare[0] = agents.welfare
