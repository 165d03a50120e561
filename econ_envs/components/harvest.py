"""Agents choose when to harvest, and are paid at once."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.components.gather import Gather, GatherSettings
from econ_envs.core.world import World


class HarvestSettings(GatherSettings):
    """Settings for moving and harvesting in the commons."""

    move_labor: float = Field(default=0.5, ge=0)
    """Labour for one move."""
    price: float = Field(default=5, gt=0, le=1e9)
    """Pay for one unit. A bonus unit doubles the pay, and takes nothing more from the stock."""


class Harvest(Gather):
    """Agents walk over sources freely, and take a unit only with the action "harvest"."""

    settings: HarvestSettings = HarvestSettings()

    def setup(self, world: World) -> None:
        super().setup(world)
        slots, self.price = self.agents.slots, float(self.settings.price)
        self.barred = world.array(slots, bool)  # by another rule, such as a quota
        self.pay = world.array(slots)  # on this step
        self.taken, self.total_taken = world.array(slots, np.int32), world.array(dtype=np.int64)
        self.wants, self.may = world.mobile.head("harvest", [""])
        self.sees_ready = world.mobile.field(
            "ready", "Whether the agent can harvest where it stands", low=0, high=1
        )

    @rule
    def arrive(self) -> None:
        self._draw_skills()
        for i in range(self.agents.slots):
            if self.agents.arrived[i] and self.members[i]:
                self.agents.skill[i], self.taken[i] = 1 + self.bonus_chance[i], 0

    @rule
    def may_collect(self, agent: int) -> bool:
        return self.wants[agent] > 0 and not self.barred[agent]

    @rule
    def receive(self, agent: int, good: int, units: int) -> None:
        self.pay[agent] = self.price * units
        self.agents.earn(agent, self.pay[agent])
        self.taken[agent] += 1
        self.total_taken += 1

    @rule
    def finish(self) -> None:
        for i in range(self.agents.slots):
            self.pay[i] = 0.0

    @rule
    def observe(self) -> None:
        self._observe_moves()
        for i in range(self.agents.slots):
            row, col = self.grid.cell_of(i)
            ripe = self.grid.amount[row, col] > 0 and self.grid.good_at(row, col) >= 0
            self.may[i, 0] = self.sees_ready[i] = ripe and not self.barred[i]

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {"harvest": self.total_taken}

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        return {"harvest": self.taken * self.agents.active}
