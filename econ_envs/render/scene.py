"""What a picture or a text shows of one world."""

from dataclasses import dataclass

import numpy as np

from econ_envs.core.batch import Batch
from econ_envs.core.economy import Good, Landmark

# Okabe and Ito's colours, which stay apart under colour blindness, less the green of wood.
AGENT_COLORS = ("#0072b2", "#e69f00", "#cc79a7", "#d55e00", "#56b4e9", "#5d3a9b", "#b8a900", "#222222")
_ENTITY_COLORS = ("#882255", "#999933", "#44aa99", "#aa4499", "#332288", "#ddcc77")


@dataclass(frozen=True)
class Figure:
    name: str
    color: str
    position: tuple[int, int] | None
    coin: float
    labor: float
    utility: float


class Scene:
    def __init__(self, batch: Batch, index: int) -> None:
        world, each = batch.world(index), batch.agent_metrics()
        self.shape, self.entities = world.shape, world.entities
        self.title = f"step {world.time} of {batch.max_cycles}"
        self.figures = {
            slot: Figure(
                name,
                self._color(batch, slot),
                world.position(name) if self.shape else None,
                *(float(each[key][index, slot]) for key in ("wealth", "labor", "utility")),
            )
            for name, slot in world.agents.items()
        }
        metrics = {name: float(values[index]) for name, values in batch.metrics().items()}
        self.summary = [
            f"{name} {metrics[name]:,.2f}" for name in ("productivity", "equality") if name in metrics
        ]
        self.tax_rates = [rate for name, rate in metrics.items() if name.startswith("tax_rate_")]
        if self.shape:
            self.kind, self.amount, self.owner = (
                world.array("Grid.kind"),
                world.array("Grid.amount"),
                world.owners(),
            )

    def things(self) -> list[tuple[int, int, Good | Landmark]]:
        """The row, column and entity of each cell that is not plain land."""
        return [
            (row, col, self.entities[self.kind[row, col] - 1]) for row, col in np.argwhere(self.kind).tolist()
        ]

    def color_of(self, entity: Good | Landmark) -> str:
        return entity.color or _ENTITY_COLORS[self.entities.index(entity) % len(_ENTITY_COLORS)]

    @staticmethod
    def _color(batch: Batch, slot: int) -> str:
        """One for each agent, or for each role where there are several."""
        role = next(number for number, slots in enumerate(batch.slots.values()) if slot < slots.stop)
        return AGENT_COLORS[(role if len(batch.slots) > 1 else slot) % len(AGENT_COLORS)]
