"""A limit on what each agent harvests in a period."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.components.decision import Decision
from econ_envs.components.harvest import Harvest
from econ_envs.core.component import Component
from econ_envs.core.world import World

QUOTAS = (1, 2, 3, 4, 5, 6, 8, 12, 20, None)


class Quota(Component):
    """An agent who has reached the quota cannot harvest until the next period.

    It comes after `Harvest`. At most one unit is taken in a step, so no quota equals a quota of `period`.
    """

    def __init__(self, quota: int | Literal["planner"] | None, period: int) -> None:
        super().__init__()
        self.planned, self.period = quota == "planner", period
        self.first_quota = min(period, quota) if isinstance(quota, int) else period

    def setup(self, world: World) -> None:
        self.harvest = world.component(Harvest)
        self.quotas = world.constant([min(self.period, quota or self.period) for quota in QUOTAS])
        choices = [f"of {quota}" if quota else "lifted" for quota in QUOTAS]
        self.decision = Decision(world, ["quota"], choices, self.period, offered=self.planned)
        self.quota = world.array(dtype=np.int64, fill=self.first_quota)
        self.used = world.array(self.agents.slots, np.int32)
        self.last_harvest = world.array(dtype=np.int64)

        both = (world.mobile, world.planner)
        meaning = "Units that each may take in a period, divided by the period's length"
        self.sees, self.planner_sees = (each.field("size", meaning, scale=3, low=0, high=1) for each in both)
        meaning = "The share of the period that has passed"
        self.phase, self.planner_phase = (each.field("phase", meaning, low=0, high=1) for each in both)
        self.sees_left = world.mobile.field(
            "left", "The agent's unused quota, divided by the period's length", scale=3, low=0, high=1
        )
        most = world.planner._unless_compact(self.agents.slots)
        self.sees_last = world.planner.field(
            "last_harvest", "Units taken per step in the last period", low=0, high=most
        )

    @rule
    def arrive(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.arrived[i]:
                self.used[i], self.harvest.barred[i] = 0, self.quota == 0

    @rule
    def step(self) -> None:
        if self.decision.chosen(0) >= 0:
            self.quota = self.quotas[self.decision.chosen(0)]
        closes = self.clock.time % self.period == 0
        if closes:
            self.last_harvest = 0
        for i in range(self.agents.slots):
            self.used[i] += self.harvest.pay[i] > 0
            if closes:
                self.last_harvest += self.used[i]
                self.used[i] = 0
            self.harvest.barred[i] = self.used[i] >= self.quota

    @rule
    def observe(self) -> None:
        self.decision.offer(0, True)
        size, phase = self.quota / self.period, self.decision.phase()
        self.planner_sees[0], self.planner_phase[0] = size, phase
        self.sees_last[0] = self.last_harvest / self.period
        for i in range(self.agents.slots):
            self.sees[i], self.phase[i] = size, phase
            self.sees_left[i] = (self.quota - self.used[i]) / self.period

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {"quota": self.quota}
