"""A recorded episode."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np

from econ_envs._files import replace
from econ_envs._spreadsheets import to_csv
from econ_envs.core.settings import unknown
from econ_envs.recording import file
from econ_envs.recording.header import Header
from econ_envs.recording.tables import TABLES, Tables


@dataclass(eq=False)
class Recording:
    """One recorded episode of one world, from `record`, `Recorder` or `load`.

    It can be read and shown without its scenario's code.
    """

    name: str
    """The title in pages and pictures."""
    header: Header = field(repr=False)
    """The scenario, its settings, and the names along each axis of `arrays`."""
    arrays: dict[str, np.ndarray] = field(repr=False)
    """The recorded arrays by name. An economy with no map, market, tax or ledger has none for it.

    - `step` (steps,): the world's time.
    - `serial` (steps, slots): the number in the agent's name, or -1 for an empty slot.
    - `coin` and `reward` (steps, slots). `reward` has one more column for each planner.
    - `goods` and `goods_escrow` (steps, slots, goods): the free units, and those offered for sale.
    - `metrics` (steps, metrics) and `agent_metrics` (steps, slots, metrics): those reported at the first
      step.
    - `position` (steps, slots, 2): the row and column.
    - `kind`, `amount` and `owner` (steps, rows, columns): 0 for land or 1 plus the entity's index; units or
      health; a slot or -1.
    - `ledger` (steps, slots, accounts): totals since the agent arrived.
    - `book` (steps, goods, 2, prices): the counts of open bids and asks.
    - `tax_rates` (steps[, regions], brackets): the rates in force.
    - `actions.<role>` (steps, the role's slots, heads): the choices.
    - `flat.<role>`, `action_mask.<role>`, `map.<role>` and `idx_map.<role>` (steps, the role's slots, ...):
      the observations, which are kept in these parts under `observation="flat"` too.
    - `trades` (trades, 9): the columns of that table, with indices for goods and slots for agents.
    - `tax_days` (rows, 6): the step, slot, income, marginal rate, tax paid and transfer.
    """

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Read a recording from a .npz file.

        Raises:
            ValueError: If the file cannot be read, is damaged, is not a recording, or has a newer format.
        """
        return cls(*file.read(Path(path).expanduser()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a compressed .npz file without pickles. A failed write leaves any existing file intact."""
        file.write(Path(path).expanduser(), self.name, self.header, self.arrays)

    @property
    def steps(self) -> range:
        """The range of recorded steps. Step 0 is the world after its reset."""
        return range(int(self.arrays["step"][0]), int(self.arrays["step"][-1]) + 1)

    def table(self, name: str) -> list[dict[str, Any]]:
        """Return a table as a list of dicts, which `pandas.DataFrame` accepts.

        Every table starts with the column `step`. Step n has the state after the n-th step, and the actions
        and rewards that led to it.

        - "states", for each mobile agent present: `agent`, `role`, `reward`, `coin` (free), `row`, `col`,
          `held_<good>` (free), `escrow_<good>` and the agent metrics.
        - "actions", for each agent and head, masked or not: `agent`, `role`, `head`, `choice` and `action`
          (its name).
        - "trades", for each unit sold: `good`, `buyer`, `seller`, `bid`, `ask`, `price`, `bid_age` and
          `ask_age`.
        - "orders", for each price with open orders: `good`, `side`, `price` and `count`.
        - "tax_days", for each agent at each collection of income tax: `agent`, `role`, `income`,
          `marginal_rate`, `tax_paid` and `transfer`, which is the net of all its payments on that step that
          are not income.
        - "tax_rates", for each bracket, at first and at each change: `bracket`, `cutoff`, `rate`, and
          `region` if there are regions.
        - "cells", for each cell that is not land at first, then each change: `row`, `col`, `entity` (None
          once removed), `amount` and `owner`.
        - "metrics", for each step: `planner_reward` (with regions, `planner_<k>_reward`), and the metrics
          other than Foundation's.
        - "ledger", for each flow of coin: `agent`, `role`, `account`, `kind` and `amount`.

        A metric whose name is taken by another column gets a trailing underscore.

        Raises:
            ValueError: If there is no table of that name.
        """
        if name not in TABLES:
            raise ValueError(unknown("table", name, TABLES))
        return list(self._table(name)[1])

    def save_csv(self, folder: str | os.PathLike[str]) -> None:
        """Write each table to `<folder>/<table>.csv` in UTF-8.

        Text that a spreadsheet would run as a formula gets a leading apostrophe.
        """
        for name in TABLES:
            columns, records = self._table(name)
            replace(Path(folder).expanduser() / f"{name}.csv", to_csv(records, columns))

    def _table(self, name: str) -> tuple[list[str], Any]:
        rows = getattr(Tables(self.header, self.arrays), name)()
        columns = next(rows)
        return columns, (dict(zip(columns, row, strict=True)) for row in rows)
