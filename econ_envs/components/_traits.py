"""What a `Population` gives each agent: its tastes, its weight in welfare and, in a gridworld, its pay."""

from collections.abc import Mapping

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.components._population import Population
from econ_envs.components.build import Build
from econ_envs.core.component import Component
from econ_envs.core.world import World

TASTE, PARTICIPATION_COST, WELFARE_WEIGHT = range(3)
_USUAL = {"tastes": 1.0, "participation_costs": 0.0, "welfare_weights": 1.0}


class Traits(Component):
    """Slot i holds row i. `Utility` and `Welfare`, which come later, read `traits`: (slots, 3)."""

    name = "Population"
    settings: Population

    def setup(self, world: World) -> None:
        self.traits = world.constant(self.rows())

    def rows(self) -> np.ndarray:
        return np.column_stack([self.settings._column(name, usual) for name, usual in _USUAL.items()])


class DrawnTraits(Traits):
    """Each agent who arrives is a row drawn by weight. It comes after `Build`, whose pay it sets."""

    def setup(self, world: World) -> None:
        wages, weights = np.array(self.settings.wages), self.settings._column("weights", 1)
        self.build, self.drawing = world.component(Build), world.purpose("rows")
        self.table, self.shares = (
            world.constant(self.rows()),
            world.constant(weights.cumsum() / weights.sum()),
        )
        self.multipliers = world.constant(wages / np.average(wages, weights=weights))
        self.traits = world.array((self.agents.slots, len(_USUAL)), fill=list(_USUAL.values()))

    @rule
    def arrive(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.arrived[i]:
                row = self._row_at(self.clock.uniform(self.drawing, i))
                for trait in range(self.traits.shape[1]):
                    self.traits[i, trait] = self.table[row, trait]
                if self.build.members[i]:
                    self.agents.skill[i] = self.build.skill[i] = self.multipliers[row]
                    self.build.pay[i] = self.build.base_pay * self.multipliers[row]

    @rule
    def _row_at(self, share: float) -> int:
        low, high = 0, len(self.shares) - 1
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self.shares[middle] <= share else (low, middle)
        return low

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        return {"taste": self.traits[..., TASTE]}


def traits_in(world: World) -> tuple[np.ndarray, np.ndarray]:
    """In `setup`: the agents' traits, and all the rows that they may hold."""
    for component in world.components:
        if isinstance(component, Traits):
            return component.traits, component.rows()
    usual = np.tile(list(_USUAL.values()), (world.agents.slots, 1))
    return world.constant(usual), usual
