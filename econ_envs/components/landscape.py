"""Lays out the map at each reset."""

from typing import Protocol

import numpy as np

from econ_envs.core.component import Component
from econ_envs.core.world import World


class MapSource(Protocol):
    """Maps are arrays of characters: the symbols of goods and landmarks, and anything else for land."""

    def terrain(self) -> np.ndarray:
        """What is the same in every episode."""

    def draw(self, rng: np.random.Generator) -> np.ndarray:
        """One episode's map."""

    @property
    def is_fixed(self) -> bool: ...


class Landscape(Component):
    """The map's goods and landmarks are placed at the start of each episode.

    Its `settings` are a `Layout`, whose characters are matched to the `symbol` of each good and landmark.
    Making a batch raises `ValueError` if the layout's shape is not the economy's `map_shape`, or it has a
    private landmark or too few open cells.
    """

    settings: MapSource

    def setup(self, world: World) -> None:
        self.grid, self.drawing = world.grid, world.purpose("layout")
        self.legend = {
            entity.symbol.upper(): world.kind(entity.name) for entity in world.entities if entity.symbol
        }
        kinds = self._kinds(self.settings.terrain())
        if kinds.shape != world.economy.map_shape:
            raise ValueError(f"its layout is {kinds.shape}, but map_shape is {world.economy.map_shape}")
        for landmark in world.economy.landmarks:
            if landmark.access == "private" and (kinds == world.kind(landmark.name)).any():
                raise ValueError(f"the map holds a {landmark.name}, but a private landmark needs an owner")
        agents, cells = sum(role.count for role in world.economy.roles), self.grid.passable[0][kinds].sum()
        if agents > cells:
            raise ValueError(f"the map has {cells} open cells, too few for {agents} workers")
        self.terrain = world.constant(kinds)

    def reset(self, worlds: np.ndarray) -> None:
        if self.settings.is_fixed:
            self.grid.paint(worlds, self.terrain[0])
            return
        for world, rng in zip(worlds, self.clock.generators(self.drawing, worlds), strict=True):
            self.grid.paint(world, self._kinds(self.settings.draw(rng)))

    def _kinds(self, symbols: np.ndarray) -> np.ndarray:
        kinds = np.zeros(symbols.shape, np.uint8)
        for symbol, kind in self.legend.items():
            kinds[symbols == symbol] = kind
        return kinds
