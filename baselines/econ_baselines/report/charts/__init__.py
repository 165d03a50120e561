"""The report's charts. Each is a function that yields its pictures, or none if the study lacks the data."""

import warnings
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from markupsafe import Markup
from matplotlib import style
from matplotlib.figure import Figure

from econ_baselines.report.charts import regimes, training, workers
from econ_baselines.report.charts.canvas import inline_svg
from econ_baselines.report.figures import ReportData

_CHARTS = (
    regimes.outcomes,
    regimes.tax_schedules,
    regimes.frontier,
    training.learning_curves,
    training.searches,
    workers.redistribution,
    workers.activities,
    workers.period_income,
)


def draw_charts(figures: ReportData) -> dict[str, list[Markup]]:
    return _draw(_CHARTS, figures)


def _draw(charts: Iterable[Callable[[Any], Iterable[Figure]]], data: Any) -> dict[str, list[Markup]]:
    """Draw charts in the report's style, and return them by their functions' names."""
    drawn = {}
    with (
        warnings.catch_warnings(),
        style.context(Path(__file__).with_name("report.mplstyle"), after_reset=True),
    ):
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        for chart in charts:
            with style.context({"svg.hashsalt": chart.__name__}):  # The same study gives the same page.
                drawn[chart.__name__] = [inline_svg(figure) for figure in chart(data)]
    return drawn
