"""One stage of training: from nothing, or onward from trained workers."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import numpy as np

from econ_baselines._saez_memory import saez_memory
from econ_baselines.runs.checkpoint import Checkpoint, Progress
from econ_baselines.sb3.budget import useful_groups
from econ_baselines.sb3.learner import PPOLearner
from econ_baselines.sb3.policy import Policy
from econ_baselines.sb3.recipe import PLANNER, PPORecipe
from econ_baselines.sb3.state import nest
from econ_baselines.study.schedules import Schedules
from econ_baselines.study.weights import forget_unseen, inherit, make_idle
from econ_envs import Batch

ACCRUAL = "econ_envs.components:TaxAccrual"
CURVE_POINTS = 20
TAX_RAMP = 0.15
"""The share of a stage over which the tax cap rises. A sudden tax can end trade for good."""


@dataclass(frozen=True)
class Trained:
    policy: Policy
    checkpoint: Checkpoint
    curve: list[dict[str, float]]


def train(
    recipe: PPORecipe,
    parent: Policy | None = None,
    *,
    accrual: bool = False,
    idle_planner: bool = False,
    schedules: Schedules | None = None,
) -> Trained:
    stage = _Stage(recipe.model_copy(update={"env": training_env(recipe.env, accrual)}), schedules)
    networks = {role: team.model.policy for role, team in stage.teams.items()}
    if parent:
        home = parent.make_batch()
        for role in networks.keys() & set(parent.roles) - {PLANNER}:
            inherit(networks[role], stage.batch, parent.sb3_model(role).policy, home, role)
    if idle_planner and PLANNER in stage.teams:
        del stage.teams[PLANNER]
        make_idle(networks[PLANNER])
    curve = stage.run()
    for network in [] if parent else networks.values():
        forget_unseen(network)
    state = nest({f"roles/{role}/weights": network.weights() for role, network in networks.items()})
    state |= saez_memory(stage.batch)
    progress = Progress(steps=stage.steps, episodes=stage.episodes)
    return Trained(Policy(recipe, state), Checkpoint(recipe.model_dump(mode="json"), progress, state), curve)


def training_env(env: dict[str, Any], accrual: bool) -> dict[str, Any]:
    """Saez's memory is pooled, as a single world would spend the stage filling it."""
    if not (tax := env.get("tax")) or not isinstance(tax, dict) or "saez" not in tax:
        return env
    extras = dict.fromkeys([*env["extra_components"], *[ACCRUAL] * accrual])
    pooled = {"saez": tax["saez"] | {"pooled": True}} if tax["model"] == "saez" else {}
    return env | {"tax": tax | pooled, "extra_components": list(extras)}


def cut_short(batch: Batch, step: int, round_steps: int) -> np.ndarray:
    """The worlds whose first episode ends early, so that pairs of worlds are spread over an episode.

    Even the shortest stage needs this. Workers whose last updates all see an episode's end forget its start.
    """
    groups = useful_groups(batch.n_worlds, round_steps, batch.max_cycles)
    group, rest = divmod(step, max(1, batch.max_cycles // groups))
    return (np.arange(batch.n_worlds) // 2 % groups == group) & (group > 0 and rest == 0)


class _Stage(PPOLearner):
    def __init__(self, recipe: PPORecipe, schedules: Schedules | None) -> None:
        self.schedules = schedules
        super().__init__(recipe)

    def run(self) -> list[dict[str, float]]:
        """Train to the end. Returns the mean results of the episodes that ended in each stretch."""
        curve = []
        ended: dict[str, list[float]] = defaultdict(list)
        while not self._finished:
            before = self.steps * CURVE_POINTS // self.total_steps
            if "tax_cap" in self.batch.parameters and not self.schedules:
                cap = self.steps / self.total_steps / TAX_RAMP
                self.batch.set(tax_cap=cap if cap < 1 else None)
            self.collect()
            for name in "productivity", "equality", "mean_utility":
                ended[name] += self._results.get(name, [])
            self.update()
            if self.steps * CURVE_POINTS // self.total_steps > before and ended["mean_utility"]:
                means = {name: float(np.mean(values or np.nan)) for name, values in ended.items()}
                curve.append({"steps": self.steps} | means)
                ended.clear()
        return curve

    def _stagger(self) -> None:
        """`_step` does it, without the idle steps that a short stage cannot spare."""
        self.observations = self._restart(np.ones(self.batch.n_worlds, bool))

    def _step(self) -> None:
        super()._step()
        early = cut_short(self.batch, self.steps // self.batch.n_worlds, self.budget.round_steps)
        if early.any():
            for role, team in self.teams.items():
                team.reward(np.zeros(self.batch.active[role].shape), early)
            self.observations = self._restart(early)

    def _restart(self, worlds: np.ndarray) -> Any:
        if not self.schedules:
            return super()._restart(worlds)
        if (finished := np.flatnonzero(worlds & self.batch.done)).size:
            self.schedules.settle(finished, self.batch.metrics()["welfare"][finished], self._progress)
        chosen = np.flatnonzero(worlds)
        return self.batch.reset(worlds=chosen, streams=self.schedules.deal(self.batch, chosen))
