"""Rewards, which are changes in utility, and the end of an episode."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import Invariants
from econ_envs.core.component import Component

if TYPE_CHECKING:
    from econ_envs.core.world import World


class Rewards(Component):
    """`reward` and `previous` hold the mobile slots, then the planners."""

    def setup(self, world: "World") -> None:
        self.welfare = world.regions.welfare if world.economy.n_regions else self.agents.welfare[:, None]
        self.reward = world.array(self.agents.slots + self.welfare.shape[1], in_state=False)
        self.previous = world.array(self.reward.shape[1])
        self.has_planner = False  # known once all components are set up

    @rule
    def pay(self) -> None:
        agents, clock = self.agents, self.clock
        for i in range(agents.slots):
            settled = agents.active[i] and not agents.arrived[i]
            self.reward[i] = agents.utility[i] - self.previous[i] if settled else 0.0
        for k in range(len(self.welfare)):
            self.reward[agents.slots + k] = self.welfare[k] - self.previous[agents.slots + k]
        self.rebase()
        if agents.count == 0 and not self.has_planner:
            clock.done = True
        if clock.time >= clock.length and not clock.done:
            clock.done = clock.truncated = True

    @rule
    def rebase(self) -> None:
        """Measure the next rewards from the utilities as they are now."""
        for i in range(self.agents.slots):
            self.previous[i] = self.agents.utility[i]
        for k in range(len(self.welfare)):
            self.previous[self.agents.slots + k] = self.welfare[k]

    @rule
    def idle(self) -> None:
        """The step of a finished world."""
        for i in range(len(self.reward)):
            self.reward[i] = 0.0
        for i in range(self.agents.slots):
            self.agents.left[i] = False

    def _invariants(self) -> Invariants:
        empty = np.pad(~self.agents.active, ((0, 0), (0, self.welfare.shape[1])))
        yield "Rewards.previous must be finite", np.isfinite(self.previous) | empty

    def metrics(self) -> Mapping[str, np.ndarray]:
        agents = self.agents
        people = (agents.active * agents.weight).sum(axis=1)
        total = np.where(agents.active, agents.weight * agents.utility, 0).sum(axis=1)
        return {"mean_utility": total / np.where(people > 0, people, 1), "welfare": agents.welfare}

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        return {"utility": self.agents.utility}
