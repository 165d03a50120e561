"""Charts of how each skill rank fares."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from econ_baselines.report.charts import canvas
from econ_baselines.report.charts.canvas import column, margins
from econ_baselines.report.figures import ReportData
from econ_baselines.report.findings import _taxed

_FLOWS: dict[str, dict[str, Any]] = {
    "income": {"label": "income before tax", "color": canvas.BLUE},
    "tax": {"label": "taxes and fees paid", "color": canvas.ORANGE},
    "transfers": {"label": "transfers received", "color": "#cbd2d9"},
}
_ACTIVITIES = {
    "gathered": "Goods gathered",
    "sold": "Goods sold",
    "bought": "Goods bought",
    "houses": "Houses built",
    "labor": "Labour",
}


def redistribution(figures: ReportData) -> Iterator[Figure]:
    keys = figures.shown(*_FLOWS)
    if not figures.shown("tax", "transfers"):
        return
    figure, axes = canvas.regime_panels(figures, list(figures.regimes), 2.1)
    width = 0.8 / len(keys)
    for name, panel in axes.items():
        for place, key in enumerate(keys):
            if rows := list(figures.by_rank("by_skill", name, key).values()):
                centres = column(rows, "skill_rank") - 0.4 + width * (place + 0.5)
                panel.bar(centres, column(rows, "mean"), width, **_FLOWS[key])
                panel.errorbar(
                    centres, column(rows, "mean"), margins(rows), fmt="none", color=canvas.INK, linewidth=0.8
                )
        panel.set_xticks(figures.ranks)
    figure.supxlabel("skill rank, from the least skilled", fontsize=9)
    figure.supylabel("coin in an episode", fontsize=9)
    canvas.legend(figure, axes.values())
    yield figure


def activities(figures: ReportData) -> Iterator[Figure]:
    keys, names = figures.shown(*_ACTIVITIES), list(figures.regimes)
    if not keys:
        return
    figure, axes = canvas.regime_rows(figures, names, len(keys))
    for key, panel in zip(keys, axes, strict=True):
        done, left = [figures.by_rank("by_skill", name, key) for name in names], np.zeros(len(names))
        for rank, style in canvas.rank_styles(figures).items():
            amounts = np.nan_to_num(column([ranks.get(rank, {}) for ranks in done], "mean"))
            panel.barh(range(len(names)), amounts, 0.7, left, edgecolor="white", linewidth=0.5, **style)
            left += amounts
        panel.set_title(_ACTIVITIES[key])
    canvas.legend(figure, axes)
    yield figure


def period_income(figures: ReportData) -> Iterator[Figure]:
    names = [name for name in figures.regimes if figures.rows("period_income", regime=name, period=2)]
    if not names or not _taxed(figures):
        return
    figure, axes = canvas.regime_panels(figures, names, 1.9)
    for name, panel in axes.items():
        for rank, style in canvas.rank_styles(figures).items():
            rows = figures.rows("period_income", regime=name, skill_rank=rank)
            panel.plot(column(rows, "period"), column(rows, "mean"), **style)
        panel.xaxis.set_major_locator(MaxNLocator(5, integer=True))
    figure.supxlabel("tax period", fontsize=9)
    figure.supylabel("income before tax", fontsize=9)
    canvas.legend(figure, axes.values())
    yield figure
