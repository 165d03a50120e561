"""Where each role's agents lie in a world's arrays, so that the engine can treat all roles alike."""

from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from econ_envs.core.economy import Role
from econ_envs.core.interface import Interface

if TYPE_CHECKING:
    from econ_envs.core.world import World


class RoleSlots(NamedTuple):
    """Its arrays are (worlds, the role's slots)."""

    role: Role
    interface: Interface
    rows: slice
    """In the buffers of its interface."""
    columns: slice
    """In the rewards."""
    active: np.ndarray
    left: np.ndarray
    serial: np.ndarray

    @property
    def is_played(self) -> bool:
        """Whether it has agents. One that can neither move nor decide only observes, for `state()`."""
        return self.role._is_mobile or bool(self.interface.heads_of(self.role.name))


def role_slots(world: "World") -> dict[str, RoleSlots]:
    """The mobile roles, then the planners, who are there from an episode's start to its end."""
    agents, found = world.agents, {}
    for role in world.economy.roles:
        rows = world.slots(role.name)
        arrays = (array[:, rows] for array in (agents.active, agents.left, agents.serial))
        found[role.name] = RoleSlots(role, world.mobile, rows, rows, *arrays)
    role, first = world.economy._planners, agents.slots
    arrays = (world.constant(each) for each in ([True] * role.count, [False] * role.count, range(role.count)))
    places = slice(0, role.count), slice(first, first + role.count)
    return found | {role.name: RoleSlots(role, world.planner, *places, *arrays)}
