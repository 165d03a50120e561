"""Maps drawn anew for each episode: seeds fall where a good has affinity, and grow into clumps."""

from math import ceil
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from econ_envs.layouts.base import LAND, MAX_SIDE, STONE, WATER, WOOD, Layout

ATTEMPTS, SEEDING_ROUNDS, GROWING_ROUNDS = 100, 200, 20_000
TOLERANCE = 1.4  # a map is accepted when both goods' shares are within this factor of their coverage


class _GeneratedLayout(Layout):
    height: int = Field(default=25, ge=2, le=MAX_SIDE)
    width: int = Field(default=25, ge=2, le=MAX_SIDE)
    wood_coverage: float = Field(default=0.025, gt=0)
    """The share of cells that are wood sources or, from 1 up, their number."""
    stone_coverage: float = Field(default=0.025, gt=0)
    wood_clumpiness: float = Field(default=0.35, ge=0, le=1)
    """The share of sources that grow beside others, and are not seeded."""
    stone_clumpiness: float = Field(default=0.5, ge=0, le=1)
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
        targets = np.array([self._share(self.wood_coverage), self._share(self.stone_coverage)]) * (
            1 + self.checkered
        )
        wood_affinity, stone_affinity = self._affinities(rng, *targets)
        for _ in range(ATTEMPTS):
            wood = _scatter(
                rng, wood_affinity, targets[0], self.wood_clumpiness, np.ones(wood_affinity.shape, bool)
            )
            stone = _scatter(rng, stone_affinity, targets[1], self.stone_clumpiness, ~wood)
            ratios = np.array([wood.mean(), stone.mean()]) / targets
            if ((ratios >= 1 / TOLERANCE) & (ratios <= TOLERANCE)).all():
                break
        keep = self._fertile() & (np.indices(wood.shape).sum(axis=0) % 2 == 1 if self.checkered else True)
        cells = self.terrain()
        cells[wood & keep], cells[stone & keep] = WOOD, STONE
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
    """Wood towards the bottom, and stone towards the top."""

    kind: Literal["uniform"] = "uniform"
    steepness: float = Field(default=8, ge=0, le=64)
    """How strongly goods keep to their side."""

    def _affinities(
        self, rng: np.random.Generator, wood: float, stone: float
    ) -> tuple[np.ndarray, np.ndarray]:
        slope = np.indices((self.height, self.width), float)[0] ** self.steepness
        return wood * slope / slope.mean(), stone * slope[::-1] / slope.mean()


class QuadrantLayout(_GeneratedLayout):
    """Water with gaps in it divides four quarters. Wood lies towards the top, and stone towards the left."""

    kind: Literal["quadrant"] = "quadrant"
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
    """The map is cut into blocks, and some are picked at random for wood, for stone or for both."""

    kind: Literal["multi_zone"] = "multi_zone"
    block_rows: int = Field(default=8, ge=1, le=MAX_SIDE)
    block_cols: int = Field(default=8, ge=1, le=MAX_SIDE)
    wood_zones: int = Field(default=6, ge=0)
    stone_zones: int = Field(default=6, ge=0)
    mixed_zones: int = Field(default=4, ge=0)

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
        rows, cols = np.indices((self.height, self.width))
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
                return wood * has_wood / has_wood.mean(), stone * has_stone / has_stone.mean()


def _wall(length: int) -> np.ndarray:
    along = (np.arange(length) + 0.5) / length
    return ~(((along >= 0.2) & (along <= 0.35)) | ((along >= 0.65) & (along <= 0.8)))


def _scatter(
    rng: np.random.Generator, affinity: np.ndarray, coverage: float, clumpiness: float, free: np.ndarray
) -> np.ndarray:
    from scipy.ndimage import convolve  # slow to import, and only generated maps need it

    seeded = 1 - min(clumpiness, 0.99)
    numbers, threshold = rng.random(affinity.shape), 0.1 * seeded * affinity * free
    for _ in range(SEEDING_ROUNDS):
        taken = numbers < threshold
        if taken.mean() >= seeded * coverage:
            break
        numbers *= 0.9
    for _ in range(GROWING_ROUNDS):
        if taken.mean() >= coverage or (taken == free).all():
            break
        field = taken - 0.25 + rng.normal(0, 0.2, taken.shape)
        taken |= free & (convolve(field, rng.integers(0, 2, (7, 7)), mode="constant") > 0)
    return taken
