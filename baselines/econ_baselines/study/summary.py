"""A study's statistics: intervals, paired differences, exploitability, convergence and the ranking."""

from collections.abc import Mapping, Sequence
from itertools import permutations, zip_longest
from typing import Any

from econ_baselines.study import _budget
from econ_baselines.study.estimates import Estimate, difference, estimate, estimates, mean, sign

FORMAT_VERSION = 1
MEASURES = {
    "productivity": "productivity",
    "equality": "equality",
    "product": "equality \N{MULTIPLICATION SIGN} productivity",
    "inverse_income_utility": "inverse-income-weighted utility",
    "mean_utility": "mean utility",
    "welfare": "welfare",
}
# For a study with no `exploitability_limit`: the most that deviating may gain, as shares of mean utility.
MEAN_GAIN_LIMIT = 0.10  # on average over skill ranks
RANK_GAIN_LIMIT = 0.25  # in any one rank

Record = Mapping[str, Any]


def summarize(results: Record) -> dict[str, Any]:
    """Compute a study's statistics, as `econ compare --json` prints them.

    Args:
        results: What `compare` or `results_so_far` returns.

    Returns:
        A dict, ready for JSON. `regimes[name]` has a regime's `rank`, `budget`, `exploitability` and an
        `Estimate` of each measure, and its `adapted` says whether it passed the best-response check.
        `differences[a][b][measure]` is regime a less regime b, paired by seed. Its `spread` is the larger of
        the two regimes' spreads.
    """
    regimes, objective = {name: _regime(results, name) for name in results["regimes"]}, results["objective"]
    differences: dict[str, Any] = {name: {} for name in regimes}
    for a, b in permutations(regimes, 2):
        differences[a][b] = {key: _difference(results, regimes, a, b, key) for key in _measures(results)}
    ranked = [
        name
        for name, one in regimes.items()
        if one["adapted"] and one["budget"]["balanced"] and one[objective]["mean"] is not None
    ]
    for name in ranked:
        if _limit(results):
            ahead = [sign(differences[other][name][objective]) > 0 for other in ranked if other != name]
        else:
            ahead = [regimes[other][objective]["mean"] > regimes[name][objective]["mean"] for other in ranked]
        regimes[name]["rank"] = 1 + sum(ahead)
    return {
        "format_version": FORMAT_VERSION,
        "scenario": results["study"]["scenario"],
        "seeds": [seed["seed"] for seed in results["seeds"]],
        "n_workers": results["n_workers"],
        "objective": objective,
        "measures": _measures(results),
        "required_revenue": results.get("required_revenue"),
        "unfinished": results.get("unfinished"),
        "exploitability_limit": _limit(results),
        "n_tuning_seeds": results["study"].get("n_tuning_seeds", 1),
        "starts": {
            start: mean(each["outcome"].get("productivity") for each in own)
            for start, own in _starts(results).items()
        },
        "cutoffs": results["cutoffs"],
        "regimes": regimes,
        "differences": differences,
        "elasticities": _elasticities(results),
        "seconds": results["seconds"],
    }


def has_elasticities(summary: Record) -> bool:
    found = summary["elasticities"]
    return any(value is not None for value in (found["estimated"]["mean"], found["tuned"], found["measured"]))


def runs(results: Record, name: str) -> list[Record]:
    """Return a regime's run under each seed. One that has not finished has no results."""
    unfinished: Record = {"steps": None, "curve": [], "outcome": {}, "best_response": None}
    return [seed["regimes"].get(name, unfinished) for seed in results["seeds"]]


def outcomes(results: Record, name: str, key: str) -> list[Any]:
    """Return one metric of a regime under each seed."""
    return [run["outcome"].get(key) for run in runs(results, name)]


def _measures(results: Record) -> dict[str, str]:
    """Return the title of each metric of an outcome, including the user's own."""
    return MEASURES | {
        f"metric_{name}": name.replace("_", " ") for name in results["study"].get("metrics", ())
    }


def _limit(results: Record) -> float | None:
    return results["study"].get("exploitability_limit")


def _starts(results: Record) -> dict[str, list[Record]]:
    """The starts that work too much and too little, each under the seeds that have them."""
    found = [seed["starts"] for seed in results["seeds"] if seed.get("starts")]
    return {start: [each[start] for each in found] for start in (found[0] if found else ())}


def _difference(results: Record, regimes: Record, a: str, b: str, key: str) -> dict[str, Any]:
    spreads = [
        regimes[name]["spread"][key] for name in (a, b) if regimes[name]["spread"].get(key) is not None
    ]
    found = difference(outcomes(results, a, key), outcomes(results, b, key))
    return {**found, "spread": max(spreads)} if spreads else {**found}


def _convergence(results: Record, name: str) -> dict[str, Any]:
    """The spread of a measure is how far apart the two starts end, on average over their seeds."""
    ends = {
        start: [each["regimes"][name]["outcome"] for each in own] for start, own in _starts(results).items()
    }
    gaps = {
        key: [(a.get(key), b.get(key)) for a, b in zip(*ends.values(), strict=True)]
        for key in _measures(results)
        if ends
    }
    return {
        "drift": estimate(run.get("drift") for run in runs(results, name)),
        "ends": {start: mean(each.get("productivity") for each in own) for start, own in ends.items()},
        "spread": {key: mean(abs(a - b) for a, b in own if None not in (a, b)) for key, own in gaps.items()},
    }


def _regime(results: Record, name: str) -> dict[str, Any]:
    regime, own = results["regimes"][name], runs(results, name)
    measures = {key: estimate(outcomes(results, name, key)) for key in _measures(results)}
    check = _best_response([run["best_response"] or {} for run in own], measures["mean_utility"]["mean"])
    shares = [(run["best_response"] or {}).get("exploitability") for run in own]
    adapted = check.pop("adapted")
    if limit := _limit(results):
        adapted = None if (share := mean(shares)) is None else share <= limit
    steps = {
        "base": round(mean(seed["base"]["steps"] for seed in results["seeds"]) or 0),
        "own": round(mean(run["steps"] for run in own) or 0),
        "tuning": regime["tuning_steps"] or 0,
    }
    return {
        "title": regime["title"],
        "choice": regime["choice"],
        "rank": None,
        "adapted": adapted,
        "n_seeds": sum(name in seed["regimes"] for seed in results["seeds"]),
        "budget": _budget.summarize(results, name, [run["outcome"] for run in own]),
        "exploitability": {**estimate(shares), "worst": max(filter(None, shares), default=mean(shares))},
        **_convergence(results, name),
        **measures,
        "tax_rates": estimates(outcomes(results, name, "tax_rates")),
        "best_response": check,
        "steps": {**steps, "total": sum(steps.values())},
    }


def _best_response(checks: Sequence[Record], utility: float | None) -> dict[str, Any]:
    """Gains by skill rank. `adapted` is the first release's verdict, or None where there are no results.

    Its check chose no deviation, so a rank's gain is the larger of two. Seeds are averaged before that is
    taken, or noise alone would look like a gain.
    """
    by_rank = {key: estimates(check.get(key) for check in checks) for key in ("utility", "trained", "idle")}
    measured = [each["mean"] for each in estimates(check.get("gain") for check in checks)]
    gains = measured or [_gain(*pair) for pair in zip_longest(by_rank["trained"], by_rank["idle"])]
    mean_gain, largest = mean(gains), max((gain for gain in gains if gain is not None), default=None)
    size, adapted = abs(utility or 0), None
    if mean_gain is not None and largest is not None and utility is not None:
        adapted = mean_gain <= MEAN_GAIN_LIMIT * size and largest <= RANK_GAIN_LIMIT * size
    return {
        **by_rank,
        "gain": gains,
        "mean_gain": mean_gain,
        "mean_share": mean_gain / size if size and mean_gain is not None else None,
        "largest_share": largest / size if size and largest is not None else None,
        "steps": mean(check.get("steps") for check in checks),
        "adapted": adapted,
    }


def _gain(*deviations: Estimate | None) -> float | None:
    found = [value["mean"] for value in deviations if value and value["mean"] is not None]
    return max(0.0, *found) if found else None


def _elasticities(results: Record) -> dict[str, Any]:
    """Saez's own estimate, the value that the search chose, and the response to retraining at flat rates."""
    regimes, measured = results["regimes"], results["tuning"].get("elasticity") or {}
    return {
        "estimated": estimate(outcomes(results, "saez", "estimated_elasticity") if "saez" in regimes else ()),
        "tuned": regimes.get("saez_tuned", {}).get("choice", {}).get("elasticity"),
        **{key: measured.get(key) for key in ("measured", "error", "rebate_adjusted")},
    }
