"""Charts that compare the regimes."""

import textwrap
from collections.abc import Iterator

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from econ_baselines.report.charts import canvas
from econ_baselines.report.charts.canvas import GREY, column, margins
from econ_baselines.report.figures import ReportData
from econ_baselines.report.findings import _taxed, leaders
from econ_baselines.study.wording import _rate


def outcomes(figures: ReportData) -> Iterator[Figure]:
    keys = [key for key in figures.columns if key != "mean_utility"]
    figure, axes = canvas.regime_rows(figures, figures.standings, len(keys))
    for key, panel in zip(keys, axes, strict=True):
        panel.set_title(textwrap.fill(figures.summary["measures"][key].capitalize(), 20))
        for place, name in enumerate(figures.standings):
            value, seeds = [figures.regimes[name][key]], column(figures.rows("seeds", regime=name), key)
            if len(seeds) > 1:
                panel.plot(seeds, np.full(len(seeds), place + 0.3), "|", color=GREY, markersize=4)
            panel.errorbar(column(value, "mean"), [place], xerr=margins(value), **canvas.mark(figures, name))
    yield figure


def tax_schedules(figures: ReportData) -> Iterator[Figure]:
    names = _taxed(figures)
    if not names:
        return
    figure, axes = canvas.regime_panels(figures, names, 2.3)
    for name, panel in axes.items():
        rows, colour = figures.rows("tax_schedules", regime=name), canvas.mark(figures, name)["color"]
        places, rates = np.arange(len(rows)), column(rows, "mean")
        panel.stairs(rates, fill=True, color=colour, alpha=0.2)
        panel.stairs(rates, baseline=None, color=colour, linewidth=2)
        panel.errorbar(places + 0.5, rates, margins(rows), fmt="none", color=colour, linewidth=1)
        labelled = range(0, 0 if rows[0]["from_income"] is None else len(rows), 1 + len(rows) // 9)
        cutoffs = [f"{rows[place]['from_income']:,.7g}" for place in labelled]
        panel.set_xticks(labelled, cutoffs, fontsize=8, rotation=45, ha="right", rotation_mode="anchor")
        panel.set_xlim(0, len(rows))
    panel.set_ylim(min(0, *(row["mean"] or 0 for row in figures.tables["tax_schedules"])), 1.02)
    panel.yaxis.set_major_formatter(lambda rate, _: _rate(rate))
    figure.supxlabel("income in a tax period at which the bracket begins", fontsize=9)
    figure.supylabel("marginal rate", fontsize=9)
    yield figure


def frontier(figures: ReportData) -> Iterator[Figure]:
    if all(
        None in (each["equality"]["mean"], each["productivity"]["mean"]) for each in figures.regimes.values()
    ):
        return
    figure = Figure(figsize=(canvas.WIDTH, max(5, 1.2 + 0.38 * len(figures.regimes))))
    panel = figure.subplots()
    _schedules_tried(figures, panel)
    handles, labels = panel.get_legend_handles_labels()
    for name, regime in figures.regimes.items():
        x, y = [regime["equality"]], [regime["productivity"]]
        style = canvas.mark(figures, name)
        style.update(markersize=9, linestyle="none", zorder=3)
        panel.errorbar(column(x, "mean"), column(y, "mean"), margins(y), margins(x), linewidth=1, **style)
        handles += panel.plot([], [], **style)
        labels.append(canvas.label(figures, name))
    for name in leaders(figures)[: figures.objective == "product"]:
        panel.set(xlim=panel.get_xlim(), ylim=panel.get_ylim())
        equality = np.linspace(max(0.01, panel.get_xlim()[0]), panel.get_xlim()[1])
        handles += panel.plot(
            equality, figures.regimes[name]["product"]["mean"] / equality, ":", color=canvas.INK, linewidth=1
        )
        labels.append("equal to the highest ranked mean")
    panel.set(xlabel="equality", ylabel="productivity")
    panel.set_ylim(bottom=max(0, panel.get_ylim()[0]))
    panel.grid(True)
    figure.legend(handles, labels, loc="outside right upper")
    yield figure


def _schedules_tried(figures: ReportData, panel: Axes) -> None:
    series = (
        ("efficient schedules", {"efficient": True}, {"color": "#cbd2d9", "linewidth": 3}),
        ("graduated schedules", {"kind": "mixed"}, {"color": GREY, "marker": ".", "linestyle": "none"}),
        ("flat rates", {"kind": "flat"}, {"color": "#52606d", "marker": "+", "linestyle": "none"}),
    )
    for name, where, style in series:
        if rows := sorted(figures.rows("frontier", **where), key=lambda row: row["equality"]):
            panel.plot(column(rows, "equality"), column(rows, "productivity"), label=name, **style)
    flat = sorted(figures.rows("frontier", kind="flat"), key=lambda row: row["rate_1"])
    for row in flat[:: -(1 + len(flat) // 6)]:
        rate, place = _rate(row["rate_1"]), (row["equality"], row["productivity"])
        panel.annotate(rate, place, (-5, -12), textcoords="offset points", ha="right", fontsize=8)
