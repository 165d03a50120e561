"""Who pays, the government's budget, and whether a regime raises the revenue that a study requires."""

from collections.abc import Mapping, Sequence
from typing import Any

from econ_baselines.study.estimates import estimate, mean
from econ_envs.recording._panel import _TOTALS

TOLERANCE = 0.001
"""Revenues are equal if they differ by no more than this share of income."""
Record = Mapping[str, Any]


def totals(outcome: Record) -> dict[str, list[float | None]]:
    """Income, tax and transfers by skill rank, or nothing for an outcome from before the ledger."""
    accounts = outcome.get("accounts", {})
    return {
        name: [
            None if None in flows else 0 + sign * sum(flows)
            for flows in zip(*accounts[kind].values(), strict=True)
        ]
        or [0.0] * len(accounts["income"]["earnings"])
        for name, (kind, sign) in _TOTALS.items()
        if accounts
    }


def lines(outcome: Record) -> dict[str, float]:
    """Return the budget's lines. Revenue is what is left for uses outside the economy, not created coin."""
    if not (budget := outcome.get("budget")):
        return {}
    taxes, transfers = sum(budget["tax"].values()), 0 - sum(budget["transfer"].values())
    investment = sum(max(0, -flow) for flow in budget["investment"].values())
    return {"taxes": taxes, "transfers": transfers, "investment": investment} | {
        "revenue": taxes - transfers - investment
    }


def shortfall(outcomes: Sequence[Record], required: float) -> float | None:
    """The required revenue less the mean one: 0 within the tolerance, and negative for a surplus."""
    if (revenue := mean(lines(outcome).get("revenue") for outcome in outcomes)) is None:
        return None
    income = mean(outcome.get("total_income") for outcome in outcomes) or 0
    return required - revenue if abs(required - revenue) > TOLERANCE * abs(income) + 1e-9 else 0.0


def summarize(results: Record, name: str, outcomes: Sequence[Record]) -> dict[str, Any]:
    """Estimate a regime's budget. Results with no ledger count as balanced, unless there was a treasury."""
    study, gap = results["study"], shortfall(outcomes, results.get("required_revenue", 0))
    env = study["env"] | study.get("regimes", {}).get(name, {}).get("env", {})
    unknown = None if env.get("government") or env.get("works") else True
    keys = "taxes", "transfers", "investment", "revenue"
    metrics = {key: estimate(lines(outcome).get(key) for outcome in outcomes) for key in keys}
    return metrics | {"shortfall": gap, "balanced": unknown if gap is None else gap == 0}
