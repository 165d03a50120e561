"""Newcomers apply at random, and are let in while their role has places."""

from collections.abc import Mapping
from typing import Literal

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.components.decision import Decision
from econ_envs.core.component import Component
from econ_envs.core.turnover import Turnover
from econ_envs.core.world import World

MOST_PLACES = 3  # that the planner can offer to a role in a period


class Admission(Component):
    """Each role has a number of places in each period. The planner's start at 1, and unused ones lapse."""

    def __init__(self, places: int | Literal["planner"], chance: float, period: int) -> None:
        super().__init__()
        self.planned, self.first_places = places == "planner", places if isinstance(places, int) else 1
        self.chance, self.period = float(chance), period

    def setup(self, world: World) -> None:
        self.role_names = names = [role.name for role in world.economy.roles]
        self.turnover, self.applying = world.component(Turnover), world.purpose("applying")
        self.places = world.array(len(names), np.int64, fill=self.first_places)
        self.vacancies = world.array(len(names), np.int64)
        self.present = world.buffer(len(names), np.int64)
        heads, choices = [f"admit {name}" for name in names], [f"up to {n}" for n in range(MOST_PLACES + 1)]
        self.decision = Decision(world, heads, choices, self.period, offered=self.planned)

        slots = world.mobile._unless_compact([role.slots for role in world.economy.roles])
        most = world.mobile._unless_compact(self.turnover.most[0].tolist())
        self.sees_present, self.planner_present = (
            each.field(
                "population", "Agents of the role who are present", parts=names, scale=0.3, low=0, high=slots
            )
            for each in (world.mobile, world.planner)
        )
        self.sees_places = world.planner.field(
            "places",
            "Places in a period",
            parts=names,
            scale=0.5,
            low=0,
            high=max(MOST_PLACES, self.first_places),
        )
        meaning = "How many more can come in this episode"
        self.sees_pool = world.planner.field("pool", meaning, parts=names, scale=0.1, low=0, high=most)

    @rule
    def step(self) -> None:
        opens = self.decision.opens()
        for role in range(len(self.places)):
            if self.decision.chosen(role) >= 0:
                self.places[role] = self.decision.chosen(role)
            if opens:
                self.vacancies[role] = self.places[role]
            if self.vacancies[role] > 0 and self.clock.uniform(self.applying, role) < self.chance:
                self.agents.invite(role)

    @rule
    def arrive(self) -> None:
        for i in range(self.agents.slots):
            self.vacancies[self.agents.role[i]] -= self.agents.arrived[i]

    @rule
    def measure(self) -> None:
        for role in range(len(self.present)):
            self.present[role] = 0
        for i in range(self.agents.slots):
            self.present[self.agents.role[i]] += self.agents.active[i]

    @rule
    def observe(self) -> None:
        self.measure()
        for role in range(len(self.present)):
            self.decision.offer(role, True)
            self.planner_present[0, role], self.sees_places[0, role] = self.present[role], self.places[role]
            self.sees_pool[0, role] = self.turnover.most[role] - self.turnover.admitted[role]
            for i in range(self.agents.slots):
                self.sees_present[i, role] = self.present[role]

    def metrics(self) -> Mapping[str, np.ndarray]:
        metrics = {"population": self.present, "places": self.places}
        return {
            f"{metric}_{name}": values[:, role]
            for metric, values in metrics.items()
            for role, name in enumerate(self.role_names)
        }
