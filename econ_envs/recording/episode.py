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
    """One world, at its first step and after each further one. It needs no scenario to be read or shown."""

    name: str
    """The title in pages and pictures."""
    header: Header = field(repr=False)
    arrays: dict[str, np.ndarray] = field(repr=False)
    """docs/recordings.md lists them."""

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        return cls(*file.read(Path(path).expanduser()))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a .npz file, wholly or not at all."""
        file.write(Path(path).expanduser(), self.name, self.header, self.arrays)

    @property
    def steps(self) -> range:
        """The steps that it holds. Step 0 is the world after its reset."""
        return range(int(self.arrays["step"][0]), int(self.arrays["step"][-1]) + 1)

    def table(self, name: str) -> list[dict[str, Any]]:
        """Records, as `pandas.DataFrame` takes them.

        The tables are states, actions, trades, orders, tax_days, tax_rates, cells, metrics and ledger.
        """
        if name not in TABLES:
            raise ValueError(unknown("table", name, TABLES))
        return list(self._table(name)[1])

    def save_csv(self, folder: str | os.PathLike[str]) -> None:
        """Write each table as `<table>.csv`."""
        for name in TABLES:
            columns, records = self._table(name)
            replace(Path(folder).expanduser() / f"{name}.csv", to_csv(records, columns))

    def _table(self, name: str) -> tuple[list[str], Any]:
        rows = getattr(Tables(self.header, self.arrays), name)()
        columns = next(rows)
        return columns, (dict(zip(columns, row, strict=True)) for row in rows)
