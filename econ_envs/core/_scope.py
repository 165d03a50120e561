"""The world as a region's components see it, and the delivery of what they write to that region alone."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.core._regions import Region
from econ_envs.core.component import Component
from econ_envs.core.interface import Interface

if TYPE_CHECKING:
    from econ_envs.core.world import World


class Scope:
    """A region's components write to their planner's row, and to mobile buffers of the region's own."""

    def __init__(self, world: "World", region: Region) -> None:
        self.region = region
        self.buffers = [world.buffer(array.shape[1:], array.dtype) for array in world.mobile._buffers]
        # The names of what they have declared.
        self.fields: set[str] = set()
        self.heads: set[str] = set()
        self.planner_fields: set[str] = set()
        self.agent_fields: set[str] = set()

    def views(self, world: "World") -> tuple[Interface, Interface]:
        """The mobile agents' interface and the planner's, for one more component."""
        planner = world.planner
        return world.mobile._branch(0, self.buffers), planner._branch(self.region.index, planner._buffers)

    @contextmanager
    def entered(self, world: "World", mobile: Interface, planner: Interface) -> Iterator[None]:
        """A block in which the world is the region."""
        outside = {
            name: vars(world)[name] for name in ("region", "agents", "mobile", "planner", "components")
        }
        world.region, world.agents = self.region.index, self.region.residents
        world.components = [each for each in world.components if each._region in ("", self.region.name)]
        world.mobile, world.planner = mobile, planner
        try:
            yield
        finally:
            vars(world).update(outside)
        self.fields |= mobile.families.keys() - world.mobile.families.keys()
        self.heads |= {head.name for head in mobile.all_heads[len(world.mobile.all_heads) :]}
        self.planner_fields |= planner.families.keys() - world.planner.families.keys()
        self.agent_fields |= planner.agent_families.keys() - world.planner.agent_families.keys()


class Delivery(Component):
    """Hands residents their region's fields and masks, and its planner what all planners see.

    That is written to the first planner's row. Of the fields about each agent, a planner gets its residents'.
    """

    def __init__(self, scope: Scope) -> None:
        super().__init__(name=f"{scope.region.name} delivery")
        self._of = scope

    def setup(self, world: "World") -> None:
        scope, planner = self._of, world.planner
        self.residents, self.row = scope.region.residents.active, scope.region.index
        self.flat, self.mask, self.choices = world.mobile._buffers
        self.own_flat, self.own_mask, self.own_choices = scope.buffers
        self.fields, self.actions, self.heads = (
            world.constant(columns, np.uint32) for columns in world.mobile._columns(scope.fields, scope.heads)
        )
        self.planner_flat, self.first_entry, self.entries = (
            planner.flat,
            planner.own_width,
            planner.agent_width,
        )
        shared = planner._columns(planner.families.keys() - scope.planner_fields, set())[0]
        shared += planner._agent_columns(planner.agent_families.keys() - scope.agent_fields)
        self.shared = world.constant(shared if self.row else [], np.uint32)

    @rule
    def pass_choices(self) -> None:
        for i in range(len(self.residents)):
            for k in range(len(self.heads)):
                self.own_choices[i, self.heads[k]] = self.choices[i, self.heads[k]] * self.residents[i]

    @rule
    def observe(self) -> None:
        for k in range(len(self.shared)):
            self.planner_flat[self.row, self.shared[k]] = self.planner_flat[0, self.shared[k]]
        for i in range(len(self.residents)):
            if self.residents[i]:
                for k in range(len(self.fields)):
                    self.flat[i, self.fields[k]] = self.own_flat[i, self.fields[k]]
                for k in range(len(self.actions)):
                    self.mask[i, self.actions[k]] = self.own_mask[i, self.actions[k]]
            else:
                for k in range(self.entries):
                    self.planner_flat[self.row, self.first_entry + i * self.entries + k] = 0
