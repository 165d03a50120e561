"""Regions: who lives in each, and the view of the agents that a region's components get."""

import copy
from collections.abc import Mapping
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import Invariants, within
from econ_envs.core.component import Component
from econ_envs.core.turnover import Turnover

if TYPE_CHECKING:
    from econ_envs.core.world import World

AnyComponent = TypeVar("AnyComponent", bound=Component)


def regional(component: AnyComponent) -> AnyComponent:
    """Return a copy of a component that is to be installed once in each region.

    In an economy without regions the copy behaves like the original. Otherwise, in each installed copy:

    - `agents.active`, `agents.count` and `serves` cover the region's residents. An agent who moves in or out
      arrives or departs at the end of that step.
    - `agents.treasury` is the region's. `agents.welfare` is its planner's utility, which stays 0 unless a
      regional component sets it.
    - `world.mobile` reaches only residents, `world.planner` is the region's planner, and `world.region` is
      its index. Of the fields about each agent, the planner observes only its residents'.
    - Metrics are named `region_<k>_<name>`, and an agent's metric is that of the region in which it lives.
    - Arrays in a snapshot are named `region_<k>.<component>.<array>`.

    A component that is not regional sees every agent and a central treasury. Its `agents.welfare` is the
    metric `welfare`, and is nobody's reward. Its planner fields go to all planners, and it cannot declare a
    planner's action head.

    Raises:
        TypeError: If `component` is not an instance of `Component`.
    """
    if not isinstance(component, Component):
        raise TypeError(f"{component!r} is not an instance of Component")
    marked = copy.copy(component)
    marked._scope = "region"
    return marked


class Regions(Component):
    """The regions of an economy, which a component gets as `world.regions`.

    Attributes:
        count: The number of regions.
        home: Each slot's region, of shape (worlds, slots). At first, slots are assigned to regions in turn.
        population: The number of residents, of shape (worlds, regions).
        treasury: Each government's coin, of shape (worlds, regions).
        welfare: Each planner's utility, of shape (worlds, regions).
    """

    def setup(self, world: "World") -> None:
        self.count, slots = world.economy.n_regions, self.agents.slots
        self.first_home = world.constant(np.arange(slots) % self.count)
        self.home = world.array(slots, np.int64, fill=self.first_home[0])
        self.destination = world.array(slots, np.int64, fill=self.first_home[0])
        self.population = world.array(self.count, np.int64)
        self.treasury, self.welfare = world.array(self.count), world.array(self.count)

    @rule
    def move(self, agent: int, region: int) -> None:
        """Move the agent in a slot to a region at the end of this step. Use it in a rule.

        Raises:
            ValueError: If there is no such region.
        """
        if not 0 <= region < self.count:
            raise ValueError("an agent was moved to a region that does not exist")
        self.destination[agent] = region

    @rule
    def depart(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.left[i]:
                self.destination[i] = self.first_home[i]

    @rule
    def arrive(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.active[i]:
                self.home[i] = self.destination[i]

    def _invariants(self) -> Invariants:
        for name in "home", "destination":
            yield f"Regions.{name} must be a region", within(getattr(self, name), 0, self.count - 1)

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        return {"region": self.home}


class Region(Component):
    """Keeps `residents` up to date: a copy of `Agents` in which those who live elsewhere are not active.

    To the region's components, a move is a departure from one region and an arrival in another.
    """

    def __init__(self, index: int) -> None:
        super().__init__(name=f"region_{index}")
        self.index = index

    def setup(self, world: "World") -> None:
        self.regions, self.residents = world.regions, copy.copy(self.agents)
        turnover = world.component(Turnover)
        self.anyone_left, self.anyone_arrived = turnover.anyone_left, turnover.anyone_arrived
        vars(self.residents).update(  # as assigning would write into the world's arrays
            {name: world.array(self.agents.slots, bool) for name in ("active", "arrived", "left")},
            count=self.regions.population[:, self.index],
            treasury=self.regions.treasury[:, self.index],
            welfare=self.regions.welfare[:, self.index],
        )

    @rule
    def mark_leavers(self) -> None:
        for i in range(self.agents.slots):
            self.residents.left[i] = self.agents.left[i] and self.residents.active[i]
            self.residents.arrived[i] = False

    @rule
    def release(self) -> None:
        """After the `depart` of its components."""
        for i in range(self.agents.slots):
            if self.residents.left[i] and self.residents.active[i]:
                self.residents.active[i] = False
                self.residents.count -= 1

    @rule
    def mark_movers(self) -> None:
        """Until the `arrive` below, they alone have `left`: the step's leavers are settled already."""
        residents = self.residents
        for i in range(self.agents.slots):
            residents.left[i] = residents.active[i] and self.regions.destination[i] != self.index
            if residents.left[i] or self.agents.left[i]:
                self.anyone_left = self.anyone_arrived = True

    @rule
    def arrive(self) -> None:
        agents, residents = self.agents, self.residents
        for i in range(agents.slots):
            if self.regions.home[i] == self.index:
                residents.left[i] = agents.left[i]
                if agents.active[i] and not residents.active[i]:
                    residents.active[i] = residents.arrived[i] = True
                    residents.count += 1

    def _invariants(self) -> Invariants:
        active = self.agents.active & (self.regions.home == self.index)
        yield f"{self.name}.residents.active must follow Regions.home", self.residents.active == active
        yield "Regions.population must follow Regions.home", self.residents.count == active.sum(axis=1)

    def metrics(self) -> Mapping[str, np.ndarray]:
        residents = self.residents
        return {f"{self.name}_population": residents.count, f"{self.name}_welfare": residents.welfare}
