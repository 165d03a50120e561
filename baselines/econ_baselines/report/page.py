"""Fills the templates."""

import json

from econ_baselines.report import findings
from econ_baselines.report._document import environment
from econ_baselines.report.charts import canvas, draw_charts
from econ_baselines.report.figures import ReportData
from econ_baselines.report.tables import UNTAXED
from econ_baselines.study import _budget, summary, wording


def page(figures: ReportData) -> str:
    templates = environment()
    templates.filters |= {
        "share_with_margin": wording._share_with_margin,
        "rate": wording._rate,
        "rate_with_margin": wording._rate_with_margin,
        "reaches": wording._reaches,
        "balance": wording._balance,
        "spread_share": wording._spread_share,
    }
    templates.globals |= {
        "limit": figures.summary["exploitability_limit"],
        "figures": figures,
        "summary": figures.summary,
        "regimes": figures.regimes,
        "titles": figures.titles,
        "settings": json.dumps(figures.settings, indent=2, ensure_ascii=False),
        "findings": findings,
        "contenders": wording._contenders(figures.summary),
        "chart_keys": canvas._keys(figures),
        "taxed": findings._taxed(figures),
        "BUDGET_LINES": wording._BUDGET_LINES,
        "charts": draw_charts(figures),
        "several_seeds": len(figures.summary["seeds"]) > 1,
        "UNTAXED": UNTAXED,
        "MEASURES": figures.summary["measures"],
        "REVENUE_TOLERANCE": _budget.TOLERANCE,
        "MEAN_GAIN_LIMIT": summary.MEAN_GAIN_LIMIT,
        "RANK_GAIN_LIMIT": summary.RANK_GAIN_LIMIT,
        "VERDICTS": wording.VERDICTS,
    }
    return templates.get_template("report.html").render()
