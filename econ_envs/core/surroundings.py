"""The compact observation of the map: a summary of an agent's window."""

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.grid import LAND
from econ_envs.core.world import World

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
        goods, field = [good.name for good in world.goods if good.collectible], world.mobile.field
        self.nearest = field(
            "nearest",
            "The nearest unit in view: 1 / (1 + steps to it), then the signs of its row and column offsets",
            parts=goods,
            size=3,
        )
        self.plenty = field(
            "plenty",
            "Units in view to the left, right, above and below, each over 1 + steps",
            parts=goods,
            size=4,
        )
        self.blocked = field("blocked", "1 for each closed cell within two steps", size=len(NEARBY) - 1)
        self.vacant = field("vacant", "1 for plain land here, left, right, above and below", size=ADJACENT)

    @rule
    def observe(self) -> None:
        grid = self.grid
        for i in range(self.agents.slots):
            if self.agents.active[i]:
                row, col = grid.cell_of(i)
                self._look_for_goods(i, row, col)
                for k in range(len(self.nearby)):
                    r, c = row + self.nearby[k, 0], col + self.nearby[k, 1]
                    if k > 0:
                        self.blocked[i, k - 1] = not grid.is_open(i, r, c)
                    if k < ADJACENT:
                        self.vacant[i, k] = grid.contains(r, c) and grid.kind[r, c] == LAND

    @rule
    def _look_for_goods(self, i: int, row: int, col: int) -> None:
        grid, nearest, plenty = self.grid, self.nearest, self.plenty
        for good in range(grid.collectibles):
            nearest[i, good, 0] = nearest[i, good, 1] = nearest[i, good, 2] = 0
            plenty[i, good, 0] = plenty[i, good, 1] = plenty[i, good, 2] = plenty[i, good, 3] = 0
        for r in range(max(0, row - self.radius), min(grid.height, row + self.radius + 1)):
            for c in range(max(0, col - self.radius), min(grid.width, col + self.radius + 1)):
                if grid.amount[r, c] > 0 and grid.kind[r, c] <= grid.collectibles:
                    good, closeness = grid.good_at(r, c), self.closeness[abs(r - row) + abs(c - col)]
                    if closeness > nearest[i, good, 0] + 1e-6:
                        nearest[i, good, 0] = closeness
                        nearest[i, good, 1] = min(1, max(-1, r - row))
                        nearest[i, good, 2] = min(1, max(-1, c - col))
                    if c != col:
                        plenty[i, good, 0 if c < col else 1] += closeness * grid.amount[r, c]
                    if r != row:
                        plenty[i, good, 2 if r < row else 3] += closeness * grid.amount[r, c]
