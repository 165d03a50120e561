"""Charts of how the regimes came about."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import EngFormatter

from econ_baselines.report.charts import canvas
from econ_baselines.report.charts.canvas import COLOURS, GREY, column
from econ_baselines.report.figures import ReportData
from econ_baselines.report.tables import Row
from econ_baselines.study.summary import MEASURES
from econ_baselines.study.wording import _rate

_CURVES = ("productivity", "equality", "mean_utility")


def learning_curves(figures: ReportData) -> Iterator[Figure]:
    """The base, and then as many regimes to a picture as there are colours."""
    if base := figures.rows("learning_curves", stage="base"):
        figure, axes = _curve_panels(1.7)
        for key, panel in axes.items():
            _mean_curve(panel, base, key, color="#52606d")
        figure.suptitle("First, without tax", fontsize=9, x=0.008, ha="left")
        yield figure
    curves = {name: figures.rows("learning_curves", stage="regime", regime=name) for name in figures.regimes}
    names = [name for name, rows in curves.items() if rows]
    for start in range(0, len(names), len(COLOURS)):
        figure, axes = _curve_panels(3)
        group = {name: canvas.mark(figures, name) for name in names[start : start + len(COLOURS)]}
        for name, mark in group.items():
            for key, panel in axes.items():
                _mean_curve(panel, curves[name], key, markevery=0.3, markersize=5, **mark)
        handles = [Line2D([], [], **mark) for mark in group.values()]
        figure.legend(
            handles, [canvas.label(figures, name) for name in group], loc="outside lower center", ncols=4
        )
        figure.suptitle("Then, under each regime", fontsize=9, x=0.008, ha="left")
        yield figure


def _curve_panels(height: float) -> tuple[Figure, dict[str, Axes]]:
    figure, axes = canvas.panels(len(_CURVES), height)
    for key, panel in zip(_CURVES, axes, strict=True):
        panel.set_title(MEASURES[key].capitalize())
        _in_steps(panel)
    return figure, dict(zip(_CURVES, axes, strict=True))


def _in_steps(panel: Axes) -> None:
    panel.set_xlabel("steps")
    panel.locator_params(axis="x", nbins=5)
    panel.xaxis.set_major_formatter(EngFormatter(sep=""))


def _mean_curve(panel: Axes, rows: Sequence[Row], key: str, **style: Any) -> None:
    """The mean and the range over seeds, which need not have reported at the same steps."""
    rows = [row for row in rows if row.get(key) is not None]
    steps, values, seeds = (column(rows, name) for name in ("steps", key, "seed"))
    if not rows:
        return
    grid = np.unique(steps)
    own = [seeds == seed for seed in np.unique(seeds)]
    lines = np.array([np.interp(grid, steps[one], values[one], np.nan, np.nan) for one in own])
    style.setdefault("marker", "o" if len(grid) == 1 else "")
    panel.plot(grid, np.nanmean(lines, axis=0), **style)
    low, high = np.nanmin(lines, axis=0), np.nanmax(lines, axis=0)
    panel.fill_between(grid, low, high, color=style["color"], alpha=0.15, linewidth=0)


def searches(figures: ReportData) -> Iterator[Figure]:
    trials = {name: rows for name in figures.regimes if (rows := figures.rows("searches", regime=name))}
    curve = figures.rows("learning_curves", stage="search")
    if not trials and not curve:
        return
    figure, axes = canvas.panels(len(trials) + bool(curve), 2.4)
    for (name, rows), panel in zip(trials.items(), axes, strict=False):
        chosen = [row for row in rows if row["chosen"]]
        panel.plot(column(rows, "value"), column(rows, figures.objective), ".-", color=GREY)
        mark = canvas.mark(figures, name)
        panel.plot(column(chosen, "value"), column(chosen, figures.objective), markersize=10, **mark)
        panel.set(
            title=figures.titles[name],
            xlabel=rows[0]["setting"],
            ylabel=figures.summary["measures"][figures.objective],
        )
        if name == "planner_network":
            panel.set_xscale("log")
            panel.set_xticks(tried := column(rows, "value"), [f"{lr:g}" for lr in tried])
            panel.minorticks_off()
        if name == "flat":
            panel.xaxis.set_major_formatter(lambda rate, _: _rate(rate))
    if curve:
        product = column(curve, "equality") * column(curve, "productivity")
        axes[-1].plot(column(curve, "steps"), product, ".-", color=canvas.mark(figures, "planner")["color"])
        axes[-1].set(title=figures.titles["planner"], ylabel=MEASURES["product"])
        _in_steps(axes[-1])
    yield figure
