"""Formats a summary's numbers, alike in the terminal and in the report."""

import math
import re
from collections.abc import Iterable, Mapping
from typing import Any

from econ_baselines.study.estimates import Estimate, sign
from econ_baselines.study.summary import MEASURES

MISSING = "\N{EN DASH}"
VERDICTS = {True: "no gain found", False: "gain found", None: "not checked"}
_BUDGET_LINES = {
    "taxes": "taxes and fees",
    "transfers": "transfers",
    "investment": "spent in the economy",
    "revenue": "revenue left",
}


def decimals(values: Iterable[float | None]) -> int:
    """Return the decimal places that give the largest of the values three significant digits."""
    largest = max((abs(value) for value in values if value), default=100)
    return min(6, max(0, 2 - math.floor(math.log10(largest))))


def number(value: float | None, places: int | None = None, signed: bool = False) -> str:
    if value is None:
        return MISSING
    places = decimals([value]) if places is None else places
    return format(value, f"{'+' * signed}z,.{places}f").replace("-", "\N{MINUS SIGN}")


def percent(share: float | None, places: int = 0) -> str:
    return MISSING if share is None else f"{share:z,.{places}%}"


def millions(steps: float) -> str:
    return f"{steps / 1e6:,.1f}M" if steps >= 1e6 else f"{steps:,.0f}"


def with_margin(value: Estimate, places: int | None = None, signed: bool = False) -> str:
    """Format an estimate, as in "2,800 ± 120"."""
    places = decimals([value["mean"]]) if places is None else places
    centre = number(value["mean"], places, signed)
    if value["mean"] is None or value["high"] is None:
        return centre
    return f"{centre} ± {number(value['high'] - value['mean'], places)}"


def printable(name: str) -> str:
    """A user's name on one line, with no control characters."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", name)


def columns(summary: Mapping[str, Any]) -> dict[str, int]:
    """The measures worth a column, with the decimals of each. Welfare counts only as the objective."""
    means = {
        key: [regime[key]["mean"] for regime in summary["regimes"].values()]
        for key in summary.get("measures", MEASURES)
    }
    return {
        key: decimals(values)
        for key, values in means.items()
        if key == summary["objective"] or (key != "welfare" and any(value is not None for value in values))
    }


def standings(summary: Mapping[str, Any]) -> list[str]:
    """The regimes by rank, then by score. Those with no rank come last, and one seed sets no order."""
    regimes, scored = summary["regimes"], len(summary["seeds"]) > 1

    def place(name: str) -> tuple[float, float]:
        rank = regimes[name]["rank"]
        return rank or math.inf, -regimes[name][summary["objective"]]["mean"] if rank and scored else 0

    return sorted(regimes, key=place)


def _contenders(summary: Mapping[str, Any]) -> list[str]:
    """Return the regimes that may be the best: those of rank 1, and any that none of these clearly leads."""
    regimes, gaps, key = summary["regimes"], summary["differences"], summary["objective"]
    first = [name for name, regime in regimes.items() if regime["rank"] == 1]
    ranked = [name for name in standings(summary) if regimes[name]["rank"]]
    return [name for name in ranked if all(one == name or sign(gaps[one][name][key]) <= 0 for one in first)]


def _reaches(value: Mapping[str, Any], level: float | None) -> bool:
    """Whether an estimate's interval includes a level."""
    return None not in (value["low"], level) and value["low"] <= level <= value["high"]


def _rate(share: float | None) -> str:
    """A rate as it was set, such as "30%" or "12.5%"."""
    return MISSING if share is None else f"{round(100 * share, 2):zg}%".replace("-", "\N{MINUS SIGN}")


def _rate_with_margin(value: Mapping[str, Any]) -> str:
    """Format an estimate of a rate, with no margin if it is the same in every seed."""
    varies = value["high"] is not None and value["high"] - value["mean"] > 1e-9
    return _share_with_margin(value) if varies else _rate(value["mean"])


def _share_with_margin(value: Mapping[str, Any], signed: bool = False) -> str:
    """Format an estimate of a share, as in "1.9 ± 0.4%"."""
    hundredths: Any = {key: value[key] and 100 * value[key] for key in ("mean", "high")}
    return with_margin(hundredths, 1, signed) + "%" * (value["mean"] is not None)


def _balance(budget: Mapping[str, Any]) -> str:
    if budget["balanced"] is not False:
        return "balanced" if budget["balanced"] else "not recorded"
    return f"{number(abs(budget['shortfall']))} {'short' if budget['shortfall'] > 0 else 'over'}"


def _spread_share(regime: Mapping[str, Any]) -> float | None:
    """The spread of productivity, as a share of it."""
    spread, level = regime["spread"].get("productivity"), regime["productivity"]["mean"]
    return spread / level if level and spread is not None else None
