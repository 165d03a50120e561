"""Work by the hour, with no map and no goods."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
from pydantic import Field, model_validator

from econ_envs.compiler.rows import MAX_CHOICES, allow_first
from econ_envs.compiler.rule import rule
from econ_envs.core.arguments import _require_grid
from econ_envs.core.component import Component
from econ_envs.core.settings import Settings
from econ_envs.core.world import World
from econ_envs.economics.skills import ranked_multipliers

MAX_HOURS = 100


class LaborSettings(Settings):
    """Settings for `SimpleLabor`."""

    max_multiplier: float = Field(default=10, ge=1, le=1e6)
    """The highest wage that skill can bring. The lowest is 1."""
    pareto_param: float = Field(default=4, gt=0, le=100)
    """The Pareto shape of the skill distribution. A lower one is more unequal."""
    mask_first_step: bool = True
    """Nobody works on the first step, on which the tax rates are set."""
    max_hours: float = Field(default=MAX_HOURS, gt=0, le=1e9)
    """The most hours that anyone can work."""
    hours_step: float = Field(default=1, gt=0)
    """Hours are chosen in steps of this size, of which there may be 2,048."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        _require_grid(self, "max_hours", "hours_step", MAX_CHOICES)
        return self

    @property
    def _steps(self) -> int:
        return round(self.max_hours / self.hours_step)


class SimpleLabor(Component):
    """Each agent chooses its hours, and earns its own wage for each hour.

    Args:
        settings: `LaborSettings`, or a dict of their values.
        wages: One wage for each agent. By default they are the expected wages of each skill rank, rising with
            the slot.
        **rest: The `name` and `roles` of `Component`.
    """

    settings: LaborSettings = LaborSettings()
    _given: Sequence[float] | None = None

    def __init__(self, settings: Any = None, *, wages: Sequence[float] | None = None, **rest: Any) -> None:
        super().__init__(settings, **rest)
        self._given = None if wages is None else tuple(wages)

    def setup(self, world: World) -> None:
        settings, wages = self.settings, np.ones(self.agents.slots)
        self.max_multiplier = float(max(self._given) if self._given else settings.max_multiplier)
        self.mask_first_step, self._hours_step = settings.mask_first_step, float(settings.hours_step)
        wages[self.members[0]] = self._given or ranked_multipliers(
            int(self.members[0].sum()), self.max_multiplier, settings.pareto_param
        )
        self.wages = world.constant(wages)
        self.choice, self.allowed = world.mobile.head(
            "work", [f"{k * settings.hours_step:.10g} h" for k in range(1, settings._steps + 1)]
        )
        self.sees_skill = world.mobile.field("skill", "Wage, divided by the highest possible", scale=4, low=0)

    @rule
    def arrive(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.arrived[i] and self.members[i]:
                self.agents.skill[i] = self.wages[i]

    @rule
    def step(self) -> None:
        if not (self.mask_first_step and self.clock.time == 1):
            for i in range(self.agents.slots):
                hours = self.choice[i] * self._hours_step
                self.agents.labor[i] += hours
                self.agents.earn(i, hours * self.agents.skill[i])

    @rule
    def observe(self) -> None:
        may_work = not (self.mask_first_step and self.clock.time == 0)
        for i in range(self.agents.slots):
            self.sees_skill[i] = self.agents.skill[i] / self.max_multiplier
            allow_first(self.allowed[i], self.allowed.shape[1] if may_work else 0)
