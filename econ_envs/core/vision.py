"""Map observations: a window around each agent, or the whole map."""

import numpy as np

from econ_envs.compiler.rows import copy_span, packed
from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.grid import FIRST_ID
from econ_envs.core.world import World

ME = 1
Block = tuple[tuple[int, int], tuple[int, int], tuple[int, int]]
"""What a view holds of the map: the size, then the first cell and row length in the view and in the map."""


class Vision(Component):
    """Draws the map for the mobile agents, or for the planners.

    The channels are the amount of each entity, a mark for each good's sources, and 1 on the map (which is
    not shown for a whole map). They are bytes, stored cell by cell and padded to a multiple of 8.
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

        viewers = len((world.planner if self.for_planner else world.mobile).flat[0])
        cells = self.height * self.width
        self.entities, self.depth = len(names), -(-len(channels) // 8) * 8
        self.pixels = world.buffer((viewers, cells * self.depth), np.uint8)
        self.words = self.pixels.view(np.uint64)
        self.ids = world.buffer((viewers, cells * 2), grid.ids.dtype)
        self.kinds, self.amounts, self.map_ids = (
            layer.reshape(len(layer), -1) for layer in (grid.kind, grid.amount, grid.ids)
        )

    def maps(self) -> dict[str, np.ndarray]:
        """Views of shape (worlds, viewers, channels, rows, columns)."""
        shape = (*self.ids.shape[:2], self.height, self.width, -1)
        pixels = self.pixels.reshape(shape)[..., : len(self.channels)]
        return {"map": np.moveaxis(pixels, -1, 2), "idx_map": np.moveaxis(self.ids.reshape(shape), -1, 2)}

    @rule
    def observe(self) -> None:
        grid = self.grid
        for i in range(len(self.ids)):
            _clear(self.pixels[i], self.ids[i])
            if self.for_planner or self.agents.active[i]:
                top = 0 if self.whole else grid.cell_of(i)[0] - self.radius
                left = 0 if self.whole else grid.cell_of(i)[1] - self.radius
                self._draw(i, top, left)

    @rule
    def _draw(self, viewer: int, top: int, left: int) -> None:
        grid, entities, goods = self.grid, self.entities, self.grid.collectibles
        row, col = max(0, top), max(0, left)
        size = min(grid.height, top + self.height) - row, min(grid.width, left + self.width) - col
        block = (
            size,
            ((row - top) * self.width + col - left, self.width),
            (row * grid.width + col, grid.width),
        )
        if self.depth == 8:
            _draw_words(self.words[viewer], self.kinds, self.amounts, block, entities, goods)
        else:
            _draw_bytes(self.pixels[viewer], self.kinds, self.amounts, block, entities, goods, self.depth)
        _copy_ids(self.ids[viewer], self.map_ids, block)
        if not self.for_planner:
            _replace(self.ids[viewer], viewer + FIRST_ID, ME)


@rule
def _draw_bytes(
    pixels: np.ndarray,
    kinds: np.ndarray,
    amounts: np.ndarray,
    block: Block,
    entities: int,
    goods: int,
    depth: int,
) -> None:
    (rows, columns), (seen, seen_width), (cell, map_width) = block
    kinds, amounts = packed(kinds), packed(amounts)
    for _ in range(rows):
        for k in range(columns):
            pixel, kind = (seen + k) * depth, kinds[cell + k]
            pixels[pixel + entities + goods] = 1
            if kind > 0:
                pixels[pixel + kind - 1] = amounts[cell + k]
            if 0 < kind <= goods:
                pixels[pixel + entities + kind - 1] = 1
        seen, cell = seen + seen_width, cell + map_width


@rule
def _draw_words(
    words: np.ndarray, kinds: np.ndarray, amounts: np.ndarray, block: Block, entities: int, goods: int
) -> None:
    """The same where a cell is one little-endian word, by shifts that the processor does many at a time."""
    (rows, columns), (seen, seen_width), (cell, map_width) = block
    words, kinds, amounts = packed(words), packed(kinds), packed(amounts)
    one, byte = np.uint64(1), np.uint64(8)
    on_map, mark = one << np.uint64(8 * (entities + goods)), one << np.uint64(8 * entities)
    for _ in range(rows):
        for k in range(columns):  # unsigned indices are spared the test for negative ones
            source, target = np.uint64(cell) + np.uint64(k), np.uint64(seen) + np.uint64(k)
            kind = np.uint64(kinds[source])
            is_source = (kind > np.uint64(0)) & (kind <= np.uint64(goods))
            channels = np.uint64(amounts[source]) | (mark if is_source else np.uint64(0))
            words[target] = on_map | (channels << byte * kind) >> byte
        seen, cell = seen + seen_width, cell + map_width


@rule
def _copy_ids(ids: np.ndarray, map_ids: np.ndarray, block: Block) -> None:
    (rows, columns), (seen, seen_width), (cell, map_width) = block
    for row in range(rows):
        copy_span(ids, 2 * (seen + row * seen_width), map_ids, 2 * (cell + row * map_width), 2 * columns)


@rule
def _clear(pixels: np.ndarray, ids: np.ndarray) -> None:
    for k in range(len(pixels)):
        pixels[k] = 0
    for k in range(len(ids)):
        ids[k] = 0


@rule
def _replace(ids: np.ndarray, old: int, new: int) -> None:
    old, new = ids.dtype.type(old), ids.dtype.type(new)
    for k in range(len(ids)):
        ids[k] = new if ids[k] == old else ids[k]
