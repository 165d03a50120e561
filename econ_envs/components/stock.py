"""A renewable stock, which grows from what is left nearby and so can die out."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule, wide
from econ_envs.components.regrowth import Regrowth, RegrowthSettings
from econ_envs.core.world import World


class StockSettings(RegrowthSettings):
    """Settings for the regrowth of the commons."""

    probability: float = Field(default=0.05, ge=0, le=1)
    """The chance in each step that a source gains a unit, times how full the sources around it are."""
    halfwidth: int = Field(default=3, ge=0, le=3)
    """The sources around one are those within this many rows and columns, itself included."""


class Stock(Regrowth):
    """A source regrows faster the fuller the sources around it are."""

    settings: StockSettings = StockSettings()

    def setup(self, world: World) -> None:
        super().setup(world)
        self.ceiling = float(self.probability[0].max(initial=0))
        meaning = "The whole stock, as a share of the most that the map can hold"
        self.sees, self.planner_sees = (
            each.field("share", meaning, low=0, high=1) for each in (world.mobile, world.planner)
        )
        self.sees_nearby = world.mobile.field(
            "nearby", "On a source: how full the sources around it are", low=0, high=1
        )
        self.units, self.share = world.buffer(dtype=np.int64), world.buffer()

    @rule
    def fullness(self, row: int, col: int) -> float:
        """Return the units on the sources around a source, as a share of the most that they can hold."""
        grid, good = self.grid, self.grid.good_at(row, col)
        reach, units, sources = self.halfwidth[good], 0, 0
        for r in range(max(0, row - reach), min(grid.height, row + reach + 1)):
            for c in range(max(0, col - reach), min(grid.width, col + reach + 1)):
                alike = grid.kind[r, c] == good + 1
                units += alike * wide(grid.amount[r, c])
                sources += alike
        return min(1.0, units / (sources * self.max_units[good]))

    @rule
    def chance(self, row: int, col: int) -> float:
        return self.probability[self.grid.good_at(row, col)] * self.fullness(row, col)

    @rule
    def measure(self) -> None:
        grid, units, room = self.grid, 0, 0
        for source in range(grid.n_sources):
            row, col = grid.sources[source, 0], grid.sources[source, 1]
            units += wide(grid.amount[row, col])
            room += self.max_units[grid.kind[row, col] - np.uint8(1)]
        self.units, self.share = units, units / max(1, room)

    @rule
    def observe(self) -> None:
        self.measure()
        self.planner_sees[0] = self.share
        for i in range(self.agents.slots):
            row, col = self.grid.cell_of(i)
            on_source = self.agents.active[i] and self.grid.good_at(row, col) >= 0
            self.sees[i], self.sees_nearby[i] = self.share, self.fullness(row, col) if on_source else 0.0

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {"stock": self.units, "stock_share": self.share, "extinct": self.units == 0}
