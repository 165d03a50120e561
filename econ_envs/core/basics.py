"""The observations that belong to no rule: the time, and what agents hold and where they are."""

import math

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.world import World


class Time(Component):
    def setup(self, world: World) -> None:
        self.scaled = world.scenario.observation_scaling
        meaning = "Share of the episode that has passed" if self.scaled else "Steps taken"
        scale = 1 if self.scaled else 1 / world.scenario.episode_length()
        high = 1 if self.scaled else math.inf  # `max_cycles` can be raised
        self.seen = world.mobile.field("time", meaning, scale=scale, low=0, high=high)
        self.planner_sees = world.planner.field("time", meaning, scale=scale, low=0, high=high)

    @rule
    def observe(self) -> None:
        time = self.clock.time / (self.clock.length if self.scaled else 1)
        self.planner_sees[0] = time
        for i in range(self.agents.slots):
            self.seen[i] = time


class Holdings(Component):
    """Under Foundation's rules, agents who see the whole map are not told their row and column."""

    def setup(self, world: World) -> None:
        self.grid, self.scale = world.grid, world.scale
        vision, mobile, planner = world.economy.vision, world.mobile, world.planner
        local = world.compact or not vision.whole_map
        goods = [good.name for good in world.goods]
        items, scale = ["Coin", *goods], [0.002 / self.scale] + [0.3 / self.scale] * len(goods)
        meaning = "Free amount held, times 0.01" if self.scale != 1 else "Free amount held"
        low = [-math.inf] + [0] * len(goods)  # coin can be owed
        self.holds = mobile.field("inventory", meaning, parts=items, scale=scale, low=low)
        self.planner_holds = planner.field(
            "inventory", "Always 0", parts=items, shown=not world.compact, low=0, high=1
        )
        self.each_holds = planner.field_per_agent(
            "inventory", meaning, parts=items, scale=scale, shown=local, low=low
        )
        self.worth = mobile.field(
            "wealth", "Free and escrowed coin, scaled like the inventory", scale=scale[0], shown=world.compact
        )
        meaning, axes = "Position, as a share of the map's size", ["col", "row"]
        self.stands = mobile.field("loc", meaning, parts=axes, shown=local, low=0, high=1)
        self.each_stands = planner.field_per_agent(
            "loc", meaning, parts=axes, shown=local and vision.planner_sees_map, low=0, high=1
        )

    @rule
    def observe(self) -> None:
        agents, grid = self.agents, self.grid
        goods = agents.goods.shape[1]
        for item in range(1 + goods):
            self.planner_holds[0, item] = 0
        for i in range(agents.slots):
            self.holds[i, 0] = self.each_holds[i, 0] = agents.coin[i] * self.scale
            self.worth[i] = agents.wealth(i) * self.scale
            for good in range(goods):
                self.holds[i, 1 + good] = self.each_holds[i, 1 + good] = agents.goods[i, good] * self.scale
            self.stands[i, 0] = self.each_stands[i, 0] = grid.position[i, 1] / grid.width
            self.stands[i, 1] = self.each_stands[i, 1] = grid.position[i, 0] / grid.height
