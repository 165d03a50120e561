"""Goods grow back on their sources."""

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule, wide
from econ_envs.core.component import Component
from econ_envs.core.random import uniform
from econ_envs.core.settings import Settings, unknown
from econ_envs.core.world import World

_GROWS = -1.0


class Growth(Settings):
    """Regrowth settings for one good. None keeps the value in `RegrowthSettings`."""

    probability: float | None = Field(default=None, ge=0, le=1)
    """The good's own `RegrowthSettings.probability`."""
    halfwidth: int | None = Field(default=None, ge=0, le=3)
    """The good's own `RegrowthSettings.halfwidth`."""
    max_units: int | None = Field(default=None, ge=1, le=254)
    """The good's own `RegrowthSettings.max_units`."""


class RegrowthSettings(Settings):
    """Settings for `Regrowth`."""

    probability: float = Field(default=0.01, ge=0, le=1)
    """The chance in each step that a source gains a unit, times the mean stock of the square around it."""
    halfwidth: int = Field(default=0, ge=0, le=3)
    """The cells that the square reaches in each direction. An empty source counts as a stock of 1."""
    max_units: int = Field(default=1, ge=1, le=254)
    """The most that a source holds."""
    goods: dict[str, Growth] = Field(default={})
    """Other values for some goods, by name."""


class Regrowth(Component):
    """On each step, a source that is not full has a chance of gaining one unit.

    It takes `RegrowthSettings`. A subclass can override `chance`.
    """

    settings: RegrowthSettings = RegrowthSettings()

    def setup(self, world: World) -> None:
        self.grid = world.grid
        names = [good.name for good in world.goods if good.collectible]
        for name in self.settings.goods:
            if name not in names:
                raise ValueError(unknown("collectible good", name, names))
        laws = [
            self.settings.model_copy(
                update=self.settings.goods.get(name, Growth()).model_dump(exclude_none=True)
            )
            for name in names
        ]
        self.probability = world.constant([law.probability for law in laws], float)
        self.halfwidth = world.constant([law.halfwidth for law in laws], np.int64)
        self.max_units = world.constant([law.max_units for law in laws], np.int64)
        self.ceiling = float(max((law.probability * law.max_units for law in laws), default=0))  # of `chance`
        self.growing = world.purpose("growth")
        self.luck = world.buffer(self.grid.sources.shape[1])

    @rule
    def draw(self) -> None:
        grid, key = self.grid, self.clock.key(self.growing)
        for source in range(grid.n_sources):
            self.luck[source] = uniform(key, grid.sources[source, 0] * grid.width + grid.sources[source, 1])

    @rule
    def chance(self, row: int, col: int) -> float:
        """Return the probability that the source on a cell gains a unit on this step."""
        grid, good = self.grid, self.grid.good_at(row, col)
        reach, stock = self.halfwidth[good], 0
        for r in range(max(0, row - reach), min(grid.height, row + reach + 1)):
            for c in range(max(0, col - reach), min(grid.width, col + reach + 1)):
                if grid.kind[r, c] == grid.kind[row, col]:
                    stock += min(self.max_units[good], max(1, grid.amount[r, c]))
        return self.probability[good] * stock / (2 * reach + 1) ** 2

    @rule
    def step(self) -> None:
        """All sources decide first, so that none sees what another gains in this step."""
        grid, any_grow = self.grid, False
        for source in range(grid.n_sources):
            if self.luck[source] < self.ceiling:
                row, col = wide(grid.sources[source, 0]), wide(grid.sources[source, 1])
                room = grid.amount[row, col] < self.max_units[grid.good_at(row, col)]
                if room and self.luck[source] < self.chance(row, col):
                    self.luck[source], any_grow = _GROWS, True
        for source in range(grid.n_sources if any_grow else 0):
            if self.luck[source] == _GROWS:
                grid.amount[grid.sources[source, 0], grid.sources[source, 1]] += 1
