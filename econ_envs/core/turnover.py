"""Agents join and leave. A reset is the same thing: the first agents join an empty world."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component

if TYPE_CHECKING:
    from econ_envs.core.world import World


class Turnover(Component):
    """Its `arrive` runs before all others, and its `depart` after them."""

    def setup(self, world: "World") -> None:
        roles = world.economy.roles
        self.starting_coin = float(world.economy.starting_coin)
        self.most = world.constant([role.count + role.max_arrivals for role in roles])
        self.admitted = world.array(len(roles), np.int32)
        self.departures = world.array(dtype=np.int64, in_state=False)
        self.coin_taken_away = world.array(in_state=False)
        self.anyone_arrived, self.anyone_left = world.buffer(dtype=bool), world.buffer(dtype=bool)
        self.founders = sum(role.count for role in roles)

    @rule
    def mark_leavers(self) -> None:
        agents = self.agents
        self.anyone_left = False
        for i in range(agents.slots):
            agents.left[i] = agents.leaving[i] and agents.active[i]
            self.anyone_left |= agents.left[i]
            agents.leaving[i] = agents.arrived[i] = False

    @rule
    def depart(self) -> None:
        agents = self.agents
        for i in range(agents.slots):
            if agents.left[i]:
                self.departures += 1
                self.coin_taken_away += agents.wealth(i)
                agents.active[i] = False
                agents.count -= 1
                agents.coin[i] = agents.coin_escrow[i] = agents.transfers[i] = 0.0
                agents.labor[i] = agents.production[i] = agents.utility[i] = 0.0
                agents.skill[i] = 1.0
                for good in range(agents.goods.shape[1]):
                    agents.goods[i, good] = agents.goods_escrow[i, good] = 0

    @rule
    def arrive(self) -> None:
        """Nobody joins on an episode's last step."""
        agents, running = self.agents, self.clock.time < self.clock.length and not self.clock.done
        self.anyone_arrived = False
        for i in range(agents.slots if running else 0):
            role = agents.role[i]
            vacant = not (agents.active[i] or agents.left[i])
            if agents.invited[role] > 0 and vacant and self.admitted[role] < self.most[role]:
                agents.invited[role] -= 1
                agents.active[i] = agents.arrived[i] = self.anyone_arrived = True
                agents.count += 1
                agents.serial[i] = self.admitted[role]
                agents.coin[i] = self.starting_coin
                self.admitted[role] += 1
        for role in range(len(agents.invited)):
            agents.invited[role] = 0

    def metrics(self) -> Mapping[str, np.ndarray]:
        return {
            "population": self.agents.count,
            "arrivals": self.agents.count + self.departures - self.founders,
            "departures": self.departures,
            "coin_taken_away": self.coin_taken_away,
        }

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        agents = self.agents
        wealth = agents.coin + agents.coin_escrow
        metrics = {"active": agents.active, "skill": agents.skill, "wealth": wealth, "labor": agents.labor}
        return metrics | ({"weight": agents.weight} if agents.is_weighted else {})
