"""Any table of a page as CSV and LaTeX, read from the table's own markup so that all three agree.

Patterns suffice to read it: the templates escape all text, so every "<" begins a tag of ours.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from itertools import count

from markupsafe import Markup, escape

from econ_baselines.study.wording import MISSING, printable
from econ_envs._spreadsheets import to_csv

_ROW = re.compile(r"<tr\b([^>]*)>(.*?)</tr>", re.DOTALL)
_CELL = re.compile(r"<(t[hd])\b([^>]*)>(.*?)</\1>", re.DOTALL)
_NOTE = re.compile(r'<(?:small|span class="(?:flag|pass)")>(.*?)</(?:small|span)>', re.DOTALL)
_FIGURE = re.compile(r"([+-]?\d+(?:\.\d+)?)(?: ± (\d+(?:\.\d+)?))?([%M]?)")
_POWERS = {"": 0, "%": -2, "M": 6}
_BLANKS = ("", MISSING, "·")
_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*`"}  # which would join the \\ or the ! before them
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "±": r"$\pm$",
        "†": r"\dag{}",
        "·": r"$\cdot$",
        "\N{MINUS SIGN}": "$-$",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "\N{EN DASH}": "--",
    }
)


@dataclass(frozen=True)
class Cell:
    text: str
    notes: tuple[str, ...]
    """The cell's small print and flags."""
    is_words: bool
    """A heading or a cell of the class "text", which is never taken for a number."""

    def __str__(self) -> str:
        return f"{self.text} ({'; '.join(self.notes)})" if self.notes else self.text

    def values(self) -> dict[str, str | float | None]:
        """Return the cell's CSV values, by the suffix of their heading. A percentage becomes a share."""
        found: dict[str, str | float | None] = {"": None, " ±": None, " note": "; ".join(self.notes) or None}
        figure = _FIGURE.fullmatch(self.text.replace(",", "").replace("\N{MINUS SIGN}", "-"))
        if self.is_words or not figure:
            return found | {"": self.text if self.is_words or self.text not in _BLANKS else None}
        mean, margin = (part and _number(part, _POWERS[figure[3]]) for part in figure.group(1, 2))
        return found | {"": mean, " ±": margin}


class Table:
    """A table, parsed from the inside of a <table>: one row of headings, then rows with a cell under each."""

    def __init__(self, markup: str) -> None:
        self._markup, rows = str(markup), _ROW.findall(markup)
        self.headings, *self.rows = ([_cell(*cell) for cell in _CELL.findall(row)] for _, row in rows)
        self._is_detail = ["detail" in attributes for attributes, _ in rows[1:]]

    def labelled(self) -> Markup:
        """The markup, with its column's heading on each cell, for where rows are shown as cards."""

        def label(row: re.Match[str]) -> str:
            headings = (escape(str(heading)) for heading in self.headings)
            return re.sub(r"<t[hd]\b", lambda tag: f'{tag[0]} data-label="{next(headings)}"', row[0])

        return Markup(_ROW.sub(label, self._markup))

    def width(self, least: int) -> int:
        """The letters that a row needs, with at least `least` in a column. A long name may break anywhere."""

        def longest(column: tuple[Cell, ...]) -> int:
            words = [len(word) for cell in column for word in re.split(r"(?<!±)[ -]", str(cell))]
            return 16 if column[-1].is_words else min(14, max(least, *words))

        return sum(2 + longest(column) for column in zip(self.headings, *self.rows, strict=True))

    def csv(self) -> bytes:
        """Return the table as CSV, with plain numbers. Margins and notes get columns of their own."""
        records = [
            {
                heading + part: value
                for heading, cell in zip(_distinct(self.headings), row, strict=True)
                for part, value in cell.values().items()
            }
            for row in self._named_rows()
        ]
        used = {name for record in records for name, value in record.items() if value is not None}
        used |= set(_distinct(self.headings))
        return to_csv(records, [name for name in next(iter(records), ()) if name in used])

    def latex(self) -> bytes:
        """A `tabular` that needs the package booktabs."""

        def line(cells: list[Cell], is_detail: bool = False) -> str:
            return r"\quad " * is_detail + " & ".join(str(cell).translate(_LATEX) for cell in cells) + r" \\"

        sides = "".join("l" if cell.is_words else "r" for cell in [self.headings, *self.rows][-1])
        lines = [r"% Needs \usepackage{booktabs}", rf"\begin{{tabular}}{{{sides}}}", r"\toprule"]
        lines += [line(self.headings), r"\midrule", *map(line, self.rows, self._is_detail)]
        return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""]).encode(errors="replace")

    def _named_rows(self) -> Iterator[list[Cell]]:
        """A row of the class "detail" also names the row that it belongs to, so that rows can be sorted."""
        above = ""
        for (first, *rest), is_detail in zip(self.rows, self._is_detail, strict=True):
            above = above if is_detail else first.text
            yield [Cell(f"{above}: {first.text}", first.notes, True) if is_detail else first, *rest]


def _cell(tag: str, attributes: str, markup: str) -> Cell:
    text, *notes = (
        printable(Markup(part).striptags()) for part in (_NOTE.sub("", markup), *_NOTE.findall(markup))
    )
    return Cell(text, tuple(notes), tag == "th" or 'class="text' in attributes)


def _number(digits: str, power: int) -> float:
    value = Decimal(digits).scaleb(power)
    return int(value) if value == int(value) else float(value)


def _distinct(headings: list[Cell]) -> list[str]:
    """A heading that is taken gets underscores after it."""
    names: list[str] = []
    for heading in headings:
        names.append(next(name for k in count() if (name := str(heading) + "_" * k) not in names))
    return names
