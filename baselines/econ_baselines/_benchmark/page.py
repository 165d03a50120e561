"""A suite's page: its charts, and its template."""

import textwrap
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import PercentFormatter

from econ_baselines.report._document import environment
from econ_baselines.report.charts import _draw, canvas
from econ_baselines.report.charts.canvas import _style, column
from econ_baselines.report.charts.training import _in_steps
from econ_baselines.study.wording import MISSING, _share_with_margin, number, percent

HEADINGS = {
    "score": "Score",
    "generalization_score": "Generalisation",
    "retrained_score": "After retraining",
    "exploitability": "Exploitability",
}
Results = Mapping[str, Any]


def page(results: Results) -> str:
    templates = environment()
    templates.filters |= {"interval": interval, "share_with_margin": _share_with_margin}
    templates.globals["charts"] = _draw((scores, learning_curves, curves_by_task), results)
    return templates.get_template("suite.html").render(results=results, headings=headings(results))


def headings(results: Results) -> dict[str, str]:
    """Those of the metrics that some learner has."""
    learners = results["learners"].values()
    return {key: words for key, words in HEADINGS.items() if any(each[key]["n"] for each in learners)}


def interval(value: Mapping[str, Any], key: str) -> str:
    """Such as "0.52 (0.48 to 0.55)"."""
    if value["mean"] is None:
        return MISSING
    mean, low, high = (
        percent(value[end], 1) if key == "exploitability" else number(value[end], 2)
        for end in ("mean", "low", "high")
    )
    return mean if value["low"] is None else f"{mean} ({low} to {high})"


def scores(results: Results) -> Iterator[Figure]:
    if not (shown := headings(results)):
        return
    learners = results["learners"]
    figure, axes = canvas.panels(len(shown), 0.5 + 0.3 * len(learners), sharey=True)
    axes[0].set_yticks(range(len(learners)), map(_label, learners))
    axes[0].set_ylim(len(learners) - 0.4, -0.6)
    for (key, words), panel in zip(shown.items(), axes, strict=True):
        panel.set_title(words)
        panel.locator_params(axis="x", nbins=4)
        if key == "exploitability":
            panel.xaxis.set_major_formatter(PercentFormatter(1))
        for row, each in enumerate(learners.values()):
            mean, low, high = (column([each[key]], end) for end in ("mean", "low", "high"))
            panel.hlines(row, low, high, color=_style(row)["color"])
            panel.plot(mean, row, **_style(row))
    yield figure


def learning_curves(results: Results) -> Iterator[Figure]:
    if not headings(results):
        return
    figure, (panel,) = canvas.panels(1, 3)
    for place, (name, each) in enumerate(results["learners"].items()):
        lines = (column(each["curve"], end) for end in ("mean", "low", "high"))
        _band(panel, np.linspace(0, 1, len(each["curve"])), *lines, name=name, place=place)
    panel.set(xlabel="share of training", ylabel="score")
    panel.xaxis.set_major_formatter(PercentFormatter(1))
    canvas.legend(figure, [panel])
    yield figure


def curves_by_task(results: Results) -> Iterator[Figure]:
    if not results["runs"]:
        return
    figure, axes = canvas.panels(len(results["tasks"]), 1.9, per_row=3)
    for task, panel in zip(results["tasks"], axes, strict=True):
        panel.set_title(task)
        _in_steps(panel)
        for place, (name, each) in enumerate(results["learners"].items()):
            if len(curves := np.array(each["tasks"][task]["curves"])):
                lines = curves.mean(axis=0), curves.min(axis=0), curves.max(axis=0)
                _band(panel, each["tasks"][task]["steps"], *lines, name=name, place=place)
    canvas.legend(figure, axes)
    yield figure


def _band(panel: Axes, x: Any, *lines: np.ndarray, name: str, place: int) -> None:
    mean, low, high = lines
    panel.plot(x, mean, label=_label(name), markersize=4, **_style(place))
    panel.fill_between(x, low, high, color=_style(place)["color"], alpha=0.15, linewidth=0)


def _label(name: str) -> str:
    """Matplotlib leaves a label that starts with an underscore out of a legend."""
    return textwrap.fill(name, 24).replace("_", "\N{ZERO WIDTH SPACE}_", name.startswith("_"))
