"""What each kind of job does. `plan.py` says which there are."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from econ_baselines.ppo.policy import PPOPolicy
from econ_baselines.ppo.recipe import PPORecipe
from econ_baselines.recipes.resolve import resolve_stored
from econ_baselines.runs.checkpoint import Checkpoint
from econ_baselines.study import defaults
from econ_baselines.study.best_response import _exploitability, best_response
from econ_baselines.study.jobs import Product
from econ_baselines.study.outcome import _evaluation_episode, outcome
from econ_baselines.study.regimes import Choice, _elasticity_of, best_choice, env_of
from econ_baselines.study.schedules import EvolvingSchedules, RandomSchedules, random_schedules
from econ_baselines.study.settings import STAGES, Study
from econ_baselines.study.training import Trained, train
from econ_envs import scenario_settings
from econ_envs.components import TaxSettings
from econ_envs.core.policy import episode
from econ_envs.recording import Panel

FRONTIER_FLAT, FRONTIER_MIXED = 21, 75
_LEAST_ELASTICITY = 0.1  # of saez_standard, as noise may give a slope of 0 or less


def base(study: Study, seed: int) -> Product:
    recipe = _recipe(study, "training", seed, study.base_steps, env_of(study, "free_market", {}))
    return _product(train(recipe, idle_planner=True))


def regime(
    study: Study, seed: int, name: str, choice: Choice | None, start: Product, *trials: Product
) -> Product:
    """One stage, with no check. Without a `choice`, it takes the best of the `trials`."""
    choice = _chosen(study, name, choice, trials)
    trained = _stage(study, seed, name, choice, _policy(start))
    return _product(trained, choice=choice, outcome=outcome(trained.policy, study.metrics))


def check(study: Study, seed: int, adapted: Product) -> Product:
    """The first release's check, for a study with no `exploitability_limit`."""
    policy = _policy(adapted)
    recipe = _recipe(study, "checking", seed, study.check_steps, policy.recipe.env)
    return Product(best_response(policy, recipe))


def _checked_regime(
    study: Study, seed: int, name: str, choice: Choice | None, start: Product, *trials: Product
) -> Product:
    """As `regime`, but it trains on until it passes the check or has had `max_stages`."""
    choice, policy, steps = _chosen(study, name, choice, trials), _policy(start), 0
    curve, checks = list[dict[str, float]](), []
    for stage in range(study.max_stages):
        trained = _stage(study, seed, name, choice, policy, stage)
        curve += [point | {"steps": steps + point["steps"]} for point in trained.curve]
        policy, steps = trained.policy, steps + trained.checkpoint.progress.steps
        check_seed = _seed(seed, "checking", stage)
        found = _exploitability(
            policy, study.checking, study.check_steps, study.evaluation_worlds, check_seed
        )
        checks.append(found["exploitability"])
        if found["exploitability"] <= (study.exploitability_limit or 0):
            break
    results = {
        "choice": choice,
        "outcome": outcome(policy, study.metrics),
        "best_response": found,
        "checks": checks,
    }
    return _product(trained, **results, steps=steps, curve=curve, drift=_drift(trained.curve))


def _start(study: Study, seed: int, labor_weight: float, untaxed: Product) -> Product:
    """Train workers who work too much or too little, by giving labour the wrong cost."""
    steps = -(-study.regime_steps // 2)
    recipe = _recipe(study, "adapting", seed, steps, env_of(study, "free_market", {}), study.max_stages)
    trained = train(recipe, _policy(untaxed), idle_planner=True, labor_weight=labor_weight)
    return _product(trained, outcome=outcome(trained.policy))


def _scaled_schedule(study: Study, seed: int, scale: float, start: Product, *evolved: Product) -> Product:
    """A trial of the planner's search: a multiple of the mean of the schedules that its seeds evolved."""
    tax, rates = _tax(study), np.mean([each.figures["choice"]["rates"] for each in evolved], axis=0)
    rates = (scale * rates).round(2).clip(tax.rate_min, tax.rate_max)
    return regime(study, seed, "planner", {"rates": rates.tolist(), "scale": scale}, start)


def frontier(study: Study, start: Product) -> Product:
    """Train workers under random schedules, then evaluate many schedules on the same random draws."""
    tax, env = _tax(study), env_of(study, "free_market", {})
    recipe = _recipe(study, "adapting", study.tuning_seed, study.frontier_steps, env)
    trained = train(
        recipe, _policy(start), accrual=study.tax_accrual, schedules=RandomSchedules(tax, recipe.seed)
    )
    flat = np.outer(
        np.linspace(tax.rate_min, tax.rate_max, FRONTIER_FLAT), np.ones(len(tax.bracket_cutoffs()))
    )
    rates = np.vstack(
        [flat, random_schedules(tax, FRONTIER_MIXED, np.random.default_rng(recipe.evaluation_seed))]
    )
    metrics = _play_schedules(trained.policy, rates, repeats=max(1, study.evaluation_worlds // 32))
    points = [
        {"kind": "mixed" if np.ptp(schedule) else "flat", "rates": schedule.tolist()}
        | {name: metrics[name][k] for name in ("productivity", "equality", "welfare") if name in metrics}
        for k, schedule in enumerate(rates)
    ]
    return _product(trained, points=points)


def evolve(study: Study, conditioned: Product) -> Product:
    """The planner starts from the mean of the frontier's best tenth, and its workers adapt as it moves."""
    points = sorted(conditioned.figures["points"], key=lambda point: -point["welfare"])
    first = np.mean([point["rates"] for point in points[: len(points) // 10]], axis=0)
    recipe = _recipe(
        study, "adapting", study.tuning_seed, study.search_steps, env_of(study, "free_market", {})
    )
    schedules = EvolvingSchedules(_tax(study), first, recipe.seed)
    trained = train(recipe, _policy(conditioned), accrual=study.tax_accrual, schedules=schedules)
    return _product(trained, choice={"rates": schedules.strategy.parameters.round(2).tolist()})


def _evaluate(study: Study, trained: Product) -> Product:
    return Product({"outcome": outcome(_policy(trained), study.metrics)})


def _panel(trained: Product) -> dict[str, np.ndarray]:
    batch, steps = _evaluation_episode(_policy(trained))
    next(steps)
    panel = Panel(batch)
    for _ in steps:
        panel.capture()
    return panel.columns()


def _chosen(study: Study, name: str, choice: Choice | None, trials: Sequence[Product]) -> Choice:
    results = [trial.figures for trial in trials]
    if name == "saez_standard" and results:
        measured = _elasticity_of(results, 0).get("measured", 0)
        return {"elasticity": round(max(_LEAST_ELASTICITY, float(measured)), 2)}
    return best_choice(study, results) if choice is None else choice


def _stage(study: Study, seed: int, name: str, choice: Choice, parent: PPOPolicy, number: int = 0) -> Trained:
    env = parent.recipe.env if number else env_of(study, name, choice)  # A parent's has Saez's memory.
    recipe = _recipe(study, "adapting", seed, study.regime_steps, env, number)
    if "lr" in choice:
        recipe = recipe.model_copy(update={"planner": recipe.planner.model_copy(update={"lr": choice["lr"]})})
    return train(
        recipe,
        parent,
        accrual=study.tax_accrual,
        idle_planner=name == "free_market",
        carry_on=number > 0,
    )


def _drift(curve: Sequence[Mapping[str, float]]) -> float | None:
    """How much productivity changed from a stage's middle third to its last, as a share."""
    if len(curve) < 3:
        return None
    _, before, after = map(np.mean, np.array_split([point["productivity"] for point in curve], 3))
    return float(after / before - 1) if before else None


def _recipe(
    study: Study, stage: str, seed: int, steps: int, env: Mapping[str, Any], number: int = 0
) -> PPORecipe:
    """A seed's regimes share random draws. Training's seeds are under 2**32, and evaluation's over."""
    values: Any = {"scenario": study.scenario, "env": dict(env), "total_steps": steps}
    for name in STAGES[: STAGES.index(stage) + 1]:
        values |= getattr(study, name)
    values |= {"evaluation_worlds": study.evaluation_worlds, "evaluation_seed": 2**33 + 2 * seed}
    return PPORecipe(**values, seed=_seed(seed, stage, number))


def _seed(seed: int, stage: str, number: int) -> int:
    return np.random.SeedSequence([seed, STAGES.index(stage), number]).generate_state(1).item()


def _policy(product: Product) -> PPOPolicy:
    saved = Checkpoint.decode(product.policy or b"", "a job's policy")
    return resolve_stored(saved.recipe).make_policy(saved.state)


def _product(trained: Trained, **results: Any) -> Product:
    progress = {"steps": trained.checkpoint.progress.steps, "curve": trained.curve}
    return Product(progress | results, trained.checkpoint.encode())


def _tax(study: Study) -> TaxSettings:
    tax = defaults.income_tax(scenario_settings(study.scenario, **study.env))
    assert tax is not None
    return tax


def _play_schedules(policy: PPOPolicy, rates: np.ndarray, repeats: int) -> dict[str, np.ndarray]:
    """The mean of each metric under each schedule."""
    batch = policy.make_batch(len(rates) * repeats)
    batch.set(tax_rates=rates.repeat(repeats, axis=0))
    policy.seed(policy.recipe.evaluation_seed)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "the policy was trained")
        for _ in episode(batch, policy, policy.recipe.evaluation_seed, np.arange(batch.n_worlds) % repeats):
            pass
    return {name: values.reshape(-1, repeats).mean(axis=1) for name, values in batch.metrics().items()}
