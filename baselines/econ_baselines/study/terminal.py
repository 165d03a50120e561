"""A study's summary as tables in the terminal."""

from collections.abc import Iterator, Mapping
from typing import Any

from rich import box
from rich.console import Console
from rich.table import Column, Table

from econ_baselines.study import wording
from econ_baselines.study.estimates import sign
from econ_baselines.study.summary import MEAN_GAIN_LIMIT, RANK_GAIN_LIMIT, has_elasticities
from econ_baselines.study.wording import number, percent, printable, with_margin

_SIDES = {1: "ahead", 0: "may be chance", -1: "behind"}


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
    if has_elasticities(summary):
        console.print(_elasticities(summary["elasticities"]))


def _elasticities(found: Mapping[str, Any]) -> str:
    kinds = (
        f"{with_margin(found['estimated'], 2)} by Saez's own estimate",
        f"{number(found['tuned'], 2)} tuned",
        f"{number(found['measured'], 2)} measured by retraining",
    )
    known = ", ".join(kind for kind in kinds if not kind.startswith(wording.MISSING))
    return (
        f"Elasticity of income: {known}. Saez's own estimate and a tuned value go into Foundation's formula, "
        "and a measured one into the standard formula."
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
        gap, found = lead[objective] if lead else None, regime["exploitability"]
        share = percent(regime["best_response"]["mean_share"], 1)
        table.add_row(
            *_lead(regime),
            f"{with_margin(gap, places, signed=True)}\n{_SIDES[sign(gap)]}" if gap else "",
            number(gap.get("spread"), places) if gap else "",
            wording._share_with_margin(regime["drift"], signed=True),
            f"{share if found['mean'] is None else wording._share_with_margin(found)}\n"
            f"{wording.VERDICTS[regime['adapted']]}",
            wording.millions(regime["steps"]["total"]),
        )
    table.columns[-2].no_wrap = True
    return table


def _budgets(summary: Mapping[str, Any]) -> Table:
    keys = wording._BUDGET_LINES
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
    first = [printable(regimes[name]["title"]) for name in wording._contenders(summary)]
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
            f"{MEAN_GAIN_LIMIT:.0%} of mean utility on average, and {RANK_GAIN_LIMIT:.0%} at worst. "
            "Its ranks follow the means alone, so their order may be chance."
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
        yield f"Gain found, so not ranked: exploitability was still above {wording._rate(limit)} at the end."
    near = [each for each in regimes.values() if wording._reaches(each["exploitability"], limit)]
    if near:
        titles = "; ".join(printable(each["title"]) for each in near)
        yield f"Other seeds may change the verdict where the interval includes the limit: {titles}."


def _table(*headings: str) -> Table:
    columns = (Column(heading, justify="right", overflow="fold", max_width=15) for heading in headings)
    regime = Column("regime", overflow="fold", max_width=24)
    return Table(Column("#", justify="right"), regime, *columns, box=box.SIMPLE_HEAD, collapse_padding=True)


def _lead(regime: Mapping[str, Any]) -> tuple[str, str]:
    return number(regime["rank"], 0), printable(regime["title"])
