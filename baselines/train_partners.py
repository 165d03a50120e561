"""Trains the benchmark's shipped partners: `python baselines/train_partners.py [TASK ...]`.

They are part of their tasks, so a released task's partners are never replaced.
"""

import sys
from pathlib import Path

import econ_envs
from econ_baselines import load_recipe
from econ_baselines._benchmark.conditions import trained_partners
from econ_baselines.runs.checkpoint import Checkpoint, Progress
from econ_baselines.study.training import training_env

SEED, BUDGETS = 1_000_000, 4

for task in map(econ_envs.task, sys.argv[1:] or econ_envs.tasks_available()):
    env = training_env(task.make_batch().settings.model_dump(mode="json"), accrual=True)
    values = {"scenario": task.scenario, "env": env, "seed": SEED, "total_steps": BUDGETS * task.budget}
    recipe = load_recipe({"learner": "ppo", "long_horizon": None, **values})
    learner = recipe.make_learner()
    while learner.steps < learner.total_steps:
        learner.collect()
        learner.update()
    weights = {name: array for name, array in learner.state().items() if "/weights/" in name}
    saved = Checkpoint(recipe.model_dump(mode="json"), Progress(steps=learner.steps), weights)
    Path(trained_partners(task)).write_bytes(saved.encode())
    print(task.name, learner.evaluate()["rewards"])
