"""Maps written as text: one character to a cell, and `;` or a line end after each row."""

import os
import re
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field, field_validator, model_validator

from econ_envs.core.files import read_bytes
from econ_envs.core.settings import unknown
from econ_envs.layouts.base import MAX_SIDE, WATER, Layout

BUILT_IN_MAPS = {path.stem: path for path in Path(__file__).parent.glob("*.txt")}
_GENERATORS = ("split", "uniform", "quadrant", "multi_zone")


def read_map(file: str | os.PathLike[str]) -> tuple[str, ...]:
    """Read a map, and return its rows as strings.

    Args:
        file: The name of a built-in map, such as "open_quadrant", or the path of a UTF-8 file of up to 32
            MiB. A byte-order mark is ignored.

    Raises:
        ValueError: If the file cannot be read, or `parse_map` refuses its text.
    """
    path = BUILT_IN_MAPS.get(file, Path(file).expanduser())  # type: ignore[arg-type]
    if not path.exists() and path.name == path.stem == os.fspath(file):
        raise ValueError(
            f"{unknown('layout', file, [*BUILT_IN_MAPS, *_GENERATORS])}, and there is no such file"
        )
    data = read_bytes(path, "map file")
    try:
        return parse_map(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise ValueError(f"the map file {path} is not UTF-8 text: save it as UTF-8") from None
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def parse_map(text: str) -> tuple[str, ...]:
    """Parse the text of a map, and return its rows as strings in upper case.

    Each character is a cell, and `;` or a line end closes a row. A space is land, unless land is written as
    `.` and spaces come only at line ends. Line ends may be LF or CRLF, and the last is optional.

    Raises:
        ValueError: If the map is empty or more than 4,096 cells a side, its rows differ in length, or it has
            a control character.
    """
    trimmed = re.sub(r"(?<![ \t])[ \t]+(?![^\r\n])", "", text)
    if "." in trimmed and " " not in trimmed:
        text = trimmed
    return _checked(re.split(r";?(?:\r\n|\n|\r)|;", text.strip("\r\n").removesuffix(";")))


def _checked(rows: Sequence[str]) -> tuple[str, ...]:
    if not any(rows):
        raise ValueError("the map is empty")
    width = Counter(len(row) for row in rows if row).most_common(1)[0][0]
    if max(len(rows), width) > MAX_SIDE:
        raise ValueError(f"the map is {len(rows)} by {width}, and the limit is {MAX_SIDE} cells a side")
    for number, row in enumerate(rows, 1):
        if odd := re.search(r"[\x00-\x1f\ufeff]", row):
            raise ValueError(f"row {number} of the map has the character {odd[0]!r}, which cannot be a cell")
        if len(row) != width:
            raise ValueError(
                f"row {number} of the map (counting from 1) has {len(row)} cells, not {width} like others"
            )
    return tuple(re.sub("[a-z]", lambda letter: letter[0].upper(), row) for row in rows)


class MapLayout(Layout):
    """A fixed map, given as `rows` or read from a `file`. By default it is "open_quadrant"."""

    kind: Literal["map"] = "map"
    """The layout's name in a dict of settings."""
    rows: tuple[str, ...] = ()
    """The map, with one string for each row and one character for each cell."""
    file: str | Path | None = Field(default=None, exclude=True)
    """A path or a built-in name, as in `read_map`. Only its rows are kept."""

    @model_validator(mode="before")
    @classmethod
    def _read_file(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or ("rows" in given and given.get("file") is None):
            return given
        rest = dict(given)
        if not isinstance(file := rest.pop("file", None) or "open_quadrant", str | os.PathLike):
            raise ValueError(f"file must be a path or a name, not {file!r}")
        return rest | {"rows": read_map(file)}

    @field_validator("rows")
    @classmethod
    def _check_rows(cls, rows: tuple[str, ...]) -> tuple[str, ...]:
        return _checked(rows)

    def terrain(self) -> np.ndarray:
        return np.array(self.rows).view("U1").reshape(len(self.rows), -1)


class SplitLayout(MapLayout):
    """A fixed map divided by a row of water. Each worker's skill rank decides its side."""

    kind: Literal["split"] = "split"  # type: ignore[assignment]
    """The layout's name in a dict of settings."""
    water_row: int | None = Field(default=None, ge=1)
    """The row that becomes water. By default, the middle one."""
    top_ranks: tuple[int, ...] = (0,)
    """The skill ranks that start above the water. Here rank 0 is the best paid."""

    @model_validator(mode="after")
    def _check_row(self) -> Self:
        if not 0 < self.dividing_row < len(self.rows) - 1:
            raise ValueError(
                f"water_row={self.dividing_row} leaves no land on one side of {len(self.rows)} rows"
            )
        return self

    @property
    def dividing_row(self) -> int:
        """The row of water, with the default filled in."""
        return len(self.rows) // 2 if self.water_row is None else self.water_row

    def terrain(self) -> np.ndarray:
        cells = super().terrain()
        cells[self.dividing_row] = WATER
        return cells
