"""A user's own population: a table with a row for each person, or for each type of person."""

import os
import re
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np
from pydantic import Field, model_validator

from econ_envs.core._columns import MAX_ROWS, read_columns
from econ_envs.core.arguments import whole_number
from econ_envs.core.settings import Reasons, Settings, unknown

# Each setting that holds a column, and the column's name in a file.
_COLUMNS = {
    "wages": "wage",
    "weights": "weight",
    "hours": "hours",
    "tastes": "taste",
    "participation_costs": "participation_cost",
    "welfare_weights": "welfare_weight",
}
_LARGEST = 1e12
Column = tuple[float, ...] | None


class Population(Settings):
    """A table of people, or of types of people, with their wages and preferences.

    A scenario's `population` setting accepts a CSV path, a data frame, a sequence of wages, or a dict of
    these settings. Files and data frames name the columns in the singular, such as `wage` and `weight`. Only
    wages are required, and other columns are ignored. The numbers are kept and the path is not, so a stored
    run needs no file.

    Raises:
        ValueError: If a value is missing or negative, the columns differ in length, there are fewer than 2 or
            more than 1,000,000 rows, or the file cannot be read or is larger than 256 MiB.
    """

    wages: tuple[float, ...] = ()
    """Each row's hourly wage. In a gridworld, the pay for a building is proportional to it."""
    weights: Column = None
    """The number of people that each row represents, by default 1. Rows of weight 0 are left out."""
    hours: Column = None
    """Observed hours. Each row's cost of labour is calibrated so that it chooses them with a taste of 1."""
    tastes: Column = None
    """A multiplier of each row's cost of labour, by default 1."""
    participation_costs: Column = None
    """Each row's addition to `utility.participation_cost`, by default 0."""
    welfare_weights: Column = None
    """Each row's weight in utilitarian welfare, by default 1."""
    observed_rate: float = Field(default=0, ge=-1, lt=1)
    """The flat tax, returned in equal shares, under which the `hours` were observed."""
    file: str | Path | None = Field(default=None, exclude=True)
    """A CSV file with the column `wage`, and any of the others in the singular."""
    columns: dict[str, str | None] | None = Field(default=None, exclude=True)
    """The file's own heading for each column that it names differently. None leaves a column out.

    An example is `{"wage": "hourly_pay"}`.
    """
    decimal: Literal[".", ","] | None = Field(default=None, exclude=True)
    """The file's decimal mark, which is needed if a number such as 1,250 is ambiguous."""
    groups: int | None = Field(default=None, exclude=True)
    """The most rows to keep. Each then represents the people with wages near its own."""

    @model_validator(mode="before")
    @classmethod
    def _read(cls, given: Any) -> Any:
        if isinstance(given, cls):
            return given
        if isinstance(given, str | os.PathLike):
            given = {"file": given}
        elif hasattr(given, "columns"):  # a data frame
            given = {name: given[column] for name, column in _COLUMNS.items() if column in given.columns}
        given = dict(given) if isinstance(given, Mapping) else {"wages": given}
        for name in given.keys() - cls.model_fields.keys():
            raise ValueError(unknown("setting", name, cls.model_fields))
        file, headings, decimal, groups = (
            given.pop(k, None) for k in ("file", "columns", "decimal", "groups")
        )
        table = {name: values for name in _COLUMNS if (values := given.pop(name, None)) is not None}
        if file is not None:
            table = _from_file(file, headings or {}, decimal)
        elif headings or decimal:
            raise ValueError("columns and decimal have no effect without a file")
        else:
            table = _checked(table, lambda row: f"row {row + 1} (counting from 1)")
        if groups is not None:
            table = _grouped(table, whole_number("groups", groups, 2))
        return given | {name: tuple(values.tolist()) for name, values in table.items()}

    def without_effect(self) -> Reasons:
        if self.hours is None:
            yield "observed_rate", "the population has no hours"

    def _column(self, name: str, default: float) -> np.ndarray:
        values = getattr(self, name)
        return np.full(len(self.wages), float(default)) if values is None else np.array(values)


def _from_file(file: Any, given: Any, decimal: Any) -> dict[str, np.ndarray]:
    if not isinstance(file, str | os.PathLike):
        raise ValueError(f"file must be a path, not {file!r:.60}")
    if decimal not in (None, ".", ","):
        raise ValueError(f"decimal must be '.' or ',', not {decimal!r:.60}")
    if not isinstance(given, Mapping):
        raise ValueError(f"columns should be as in {{'wage': 'hourly_pay'}}, not {given!r:.60}")
    own = {_COLUMNS.get(column, column): heading for column, heading in given.items()}
    for column in own.keys() - _COLUMNS.values():
        raise ValueError(f"columns: {unknown('column', column, _COLUMNS.values())}")
    headings = {
        name: [str(own[column])] if column in own else [column, name]
        for name, column in _COLUMNS.items()
        if own.get(column, column) is not None or name == "wages"
    }
    try:
        found = read_columns(file, headings, decimal)
    except ValueError as error:
        hint = ". Name yours, as in columns={'wage': 'hourly_pay'}" * ("it begins" in str(error))
        raise ValueError(f"{error}{hint}") from None
    for name in headings.keys() - found.values.keys():
        if _COLUMNS[name] in own:
            raise ValueError(f"{file}: {unknown('column', own[_COLUMNS[name]], found.unread)}")
    if "weights" not in found.values and "weight" not in own:
        for heading in filter(re.compile("weight|wgt|wt", re.IGNORECASE).search, found.unread):
            warnings.warn(
                f"{file}: every row counts alike. If {heading!r} holds the population weights, give "
                f"columns={{'weight': {heading!r}}}",
                stacklevel=2,
            )
    return _checked(found.values, lambda row: f"{file}: line {found.lines[row]}")


def _checked(given: Mapping[str, Any], place: Any) -> dict[str, np.ndarray]:
    """Rows of weight 0 stand for nobody, and are left out."""
    if "wages" not in given:
        raise ValueError("a population needs wages, or a file that has them")
    table = {}
    for name, values in given.items():
        try:
            table[name] = column = np.asarray(values, float)
        except (TypeError, ValueError) as error:
            raise ValueError(f"{name} must be a sequence of numbers: {error}") from None
        if column.ndim != 1 or len(column) > MAX_ROWS:
            raise ValueError(f"{name} must be a sequence of up to {MAX_ROWS:,} numbers, not {values!r:.60}")
        if len(column) != len(table["wages"]):
            raise ValueError(f"there are {len(table['wages']):,} wages but {len(column):,} {name}")
        for row in np.flatnonzero(~((column >= 0) & (column <= _LARGEST))):
            raise ValueError(f"{place(row)}: {_COLUMNS[name]} is {column[row]:g}, not from 0 to {_LARGEST:g}")
    if "weights" in table:
        table = {name: column[table["weights"] > 0] for name, column in table.items()}
    if len(table["wages"]) < 2:
        raise ValueError("a population needs at least two rows, with weights above 0")
    for name in table.keys() & {"wages", "welfare_weights"}:
        if not table[name].any():
            raise ValueError(f"all {name} are 0")
    return table


def _grouped(table: Mapping[str, np.ndarray], count: int) -> dict[str, np.ndarray]:
    """The row nearest to each group's mean wage. Groups are smaller at the top, where the income is."""
    wages = table["wages"]
    if count >= len(wages):
        return dict(table)
    order, weights = np.argsort(wages, kind="stable"), table.get("weights", np.ones_like(wages))
    shares = (weights / weights.sum() + weights * wages / (weights @ wages))[order] / 2
    numbers = ((shares.cumsum() - shares / 2) * count).astype(int)
    groups = np.split(order, np.flatnonzero(np.diff(numbers)) + 1)
    kept = [
        rows[np.abs(wages[rows] - np.average(wages[rows], weights=weights[rows])).argmin()] for rows in groups
    ]
    totals = np.array([weights[rows].sum() for rows in groups])
    return {name: column[kept] for name, column in table.items()} | {"weights": totals}
