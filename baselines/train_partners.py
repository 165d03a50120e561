"""Trains the benchmark's shipped partners: `python baselines/train_partners.py [TASK ...]`.

They are part of their tasks, so a released task's partners are never replaced.
"""

import sys
from pathlib import Path
from typing import Any

import econ_envs
from econ_baselines import load_recipe
from econ_baselines._benchmark.conditions import trained_partners
from econ_baselines.study.training import train

SEED, BUDGETS = 1_000_000, 4

for task in map(econ_envs.task, sys.argv[1:] or econ_envs.tasks_available()):
    values = {"scenario": task.scenario, "seed": SEED, "total_steps": BUDGETS * task.budget}
    env = task.make_batch().settings.model_dump(mode="json")
    recipe: Any = load_recipe({"learner": "ppo", "long_horizon": None, "env": env, **values})
    Path(trained_partners(task)).write_bytes(train(recipe, accrual=True).checkpoint.encode())
