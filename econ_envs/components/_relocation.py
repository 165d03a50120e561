"""Agents choose the region that taxes them."""

from collections.abc import Mapping

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.world import World


class Relocation(Component):
    """An agent may pay to move to another region on the step before a period's last.

    It then knows the period's rates and its income, and is taxed in its new region on the next step. With a
    `cost` of None, nobody may move.
    """

    def __init__(self, cost: float | None, period: int) -> None:
        super().__init__()
        self.is_allowed, self.cost, self.period = cost is not None, float(cost or 0), period

    def setup(self, world: World) -> None:
        self.regions, self.fees = world.regions, world.account("moving", "other")
        self.moves = world.array(self.agents.slots, np.int64, in_state=False)
        self.total_moves = world.array(dtype=np.int64, in_state=False)
        count = self.regions.count
        self.choice, self.allowed = world.mobile.head("relocate", [f"to region {k}" for k in range(count)])
        self.sees_home = world.mobile.field(
            "home", "1 for the region in which the agent lives", size=count, low=0, high=1
        )
        self.sees_shares, self.planner_sees_shares = (
            each.field("population", "Each region's share of those present", size=count, low=0, high=1)
            for each in (world.mobile, world.planner)
        )

    @rule
    def may_move(self, agent: int, region: int, time: int) -> bool:
        """On the step that takes the clock to `time`."""
        is_open = self.is_allowed and (time + 1) % self.period == 0 and self.serves(agent)
        return is_open and region != self.regions.home[agent] and self.agents.coin[agent] >= self.cost

    @rule
    def arrive(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.arrived[i]:
                self.moves[i] = 0

    @rule
    def step(self) -> None:
        for i in range(self.agents.slots):
            if self.choice[i] and self.may_move(i, self.choice[i] - 1, self.clock.time):
                self.fees.pay(i, -self.cost)
                self.regions.move(i, self.choice[i] - 1)
                self.moves[i] += 1
                self.total_moves += 1

    @rule
    def observe(self) -> None:
        regions = self.regions
        for region in range(regions.count):
            share = self.planner_sees_shares[0, region] = regions.population[region] / max(
                1, self.agents.count
            )
            for i in range(self.agents.slots):
                self.sees_home[i, region], self.sees_shares[i, region] = regions.home[i] == region, share
                self.allowed[i, region] = self.may_move(i, region, self.clock.time + 1)

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {"moves": self.total_moves}

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        return {"moves": self.moves * self.agents.active}
