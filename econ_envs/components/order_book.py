"""Open orders, in a queue for each good, side and price."""

import numpy as np

from econ_envs.compiler.cache import cached_jit
from econ_envs.compiler.rule import rule, wide
from econ_envs.compiler.state import Invariants, State, within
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

    def invariants(self, name: str, time: np.ndarray, most_open: int) -> Invariants:
        """What keeps the lists from looping, and the orders and trades within their arrays."""
        own, slots = self.own, self.own.shape[1]
        yield f"{name}.used must fit its arrays", within(self.used, 0, self.next.shape[1] - 1)
        yield f"{name}.owner must be a slot", within(self.owner, 0, slots - 1)
        yield f"{name}.posted must start with {NEVER}", self.posted[:, NONE] == NEVER
        links = self.first, self.last, self.next, self.free, self.used
        yield (
            f"{name} must list each order once, oldest first, as its counts in own say",
            _lists_are_sound(*links, self.owner, self.posted, own, time),
        )
        yield f"{name}.depth must be the sum of own", self.depth == own.sum(axis=1)
        n_open = own.reshape(*self.n_open.shape, -1).sum(axis=3)
        yield f"{name}.n_open must be the sum of own", self.n_open == n_open
        yield f"{name}.n_open must be at most {most_open}", n_open <= most_open
        others_ask = np.logical_or.accumulate(self.depth[:, None, ASK::2] > own[:, :, ASK::2], axis=3)
        yield f"{name} must hold no bid that meets another's ask", ~others_ask | (own[:, :, BID::2] == 0)


@cached_jit
def _lists_are_sound(
    first: np.ndarray,
    last: np.ndarray,
    following: np.ndarray,
    free: np.ndarray,
    used: np.ndarray,
    owner: np.ndarray,
    posted: np.ndarray,
    own: np.ndarray,
    time: np.ndarray,
) -> np.ndarray:
    """For each world. An agent posts at most one order to a queue in a step, and slots post in turn."""
    sound, uncounted = np.ones(len(first), np.bool_), own.copy()
    for w in range(len(first)):
        seen, count = np.zeros(following.shape[1], np.bool_), 0
        for queue in range(first.shape[1]):
            for price in range(first.shape[2]):
                previous, order = NONE, wide(first[w, queue, price])
                while 0 < order <= used[w] and not seen[order]:
                    earliest = (
                        posted[w, previous] + (owner[w, previous] >= owner[w, order]) if previous else 0
                    )
                    sound[w] &= earliest <= posted[w, order] <= time[w]
                    uncounted[w, owner[w, order], queue, price] -= 1
                    seen[order], count = True, count + 1
                    previous, order = order, wide(following[w, order])
                sound[w] &= order == NONE and last[w, queue, price] == previous
                for slot in range(own.shape[1]):
                    sound[w] &= uncounted[w, slot, queue, price] == 0
        order = free[w]
        while 0 < order <= used[w] and not seen[order]:
            seen[order], count, order = True, count + 1, wide(following[w, order])
        sound[w] &= order == NONE and count == used[w]
    return sound
