"""Map observations: a window around each agent, or the whole map."""

import numpy as np

from econ_envs.compiler.rows import copy_span, packed
from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.grid import FIRST_ID
from econ_envs.core.world import World

ME = 1


class Vision(Component):
    """Draws the map for the mobile agents, or for the planner.

    A cell's channels are bytes, stored together and padded to whole 64-bit words, so that a cell is drawn
    with one multiplication: `marks[kind] + amount * units[kind]`. The window's last channel, which is 1
    on the map, is drawn for a whole map too, but is not shown.
    """

    def __init__(self, *, for_planner: bool) -> None:
        super().__init__(name="PlannerVision" if for_planner else "Vision")
        self.for_planner = for_planner

    def setup(self, world: World) -> None:
        self.grid = grid = world.grid
        self.radius = world.economy.vision.radius
        self.whole = self.for_planner or world.economy.vision.whole_map
        self.height, self.width = (grid.height, grid.width) if self.whole else (2 * self.radius + 1,) * 2
        names = [entity.name for entity in world.entities]
        channels = [*names, *(f"{name}Source" for name in names[: grid.collectibles]), "OnMap"]
        self.channels = tuple(channels[:-1] if self.whole else channels)

        units, marks = np.zeros((2, 1 + len(names), -(-len(channels) // 8) * 8), np.uint8)
        units[1:, : len(names)] = np.eye(len(names))
        marks[1 : 1 + grid.collectibles, len(names) : len(channels) - 1] = np.eye(grid.collectibles)
        marks[:, len(channels) - 1] = 1
        self.units, self.marks = (
            world.constant(units.view(np.uint64).T),
            world.constant(marks.view(np.uint64).T),
        )
        viewers, cells = 1 if self.for_planner else self.agents.slots, self.height * self.width
        self.words = units.shape[1] // 8
        self.pixels = world.buffer((viewers, cells * self.words), np.uint64)
        self.ids = world.buffer((viewers, cells * 2), grid.ids.dtype)
        self.kinds, self.amounts, self.map_ids = (
            cells.reshape(len(cells), -1) for cells in (grid.kind, grid.amount, grid.ids)
        )

    def maps(self) -> dict[str, np.ndarray]:
        """Views of shape (worlds, viewers, channels, rows, columns)."""
        shape = (*self.ids.shape[:2], self.height, self.width, -1)
        pixels = self.pixels.view(np.uint8).reshape(shape)[..., : len(self.channels)]
        return {"map": np.moveaxis(pixels, -1, 2), "idx_map": np.moveaxis(self.ids.reshape(shape), -1, 2)}

    @rule
    def observe(self) -> None:
        grid = self.grid
        for i in range(len(self.ids)):
            pixels, ids = self.pixels[i], self.ids[i]
            _clear(pixels, ids)
            if self.for_planner or self.agents.active[i]:
                top = 0 if self.whole else np.int64(grid.position[i, 0]) - self.radius
                left = 0 if self.whole else np.int64(grid.position[i, 1]) - self.radius
                self._draw(pixels, ids, top, left, -1 if self.for_planner else i + FIRST_ID)

    @rule
    def _draw(self, pixels: np.ndarray, ids: np.ndarray, top: int, left: int, me: int) -> None:
        grid = self.grid
        first_row, first_col = max(0, top), max(0, left)
        rows = min(grid.height, top + self.height) - first_row
        columns = min(grid.width, left + self.width) - first_col
        target = (first_row - top) * self.width + first_col - left
        source = first_row * grid.width + first_col
        for row in range(rows):
            copy_span(
                ids,
                2 * (target + row * self.width),
                self.map_ids,
                2 * (source + row * grid.width),
                2 * columns,
            )
        _replace(ids, me, ME)
        kinds, amounts, words = packed(self.kinds), packed(self.amounts), self.words
        for word in range(words):
            marks, units = self.marks[word], self.units[word]
            for row in range(rows):
                # Unsigned indices spare this loop the test for negative ones.
                cell, pixel = (
                    np.uint64(source + row * grid.width),
                    np.uint64((target + row * self.width) * words + word),
                )
                for _ in range(columns):
                    pixels[pixel] = marks[kinds[cell]] + amounts[cell] * units[kinds[cell]]
                    cell, pixel = cell + np.uint64(1), pixel + np.uint64(words)


@rule
def _clear(pixels: np.ndarray, ids: np.ndarray) -> None:
    for k in range(len(pixels)):
        pixels[k] = 0
    for k in range(len(ids)):
        ids[k] = 0


@rule
def _replace(ids: np.ndarray, old: int, new: int) -> None:
    ids = packed(ids)
    for k in range(len(ids)):
        ids[k] = new if ids[k] == np.int16(old) else ids[k]
