"""Gathering with a limited load, over ground that slows the walker."""

import math

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.components.gather import Gather, GatherSettings
from econ_envs.core.world import World


class HaulSettings(GatherSettings):
    """Settings for moving and collecting with a limited load."""

    move_labor: float = Field(default=0.2, ge=0)
    """Labour for one move on easy ground."""
    collect_labor: float = Field(default=0.5, ge=0)
    """Labour for collecting once."""
    load: int = Field(default=2, ge=1, le=10**6)
    """An agent who holds this many units of a good collects no more of it."""


class Haul(Gather):
    """A move onto ground of effort `e` takes `e` steps, rounded up, as well as `e` times the labour."""

    settings: HaulSettings = HaulSettings()

    def setup(self, world: World) -> None:
        super().setup(world)
        self.load = self.settings.load
        self.wait = world.array(self.agents.slots, np.int32)
        longest = np.ceil(self.grid.effort.max())
        self.sees_wait = world.mobile.field(
            "wait", "Steps until the agent can move again", scale=0.5, low=0, high=longest
        )

    @rule
    def may_enter(self, agent: int, row: int, col: int) -> bool:
        return self.wait[agent] == 0 and self.grid.is_open(agent, row, col)

    @rule
    def exert(self, agent: int, effort: float) -> None:
        self.agents.labor[agent] += self.move_labor * effort
        self.wait[agent] = math.ceil(effort)

    @rule
    def may_collect(self, agent: int) -> bool:
        row, col = self.grid.cell_of(agent)
        return self.agents.goods[agent, self.grid.good_at(row, col)] < self.load

    @rule
    def finish(self) -> None:
        for i in range(self.agents.slots):
            self.wait[i] = max(0, self.wait[i] - 1) * self.agents.active[i]

    @rule
    def observe(self) -> None:
        self._observe_moves()
        for i in range(self.agents.slots):
            self.sees_wait[i] = self.wait[i]
