"""Panel data from the ledger: a row for each world, period and agent."""

import io
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from econ_envs._files import replace
from econ_envs._spreadsheets import to_csv
from econ_envs.components.levy import Levy
from econ_envs.core.arguments import whole_number
from econ_envs.recording.recorder import _batch_of

Columns = dict[str, np.ndarray]
# Each sums the accounts of one kind. Tax is positive when it is paid.
_TOTALS = {"income": ("income", 1), "tax": ("tax", -1), "transfers": ("transfer", 1)}


class Panel:
    """Collects panel data over one episode, with a row for each world, period and agent.

    Create it after the reset, and call `capture` after each step. An agent who leaves gets its last row at
    once.

    Args:
        env: A `Batch` or an environment that was made with `ledger=True`.
        period: The number of steps in a period. By default, that of the economy's first tax, or else the
            whole episode.

    Raises:
        ValueError: If there is no ledger, or `reset` has not been called.
        TypeError: If `env` is of another type.
    """

    def __init__(self, env: Any, period: int | None = None) -> None:
        self._batch = batch = _batch_of(env, "Panel")
        self._flows, self._labor = batch.ledger(), batch.agent_metrics()["labor"]
        levies = (getattr(part, "period", 0) for part in batch._world.components if isinstance(part, Levy))
        usual = next(filter(None, levies), batch.max_cycles)
        self._period = usual if period is None else whole_number("period", period, 1)
        self._agents, self._time = self._read_agents(), self._read("clock.time")
        self._parts = [self._rows(np.zeros_like(self._agents["active"]), self._flows, self._agents)]

    def capture(self) -> None:
        """Record the step that was just taken.

        Raises:
            ValueError: If a step was skipped, or a world was reset.
        """
        batch, time = self._batch, self._read("clock.time")
        if (time < self._time).any() or (time > self._time + 1).any():
            raise ValueError("call capture() after every step, and make a new Panel for each episode")
        moved, before, self._time = time > self._time, self._agents, time
        self._agents = agents = self._read_agents()
        left = moved[:, None] & before["active"] & ~agents["active"]
        ended = (moved & ((time % self._period == 0) | batch.done))[:, None]
        stayed = ended & agents["active"] & before["active"]  # a newcomer's first row is the next period's
        if (due := left | stayed).any():
            flows = batch.ledger()
            latest = {name: np.where(left, before[name], values) for name, values in agents.items()}
            self._parts.append(self._rows(due, flows, latest))
            self._flows = {name: np.where(due, flows[name], self._flows[name]) for name in flows}
            self._labor = np.where(due, agents["labor"], self._labor)

    def columns(self) -> Columns:
        """Return the rows so far as a dict of arrays of shape (rows,), which `pandas.DataFrame` accepts.

        - `world`, `period`, `agent` and `role`. Worlds count from 0, and periods from 1.
        - `weight`: the number of people that the row represents, if the economy has weights.
        - `skill`: the wage, or the multiplier of pay.
        - `income`, `tax` and `transfers`: the period's accounts of each kind. Tax is positive when it is
          paid.
        - `labor`: the period's labour, which in the one-step economy is hours.
        - `wealth` and `utility`: at the end of the period, or just before the agent left.
        - `account_<name>`: each account, with payments negative.
        """
        columns = joined(self._parts)
        order = np.lexsort((columns["period"], columns["world"]))
        return {name: values[order] for name, values in columns.items()}

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the rows to a .csv or a .parquet file. Parquet needs the extra `report`.

        Raises:
            ValueError: If `path` has another suffix.
        """
        save_columns(self.columns(), path)

    def _rows(self, due: np.ndarray, flows: Columns, agents: Columns) -> Columns:
        batch, (world, slot) = self._batch, np.nonzero(due)
        roles = np.repeat(list(batch.slots), [batch.n_slots(role) for role in batch.slots])[slot]
        accounts = {name: (flows[name] - self._flows[name])[due] for name in flows}
        totals = {
            total: 0
            + sign * sum((accounts[n] for n in accounts if batch.accounts[n] == kind), np.zeros(len(slot)))
            for total, (kind, sign) in _TOTALS.items()
        }
        return {
            "world": world,
            "period": (self._time[world] - 1) // self._period + 1,
            "agent": np.char.add(np.char.add(roles, "_"), agents["serial"][due].astype(str)),
            "role": roles,
            **{name: agents[name][due] for name in ("weight", "skill") if name in agents},
            **totals,
            "labor": (agents["labor"] - self._labor)[due],
            **{name: agents[name][due] for name in ("wealth", "utility")},
            **{f"account_{name}": amounts for name, amounts in accounts.items()},
        }

    def _read_agents(self) -> Columns:
        return self._batch.agent_metrics() | {"serial": self._read("agents.serial")}

    def _read(self, name: str) -> np.ndarray:
        holder, _, array = name.partition(".")
        return self._batch._backend.fetch(getattr(getattr(self._batch._world, holder), array)).copy()


def joined(parts: Sequence[Columns]) -> Columns:
    """One under the other. A part that lacks an account has zeros in it."""
    names = dict.fromkeys(name for part in parts for name in part)

    def column(part: Columns, name: str) -> np.ndarray:
        return part[name] if name in part else np.full(len(part["world"]), 1.0 if name == "weight" else 0.0)

    return {name: np.concatenate([column(part, name) for part in parts]) for name in names}


def require_writable(path: str | os.PathLike[str]) -> Path:
    """Refuse a panel's name before the work of making it."""
    path = Path(path).expanduser()
    if path.suffix.lower() == ".parquet":
        import pyarrow.parquet  # noqa: F401
    elif path.suffix.lower() != ".csv":
        raise ValueError(f"{path}: a panel's name should end in .csv or .parquet")
    return path


def save_columns(columns: Mapping[str, np.ndarray], path: str | os.PathLike[str]) -> None:
    if (path := require_writable(path)).suffix.lower() == ".csv":
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        replace(path, to_csv((dict(zip(columns, row, strict=True)) for row in rows), list(columns)))
    else:
        import pyarrow.parquet

        pyarrow.parquet.write_table(pyarrow.table(dict(columns)), data := io.BytesIO())
        replace(path, data.getvalue())
