"""Work by the hour, with no map and no goods."""

import numpy as np
from pydantic import Field

from econ_envs.compiler.rows import allow_first
from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.settings import Settings
from econ_envs.core.world import World
from econ_envs.economics.skills import ranked_multipliers

MAX_HOURS = 100


class LaborSettings(Settings):
    max_multiplier: float = Field(default=10, ge=1, le=1e6)
    """The highest wage that skill can bring. The lowest is 1."""
    pareto_param: float = Field(default=4, gt=0, le=100)
    """The shape of the skill distribution: the lower, the more unequal."""
    mask_first_step: bool = True
    """Nobody works on the first step, on which the tax rates are set."""


class SimpleLabor(Component):
    """Wages are the expected ones of each rank, rising with the slot, and the same in every episode."""

    settings: LaborSettings = LaborSettings()

    def setup(self, world: World) -> None:
        self.max_multiplier, self.mask_first_step = (
            float(self.settings.max_multiplier),
            self.settings.mask_first_step,
        )
        wages = np.ones(self.agents.slots)
        wages[self.members[0]] = ranked_multipliers(
            int(self.members[0].sum()), self.max_multiplier, self.settings.pareto_param
        )
        self.wages = world.constant(wages)
        self.choice, self.allowed = world.mobile.head(
            "work", [f"{hours} h" for hours in range(1, MAX_HOURS + 1)]
        )
        self.sees_skill = world.mobile.field("skill", "Wage, over the highest possible", scale=4)

    @rule
    def arrive(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.arrived[i] and self.members[i]:
                self.agents.skill[i] = self.wages[i]

    @rule
    def step(self) -> None:
        if not (self.mask_first_step and self.clock.time == 1):
            for i in range(self.agents.slots):
                self.agents.labor[i] += self.choice[i]
                self.agents.earn(i, self.choice[i] * self.agents.skill[i])

    @rule
    def observe(self) -> None:
        may_work = not (self.mask_first_step and self.clock.time == 0)
        for i in range(self.agents.slots):
            self.sees_skill[i] = self.agents.skill[i] / self.max_multiplier
            allow_first(self.allowed[i], MAX_HOURS if may_work else 0)
