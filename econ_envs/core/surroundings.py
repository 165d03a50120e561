"""The compact observation of the map: a summary of an agent's window."""

import numpy as np

from econ_envs.compiler.rows import packed
from econ_envs.compiler.rule import rule, wide
from econ_envs.core.component import Component
from econ_envs.core.grid import LAND
from econ_envs.core.world import World
from econ_envs.economics.inequality import sort

# Here; one step left, right, up and down; then the cells two steps away.
NEARBY = (
    (0, 0),
    (0, -1),
    (0, 1),
    (-1, 0),
    (1, 0),
    (-1, -1),
    (-1, 1),
    (1, -1),
    (1, 1),
    (0, -2),
    (0, 2),
    (-2, 0),
    (2, 0),
)
ADJACENT = 5


class Surroundings(Component):
    def setup(self, world: World) -> None:
        self.grid, self.radius = world.grid, world.economy.vision.radius
        self.nearby = world.constant(NEARBY)
        self.closeness = world.constant([1 / (1 + distance) for distance in range(2 * self.radius + 1)])
        self.stocked = world.buffer((2 * self.radius + 1) ** 2, np.int32)
        self.all_stocked = world.buffer(self.stocked.shape[1], np.int32)
        goods, field = [good.name for good in world.goods if good.collectible], world.mobile.field
        self.nearest = field(
            "nearest",
            "The nearest unit in view: 1 / (1 + steps to it), then the signs of its row and column offsets",
            parts=goods,
            size=3,
        )
        self.plenty = field(
            "plenty",
            "Units in view to the left, right, above and below, each divided by 1 + steps",
            parts=goods,
            size=4,
        )
        self.blocked = field("blocked", "1 for each closed cell within two steps", size=len(NEARBY) - 1)
        self.vacant = field("vacant", "1 for plain land here, left, right, above and below", size=ADJACENT)

    @rule
    def observe(self) -> None:
        grid, listed = self.grid, -1
        if grid.n_sources <= len(self.all_stocked):  # they are fewer to go through than a window's cells
            listed = _list_sources(grid.sources, grid.n_sources, grid.amount, self.all_stocked)
        for i in range(self.agents.slots):
            if self.agents.active[i]:
                row, col = grid.cell_of(i)
                self._look_for_goods(i, row, col, listed)
                for k in range(1, len(self.nearby)):
                    self.blocked[i, k - 1] = not grid.is_open(
                        i, row + self.nearby[k, 0], col + self.nearby[k, 1]
                    )
                for k in range(ADJACENT):
                    r, c = row + self.nearby[k, 0], col + self.nearby[k, 1]
                    self.vacant[i, k] = grid.contains(r, c) & (grid.kind[grid._or_first(r, c)] == LAND)

    @rule
    def _look_for_goods(self, i: int, row: int, col: int, listed: int) -> None:
        grid, nearest, plenty = self.grid, self.nearest, self.plenty
        for good in range(grid.collectibles):
            nearest[i, good, 0] = nearest[i, good, 1] = nearest[i, good, 2] = 0
            plenty[i, good, 0] = plenty[i, good, 1] = plenty[i, good, 2] = plenty[i, good, 3] = 0
        rows = max(0, row - self.radius), min(grid.height, row + self.radius + 1)
        cols = max(0, col - self.radius), min(grid.width, col + self.radius + 1)
        if listed < 0:
            count = _list_stocked(grid.kind, grid.amount, grid.collectibles, rows, cols, self.stocked)
        else:
            count = _list_within(self.all_stocked, listed, rows, cols, self.stocked)
        for k in range(count):
            r, c = wide(self.stocked[k]) >> 16 & 0xFFFF, wide(self.stocked[k]) & 0xFFFF
            good, closeness = grid.kind[r, c] - 1, self.closeness[abs(r - row) + abs(c - col)]
            if closeness > nearest[i, good, 0] + 1e-6:
                nearest[i, good, 0] = closeness
                nearest[i, good, 1] = min(1, max(-1, r - row))
                nearest[i, good, 2] = min(1, max(-1, c - col))
            plenty[i, good, np.uint8(c > col)] += closeness * grid.amount[r, c] * (c != col)
            plenty[i, good, np.uint8(2 + (r > row))] += closeness * grid.amount[r, c] * (r != row)


@rule
def _list_stocked(
    kinds: np.ndarray,
    amounts: np.ndarray,
    goods: int,
    rows: tuple[int, int],
    cols: tuple[int, int],
    found: np.ndarray,
) -> int:
    """Count the cells that hold goods, and list them as `row << 16 | col`, with no branch to mispredict."""
    found, count = packed(found), np.uint64(0)
    for row in range(*rows):
        kind, amount = kinds[np.uint64(row)], amounts[np.uint64(row)]
        for col in range(*cols):
            found[count] = row << 16 | col
            count += np.uint64((amount[np.uint64(col)] > 0) & (kind[np.uint64(col)] <= goods))
    return wide(count)


@rule
def _list_sources(sources: np.ndarray, n_sources: int, amounts: np.ndarray, found: np.ndarray) -> int:
    """Likewise for the whole map, and in the same order."""
    found, count = packed(found), np.uint64(0)
    for source in range(n_sources):
        row, col = sources[source, 0], sources[source, 1]
        found[count] = wide(row) << 16 | col
        count += np.uint64(amounts[row, col] > 0)
    sort(found, wide(count))
    return wide(count)


@rule
def _list_within(
    cells: np.ndarray, listed: int, rows: tuple[int, int], cols: tuple[int, int], found: np.ndarray
) -> int:
    """Those of such a list that lie in a window. For any other, half of a difference is negative."""
    found, count = packed(found), np.uint64(0)
    first, last = rows[0] << 16 | cols[0], (rows[1] - 1) << 16 | (cols[1] - 1)
    for k in range(listed):
        found[count] = cell = cells[k]
        count += np.uint64((cell - first | last - cell) & 0x80008000 == 0)
    return wide(count)
