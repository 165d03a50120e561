"""A floor under the wages that firms may post."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.components._firms import ROUND, Firms
from econ_envs.components.decision import Decision
from econ_envs.core.component import Component
from econ_envs.core.world import World


class MinimumWage(Component):
    """The minimum wage is set on the first step of each round.

    It comes after `Firms`. The parameter `minimum_wage` overrides the setting and the planner's choice.
    """

    def __init__(self, level: float | Literal["planner"]) -> None:
        super().__init__()
        self.planned, self.first_level = level == "planner", 0.0 if level == "planner" else float(level)

    def setup(self, world: World) -> None:
        self.firms = world.component(Firms)
        choices = [f"of {wage:.10g}" for wage in self.firms.wages[0]]
        self.decision = Decision(world, ["minimum wage"], choices, ROUND, offered=self.planned)
        self.proposed = world.array(fill=self.first_level)
        self.given = world.parameter("minimum_wage", low=0, high=1e9)
        self.sees, self.planner_sees = (
            each.field("level", "The minimum wage, divided by the product", scale=3, low=0)
            for each in (world.mobile, world.planner)
        )

    @rule
    def start(self) -> None:
        self._enact()

    @rule
    def step(self) -> None:
        if self.decision.chosen(0) >= 0:
            self.proposed = self.firms.wages[self.decision.chosen(0)]
        if self.decision.opens():
            self._enact()

    @rule
    def _enact(self) -> None:
        self.firms.minimum = self.proposed if math.isnan(self.given) else self.given

    @rule
    def observe(self) -> None:
        self.decision.offer(0, True)
        level = self.planner_sees[0] = self.firms.minimum / self.firms.product
        for i in range(self.agents.slots):
            self.sees[i] = level

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {"minimum_wage": self.firms.minimum}
