"""A suite's runs as interquartile means with bootstrap intervals, and as marl-eval's JSON."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from scipy import stats

import econ_envs
from econ_baselines.study.estimates import Estimate, estimate

RESAMPLES = 2000
ENVIRONMENT = "econ_envs"
METRICS = ("score", "return", "welfare", "generalization_score", "retrained_score", "exploitability")
AGGREGATED = ("score", "generalization_score", "retrained_score", "exploitability")
Runs = Mapping[tuple[str, str, int], Mapping[str, Any]]
"""The results of each finished run, by learner, task and seed."""


def interquartile_mean(by_task: Sequence[Sequence[float]]) -> Estimate:
    """Of all runs, with the 95% interval of a bootstrap that resamples the seeds within each task.

    That is the protocol of Agarwal et al. (2021). The interval needs two seeds of every task.
    """
    samples = [np.array(values, float) for values in by_task if len(values)]
    if not samples:
        return Estimate(mean=None, low=None, high=None, n=0)

    def statistic(*parts: np.ndarray, axis: int = -1) -> Any:
        return stats.trim_mean(np.concatenate(parts, axis=axis), 0.25, axis=axis)

    low = high = None
    if min(map(len, samples)) > 1:
        options = {"n_resamples": RESAMPLES, "method": "percentile", "random_state": np.random.default_rng(0)}
        low, high = map(float, stats.bootstrap(samples, statistic, **options).confidence_interval)
    return Estimate(mean=float(statistic(*samples)), low=low, high=high, n=sum(map(len, samples)))


def whole_seeds(plan: Mapping[str, Any], runs: Runs, learners: Sequence[str]) -> list[int]:
    """Those that these learners have finished on every task. Only they are aggregated."""
    return [
        seed
        for seed in range(plan["seeds"])
        if all((learner, task, seed) in runs for learner in learners for task in plan["tasks"])
    ]


def summarize(plan: Mapping[str, Any], runs: Runs) -> dict[str, Any]:
    return {
        **{key: plan[key] for key in ("seeds", "settings", "quick")},
        "planned_runs": plan["seeds"] * len(plan["learners"]) * len(plan["tasks"]),
        "tasks": {
            task.name: {"metric": task.metric, "budget": task.budget}
            for task in map(econ_envs.task, plan["tasks"])
        },
        "learners": {learner: _learner(plan, runs, learner) for learner in plan["learners"]},
        "runs": [
            {"learner": learner, **run["result"], "training_seed": seed, "cpu_seconds": run["seconds"]}
            for (learner, _, seed), run in runs.items()
        ],
    }


def marl_eval(plan: Mapping[str, Any], runs: Runs) -> dict[str, Any]:
    """It wants the same runs of every learner. Its absolute metrics are those of the last policy."""

    def steps(curve: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
        last = {name: values for name, values in curve[-1].items() if name != "step_count"}
        return {f"step_{number}": point for number, point in enumerate(curve, 1)} | {"absolute_metrics": last}

    seeds = whole_seeds(plan, runs, plan["learners"])
    return {
        ENVIRONMENT: {
            task: {
                learner: {f"seed_{seed}": steps(runs[learner, task, seed]["curve"]) for seed in seeds}
                for learner in plan["learners"]
            }
            for task in plan["tasks"]
        }
    }


def _learner(plan: Mapping[str, Any], runs: Runs, learner: str) -> dict[str, Any]:
    seeds = whole_seeds(plan, runs, [learner])
    whole = [[runs[learner, task, seed] for seed in seeds] for task in plan["tasks"]]
    curves = np.array([[_curve(run) for run in own] for own in whole])  # (tasks, seeds, points)
    return {
        "seeds": seeds,
        **{name: interquartile_mean([_values(own, name) for own in whole]) for name in AGGREGATED},
        "cpu_seconds": estimate(sum(run["seconds"] for run in seed) for seed in zip(*whole, strict=True)),
        "curve": [interquartile_mean(point) for point in np.moveaxis(curves, -1, 0)] if seeds else [],
        "tasks": {
            task: _task([run for key, run in runs.items() if key[:2] == (learner, task)])
            for task in plan["tasks"]
        },
    }


def _task(runs: Sequence[Mapping[str, Any]]) -> dict[str, Any]:
    return {name: estimate(_values(runs, name)) for name in METRICS} | {
        "steps": [point["step_count"] for run in runs[:1] for point in run["curve"]],
        "curves": [_curve(run) for run in runs],
    }


def _curve(run: Mapping[str, Any]) -> list[float]:
    return [float(np.mean(point["score"])) for point in run["curve"]]


def _values(runs: Sequence[Mapping[str, Any]], name: str) -> list[float]:
    """Those that are defined."""
    results = [run["result"] for run in runs]
    metrics = [each | {"retrained_score": (each.get("retrained") or {}).get("score")} for each in results]
    return [each[name] for each in metrics if each.get(name) is not None]
