"""Open orders, in a queue for each good, side and price."""

import numpy as np

from econ_envs.compiler.rule import rule, wide
from econ_envs.compiler.state import State
from econ_envs.core.world import World

BID, ASK = 0, 1
NONE = 0  # orders are numbered from 1
NEVER = np.iinfo(np.int32).max


class OrderBook(State):
    """Queues are linked lists, oldest first, so no operation looks at more orders than it affects.

    The queues of good `g` are `2 * g + BID` and `2 * g + ASK`, each with one list for each price.
    """

    def __init__(self, world: World, goods: int, prices: int, orders_each: int) -> None:
        slots, levels = world.agents.slots, (2 * goods, prices)
        self.first, self.last = world.array(levels, np.int32), world.array(levels, np.int32)
        self.depth = world.array(levels, np.int32)
        self.own = world.array((slots, *levels), np.int16)
        self.n_open = world.array((slots, goods), np.int16)
        room = 1 + slots * goods * orders_each
        self.owner, self.next = world.array(room, np.int32), world.array(room, np.int32)
        self.posted = world.array(room, np.int32, fill=NEVER)  # the step; NONE never expires
        self.free, self.used = world.array(dtype=np.int64), world.array(dtype=np.int64)

    @rule
    def add(self, queue: int, price: int, agent: int, time: int) -> None:
        order = self.free
        if order == NONE:
            self.used += 1
            order = self.used
        else:
            self.free = self.next[order]
        self.owner[order], self.next[order], self.posted[order] = agent, NONE, time
        if self.first[queue, price] == NONE:
            self.first[queue, price] = order
        else:
            self.next[self.last[queue, price]] = order
        self.last[queue, price] = order
        self._count(queue, price, agent, 1)

    @rule
    def remove(self, queue: int, price: int, order: int, previous: int) -> None:
        """Take out an order, given the one before it in its list, or NONE."""
        if previous == NONE:
            self.first[queue, price] = self.next[order]
        else:
            self.next[previous] = self.next[order]
        if self.last[queue, price] == order:
            self.last[queue, price] = previous
        self.next[order], self.free = self.free, order
        self._count(queue, price, wide(self.owner[order]), -1)

    @rule
    def _count(self, queue: int, price: int, agent: int, change: int) -> None:
        self.depth[queue, price] += change
        self.own[agent, queue, price] += change
        self.n_open[agent, queue >> 1] += change
