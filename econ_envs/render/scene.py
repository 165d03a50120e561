"""What a picture or a text shows of one world."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from econ_envs.core.batch import Batch
from econ_envs.recording import Recorder, Recording
from econ_envs.recording.header import Entity
from econ_envs.render.style import AGENT_COLORS, Look, agent_styles, looks

__all__ = ["AGENT_COLORS", "Figure", "Scene"]


@dataclass(frozen=True)
class Figure:
    name: str
    color: str
    position: tuple[int, int] | None
    coin: float
    labor: float
    utility: float
    label: str = ""
    """What its marker says."""


class Scene:
    def __init__(self, batch: Batch | Recording, index: int) -> None:
        """Of a batch's world, or of a recording's step."""
        if isinstance(batch, Recording):
            recording, moment = batch, batch.steps.index(index)
        else:
            batch._require_started("render")
            recording, moment = Recorder(batch, index, observations=False).recording(), 0
        header, arrays = recording.header, recording.arrays
        self._header, self.shape, self.entities = header, header.map_shape, header.entities
        self.title = f"step {recording.steps[moment]} of {header.max_cycles}"
        self.slots, self.cutoffs = header.slots, header.cutoffs

        shown = [header.agent_metrics.index(name) for name in ("wealth", "labor", "utility")]
        self.figures: dict[int, Figure] = {}
        for slot, (color, initial) in enumerate(agent_styles(header)):
            if (serial := arrays["serial"][moment, slot]) >= 0:
                name = f"{header.role_at(slot).name}_{serial}"
                position = tuple(arrays["position"][moment, slot].tolist()) if self.shape else None
                coin, labor, utility = arrays["agent_metrics"][moment, slot, shown].tolist()
                self.figures[slot] = Figure(name, color, position, coin, labor, utility, f"{initial}{serial}")

        metrics = dict(zip(header.metrics, arrays["metrics"][moment].tolist(), strict=True))
        self.summary = [
            f"{name} {metrics[name]:,.2f}" for name in ("productivity", "equality") if name in metrics
        ]
        self._schedules = np.atleast_2d(arrays["tax_rates"][moment]).tolist() if self.cutoffs else []
        self.tax_rates = self._schedules[0] if self.cutoffs else []
        self._residents: list[list[Figure]] = [[] for _ in range(header.regions)]
        for slot, figure in self.figures.items() if header.regions else ():
            home = arrays["agent_metrics"][moment, slot, header.agent_metrics.index("region")]
            self._residents[int(home)].append(figure)
        if self.shape:
            self.kind, self.amount, self.owner = (
                arrays[name][moment] for name in ("kind", "amount", "owner")
            )

    @cached_property
    def looks(self) -> list[Look]:
        return looks(self._header)

    def things(self) -> list[tuple[int, int, Entity]]:
        """The row, column and entity of each cell that is not plain land."""
        return [
            (row, col, self.entities[self.kind[row, col] - 1]) for row, col in np.argwhere(self.kind).tolist()
        ]

    def color_of(self, entity: Entity) -> str:
        return self.looks[[each.name for each in self.entities].index(entity.name)].color
