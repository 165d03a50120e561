"""What do tax rates and welfare come to when planners compete, share one objective, or face no migration?

    python examples/tax_competition.py [--out FOLDER] [--seeds N]

Workers first learn under random rates. Each seed then trains new planners beside them, in each regime.
An interrupted run resumes where it stopped.
"""

import argparse
from pathlib import Path
from typing import Any

import numpy as np

from econ_baselines import load_policy, train
from econ_baselines.study.estimates import Estimate, difference, estimate
from econ_envs import make_batch

REGIMES: dict[str, dict[str, Any]] = {
    "competing": {},
    "shared": {"objective": "shared"},
    "no_moving": {"moving_cost": None},
}
COMMON = {"scenario": "tax_competition_v0", "evaluations": 1, "evaluation_worlds": 2, "long_horizon": None}
WORKERS = {"total_steps": 3_000_000, "partners": {"planner": "random"}}
TOGETHER = {
    "total_steps": 1_500_000,
    "labor_ramp": [0, 0],
    "n_steps": 50,
    "discount_factor": 0.998,
    "gae_lambda": 0.95,
    "lr": 0.002,
    "beta_entropy": 0.02,
    "final_entropy_share": 0.5,
}
FIGURES = ("productivity", "equality", "welfare", "mean_utility", "moves")


def trained(out: Path, settings: dict) -> Path:
    if not train("ppo", out, settings=COMMON | settings, resume=out.exists()).ended_by:
        raise SystemExit("Interrupted: run it again to carry on.")
    return out


def outcome(run: Path, seed: int) -> dict[str, float]:
    """Means over episodes that no training has seen. Rates are those of the average worker on tax days."""
    policy = load_policy(run, "last")
    policy.seed(seed)
    batch = make_batch(policy.recipe.scenario, 256, seed=2**33 + seed, **policy.recipe.env)
    observations, rates = batch.reset(), []
    for step in range(1, batch.max_cycles + 1):
        observations, _, _ = batch.step(policy.act(observations))
        if step % policy.recipe.env["tax"]["period"] == 0 or batch.done.all():
            rates.append(
                {name: each for name, each in batch.metrics().items() if name.startswith("tax_rate_")}
            )
    metrics = batch.metrics()
    return {
        **{name: np.mean([day[name] for day in rates]) for name in rates[0]},
        "tax_over_output": metrics["tax_collected"].sum() / max(1, metrics["productivity"].sum()),
        **{name: metrics[name].mean() for name in FIGURES},
    }


def shown(found: Estimate) -> str:
    mean, high = found["mean"] or 0, found["high"]
    digits = 3 if abs(mean) < 1 else 1
    return f"{mean:.{digits}f}" + ("" if high is None else f" ± {high - mean:.{digits}f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/tax_competition_regimes"))
    parser.add_argument("--seeds", type=int, default=2, help="More narrow the intervals.")
    options = parser.parse_args()

    start = TOGETHER | {"init_from": str(trained(options.out / "workers", WORKERS))}
    results: dict[str, list[dict[str, float]]] = {regime: [] for regime in REGIMES}
    for seed in range(options.seeds):
        for regime, env in REGIMES.items():
            own = {f"env.{name}": value for name, value in env.items()} | {"seed": 1 + seed}
            results[regime].append(outcome(trained(options.out / f"{regime}-{seed}", start | own), seed))

    first, *others = REGIMES
    print("Means with 95% intervals over seeds. Differences are paired by seed.")
    print("figure", *REGIMES, *(f"{regime} less {first}" for regime in others), sep=" | ")
    for name in results[first][0]:
        values = {regime: [each[name] for each in results[regime]] for regime in REGIMES}
        found = [*map(estimate, values.values()), *(difference(values[r], values[first]) for r in others)]
        print(name, *map(shown, found), sep=" | ")
