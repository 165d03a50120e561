"""Agents who could earn more elsewhere leave."""

from collections.abc import Mapping

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.world import World


class Emigration(Component):
    """At a period's end, everyone who was here for all of it compares their gain with their outside income.

    The gain is the change in wealth, after taxes and transfers, so this comes after the tax. The outside
    income is the role's, times the agent's skill. One who gained less leaves with the given chance.
    """

    def __init__(self, outside_incomes: Mapping[str, float], chance: float, period: int) -> None:
        super().__init__()
        self.outside_incomes, self.chance, self.period = dict(outside_incomes), float(chance), period

    def setup(self, world: World) -> None:
        slots, self.role_names = self.agents.slots, [role.name for role in world.economy.roles]
        self.outside = world.constant([self.outside_incomes[name] for name in self.role_names], float)
        self.deciding = world.purpose("leaving")
        self.since, self.base = world.array(slots, np.int64), world.array(slots)
        self.last_surplus = world.array(len(self.role_names))
        self.judged = world.buffer(len(self.role_names), np.int64)
        self.departures = world.array(len(self.role_names), np.int64)

        meaning = "Gain so far in this period, less the outside income"
        self.sees_surplus = world.mobile.field("surplus", meaning, scale=0.02)
        self.each_surplus = world.planner.field_per_agent("surplus", meaning, scale=0.02)
        meaning = "The role's mean gain in the last period, less its mean outside income"
        self.sees_last = world.planner.field("last_surplus", meaning, parts=self.role_names, scale=0.02)

    @rule
    def surplus(self, agent: int) -> float:
        agents = self.agents
        return (
            agents.wealth(agent) - self.base[agent] - self.outside[agents.role[agent]] * agents.skill[agent]
        )

    @rule
    def arrive(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.arrived[i]:
                self.since[i], self.base[i] = self.clock.time, self.agents.wealth(i)

    @rule
    def depart(self) -> None:
        for i in range(self.agents.slots):
            self.departures[self.agents.role[i]] += self.agents.left[i]

    @rule
    def step(self) -> None:
        if self.clock.time % self.period:
            return
        agents = self.agents
        for role in range(len(self.judged)):
            self.last_surplus[role], self.judged[role] = 0.0, 0
        for i in range(agents.slots):
            if self.serves(i) and self.clock.time - self.since[i] >= self.period:
                self.last_surplus[agents.role[i]] += self.surplus(i)
                self.judged[agents.role[i]] += 1
                if self.surplus(i) < 0 and self.clock.uniform(self.deciding, i) < self.chance:
                    agents.dismiss(i)
            self.base[i] = agents.wealth(i)
        for role in range(len(self.judged)):
            self.last_surplus[role] /= max(1, self.judged[role])

    @rule
    def observe(self) -> None:
        for role in range(len(self.last_surplus)):
            self.sees_last[0, role] = self.last_surplus[role]
        for i in range(self.agents.slots):
            self.sees_surplus[i] = self.each_surplus[i] = self.surplus(i)

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {f"departures_{name}": self.departures[:, role] for role, name in enumerate(self.role_names)}
