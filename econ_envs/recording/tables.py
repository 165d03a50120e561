"""A recording's arrays as tidy tables."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from econ_envs.recording.header import ASSESSMENT, TRADE, Header

TABLES = ("states", "actions", "trades", "orders", "tax_days", "tax_rates", "cells", "metrics", "ledger")
Rows = Iterator[list[Any]]


class Tables:
    """Each table yields the names of its columns, then its rows. A moment is a step's row in the arrays."""

    def __init__(self, header: Header, arrays: dict[str, np.ndarray]) -> None:
        self.header, self.arrays, self.first = header, arrays, int(arrays["step"][0])
        self.roles = [role.name for role in header.roles for _ in range(role.slots)]
        planners = np.tile(np.arange(max(1, header.regions)), (len(arrays["serial"]), 1))
        self.serial = np.hstack([arrays["serial"], planners])

    def states(self) -> Rows:
        header, arrays = self.header, self.arrays
        place = ["position"] if header.map_shape else []
        columns = ["step", "agent", "role", "reward", "coin", *(["row", "col"] if place else [])]
        columns += [f"{pocket}_{good}" for pocket in ("held", "escrow") for good in header.goods]
        yield _extended(columns, header.agent_metrics)
        for moment, slot in np.argwhere(arrays["serial"] >= 0).tolist():
            row = [self.first + moment, self._agent(moment, slot), self.roles[slot]]
            for name in "reward", "coin", *place, "goods", "goods_escrow", "agent_metrics":
                row += arrays[name][moment, slot, ...].ravel().tolist()
            yield row

    def actions(self) -> Rows:
        """Only those of agents who were there before the step and after it, as only they had any effect."""
        yield ["step", "agent", "role", "head", "choice", "action"]
        stayed = (self.serial[1:] >= 0) & (self.serial[1:] == self.serial[:-1])
        for before, slot in np.argwhere(stayed[:, : len(self.roles)]).tolist():
            moment, role = before + 1, self.header.role_at(slot)
            who = [self.first + moment, self._agent(moment, slot), role.name]
            choices = self.arrays[f"actions.{role.name}"][moment, slot - role.first_slot].tolist()
            for head, choice in enumerate(choices):
                yield [*who, head, choice, role.actions[role.heads[head] + choice]]

    def trades(self) -> Rows:
        yield list(TRADE)
        for step, good, buyer, seller, *terms in self.arrays["trades"].tolist():
            parties = (self._agent(step - self.first, slot) for slot in (buyer, seller))
            yield [step, self.header.goods[good], *parties, *terms]

    def orders(self) -> Rows:
        yield ["step", "good", "side", "price", "count"]
        book = self.arrays.get("book", np.zeros(0))
        for moment, good, side, price in np.argwhere(book).tolist():
            count = int(book[moment, good, side, price])
            yield [self.first + moment, self.header.market[good], ("bid", "ask")[side], price, count]

    def tax_days(self) -> Rows:
        yield ["step", "agent", "role", *ASSESSMENT[2:]]
        for step, slot, *amounts in self.arrays["tax_days"].tolist():
            yield [int(step), self._agent(int(step) - self.first, int(slot)), self.roles[int(slot)], *amounts]

    def tax_rates(self) -> Rows:
        """The first schedule, and each one that differs from the last."""
        regional = bool(self.header.regions)
        yield ["step", *["region"] * regional, "bracket", "cutoff", "rate"]
        rates = self.arrays.get("tax_rates", np.zeros((1, 0)))
        rates = rates if rates.ndim == 3 else rates[:, None]
        for moment, region in np.argwhere(np.diff(rates, axis=0, prepend=np.inf).any(axis=2)).tolist():
            for bracket, rate in enumerate(rates[moment, region].tolist()):
                yield [self.first + moment, *[region] * regional, bracket, self.header.cutoffs[bracket], rate]

    def cells(self) -> Rows:
        """What is on the map at first, and then each change."""
        yield ["step", "row", "col", "entity", "amount", "owner"]
        if not self.header.map_shape:
            return
        names = [None, *(entity.name for entity in self.header.entities)]
        before: Any = np.reshape([0, 0, -1], (3, 1, 1))  # plain land
        for moment in range(len(self.serial)):
            now = np.stack([self.arrays[layer][moment] for layer in ("kind", "amount", "owner")])
            for row, col in np.argwhere((now != before).any(axis=0)).tolist():
                kind, amount, slot = now[:, row, col].tolist()
                owner = self._agent(moment, slot) if slot >= 0 else None
                yield [self.first + moment, row, col, names[kind], amount, owner]
            before = now

    def metrics(self) -> Rows:
        rewards = [f"planner_{k}_reward" for k in range(self.header.regions)] or ["planner_reward"]
        yield _extended(["step", *rewards], self.header.metrics)
        for moment, values in enumerate(self.arrays["metrics"].tolist()):
            yield [self.first + moment, *self.arrays["reward"][moment, self.header.slots :].tolist(), *values]

    def ledger(self) -> Rows:
        """Each flow of coin, on the step on which it was booked."""
        yield ["step", "agent", "role", "account", "kind", "amount"]
        if not self.header.accounts:
            return
        totals, serial, accounts = (
            self.arrays["ledger"],
            self.arrays["serial"],
            [*self.header.accounts.items()],
        )
        is_new = (serial[1:] >= 0) & (serial[1:] != serial[:-1])
        flows = totals[1:] - totals[:-1] * ~is_new[..., None]
        for before, slot, account in np.argwhere(flows).tolist():
            agent = self._agent(before + 1 if serial[before + 1, slot] >= 0 else before, slot)
            amount = flows[before, slot, account].item()
            yield [self.first + before + 1, agent, self.roles[slot], *accounts[account], amount]

    def _agent(self, moment: int, slot: int) -> str:
        return f"{self.roles[slot]}_{self.serial[moment, slot]}"


def _extended(columns: list[str], metrics: list[str]) -> list[str]:
    """A metric whose name is taken gets an underscore after it."""
    columns = list(columns)
    for name in metrics:
        column = name
        while column in columns or (column != name and column in metrics):
            column += "_"
        columns.append(column)
    return columns
