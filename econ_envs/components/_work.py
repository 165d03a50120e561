"""Agents work on every step, and their skill varies at random."""

import math
from collections.abc import Mapping

import numpy as np
from pydantic import Field

from econ_envs.compiler.rows import MAX_CHOICES, allow_first
from econ_envs.compiler.rule import rule
from econ_envs.components._shock import Shock, ShockSettings
from econ_envs.core.component import Component, mean_or_nan
from econ_envs.core.settings import Reasons, Settings
from econ_envs.core.world import World


class WorkSettings(Settings):
    """Settings for the households' hours and skill."""

    hours: float | None = Field(default=None, gt=0, le=1e6)
    """Everyone's hours on each step, or None if they choose."""
    max_hours: float = Field(default=2, gt=0, le=1e6)
    """The most hours that can be chosen."""
    choices: int = Field(default=20, ge=1, le=MAX_CHOICES)
    """The number of equally spaced choices of hours, up to `max_hours`."""
    risk: ShockSettings = ShockSettings(deviation=0.8)
    """The uninsurable shock to each agent's skill, which multiplies its wage."""

    def without_effect(self) -> Reasons:
        if self.hours is not None:
            yield ("max_hours", "choices"), "the `hours` are fixed"


class Work(Component):
    """The labour supplied is hours times skill.

    It pays nothing itself. A later component, such as `Production`, pays for what is `supplied`.
    """

    settings: WorkSettings = WorkSettings()

    def setup(self, world: World) -> None:
        settings, slots = self.settings, self.agents.slots
        self.risk, self.fixed_hours = Shock(world, settings.risk), float(settings.hours or 0)
        self.hours_step = settings.max_hours / settings.choices
        if settings.hours is None:
            names = [f"{k * self.hours_step:.10g} h" for k in range(1, settings.choices + 1)]
            self.choice, self.allowed = world.mobile.head("work", names)
        else:
            self.choice, self.allowed = (
                world.constant(np.zeros(slots, np.int32)),
                world.buffer((slots, 1), np.int8),
            )
        self.hours = world.array(slots, in_state=False)  # on this step
        self.supplied = world.buffer(slots)  # hours times skill
        self.sees_skill = world.mobile.field("skill", "The log of the agent's skill in the coming step")
        self.each_skill = world.planner.field_per_agent("skill", "The log of its skill in the coming step")
        self.sees_mean, self.planner_sees_mean = (
            each.field("mean_skill", "Everyone's mean skill, less 1", scale=4, low=-1)
            for each in (world.mobile, world.planner)
        )

    @rule
    def arrive(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.arrived[i] and self.members[i]:
                self.agents.skill[i] = self.risk.first(i)

    @rule
    def step(self) -> None:
        agents = self.agents
        for i in range(agents.slots):
            self.hours[i] = self.serves(i) * (self.fixed_hours + self.choice[i] * self.hours_step)
            self.supplied[i] = self.hours[i] * agents.skill[i]
            agents.labor[i] += self.hours[i]
            if self.serves(i):
                agents.skill[i] = self.risk.after(i, agents.skill[i])

    @rule
    def observe(self) -> None:
        agents, total, people = self.agents, 0.0, 0.0
        for i in range(agents.slots):
            if self.serves(i):
                total += agents.weight[i] * agents.skill[i]
                people += agents.weight[i]
        self.planner_sees_mean[0] = total / people - 1 if people else 0.0
        for i in range(agents.slots):
            self.sees_skill[i] = self.each_skill[i] = math.log(agents.skill[i])
            self.sees_mean[i] = self.planner_sees_mean[0]
            allow_first(self.allowed[i], self.allowed.shape[1])

    def metrics(self) -> Mapping[str, np.ndarray]:
        people = self.agents.active * self.members * self.agents.weight
        return {"hours": mean_or_nan((people * self.hours).sum(axis=1), people.sum(axis=1))}
