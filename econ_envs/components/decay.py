"""Buildings decay, and their land becomes free again."""

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.world import World


class Decay(Component):
    """Each landmark of one kind loses a point of health at fixed intervals, and is removed at 0."""

    def __init__(self, landmark: str, interval: int) -> None:
        super().__init__()
        self.landmark, self.interval = landmark, interval

    def setup(self, world: World) -> None:
        self.grid, self.kind = world.grid, world.kind(self.landmark)

    @rule
    def step(self) -> None:
        grid = self.grid
        for row in range(0 if self.clock.time % self.interval else grid.height):
            for col in range(grid.width):
                if grid.kind[row, col] == self.kind:
                    grid.amount[row, col] -= 1
                    if grid.amount[row, col] == 0:
                        grid.remove(row, col)
