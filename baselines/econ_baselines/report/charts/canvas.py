"""What all charts share: panels, colours and marks, labels, and the way into a page."""

import io
import math
import re
import statistics
import textwrap
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any

import numpy as np
from markupsafe import Markup
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from econ_baselines.report.figures import ReportData
from econ_baselines.report.tables import Row

WIDTH = 10.5  # inches
# Okabe and Ito's palette for colour-blind readers, less its yellow. Shapes tell regimes apart as well.
COLOURS = ("#1f2933", "#56b4e9", "#e69f00", "#d55e00", "#009e73", "#0072b2", "#cc79a7")
INK, SKY, ORANGE, VERMILION, GREEN, BLUE, _ = COLOURS
GREY = "#9aa5b1"
_SHAPES = "os^vDPX*"
_LABEL_WIDTH = 27  # in narrow letters


def panels(count: int, height: float, per_row: int = 4, sharey: bool = False) -> tuple[Figure, list[Axes]]:
    """Rows of about equal length, each `height` inches high."""
    rows = math.ceil(count / per_row)
    figure = Figure(figsize=(WIDTH, rows * height + 0.5))
    axes = list(figure.subplots(rows, max(2, math.ceil(count / rows)), squeeze=False, sharey=sharey).flat)
    for spare in axes[count:]:
        spare.remove()
    return figure, axes[:count]


def regime_panels(figures: ReportData, names: Sequence[str], height: float) -> tuple[Figure, dict[str, Axes]]:
    figure, axes = panels(len(names), height, sharey=True)
    for name, panel in zip(names, axes, strict=True):
        panel.set_title(label(figures, name))
    return figure, dict(zip(names, axes, strict=True))


def regime_rows(figures: ReportData, names: Sequence[str], count: int) -> tuple[Figure, list[Axes]]:
    """Panels side by side, with a row for each regime."""
    figure, axes = panels(count, 0.6 + 0.36 * len(names), per_row=5, sharey=True)
    axes[0].set_yticks(range(len(names)), [label(figures, name) for name in names])
    axes[0].set_ylim(len(names) - 0.4, -0.6)
    for panel in axes:
        panel.grid(axis="y", visible=False)
        panel.grid(axis="x")
        panel.tick_params(axis="y", length=0, labelcolor=INK)
        panel.locator_params(axis="x", nbins=4)
    return figure, axes


def label(figures: ReportData, name: str) -> str:
    """A title in at most two lines, without its middle if need be. An unranked regime gets a dagger."""
    key, dagger = _keys(figures).get(name), "" if figures.regimes[name]["rank"] else " †"
    return (f"{key} " if key else "") + _shortened(figures.titles[name]) + dagger


def _keys(figures: ReportData) -> dict[str, str]:
    """A number for each regime whose title reads like another's once shortened."""
    short = {name: _shortened(title) for name, title in figures.titles.items()}
    counts = Counter(short.values())
    alike = [name for name, text in short.items() if counts[text] > 1]
    return {name: f"[{place}]" for place, name in enumerate(alike, start=1)}


@cache
def _shortened(title: str) -> str:
    def width(letter: str) -> float:
        return (
            1.7
            if letter in "MWmw@%" or unicodedata.east_asian_width(letter) in "WF"
            else 1 + letter.isupper() / 3
        )

    room = int(_LABEL_WIDTH / statistics.fmean(map(width, title or " ")))
    lines = textwrap.wrap(title, room)
    return "\n".join(lines if len(lines) < 3 else (lines[0], f"…{title[1 - room :]}"))


def mark(figures: ReportData, name: str) -> dict[str, Any]:
    """A regime's colour and shape in every chart, hollow if it is unranked."""
    style = _style(list(figures.regimes).index(name))
    return style | {"markerfacecolor": style["color"] if figures.regimes[name]["rank"] else "white"}


def _style(place: int) -> dict[str, Any]:
    """The colour and shape of a chart's series, by its place among them."""
    return {"color": COLOURS[place % len(COLOURS)], "marker": _SHAPES[place % len(_SHAPES)]}


def rank_styles(figures: ReportData) -> dict[int, dict[str, Any]]:
    """A colour and a label for each skill rank: darker is more skilled."""
    last = len(figures.ranks)
    shades = colormaps["viridis"](np.linspace(0.9, 0.05, last))
    notes = {1: " (least skilled)", last: " (most skilled)"}
    return {
        rank: {"color": shades[rank - 1], "label": f"{rank}{notes.get(rank, '')}"} for rank in figures.ranks
    }


def legend(figure: Figure, axes: Iterable[Axes], title: str | None = None) -> None:
    """One legend for panels that label their series alike."""
    found: dict[str, Any] = {}
    for panel in axes:
        handles, labels = panel.get_legend_handles_labels()
        found |= dict(zip(labels, handles, strict=True))
    figure.legend(found.values(), found, loc="outside upper center", ncols=len(found) or 1, title=title)


def column(rows: Iterable[Row], key: str) -> np.ndarray:
    """Return one column of the rows. An undefined value becomes NaN, which is not drawn."""
    return np.array([row.get(key) for row in rows], dtype=float)


def margins(rows: Sequence[Row]) -> np.ndarray:
    return column(rows, "high") - column(rows, "mean")


def inline_svg(figure: Figure) -> Markup:
    """Return a chart as SVG, without the XML prologue or the groups' names, which would repeat."""
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return Markup(re.sub(r'<g id="\w+">', "<g>", text.getvalue()[text.getvalue().index("<svg") :]))
