"""The last stages of observing: from the shared buffers to the arrays that each role gets."""

from math import prod
from typing import Any

import numpy as np
from gymnasium import spaces

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.grid import FIRST_ID
from econ_envs.core.interface import Field, Interface, _bounds
from econ_envs.core.vision import Vision
from econ_envs.core.world import World

BOUND = 1e30  # what stands for infinity in the global state


class Blanking(Component):
    """Unmasks the no-op for all agents, and zeroes the observation and other actions of empty slots."""

    def setup(self, world: World) -> None:
        self.flat, self.mask, self.planner_mask = world.mobile.flat, world.mobile.mask, world.planner.mask
        self.planner_flat = world.planner.flat
        self.first_entry, self.entries = world.planner.own_width, world.planner.agent_width
        self.no_ops = world.constant(_no_ops(world.mobile), np.uint32)
        self.planner_no_ops = world.constant(_no_ops(world.planner), np.uint32)

    @rule
    def observe(self) -> None:
        for row in range(len(self.planner_mask)):
            for k in range(len(self.planner_no_ops)):
                self.planner_mask[row, self.planner_no_ops[k]] = 1
        for i in range(self.agents.slots):
            if not self.agents.active[i]:
                for k in range(self.flat.shape[1]):
                    self.flat[i, k] = 0
                for k in range(self.mask.shape[1]):
                    self.mask[i, k] = 0
                for k in range(self.entries):
                    self.planner_flat[0, self.first_entry + i * self.entries + k] = 0
            for k in range(len(self.no_ops)):
                self.mask[i, self.no_ops[k]] = 1


class Selection(Component):
    """Copies the chosen columns of some rows."""

    def __init__(self, name: str, source: np.ndarray, columns: list[int], target: np.ndarray) -> None:
        super().__init__(name=name)
        self.source, self.target, self.chosen = source[...], target[...], columns

    def setup(self, world: World) -> None:
        self.columns = world.constant(self.chosen, np.uint32)

    @rule
    def observe(self) -> None:
        for i in range(len(self.source)):
            for k in range(len(self.columns)):
                self.target[i, k] = self.source[i, self.columns[k]]


class Flattening(Component):
    """Copies maps into vectors, channel by channel."""

    def __init__(self, name: str, maps: np.ndarray, target: np.ndarray) -> None:
        super().__init__(name=name)
        self.maps, self.target = maps, target.reshape(maps.shape)

    @rule
    def observe(self) -> None:
        agents, channels, rows, columns = self.maps.shape
        for i in range(agents):
            for channel in range(channels):
                for row in range(rows):
                    for col in range(columns):
                        self.target[i, channel, row, col] = self.maps[i, channel, row, col]


class RoleObservation:
    """One role's arrays. They are the shared buffers themselves unless columns must be dropped or added."""

    def __init__(self, world: World, role: str, vision: Vision | None) -> None:
        interface, rows = world._roles[role].interface, world._roles[role].rows
        maps = {name: array[:, rows] for name, array in vision.maps().items()} if vision else {}
        self.channels = vision.channels if vision else ()
        # Not 255 for the map, or Stable-Baselines3 would take it for a photograph.
        self._highs = {"map": 254, "idx_map": world.agents.slots + FIRST_ID - 1, "action_mask": 1}
        columns, self.fields = interface.fields_of(role)
        mask_columns, self.action_names = interface.mask_of(role)

        folded = maps if world.scenario.observation == "flat" else {}
        extra = sum(prod(array.shape[2:]) for array in folded.values())
        flat = _select(world, f"{role} vector", interface.flat[:, rows], columns, extra)
        mask = _select(world, f"{role} mask", interface.mask[:, rows], mask_columns, 0)
        start = len(columns)
        for name, array in folded.items():
            place = slice(start, start := start + prod(array.shape[2:]))
            meaning = f"The {name} of shape {array.shape[2:]}, flattened"
            self.fields.append(Field(f"world-{name}", place, meaning, low=0, high=self._highs[name]))
            world.install(Flattening(f"{role} {name}", array, flat[:, :, place]))
        self.arrays = {**({} if folded else maps), "flat": flat, "action_mask": mask}

    def space(self) -> spaces.Dict:
        bounds: dict[str, tuple[Any, Any]] = {name: (0, high) for name, high in self._highs.items()}
        bounds["flat"] = _bounds(self.fields)
        return spaces.Dict(
            {
                name: spaces.Box(*bounds[name], array.shape[2:], array.dtype.type)
                for name, array in self.arrays.items()
            }
        )


def _select(world: World, name: str, source: np.ndarray, columns: list[int], extra: int) -> np.ndarray:
    if len(columns) == source.shape[2] and not extra:
        return source
    target = world.buffer((source.shape[1], len(columns) + extra), source.dtype)
    world.install(Selection(name, source, columns, target))
    return target


def _no_ops(interface: Interface) -> list[int]:
    return [head.start - 1 for head in interface.all_heads] or [0] if interface.multi_action else [0]
