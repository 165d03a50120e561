"""The market: a continuous double auction of single units at whole prices."""

import copy
from collections.abc import Mapping, Sequence
from typing import Self

import numpy as np
from pydantic import Field

from econ_envs.compiler.rows import allow_first
from econ_envs.compiler.rule import rule, wide
from econ_envs.compiler.state import Invariants
from econ_envs.components.market_view import MarketView
from econ_envs.components.order_book import ASK, BID, NONE, OrderBook
from econ_envs.core.component import Component, mean_or_nan
from econ_envs.core.settings import Settings
from econ_envs.core.world import World
from econ_envs.economics.brackets import ROUNDING

TRADE_COLUMNS = ("good", "buyer", "seller", "bid", "ask", "price", "bid_age", "ask_age")
HISTORY_DECAY = 0.995


class AuctionSettings(Settings):
    """Settings for `Auction`."""

    max_price: int = Field(default=10, ge=1, le=1000)
    """The highest price of an order. The lowest is 0."""
    order_labor: float = Field(default=0.25, ge=0)
    """Labour for one order."""
    order_duration: int = Field(default=50, ge=1, le=10**6)
    """An order lasts for this many steps after the one on which it is posted."""
    max_orders: int = Field(default=5, ge=1, le=30_000)
    """Open bids plus asks that one agent may have in one good."""


class Auction(Component):
    """The auction trades every tradable good, with priority by price, then age, then the lower slot.

    A trade is at the older order's price, or at the ask if both are equally old. An open order holds its coin
    or good in escrow, and agents never trade with themselves. It takes `AuctionSettings`.
    """

    name = "ContinuousDoubleAuction"
    settings: AuctionSettings = AuctionSettings()
    buyers: tuple[str, ...] | None = None
    """The roles that may bid, or None for all."""
    sellers: tuple[str, ...] | None = None
    """The roles that may ask, or None for all."""

    def between(self, *, buyers: Sequence[str], sellers: Sequence[str]) -> Self:
        """Return a copy in which only the roles `buyers` may bid, and only the roles `sellers` may ask."""
        market = copy.copy(self)
        market.buyers, market.sellers = tuple(buyers), tuple(sellers)
        return market

    def setup(self, world: World) -> None:
        settings, slots = self.settings, self.agents.slots
        self.names = [good.name for good in world.goods if good.tradable]
        if not self.names:
            raise ValueError("the economy has no tradable good")
        goods, self.prices = len(self.names), settings.max_price + 1
        self.traded = world.constant([world.good(name) for name in self.names])
        self.labor, self.duration = float(settings.order_labor), settings.order_duration
        self.max_orders = settings.max_orders
        self.book = OrderBook(world, goods, self.prices, min(self.max_orders, 2 * (self.duration + 1)))
        self.history = world.array((goods, self.prices))
        self.n_deals = world.array((slots, 2 * goods), np.int32)  # by queue
        self.turnover = world.array((slots, 2 * goods), np.int64)
        self.total_trades = world.array(dtype=np.int64)
        # This step's trades. Each needs an order posted on this step, or it would have happened before.
        most = slots * (2 * goods if world.scenario.multi_action else 1)
        self.trades = world.array((most, len(TRADE_COLUMNS)), np.int32)
        self.n_trades = world.array(dtype=np.int64)
        self.is_astir = world.buffer(goods, bool)
        world.account("trades", "income")

        heads = [f"{side} {name}" for name in self.names for side in ("buy", "sell")]
        prices = [f"at {price}" for price in range(self.prices)]
        self.choice, self.allowed = world.mobile.heads(heads, prices, [self.buyers, self.sellers] * goods)
        self.market = MarketView(world, self.book, self.history, self.names, self.max_orders)

    @rule
    def step(self) -> None:
        self.n_trades = 0
        for good in range(len(self.traded)):
            for price in range(self.prices):
                self.history[good, price] *= HISTORY_DECAY
        for good in range(len(self.traded)):
            self.is_astir[good] = self._post(good)
        for good in range(len(self.traded)):
            if self.is_astir[good]:
                self._match(good)
        self._expire()

    @rule
    def _highest_price(self, agent: int, good: int, side: int) -> int:
        """The highest price at which an agent may post an order now, or -1 for none."""
        if self.book.n_open[agent, good] >= self.max_orders:
            return -1
        if side == BID:
            coin = self.agents.coin[agent] + ROUNDING
            return -1 if coin < 0 else int(min(coin, self.prices - 1.0))
        return self.prices - 1 if self.agents.goods[agent, self.traded[good]] > 0 else -1

    @rule
    def _post(self, good: int) -> bool:
        """Returns whether any order was posted."""
        agents, posted = self.agents, False
        for i in range(agents.slots):
            for side in range(2):
                price = self.choice[i, 2 * good + side] - 1
                if price >= 0 and price <= self._highest_price(i, good, side):
                    self._escrow(i, 2 * good + side, price, 1)
                    agents.labor[i] += self.labor
                    self.book.add(2 * good + side, price, i, self.clock.time)
                    posted = True
        return posted

    @rule
    def _escrow(self, agent: int, queue: int, price: int, direction: int) -> None:
        """Lock up (+1) or free (-1) what an order promises."""
        agents = self.agents
        if queue & 1 == BID:
            left = agents.coin[agent] - direction * price
            agents.coin[agent] = max(0.0, left) if direction > 0 else left  # a bid may exceed it by rounding
            agents.coin_escrow[agent] += direction * price
        else:
            agents.goods[agent, self.traded[queue >> 1]] -= direction
            agents.goods_escrow[agent, self.traded[queue >> 1]] += direction

    @rule
    def _match(self, good: int) -> None:
        book, bids, asks = self.book, 2 * good + BID, 2 * good + ASK
        cheapest = 0
        for offer in range(self.prices - 1, -1, -1):
            skipped, bid = NONE, wide(book.first[bids, offer])
            while bid != NONE:
                while cheapest <= offer and book.first[asks, cheapest] == NONE:
                    cheapest += 1
                if cheapest > offer:
                    return
                following = wide(book.next[bid])
                if self._fill(good, bid, offer, cheapest):
                    book.remove(bids, offer, bid, skipped)
                else:
                    skipped = bid
                bid = following

    @rule
    def _fill(self, good: int, bid: int, offer: int, cheapest: int) -> bool:
        """Trade a bid with the best ask of another agent that it meets, if there is one."""
        book, asks = self.book, 2 * good + ASK
        for demand in range(cheapest, offer + 1):
            skipped, ask = NONE, wide(book.first[asks, demand])
            while ask != NONE and book.owner[ask] == book.owner[bid]:
                skipped, ask = ask, wide(book.next[ask])
            if ask != NONE:
                self._settle(good, bid, offer, ask, demand)
                book.remove(asks, demand, ask, skipped)
                return True
        return False

    @rule
    def _settle(self, good: int, bid: int, offer: int, ask: int, demand: int) -> None:
        agents, book, item = self.agents, self.book, self.traded[good]
        buyer, seller = book.owner[bid], book.owner[ask]
        bid_age, ask_age = self.clock.time - book.posted[bid], self.clock.time - book.posted[ask]
        price = offer if bid_age > ask_age else demand
        agents.goods_escrow[seller, item] -= 1
        agents.coin[seller] += price
        agents.goods[buyer, item] += 1
        agents.coin_escrow[buyer] -= offer
        agents.coin[buyer] += offer - price
        self.history[good, price] += 1

        self.n_deals[buyer, 2 * good + BID] += 1
        self.n_deals[seller, 2 * good + ASK] += 1
        self.turnover[buyer, 2 * good + BID] += price
        self.turnover[seller, 2 * good + ASK] += price
        record = (item, wide(buyer), wide(seller), offer, demand, price, bid_age, ask_age)
        for column in range(len(record)):
            self.trades[self.n_trades, column] = record[column]
        self.n_trades += 1
        self.total_trades += 1

    @rule
    def _expire(self) -> None:
        book, too_old = self.book, self.clock.time - self.duration
        for queue in range(len(book.first)):
            oldest, posted = book.first[queue], book.posted
            any_due = False
            for price in range(len(oldest)):
                any_due |= posted[np.uint32(oldest[price])] <= too_old
            for price in range(len(oldest) if any_due else 0):
                while posted[np.uint32(oldest[price])] <= too_old:
                    self._cancel(queue, price, wide(oldest[price]), NONE)

    @rule
    def _cancel(self, queue: int, price: int, order: int, previous: int) -> None:
        self._escrow(wide(self.book.owner[order]), queue, price, -1)
        self.book.remove(queue, price, order, previous)

    @rule
    def depart(self) -> None:
        """Cancel the orders of leavers, which frees their escrow."""
        book = self.book
        for i in range(self.agents.slots):
            for queue in range(len(book.first) if self.agents.left[i] else 0):
                self.n_deals[i, queue] = self.turnover[i, queue] = 0
                for price in range(self.prices):
                    previous, order = NONE, wide(book.first[queue, price])
                    while book.own[i, queue, price] > 0:
                        following = wide(book.next[order])
                        if book.owner[order] == i:
                            self._cancel(queue, price, order, previous)
                        else:
                            previous = order
                        order = following

    @rule
    def observe(self) -> None:
        self.market.write()
        for i in range(self.agents.slots):
            for queue in range(2 * len(self.traded)):
                allow_first(self.allowed[i, queue], 1 + self._highest_price(i, queue >> 1, queue & 1))

    def _invariants(self) -> Invariants:
        most = min(self.max_orders, 2 * self.duration)
        yield from self.book.invariants(f"{self.name}.book", self.clock.time, most)

    def metrics(self) -> Mapping[str, np.ndarray]:
        metrics = {"Trade/n_trades": self.total_trades}
        for queue, deal in enumerate(f"{side}{name}" for name in self.names for side in ("Buy", "Sell")):
            count = self.n_deals[:, :, queue]
            mean_price = mean_or_nan(self.turnover[:, :, queue], count)
            metrics[f"Trade/{{}}/{deal}/n_sales"] = count
            metrics |= {f"Trade/{{}}/{deal}/{alias}": mean_price for alias in ("price", "cost", "income")}
        return metrics

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        return {
            "bought": self.n_deals[:, :, BID::2].sum(axis=2),
            "sold": self.n_deals[:, :, ASK::2].sum(axis=2),
        }
