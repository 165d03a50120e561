"""What agents see of the market: the whole book, or in compact observations its best prices."""

import numpy as np

from econ_envs.compiler.rows import copy, packed
from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import State
from econ_envs.components.order_book import ASK, BID, OrderBook
from econ_envs.core.interface import Interface
from econ_envs.core.world import World


class MarketView(State):
    def __init__(
        self, world: World, book: OrderBook, history: np.ndarray, goods: list[str], max_orders: int
    ) -> None:
        self.book, self.history, self.scale, self.compact = book, history, world.scale, world.compact
        prices, mobile, planner = history.shape[2], world.mobile, world.planner

        def by_price(audience: Interface, name: str, meaning: str, scale: float, high: float) -> np.ndarray:
            return audience.field(
                name, meaning, parts=goods, size=prices, scale=scale, shown=not self.compact, low=0, high=high
            )

        meaning = "Mean price of recent trades"
        self.rate = mobile.field(
            "market_rate", meaning, parts=goods, scale=2 / prices, low=0, high=prices - 1
        )
        self.planner_rate = planner.field(
            "market_rate", meaning, parts=goods, scale=2 / prices, low=0, high=prices - 1
        )
        meaning = "Trades at each price, decaying by 0.5% a step"
        self.past = by_price(mobile, "price_history", meaning, 0.1 / self.scale, np.inf)
        self.planner_past = by_price(planner, "price_history", meaning, 0.1 / self.scale, np.inf)
        most = max_orders * world.agents.slots
        self.my_bids = by_price(mobile, "my_bids", "Own open bids at each price", 1, max_orders)
        self.my_asks = by_price(mobile, "my_asks", "Own open asks at each price", 1, max_orders)
        self.other_bids = by_price(mobile, "available_bids", "Others' open bids at each price", 0.5, most)
        self.other_asks = by_price(mobile, "available_asks", "Others' open asks at each price", 0.5, most)
        self.all_bids = by_price(planner, "full_bids", "All open bids at each price", 0.5, most)
        self.all_asks = by_price(planner, "full_asks", "All open asks at each price", 0.5, most)

        queues = [f"{side}-{good}" for good in goods for side in ("bid", "ask")]
        meaning = "Whether another agent has an order open, then the best price divided by the highest"
        self.best = mobile.field("best", meaning, parts=queues, size=2, shown=self.compact, low=0, high=1)
        self.mine = mobile.field(
            "my",
            "Own open orders",
            parts=queues,
            scale=2 / max_orders,
            shown=self.compact,
            low=0,
            high=max_orders,
        )

    @rule
    def write(self) -> None:
        for good in range(len(self.history)):
            value = volume = 0.0
            for price in range(self.history.shape[1]):
                value += price * self.history[good, price]
                volume += self.history[good, price]
            rate = self.planner_rate[0, good] = value / max(0.001, volume)
            for i in range(len(self.rate)):
                self.rate[i, good] = rate
            if self.compact:
                self._write_best(2 * good + BID)
                self._write_best(2 * good + ASK)
            else:
                self._write_book(good)

    @rule
    def _write_book(self, good: int) -> None:
        book, bids, asks = self.book, 2 * good + BID, 2 * good + ASK
        past = self.planner_past[0, good]
        for price in range(len(past)):
            past[price] = self.history[good, price] * self.scale
        copy(self.all_bids[0, good], book.depth[bids])
        copy(self.all_asks[0, good], book.depth[asks])
        for i in range(len(self.past)):
            copy(self.past[i, good], past)
            _split(self.my_bids[i, good], self.other_bids[i, good], book.own[i, bids], book.depth[bids])
            _split(self.my_asks[i, good], self.other_asks[i, good], book.own[i, asks], book.depth[asks])

    @rule
    def _write_best(self, queue: int) -> None:
        book, highest = self.book, self.history.shape[1] - 1
        for i in range(len(self.best)):
            mine, lowest, top = _summary(book.own[i, queue], book.depth[queue])
            best = top if queue & 1 == BID else lowest
            self.best[i, queue, 0], self.best[i, queue, 1] = top >= 0, max(0, min(best, top)) / highest
            self.mine[i, queue] = mine


@rule
def _summary(own: np.ndarray, total: np.ndarray) -> tuple[np.int32, np.int32, np.int32]:
    """An agent's orders in a queue, and the others' lowest and highest price (which is -1 with none)."""
    own, total, prices = packed(own), packed(total), np.int32(len(total))
    mine, lowest, top = np.int32(0), prices, np.int32(-1)
    for price in range(prices):
        others = total[price] > own[price]
        mine = np.int32(mine + own[price])
        lowest = min(lowest, np.int32(price) if others else prices)
        top = max(top, np.int32(price) if others else np.int32(-1))
    return mine, lowest, top


@rule
def _split(mine: np.ndarray, others: np.ndarray, own: np.ndarray, total: np.ndarray) -> None:
    mine, others = packed(mine), packed(others)
    for price in range(len(total)):
        count = np.float32(own[price])
        mine[price], others[price] = count, np.float32(total[price]) - count
