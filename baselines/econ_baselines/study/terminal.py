"""A study's summary as tables in the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from econ_baselines.study import wording
from econ_baselines.study.summary import MEAN_GAIN_LIMIT, RANK_GAIN_LIMIT, has_elasticities
from econ_baselines.study.wording import number, percent, printable, with_margin


def show(summary: Mapping[str, Any]) -> None:
    console = Console(markup=False, emoji=False, highlight=False)  # Names are text.
    seeds, objective = len(summary["seeds"]), summary["measures"][summary["objective"]]
    basis = f"means of {seeds} seeds ± 95% intervals" if seeds > 1 else "one seed, so no intervals"
    console.print(f"{summary['scenario']}: {basis}; ranked by {objective}")
    console.print(_outcomes(summary))
    console.print(_comparison(summary))
    if any(regime["budget"]["revenue"]["n"] for regime in summary["regimes"].values()):
        console.print(_budgets(summary))
    for line in _conclusions(summary):
        console.print(line)
    elasticity = summary["elasticities"]
    if has_elasticities(summary):
        console.print(
            f"Elasticity of income: {with_margin(elasticity['estimated'], 2)} by Saez's own estimate, "
            f"{number(elasticity['tuned'], 2)} tuned, "
            f"{number(elasticity['measured'], 2)} measured by retraining. Saez's own estimate and "
            "the tuned value go into Foundation's formula, and the measured one into the standard formula."
        )


def _outcomes(summary: Mapping[str, Any]) -> Table:
    columns = {key: places for key, places in wording.columns(summary).items() if key != "mean_utility"}
    table = _table(*(summary["measures"][key].replace("-weighted", " weighted") for key in columns))
    for name in wording.standings(summary):
        regime = summary["regimes"][name]
        table.add_row(*_lead(regime), *(with_margin(regime[key], places) for key, places in columns.items()))
    return table


def _comparison(summary: Mapping[str, Any]) -> Table:
    objective, names = summary["objective"], wording.standings(summary)
    reference, places = next(iter(summary["regimes"])), wording.columns(summary)[objective]
    against = f"paired lead over {printable(summary['regimes'][reference]['title'])}"
    table = _table(against, "its spread", "drift of output", "exploitability", "total steps")
    for name in names:
        regime, lead = summary["regimes"][name], summary["differences"][name].get(reference)
        found = regime["exploitability"]["mean"]
        share = regime["best_response"]["mean_share"] if found is None else found
        table.add_row(
            *_lead(regime),
            with_margin(lead[objective], places, signed=True) if lead else "",
            number(lead[objective].get("spread"), places) if lead else "",
            percent(regime["drift"]["mean"], 1),
            f"{percent(share, 1)}\n{wording.VERDICTS[regime['adapted']]}",
            wording.millions(regime["steps"]["total"]),
        )
    table.columns[-2].no_wrap = True
    return table


def _budgets(summary: Mapping[str, Any]) -> Table:
    keys = {
        "taxes": "taxes",
        "transfers": "transfers",
        "investment": "spent in the economy",
        "revenue": "revenue left",
    }
    table = _table(*keys.values(), "budget")
    places = wording.decimals(
        each["budget"][key]["mean"] for each in summary["regimes"].values() for key in keys
    )
    for name in wording.standings(summary):
        regime, budget = summary["regimes"][name], summary["regimes"][name]["budget"]
        table.add_row(
            *_lead(regime), *(number(budget[key]["mean"], places) for key in keys), wording._balance(budget)
        )
    return table


def _conclusions(summary: Mapping[str, Any]) -> Iterator[str]:
    regimes, limit = summary["regimes"], summary["exploitability_limit"]
    first = [printable(regime["title"]) for regime in regimes.values() if regime["rank"] == 1]
    if len(summary["seeds"]) == 1:
        yield "With one seed, this study cannot tell the order of the regimes: any difference may be chance."
    elif len(first) > 1:
        yield f"This study cannot tell which of these does best: {'; '.join(first)}."
    if summary["n_tuning_seeds"] == 1 and any(regime["choice"] for regime in regimes.values()):
        yield "The searches ran on one seed, so it cannot tell how better tuned regimes would rank."
    if unequal := [printable(each["title"]) for each in regimes.values() if each["budget"]["shortfall"]]:
        required = number(summary["required_revenue"])
        yield f"Not ranked, as their revenue is not the required {required}: {'; '.join(unequal)}."
    if not limit:
        yield (
            "This study has the first release's weaker check. It ranks a regime if one worker gains at most "
            f"{MEAN_GAIN_LIMIT:.0%} of mean utility on average, and {RANK_GAIN_LIMIT:.0%} at worst."
        )
        return
    if len(summary["seeds"]) > 1:
        spread = "The spread is how far apart workers end who started by working too much and too little."
        yield "A regime ranks behind another only by a lead whose interval excludes zero" + (
            f", and which is larger than its spread. {spread}"
            if summary["starts"]
            else ". No spread was measured."
        )
    if any(regime["adapted"] is False for regime in regimes.values()):
        yield f"Gain found, so not ranked: exploitability was still above {100 * limit:g}% at the end."


def _table(*headings: str) -> Table:
    figures = (Column(heading, justify="right", overflow="fold", max_width=15) for heading in headings)
    regime = Column("regime", overflow="fold", max_width=24)
    return Table(Column("#", justify="right"), regime, *figures, box=box.SIMPLE_HEAD, collapse_padding=True)


def _lead(regime: Mapping[str, Any]) -> tuple[str, str]:
    return number(regime["rank"], 0), printable(regime["title"])
