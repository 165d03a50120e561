"""Map observations: a window around each agent, or the whole map."""

import numpy as np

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
        self.map_ids = grid.ids.reshape(len(grid.ids), grid.height, -1)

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
            for k in range(len(pixels)):
                pixels[k] = 0
            for k in range(len(ids)):
                ids[k] = 0
            if self.for_planner or self.agents.active[i]:
                top = 0 if self.whole else np.int64(grid.position[i, 0]) - self.radius
                left = 0 if self.whole else np.int64(grid.position[i, 1]) - self.radius
                self._draw(pixels, ids, top, left, -1 if self.for_planner else i + FIRST_ID)

    @rule
    def _draw(self, pixels: np.ndarray, ids: np.ndarray, top: int, left: int, me: int) -> None:
        grid, words = self.grid, self.words
        first_col = max(0, left)
        columns = min(grid.width, left + self.width) - first_col
        for row in range(max(0, top), min(grid.height, top + self.height)):
            cell = (row - top) * self.width + first_col - left
            for word in range(words):
                for k in range(columns):
                    kind, amount = grid.kind[row, first_col + k], grid.amount[row, first_col + k]
                    pixels[(cell + k) * words + word] = (
                        self.marks[word, kind] + amount * self.units[word, kind]
                    )
            for k in range(2 * columns):
                ids[2 * cell + k] = self.map_ids[row, 2 * first_col + k]
        for k in range(len(ids)):
            ids[k] = ME if ids[k] == me else ids[k]
