"""One stage of training, from scratch or from trained workers."""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from econ_baselines._moved import lazily
from econ_baselines.learner import nest
from econ_baselines.networks.weights import arrays
from econ_baselines.ppo.learner import PPOLearner
from econ_baselines.ppo.policy import PPOPolicy
from econ_baselines.ppo.recipe import PPORecipe
from econ_baselines.ppo.transfer import forget_unseen
from econ_baselines.rollout.curriculum import Points, tax_ramp
from econ_baselines.rollout.saez_memory import saez_memory
from econ_baselines.runs.checkpoint import Checkpoint, Progress
from econ_baselines.study.schedules import Schedules
from econ_envs.core.economy import PLANNER

ACCRUAL = "econ_envs.components:TaxAccrual"
CURVE_POINTS = 20
TAX_RAMP = 0.15
"""The share of a stage over which the tax cap rises."""
_FIRST_RATES = 0.15  # of a planner network, as a share of their range. The paper's planner starts low too.


@dataclass(frozen=True)
class Trained:
    policy: PPOPolicy
    checkpoint: Checkpoint
    curve: list[dict[str, float]]


def train(
    recipe: PPORecipe,
    parent: PPOPolicy | None = None,
    *,
    accrual: bool = False,
    idle_planner: bool = False,
    schedules: Schedules | None = None,
    labor_weight: float | None = None,
    carry_on: bool = False,
) -> Trained:
    """To `carry_on` is to continue the parent's own regime: with its planner, and no rising tax cap."""
    example = recipe.example()
    if idle_planner and PLANNER in example.roles:
        recipe = recipe.model_copy(update={"partners": {PLANNER: "idle"}})
    curriculum: dict[str, Points] = {} if labor_weight is None else {"labor_weight": [(0, labor_weight)]}
    if "tax_cap" in example.parameters and not (schedules or carry_on):
        curriculum["tax_cap"] = tax_ramp(0, TAX_RAMP)
    stage = PPOLearner(
        recipe.model_copy(update={"env": training_env(recipe.env, accrual), "curriculum": curriculum})
    )
    if PLANNER in stage.trainers and recipe.planner.ordered_actions:
        stage.trainers[PLANNER].model.policy.action_net._start_at(_FIRST_RATES)
    if parent:
        stage.inherit(parent, stage.roles if carry_on else set(stage.roles) - {PLANNER})
    if schedules:
        stage.collector.before_reset = partial(_deal, schedules, stage)
        stage.collector.reset()
    curve = _run(stage)
    for trainer in [] if parent else stage.trainers.values():
        forget_unseen(trainer.model.policy)
    state = arrays(
        nest({f"roles/{name}/weights": trainer.weights() for name, trainer in stage.trainers.items()})
    )
    state |= saez_memory(stage.batch)
    progress = Progress(steps=stage.steps, episodes=stage.episodes)
    return Trained(
        PPOPolicy(recipe, state), Checkpoint(recipe.model_dump(mode="json"), progress, state), curve
    )


def training_env(env: dict[str, Any], accrual: bool) -> dict[str, Any]:
    """Saez's memory is pooled, as a single world would spend the stage filling it."""
    if not (tax := env.get("tax")) or not isinstance(tax, dict) or "saez" not in tax:
        return env
    extras = dict.fromkeys([*env["extra_components"], *[ACCRUAL] * accrual])
    pooled = {"saez": tax["saez"] | {"pooled": True}} if tax["model"] == "saez" else {}
    return env | {"tax": tax | pooled, "extra_components": list(extras)}


def _run(stage: PPOLearner) -> list[dict[str, float]]:
    """Train to the end. Returns the mean results of the episodes that ended in each stretch."""
    curve = []
    ended: dict[str, list[float]] = defaultdict(list)
    while not stage.finished:
        before = stage.steps * CURVE_POINTS // stage.total_steps
        stage.collect()
        for name in "productivity", "equality", "mean_utility":
            ended[name] += stage.results.get(name, [])
        stage.update()
        if stage.steps * CURVE_POINTS // stage.total_steps > before and ended["mean_utility"]:
            means = {name: float(np.mean(values or np.nan)) for name, values in ended.items()}
            curve.append({"steps": stage.steps} | means)
            ended.clear()
    return curve


def _deal(schedules: Schedules, stage: PPOLearner, worlds: np.ndarray) -> Any:
    """Report how the schedules of these worlds did, and give them new ones."""
    if (finished := worlds[stage.batch.done[worlds]]).size:
        schedules.settle(finished, stage.batch.metrics()["welfare"][finished], stage.progress)
    return schedules.deal(stage.batch, worlds)


__getattr__ = lazily(cut_short="_released:cut_short")
