"""Public works: the planner pays for bridges and roads, which wear out."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.components.decision import Decision
from econ_envs.components.government import Government
from econ_envs.core.component import Component
from econ_envs.core.settings import Settings
from econ_envs.core.world import World
from econ_envs.economics.brackets import ROUNDING


class WorksSettings(Settings):
    """Settings for bridges and roads."""

    bridge_cost: float = Field(default=15, ge=0, le=1e9)
    """The cost of each cell of a new bridge. A repair costs the share that has worn away."""
    road_cost: float = Field(default=4, ge=0, le=1e9)
    """The cost of each cell of a new road."""
    lifetime: int = Field(default=200, ge=1, le=10**9)
    """The steps for which a new work lasts if nobody uses it."""
    traffic_wear: float = Field(default=0.5, ge=0, le=1e9)
    """The further steps of life that a work loses in each step, for each agent on it."""
    credit: float = Field(default=100, ge=0, le=1e12)
    """The most that the treasury may owe."""


@dataclass(frozen=True)
class Site:
    """A group of cells on which the planner can build one bridge or road.

    Attributes:
        name: The name in the planner's actions, such as "bridge 0".
        cells: The row and column of each cell.
        ground: The landmark on those cells while no work stands.
        work: The landmark that is built.
        cost: The cost of a new work on all the cells.
    """

    name: str
    cells: Sequence[Sequence[int]]
    ground: str
    work: str
    cost: float


class Works(Component):
    """On a period's first step, the sites that the planner funds are made new, in order, as credit allows.

    A worn-out work turns back into its ground. Where nobody could stand on that, it holds until it is empty.
    It comes after `Government`, whose treasury pays.
    """

    settings: WorksSettings

    def __init__(self, settings: WorksSettings, sites: Sequence[Site], period: int) -> None:
        super().__init__(settings)
        self.sites, self.period = tuple(sites), period

    def setup(self, world: World) -> None:
        settings, sites, self.grid = self.settings, self.sites, world.grid
        self.lifetime, self.traffic_wear = float(settings.lifetime), float(settings.traffic_wear)
        self.government, self.credit = world.component(Government), float(settings.credit)
        self.cells = world.constant([cell for site in sites for cell in site.cells], np.int64)
        self.first_cell = world.constant(np.cumsum([0, *(len(site.cells) for site in sites)]))
        site_at = np.full((self.grid.height, self.grid.width), -1, np.int16)
        for number, site in enumerate(sites):
            site_at[tuple(np.transpose(site.cells))] = number
        self.site_at = world.constant(site_at)
        self.ground = world.constant([world.kind(site.ground) for site in sites])
        self.work = world.constant([world.kind(site.work) for site in sites])
        self.cost = world.constant([site.cost for site in sites], float)

        self.life = world.array(len(sites))  # steps left
        self.health = world.array(len(sites), np.int64)  # as on the map, and 0 where no work stands
        self.traffic = world.array(len(sites), np.int64)  # in this period
        self.crowd = world.buffer(len(sites), np.int64)

        world.account("public_works", "investment")
        names = [site.name for site in sites]
        self.decision = Decision(world, [f"fund {name}" for name in names], [""], self.period)
        meaning = "Whether the work stands, then the share of its life that is left"
        self.sees, self.planner_sees = (
            each.field("state", meaning, parts=names, size=2, low=0, high=1)
            for each in (world.mobile, world.planner)
        )
        meaning = "Steps that agents spent on the site in this period, divided by the period's length"
        most = world.planner._unless_compact(self.agents.slots)
        self.sees_traffic = world.planner.field("traffic", meaning, parts=names, low=0, high=most)

    @rule
    def price(self, site: int) -> float:
        return self.cost[site] * (1 - self.life[site] / self.lifetime)

    @rule
    def affordable(self, site: int) -> bool:
        return self.price(site) <= self.agents.treasury + self.credit + ROUNDING

    @rule
    def step(self) -> None:
        for site in range(len(self.life)):
            self.crowd[site] = 0
        for i in range(self.agents.slots):
            site = self.site_at[self.grid.cell_of(i)]
            if self.agents.active[i] and site >= 0:
                self.crowd[site] += 1
        opens = self.decision.opens()
        for site in range(len(self.life)):
            self.traffic[site] = self.crowd[site] + (0 if opens else self.traffic[site])
            if self.decision.chosen(site) >= 0 and self.affordable(site):
                self.agents.treasury -= self.price(site)
                self.government.spent += self.price(site)
                self.life[site] = self.lifetime
            else:
                self.life[site] = max(0.0, self.life[site] - 1 - self.traffic_wear * self.crowd[site])
            self._show(site)

    @rule
    def _show(self, site: int) -> None:
        """Bring the map into line with a site's life. Cells that were edited into something else are left."""
        grid, ground, work = self.grid, self.ground[site], self.work[site]
        health = math.ceil(grid.full_health[work] * self.life[site] / self.lifetime)
        if health == 0 and self.health[site] > 0 and self.crowd[site] > 0 and not grid.passable[ground]:
            health = 1
        if health != self.health[site]:
            self.health[site] = health
            for cell in range(self.first_cell[site], self.first_cell[site + 1]):
                row, col = self.cells[cell, 0], self.cells[cell, 1]
                if grid.kind[row, col] == ground or grid.kind[row, col] == work:
                    grid.kind[row, col] = work if health else ground
                    grid.amount[row, col] = health if health else grid.full_health[ground]

    @rule
    def observe(self) -> None:
        for site in range(len(self.life)):
            self.decision.offer(site, self.affordable(site))
            stands, share = self.health[site] > 0, self.life[site] / self.lifetime
            self.planner_sees[0, site, 0], self.planner_sees[0, site, 1] = stands, share
            self.sees_traffic[0, site] = self.traffic[site] / self.period
            for i in range(self.agents.slots):
                self.sees[i, site, 0], self.sees[i, site, 1] = stands, share

    def metrics(self) -> Mapping[str, np.ndarray]:
        agents = self.agents
        return {
            "works_standing": np.count_nonzero(self.health, axis=1),
            "net_output": (agents.coin + agents.coin_escrow).sum(axis=1) + agents.treasury,
        }
