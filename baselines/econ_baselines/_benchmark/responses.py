"""The parts of a score that need learning: best responses to a policy, and to its planner."""

from dataclasses import replace
from typing import Any

from econ_baselines._benchmark.conditions import (
    Factory,
    JointPolicy,
    Metrics,
    batch_for,
    made,
    measured_roles,
    out_of_training,
    play,
    trained_partners,
)
from econ_baselines.exploit._exploitability import _one_thread, search
from econ_baselines.exploit._heuristics import is_short
from econ_baselines.ppo.learner import PPOLearner
from econ_baselines.study.training import training_env
from econ_envs import Task
from econ_envs.core.economy import PLANNER
from econ_envs.core.policy import PolicyByRole

WORLDS = 64
SEARCH_SHARE, RETRAINING_SHARE = 0.1, 0.25  # of the task's budget


def exploit(task: Task, factory: Factory, episodes: int, seed: int) -> dict[str, Any]:
    """Return exploitability. The search clones the policy and ignores its weights, to treat all alike."""
    batch = batch_for(task, WORLDS)
    others = {
        name: JointPolicy(task, batch, made(player, batch)) for name, player in task._references.items()
    }
    joint, steps = JointPolicy(task, batch, factory(batch)), int(SEARCH_SHARE * task.budget)
    with out_of_training():
        found = search(batch, joint, seed, steps, max(2, episodes // 4), measured_roles(task), others)
    return {key: found[key] for key in ("exploitability", "total_gain")}


def after_retraining(task: Task, factory: Factory, episodes: int, seed: int) -> Metrics:
    """The episodes of the policy's planner, once the trained partners have gone on learning against it.

    They keep the hyperparameters that are stored with them, so that retuning a recipe changes no score.
    """
    batch, planning = batch_for(task, episodes), replace(task, roles=(PLANNER,), _partners=None)
    parent = made(trained_partners(task), batch)
    changes = {
        "partners": {PLANNER: "idle"},
        "n_worlds": min(WORLDS, parent.recipe.n_worlds),
        "total_steps": int(RETRAINING_SHARE * task.budget),
        "labor_ramp": (0, 0),
        "env": training_env(parent.recipe.env, accrual=not is_short(batch)),
        "seed": seed % 2**32,
    }
    recipe = parent.recipe.model_copy(update=changes)
    with _one_thread(), out_of_training():
        learner = PPOLearner(recipe)
        learner.inherit(parent, learner.roles)
        planner = JointPolicy(planning, learner.batch, factory(learner.batch))
        learner.collector.partners = PolicyByRole(learner.batch, {PLANNER: planner})
        planner.reset()
        while not learner.finished:
            learner.collect()
            learner.update()
    workers = recipe.make_policy(learner.state())
    return play(planning, batch, JointPolicy(planning, batch, factory(batch), lambda _: workers), seed)
