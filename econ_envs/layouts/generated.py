"""Maps that are generated for each episode. The generators differ in where each good is likely to be."""

from functools import cache
from math import ceil
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from econ_envs.layouts._clumps import ATTEMPTS, GROWING_ROUNDS, SEEDING_ROUNDS, TOLERANCE, scatter  # noqa: F401
from econ_envs.layouts.base import LAND, MAX_SIDE, STONE, WATER, WOOD, Layout


class _GeneratedLayout(Layout):
    height: int = Field(default=25, ge=2, le=MAX_SIDE)
    """The number of rows."""
    width: int = Field(default=25, ge=2, le=MAX_SIDE)
    """The number of columns."""
    wood_coverage: float = Field(default=0.025, gt=0)
    """The share of cells that are wood sources or, from 1 up, their number."""
    stone_coverage: float = Field(default=0.025, gt=0)
    """The share of cells that are stone sources or, from 1 up, their number."""
    wood_clumpiness: float = Field(default=0.35, ge=0, le=1)
    """The share of wood sources that are placed beside others."""
    stone_clumpiness: float = Field(default=0.5, ge=0, le=1)
    """The share of stone sources that are placed beside others."""
    checkered: bool = False
    """Keep sources only on the cells of one colour of a chessboard."""

    @model_validator(mode="after")
    def _check_coverage(self) -> Self:
        if (total := self._share(self.wood_coverage) + self._share(self.stone_coverage)) >= 0.5:
            raise ValueError(
                f"wood_coverage and stone_coverage must cover under half of the map, not {total:.0%}"
            )
        return self

    def terrain(self) -> np.ndarray:
        return np.full((self.height, self.width), LAND)

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        wood, stone = (
            self._share(each) * (1 + self.checkered) for each in (self.wood_coverage, self.stone_coverage)
        )
        clumpiness = float(self.wood_clumpiness), float(self.stone_clumpiness)
        goods = scatter(rng, self._affinities(rng, wood, stone), (wood, stone), clumpiness) * self._fertile()
        if self.checkered:
            goods[::2, ::2] = goods[1::2, 1::2] = 0
        cells = self.terrain()
        cells[goods == 1], cells[goods == 2] = WOOD, STONE
        return cells

    def _affinities(
        self, rng: np.random.Generator, wood: float, stone: float
    ) -> tuple[np.ndarray, np.ndarray]:
        raise NotImplementedError

    def _fertile(self) -> np.ndarray:
        """The cells on which sources may stay."""
        return np.ones((self.height, self.width), bool)

    def _share(self, coverage: float) -> float:
        return coverage / (self.height * self.width) if coverage >= 1 else coverage

    @property
    def has_water(self) -> bool:
        return False


class UniformLayout(_GeneratedLayout):
    """A generated map with wood towards the bottom and stone towards the top."""

    kind: Literal["uniform"] = "uniform"
    """The layout's name in a dict of settings."""
    steepness: float = Field(default=8, ge=0, le=64)
    """How strongly goods keep to their side."""

    def _affinities(
        self, rng: np.random.Generator, wood: float, stone: float
    ) -> tuple[np.ndarray, np.ndarray]:
        slope = np.indices((self.height, self.width), float)[0] ** self.steepness
        return wood * slope / slope.mean(), stone * slope[::-1] / slope.mean()


class QuadrantLayout(_GeneratedLayout):
    """A generated map in four quarters, divided by water with gaps in it.

    Wood lies towards the top, and stone towards the left.
    """

    kind: Literal["quadrant"] = "quadrant"
    """The layout's name in a dict of settings."""
    steepness: float = Field(default=8, ge=0, le=64)
    """How strongly goods keep to their side."""

    def terrain(self) -> np.ndarray:
        cells = super().terrain()
        cells[self.height // 2, _wall(self.width)] = cells[_wall(self.height), self.width // 2] = WATER
        return cells

    def _affinities(
        self, rng: np.random.Generator, wood: float, stone: float
    ) -> tuple[np.ndarray, np.ndarray]:
        top, left = np.indices((self.height, self.width), float)[:, ::-1, ::-1] ** (self.steepness / 2)
        both = (top + left) * (self.terrain() != WATER)
        return top * both / (top * both).sum(), left * both / (left * both).sum()

    def _fertile(self) -> np.ndarray:
        fertile = super()._fertile()
        fertile[self.height // 2] = fertile[:, self.width // 2] = False
        return fertile

    @property
    def has_water(self) -> bool:
        return True


class MultiZoneLayout(_GeneratedLayout):
    """A generated map cut into blocks, of which some are picked at random for wood, stone or both."""

    kind: Literal["multi_zone"] = "multi_zone"
    """The layout's name in a dict of settings."""
    block_rows: int = Field(default=8, ge=1, le=MAX_SIDE)
    """The number of rows of blocks."""
    block_cols: int = Field(default=8, ge=1, le=MAX_SIDE)
    """The number of columns of blocks."""
    wood_zones: int = Field(default=6, ge=0)
    """The number of blocks with wood only."""
    stone_zones: int = Field(default=6, ge=0)
    """The number of blocks with stone only."""
    mixed_zones: int = Field(default=4, ge=0)
    """The number of blocks with both."""

    @model_validator(mode="after")
    def _check_zones(self) -> Self:
        zones, blocks = (
            self.wood_zones + self.stone_zones + self.mixed_zones,
            self.block_rows * self.block_cols,
        )
        if zones > blocks:
            raise ValueError(f"there are {zones} zones, but only {blocks} blocks")
        if self.mixed_zones + min(self.wood_zones, self.stone_zones) == 0:
            raise ValueError("wood and stone each need at least one zone")
        return self

    def _affinities(
        self, rng: np.random.Generator, wood: float, stone: float
    ) -> tuple[np.ndarray, np.ndarray]:
        rows, cols = np.arange(self.height)[:, None], np.arange(self.width)
        block = rows // ceil(self.height / self.block_rows) * self.block_cols + cols // ceil(
            self.width / self.block_cols
        )
        while True:  # blocks past the edge hold no cells, so a good's blocks may all be empty
            place = rng.permutation(self.block_rows * self.block_cols)[block]  # wood, then both, then stone
            has_wood = place < self.wood_zones + self.mixed_zones
            has_stone = (place >= self.wood_zones) & (
                place < self.wood_zones + self.mixed_zones + self.stone_zones
            )
            if has_wood.any() and has_stone.any():
                return wood * has_wood / _share_of(has_wood), stone * has_stone / _share_of(has_stone)


def _share_of(cells: np.ndarray) -> float:
    return np.count_nonzero(cells) / cells.size


@cache
def _wall(length: int) -> np.ndarray:
    along = (np.arange(length) + 0.5) / length
    return ~(((along >= 0.2) & (along <= 0.35)) | ((along >= 0.65) & (along <= 0.8)))
