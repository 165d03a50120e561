"""Agents move on the map, and collect the goods on their cell."""

from typing import Literal

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule, wide
from econ_envs.core.component import Component
from econ_envs.core.random import uniform
from econ_envs.core.settings import Settings
from econ_envs.core.world import World
from econ_envs.economics.skills import lognormal, lomax

MOVES = ("left", "right", "up", "down")
_ROW_STEP, _COL_STEP = (0, 0, -1, 1), (-1, 1, 0, 0)


class GatherSettings(Settings):
    """Settings for `Gather`."""

    move_labor: float = Field(default=1, ge=0)
    """Labour for one move."""
    collect_labor: float = Field(default=1, ge=0)
    """Labour for collecting once."""
    skills: Literal["none", "pareto", "lognormal"] = "pareto"
    """How the chance of a bonus unit is distributed. With "none", there is no bonus."""


class Gather(Component):
    """Agents move one cell at a time in a random order, and collect a unit on their cell automatically.

    Skill gives a chance of a second unit. It takes `GatherSettings`. A subclass can override the rules
    `may_enter`, `exert`, `may_collect` and `receive`.
    """

    settings: GatherSettings = GatherSettings()

    def setup(self, world: World) -> None:
        settings, slots = self.settings, self.agents.slots
        self.grid = world.grid
        self.move_labor, self.collect_labor = float(settings.move_labor), float(settings.collect_labor)
        self.pareto, self.lognormal = settings.skills == "pareto", settings.skills == "lognormal"
        self.talent, self.turns = world.purpose("skill"), world.purpose("turns")
        self.bonus_chance = world.array(slots)
        self.order, self.luck = world.buffer(slots, np.uint32), world.buffer(slots)
        self.choice, self.allowed = world.mobile.head("move", MOVES)
        self.sees_bonus = world.mobile.field(
            "bonus_gather_prob", "Chance of a second unit when collecting", low=0, high=1
        )

    @rule
    def arrive(self) -> None:
        self._draw_skills()

    @rule
    def _draw_skills(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.arrived[i] and (self.pareto or self.lognormal):
                first, second = (
                    self.clock.uniform(self.talent, 2 * i),
                    self.clock.uniform(self.talent, 2 * i + 1),
                )
                skill = lomax(first, 3.0) if self.pareto else lognormal(first, second, -2.022, 0.938)
                self.bonus_chance[i] = min(2.0, skill) / 2

    @rule
    def draw(self) -> None:
        key = self.clock.key(self.turns)
        for i in range(self.agents.slots):
            self.luck[i] = uniform(key, 2 * i)
            place = int(uniform(key, 2 * i + 1) * (i + 1))  # Fisher and Yates's shuffle, inside out
            self.order[i] = self.order[place]
            self.order[place] = i

    @rule
    def step(self) -> None:
        grid = self.grid
        for turn in range(self.agents.slots):
            i = wide(self.order[turn])
            if self.serves(i):
                row, col = grid.cell_of(i)
                if self.choice[i]:
                    to_row, to_col = row + _ROW_STEP[self.choice[i] - 1], col + _COL_STEP[self.choice[i] - 1]
                    if self.may_enter(i, to_row, to_col):
                        row, col = to_row, to_col
                        grid.move(i, row, col)
                        self.exert(i, grid.effort[grid.kind[row, col]])
                if grid.amount[row, col] > 0 and grid.good_at(row, col) >= 0 and self.may_collect(i):
                    grid.amount[row, col] -= 1
                    self.receive(i, grid.good_at(row, col), 1 + (self.luck[i] < self.bonus_chance[i]))
                    self.agents.labor[i] += self.collect_labor

    @rule
    def may_enter(self, agent: int, row: int, col: int) -> bool:
        """Return whether an agent can move onto an adjacent cell."""
        return self.grid.is_open(agent, row, col)

    @rule
    def exert(self, agent: int, effort: float) -> None:
        """Charge an agent the labour of a move onto a cell with this `effort`."""
        self.agents.labor[agent] += self.move_labor * effort

    @rule
    def may_collect(self, agent: int) -> bool:
        """Return whether an agent collects the unit that it stands on."""
        return True

    @rule
    def receive(self, agent: int, good: int, units: int) -> None:
        """Give an agent the `units` of a good that it collected."""
        self.agents.goods[agent, good] += units

    @rule
    def observe(self) -> None:
        self._observe_moves()

    @rule
    def _observe_moves(self) -> None:
        for i in range(self.agents.slots):
            row, col = self.grid.cell_of(i)
            for move in range(4):
                self.allowed[i, move] = self.may_enter(i, row + _ROW_STEP[move], col + _COL_STEP[move])
            self.sees_bonus[i] = self.bonus_chance[i]
