"""The mobile agents of all roles, side by side in slots, and what they own."""

from typing import TYPE_CHECKING

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import Invariants, State

if TYPE_CHECKING:
    from econ_envs.core.world import World


class Agents(State):
    """The mobile agents of all roles and what they own, which a component has as `self.agents`.

    In NumPy code, arrays have the shape (worlds, slots) unless noted. In a rule they have no axis of worlds.
    An empty slot owns nothing. The methods take a slot as `agent`. In NumPy code, `earn`, `transfer` and
    `dismiss` take any index of (worlds, slots), such as a mask or `...`. In place of `invite`, NumPy code
    writes `agents.invited[:, role] += counts`.

    An invitation lapses if there is no room for it on that step, whereas `WorldEditor.add_agent` raises an
    error. The metric `coin_taken_away` is the total coin of those who have left. If every agent leaves and
    there is no planner, the episode ends.

    Attributes:
        slots: The number of slots, as an integer.
        role: Each slot's role, as given by `World.role`.
        weight: The number of people that each slot represents.
        active: Whether the slot holds an agent.
        arrived: Whether the agent arrived on this step.
        left: Whether the agent left on this step.
        count: The number of agents present, of shape (worlds,).
        invited: How many of each role are to join at the end of this step, of shape (worlds, roles).
        coin: Free coin, which is negative for a debt. A direct change counts as taxable income.
        coin_escrow: Coin that open bids hold.
        goods: Free units of each good, of shape (worlds, slots, goods).
        goods_escrow: Units that open asks hold, of shape (worlds, slots, goods).
        labor: The labour done in this episode.
        production: The coin earned by work in this episode, before tax.
        transfers: Net payments in this episode that are not income.
        skill: The agent's wage, or its pay as a multiple of the base pay.
        utility: The agent's utility, whose change is its reward.
        welfare: Social welfare, whose change is the planner's reward, of shape (worlds,).
        treasury: The government's coin, which is negative for a debt, of shape (worlds,).
    """

    def __init__(self, world: "World") -> None:
        roles = world.economy.roles
        self.slots = slots = sum(role.slots for role in roles)
        self.role = world.constant(np.repeat(np.arange(len(roles)), [role.slots for role in roles]))
        weights = world.economy.weights
        self.weight = world.constant(np.ones(slots) if weights is None else weights, float)
        self.is_weighted = weights is not None
        self.active = world.array(slots, bool)
        self.arrived = world.array(slots, bool)  # on this step
        self.left = world.array(slots, bool)  # on this step
        self.leaving = world.array(slots, bool)  # on the next step
        self.serial = world.array(slots, np.int32, fill=-1, in_state=False)  # the number in the agent's name
        self.count = world.array(dtype=np.int64)  # per world: agents present
        self.invited = world.array(len(roles), np.int32, fill=[role.count for role in roles])  # per role

        self.coin = world.array(slots)
        self.coin_escrow = world.array(slots)
        self.goods = world.array((slots, len(world.goods)), np.int32)
        self.goods_escrow = world.array((slots, len(world.goods)), np.int32)
        self.labor = world.array(slots)
        self.production = world.array(slots)  # coin earned by work, before tax
        self.transfers = world.array(slots)  # net payments that are not income
        self.skill = world.array(slots, fill=1)  # pay, as a multiple of the base
        self.utility = world.array(slots)

        self.welfare = world.array()  # per world: the planner's utility
        self.treasury = world.array()  # per world: the government's coin, negative when in debt

    @rule
    def wealth(self, agent: int) -> float:
        """Return an agent's free coin plus its coin in escrow. Use it in a rule."""
        return self.coin[agent] + self.coin_escrow[agent]

    @rule
    def earn(self, agent: int, amount: float) -> None:
        """Pay an agent new coin for work. It is taxable, and counts in `production`."""
        self.coin[agent] += amount
        self.production[agent] += amount

    @rule
    def transfer(self, agent: int, amount: float) -> None:
        """Give an agent coin that is not taxable. A negative amount takes coin, and is not deductible."""
        self.coin[agent] += amount
        self.transfers[agent] += amount

    @rule
    def invite(self, role: int) -> None:
        """Add an agent of a role, given by `World.role`, at the end of this step if there is room."""
        self.invited[role] += 1

    @rule
    def dismiss(self, agent: int) -> None:
        """Remove an agent at the start of the next step."""
        self.leaving[agent] = self.active[agent]

    def _invariants(self) -> Invariants:
        yield "agents.count must be the number in agents.active", self.count == self.active.sum(axis=1)
        empty = ~self.active
        for name in ("coin", "coin_escrow", "labor", "production", "transfers", "skill", "utility"):
            yield f"agents.{name} must be finite", np.isfinite(getattr(self, name)) | empty
        yield "agents.welfare must be finite", np.isfinite(self.welfare)
        yield "agents.treasury must be finite", np.isfinite(self.treasury)
