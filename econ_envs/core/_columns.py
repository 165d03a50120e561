"""Columns of numbers from a CSV file, as Excel, R or Stata saves one."""

import csv
import io
import json
import os
import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice
from typing import NamedTuple

from econ_envs.core.files import _read_up_to

MAX_ROWS = 1_000_000
_MAX_BYTES = 256 * 2**20
_ROWS_ABOVE_HEADER = 50
_SUMMARY = re.compile(r"\s*((grand |sub)?totals?|sum|summe|mean|average)\W*", re.IGNORECASE)
_NUMBER = {
    point: re.compile(rf"[+-]?(?=\D?\d)([1-9]\d{{0,2}}(\{group}\d{{3}})+|\d*)(\{point}\d*)?([eE][+-]?\d+)?")
    for point, group in (".,", ",.")
}


class Columns(NamedTuple):
    values: dict[str, list[float]]
    lines: list[int]
    """Each row's line in the file, from 1."""
    unread: list[str]
    """The headings of the other columns."""


def read_columns(
    path: str | os.PathLike[str], headings: Mapping[str, Sequence[str]], decimal: str | None
) -> Columns:
    """`headings` has those that each column may go by. The first must be there, and marks the header."""
    data = _read_up_to(_MAX_BYTES, os.path.expanduser(path), "file")
    text = data.decode(json.detect_encoding(data), errors="replace")
    try:
        if max(text.count("\n"), text.count("\r")) > MAX_ROWS + _ROWS_ABOVE_HEADER:
            raise ValueError(f"it has more than the limit of {MAX_ROWS:,} rows")
        return _columns(text, {name: list(map(_plain, own)) for name, own in headings.items()}, decimal)
    except (ValueError, csv.Error) as error:
        raise ValueError(f"{path}: {error}") from None


def _columns(text: str, headings: Mapping[str, list[str]], decimal: str | None) -> Columns:
    delimiter, header, rows = _table(text, next(iter(headings.values())))
    places = {}
    for name, own in headings.items():
        found = [place for place, heading in enumerate(header) if _plain(heading) in own]
        if len(found) > 1:
            raise ValueError(f"{len(found)} columns are named {header[found[0]].strip()!r}")
        if found:
            places[name] = found[0]
    lines, cells = [], {name: list[str]() for name in places}
    for line, row in rows:
        if "".join(row).strip() and row != header:
            _require_a_person(line, row, header)
            lines.append(line)
            for name, place in places.items():
                cells[name].append(row[place] if place < len(row) else "")
    if not lines:
        raise ValueError("it has no rows under its header")
    titled = {name: header[place].strip() for name, place in places.items()}
    values = _numbers(cells, lines, titled, decimal, is_european=delimiter == ";" and len(header) > 1)
    return Columns(values, lines, [each for place, each in enumerate(header) if place not in places.values()])


def _table(text: str, marks: list[str]) -> tuple[str, list[str], Iterator[tuple[int, list[str]]]]:
    """The delimiter, the header, and the numbered rows under it."""
    for delimiter in ";,\t|":
        reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, skipinitialspace=True)
        for row in islice(reader, _ROWS_ABOVE_HEADER):
            if any(_plain(cell) in marks for cell in row):
                return delimiter, row, ((reader.line_num, each) for each in reader)
    first = text.lstrip()[:100].splitlines()[:1]
    raise ValueError(
        f"it has no column {marks[0]!r}" + (f": it begins {first[0]!r}" if first else ": it is empty")
    )


def _require_a_person(line: int, row: list[str], header: list[str]) -> None:
    if "".join(row[len(header) :]).strip():
        raise ValueError(
            f"line {line} has {len(row)} cells, and the header {len(header)}. Quote numbers that hold a "
            "comma, and in R write the file with write.csv"
        )
    if _SUMMARY.fullmatch(row[0]):
        raise ValueError(f"line {line} is a summary row ({row[0].strip()!r}): delete it")


def _numbers(
    cells: Mapping[str, list[str]],
    lines: list[int],
    titles: Mapping[str, str],
    decimal: str | None,
    is_european: bool,
) -> dict[str, list[float]]:
    """One decimal mark must fit every cell. If both do and they disagree, it takes a hint to choose."""
    bare = {name: list(map(_bare, own)) for name, own in cells.items()}
    misfits = {
        point: [(row, name) for name in bare for row, cell in enumerate(bare[name]) if not fits(cell)]
        for point, fits in ((point, _NUMBER[point].fullmatch) for point in decimal or ".,")
    }
    point = min(misfits, key=lambda point: len(misfits[point]))

    def cited(row: int, name: str) -> str:
        return f"line {lines[row]}: {titles[name]} is {cells[name][row].strip()!r:.40}"

    if misfits[point]:
        others = len({row for row, _ in misfits[point]}) - 1
        more = f", and {others:,} more row{'s' * (others > 1)} like it" * (others > 0)
        raise ValueError(f"{cited(*min(misfits[point]))}, which is not a number{more}")
    if len(misfits) > 1 and not any(misfits.values()):
        doubtful = {",", "."} if is_european else {","}
        for name, own in bare.items():
            for row in (row for row, cell in enumerate(own) if doubtful.intersection(cell)):
                raise ValueError(f"{cited(row, name)}, which is ambiguous: give decimal='.' or decimal=','")
    marks = str.maketrans({".": None, ",": None, point: "."})
    return {name: [float(cell.translate(marks)) for cell in own] for name, own in bare.items()}


def _bare(cell: str) -> str:
    """Without signs of currency, and spaces or apostrophes between thousands."""
    cell = cell.strip()
    if cell.replace(".", "").isdecimal():
        return cell
    cell = "".join(sign for sign in cell if unicodedata.category(sign) != "Sc")
    cell = (
        cell.replace("\N{REPLACEMENT CHARACTER}", " ").strip().removeprefix("'")
    )  # such a sign, not in UTF-8
    return re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}(?!\d))", "", cell).replace("\N{MINUS SIGN}", "-")


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "_", heading.casefold()).strip("_")
