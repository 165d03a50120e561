"""Made-up results of a study, of the shape that `econ compare` stores. No figure here was measured."""

import numpy as np

CUTOFFS = [0, 9.7, 39.475, 84.2, 160.725, 204.1, 510.3]
FEDERAL = [0.1, 0.12, 0.22, 0.24, 0.32, 0.35, 0.37]
PLANNED = [0.0, 0.05, 0.6, 0.7, 0.45, 0.2, 0.1]
BUILT_IN = {
    "free_market": ("Free market", [0.0] * 7, {}),
    "us_federal": ("US federal", FEDERAL, {}),
    "saez": ("Saez", [0.85, 0.8, 0.75, 0.7, 0.7, 0.6, 0.6], {}),
    "saez_tuned": ("Saez, tuned", [0.6, 0.5, 0.4, 0.35, 0.3, 0.2, 0.2], {"elasticity": 2}),
    "flat": ("Best flat tax", [0.3] * 7, {"rate": 0.3}),
    "planner": ("Learned planner", PLANNED, {"rates": PLANNED}),
}


def made_up_results(seeds=3, added=(), taxed=True):
    """Under `saez` the most skilled worker would gain much by idling."""
    luck = np.random.default_rng(0)
    regimes = {name: about for name, about in BUILT_IN.items() if taxed or name in ("free_market", "planner")}
    regimes |= {name: (name, [0.02 * (place + 1)] * 7, {}) for place, name in enumerate(added)}
    return {
        "format_version": 1,
        "study": {
            "scenario": "gather_trade_build_v0",
            "env": {"tax": {"rebate": True}},
            "seeds": list(range(seeds)),
        },
        "cutoffs": CUTOFFS if taxed else None,
        "n_workers": 4,
        "objective": "product",
        "regimes": {
            name: {
                "title": title,
                "tuning_steps": 5_000_000 * bool(choice),
                "choice": choice if taxed else {},
            }
            for name, (title, _, choice) in regimes.items()
        },
        "seeds": [
            {
                "seed": seed,
                "base": {"steps": 4_000_000, "curve": _curve(luck, 4_000_000, 0)},
                "regimes": {name: _run(luck, name, about[1], taxed) for name, about in regimes.items()},
            }
            for seed in range(seeds)
        ],
        "tuning": _tuning(luck) if taxed else {},
        "seconds": 5400.0,
    }


def with_convergence(results, spread=10.0):
    """As today's studies are: every regime but `saez` passes, and all have that spread in every measure."""
    results["study"] |= {"exploitability_limit": 0.03, "max_stages": 3, "n_tuning_seeds": 3}
    for seed in results["seeds"]:
        for name, run in seed["regimes"].items():
            gain = 20.0 if name == "saez" else 1.0
            run["best_response"] |= {"gain": [0.0, 0.0, 1.0, gain], "exploitability": (1 + gain) / 200}
            run["drift"] = 0.01 * (seed["seed"] - 1)
    first = results["seeds"][0]

    def start(productivity, gap):
        ends = {
            name: {"outcome": {key: run["outcome"][key] + gap for key in ("productivity", "product")}}
            for name, run in first["regimes"].items()
        }
        return {"outcome": {"productivity": productivity}, "regimes": ends}

    first["starts"] = {"overworking": start(3700, spread), "underworking": start(1700, 0)}
    return results


def _run(luck, name, rates, taxed):
    outcome = _outcome(luck, rates, taxed)
    if name == "saez":
        outcome["estimated_elasticity"] = luck.normal(0.1, 0.02)
    check = {
        "utility": outcome["by_rank"]["utility"],
        "trained": luck.normal(2, 1, 4).tolist(),
        "idle": [-20.0, -15.0, -30.0, 60.0 if name == "saez" else -40.0],
        "trained_error": [1.0] * 4,
        "idle_error": [1.0] * 4,
        "steps": 500_000,
    }
    curve = _curve(luck, 2_000_000, np.mean(rates), start=1)
    return {"steps": 2_000_000, "curve": curve, "outcome": outcome, "best_response": check}


def _aggregates(luck, rate):
    return {
        "productivity": 3000 * (1 - rate) ** 0.5 + luck.normal(0, 40),
        "equality": 0.4 + 0.55 * rate + luck.normal(0, 0.006),
        "mean_utility": 70 + luck.normal(0, 2),
    }


def _curve(luck, steps, rate, start=0):
    return [
        {"steps": steps * point // 10}
        | {key: value * max(start, 1 - 0.6**point) for key, value in _aggregates(luck, rate).items()}
        for point in range(1, 11)
    ]


def _outcome(luck, rates, taxed=True):
    rate = float(np.mean(rates))
    figures = _aggregates(luck, rate)
    income = figures["productivity"] * np.array([0.08, 0.1, 0.17, 0.65])
    tax = rate * income
    by_rank = {
        "utility": np.array([47, 46, 78, 122]) + 60 * rate * np.array([1, 1, 0, -2]) + luck.normal(0, 2, 4),
        "wealth": income - tax + tax.mean(),
        "labor": luck.normal([60, 65, 80, 300], 3),
        "income": income,
        "houses": luck.normal([1, 4, 25, 117 * (1 - rate)], 0.3),
        "gathered": luck.normal([110, 100, 60, 20], 3),
        "bought": luck.normal([2, 3, 10, 200], 0.5),
        "sold": luck.normal([105, 95, 13, 2], 0.5),
        "income_autocorrelation": luck.normal(-0.1, 0.05, 4),
    }
    if taxed:
        by_rank |= {"tax": tax, "transfers": np.full(4, tax.mean()), "tax_if_smooth": 1.02 * tax}
    product = figures["productivity"] * figures["equality"]
    return figures | {
        "product": product,
        "welfare": product / 4,
        "inverse_income_utility": 55 + 40 * rate + luck.normal(0, 2),
        "tax_rates": list(rates) if taxed else [],
        "estimated_elasticity": None,
        "by_rank": {key: values.tolist() for key, values in by_rank.items()},
        "period_income": (income[:, None] * luck.normal(0.1, 0.01, (4, 10))).tolist() if taxed else [],
    }


def _tuning(luck):
    schedules = [("flat", [rate / 20] * 7) for rate in range(20)]
    schedules += [("mixed", luck.uniform(0, luck.uniform(0.2, 1), 7).tolist()) for _ in range(80)]
    return {
        "flat": [
            {"rate": rate, "outcome": _outcome(luck, [rate] * 7)} for rate in (0.0, 0.15, 0.3, 0.45, 0.6)
        ],
        "saez": [{"elasticity": e, "outcome": _outcome(luck, [1 / (1 + e)] * 7)} for e in (0.5, 1, 2, 4)],
        "planner": {"curve": _curve(luck, 5_000_000, 0.3), "rates": PLANNED},
        "elasticity": {"measured": 0.5, "error": 0.04, "rebate_adjusted": 0.77},
        "frontier": [
            {"kind": kind, "rates": rates}
            | {key: _aggregates(luck, np.mean(rates))[key] for key in ("productivity", "equality")}
            for kind, rates in schedules
        ],
    }
