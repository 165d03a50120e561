"""A study's results as tidy tables. The page is drawn from these, and each is also a CSV file."""

from collections.abc import Iterator, Mapping
from typing import Any

from econ_baselines.study import _SEARCHES, _budget
from econ_baselines.study.estimates import estimates
from econ_baselines.study.summary import Record, _measures, has_elasticities, outcomes, runs
from econ_envs.components import TaxSettings

Row = dict[str, Any]
UNTAXED = "free_market"


def tidy_tables(results: Record, summary: Record) -> dict[str, list[Row]]:
    tables = {
        "outcomes": _outcomes(summary),
        "seeds": _seeds(results),
        "differences": _differences(summary),
        "best_response": _best_response(summary),
        "convergence": _convergence(summary),
        "budgets": _budgets(summary),
        "accounts": _accounts(results),
        "net_transfers": _net_transfers(results),
        "learning_curves": _learning_curves(results),
        "tax_schedules": _tax_schedules(results, summary),
        "searches": _searches(results),
        "elasticities": _elasticities(summary),
        "frontier": _frontier(results),
        "by_skill": _by_skill(results),
        "period_income": _period_income(results),
    }
    return {name: list(rows) for name, rows in tables.items()}


def _wide(name: str, value: Mapping[str, Any]) -> Row:
    return {name: value["mean"], f"{name}_low": value["low"], f"{name}_high": value["high"]}


def _outcomes(summary: Record) -> Iterator[Row]:
    for name, regime in summary["regimes"].items():
        row = {"regime": name} | {key: regime[key] for key in ("title", "rank", "adapted")}
        row |= {"n_seeds": regime["n_seeds"], "balanced": regime["budget"]["balanced"]}
        for key in summary["measures"]:
            row |= _wide(key, regime[key])
        row |= {f"gain_{key}": regime["best_response"][key] for key in ("mean_share", "largest_share")}
        row |= _wide("exploitability", regime["exploitability"])
        yield row | {f"{key}_steps": steps for key, steps in regime["steps"].items()}


def _seeds(results: Record) -> Iterator[Row]:
    for name in results["regimes"]:
        for seed, run in zip(results["seeds"], runs(results, name), strict=True):
            if name not in seed["regimes"]:
                continue
            row = {"regime": name, "seed": seed["seed"]} | {
                k: run["outcome"].get(k) for k in _measures(results)
            }
            yield row | {
                "price": run["outcome"].get("price"),
                "exploitability": (run["best_response"] or {}).get("exploitability"),
                "drift": run.get("drift"),
                "steps": run["steps"],
            }


def _differences(summary: Record) -> Iterator[Row]:
    for name, others in summary["differences"].items():
        for other, measures in others.items():
            for key, value in measures.items():
                yield {"regime": name, "less": other, "measure": key, **value}


def _best_response(summary: Record) -> Iterator[Row]:
    for name, regime in summary["regimes"].items():
        check = regime["best_response"]
        for key in "utility", "trained", "idle":
            for rank, value in enumerate(check[key], start=1):
                yield {"regime": name, "skill_rank": rank, "measure": key, **value}
        for rank, gain in enumerate(check["gain"], start=1):
            yield {"regime": name, "skill_rank": rank, "measure": "gain", "mean": gain}


def _convergence(summary: Record) -> Iterator[Row]:
    for name, regime in summary["regimes"].items():
        if regime["drift"]["n"] or regime["ends"]:
            row = {"regime": name} | _wide("drift", regime["drift"])
            row |= {f"productivity_from_{start}": end for start, end in regime["ends"].items()}
            yield row | {f"{key}_spread": spread for key, spread in regime["spread"].items()}


def _budgets(summary: Record) -> Iterator[Row]:
    for name, regime in summary["regimes"].items():
        for line, value in regime["budget"].items():
            if isinstance(value, Mapping) and value["n"]:
                yield {"regime": name, "line": line, **value}


def _accounts(results: Record) -> Iterator[Row]:
    """Yield the ledger's accounts through which any coin went, for one agent of each skill rank."""
    for name in results["regimes"]:
        seeds = list(filter(None, outcomes(results, name, "accounts")))
        for kind, accounts in seeds[0].items() if seeds else ():
            for account in accounts:
                ranks = estimates(seed[kind][account] for seed in seeds)
                for rank, value in enumerate(ranks, start=1) if any(each["mean"] for each in ranks) else ():
                    yield {"regime": name, "skill_rank": rank, "account": account, "kind": kind, **value}


def _net_transfers(results: Record) -> Iterator[Row]:
    """Transfers less taxes and fees, taken within each seed."""
    for name in results["regimes"]:
        seeds = [_by_rank(run["outcome"], {}) for run in runs(results, name)]
        for rank, value in enumerate(
            estimates(_less(x.get("transfers"), x.get("tax")) for x in seeds), start=1
        ):
            if value["n"]:
                yield {"regime": name, "skill_rank": rank, **value}


def _learning_curves(results: Record) -> Iterator[Row]:
    """A regime's steps count on from those of its base."""
    for seed in results["seeds"]:
        for point in seed["base"]["curve"] or ():
            yield {"stage": "base", "regime": None, "seed": seed["seed"], **point}
        for name, run in seed["regimes"].items():
            for point in run["curve"] or ():
                steps = seed["base"]["steps"] + point["steps"]
                yield {"stage": "regime", "regime": name, "seed": seed["seed"], **point, "steps": steps}
    for point in (results["tuning"].get("planner") or {}).get("curve") or ():
        yield {"stage": "search", "regime": "planner", "seed": None, **point}


def _cutoffs(results: Record, name: str) -> list[float]:
    """A user's regime that changes the tax stores all of that section."""
    tax = results["study"].get("regimes", {}).get(name, {}).get("env", {}).get("tax")
    if isinstance(tax, Mapping):
        return TaxSettings.model_construct(**tax).bracket_cutoffs().tolist()
    return results["cutoffs"] or []


def _tax_schedules(results: Record, summary: Record) -> Iterator[Row]:
    for name, regime in summary["regimes"].items():
        cutoffs = _cutoffs(results, name)
        fits = len(cutoffs) == len(regime["tax_rates"])
        for place, rate in enumerate(regime["tax_rates"]):
            yield {
                "regime": name,
                "bracket": place + 1,
                "from_income": cutoffs[place] if fits else None,
                **rate,
            }


def _searches(results: Record) -> Iterator[Row]:
    for name, (search, setting) in _SEARCHES.items():
        chosen = results["regimes"].get(name, {}).get("choice", {}).get(setting)
        for trial in sorted(results["tuning"].get(search) or (), key=lambda trial: trial[setting]):
            row = {"regime": name, "setting": setting, "value": trial[setting]}
            yield (
                row
                | {"chosen": trial[setting] == chosen}
                | {k: trial["outcome"].get(k) for k in _measures(results)}
            )


def _elasticities(summary: Record) -> Iterator[Row]:
    found = summary["elasticities"]
    if has_elasticities(summary):
        yield {"kind": "estimated", **_wide("elasticity", found["estimated"])}
        yield {"kind": "tuned", "elasticity": found["tuned"]}
        yield {"kind": "measured", "elasticity": found["measured"], "standard_error": found["error"]}
        yield {"kind": "rebate_adjusted", "elasticity": found["rebate_adjusted"]}


def _frontier(results: Record) -> Iterator[Row]:
    """A schedule is efficient if no other gives at least as much of both, and more of one."""
    points = results["tuning"].get("frontier") or ()
    points = [point for point in points if None not in (point["equality"], point["productivity"])]
    places = [(point["equality"], point["productivity"]) for point in points]
    for point, (x, y) in zip(points, places, strict=True):
        efficient = not any(a >= x and b >= y and (a, b) != (x, y) for a, b in places)
        row = {"kind": point["kind"], "equality": x, "productivity": y, "efficient": efficient}
        yield row | {f"rate_{bracket}": rate for bracket, rate in enumerate(point["rates"], start=1)}


def _by_skill(results: Record) -> Iterator[Row]:
    untaxed = [
        seed["regimes"].get(UNTAXED, {}).get("outcome", {}).get("by_rank", {}) for seed in results["seeds"]
    ]
    for name in results["regimes"]:
        seeds = list(map(_by_rank, (run["outcome"] for run in runs(results, name)), untaxed))
        for key in dict.fromkeys(key for seed in seeds for key in seed):
            for rank, value in enumerate(estimates(seed.get(key) for seed in seeds), start=1):
                if value["n"]:
                    yield {"regime": name, "skill_rank": rank, "measure": key, **value}


def _less(first: list[float | None] | None, second: list[float | None] | None) -> list[float | None]:
    pairs = zip(first or (), second or (), strict=False)
    return [None if a is None or b is None else a - b for a, b in pairs]


def _by_rank(outcome: Record, untaxed: Record) -> Row:
    """Return an outcome by skill rank, with the two signs of income shifting. Both arguments share a seed."""
    own, key = outcome.get("by_rank", {}), "income_autocorrelation"
    booked = outcome.get("accounts", {}).get("tax", {}).get("income_tax")
    income_tax = _less([0.0] * len(booked), booked) if booked else own.get("tax")
    return {
        **own,
        **_budget.totals(outcome),
        "tax_saved": _less(own.get("tax_if_smooth"), income_tax),
        "autocorrelation_less_untaxed": _less(own.get(key), untaxed.get(key)),
    }


def _period_income(results: Record) -> Iterator[Row]:
    for name in results["regimes"]:
        seeds = [incomes for incomes in outcomes(results, name, "period_income") if incomes]
        for rank, incomes in enumerate(zip(*seeds, strict=False), start=1):
            for period, value in enumerate(estimates(incomes), start=1):
                yield {"regime": name, "skill_rank": rank, "period": period, **value}
