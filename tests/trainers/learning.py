"""The check that an example's trainer learns the one-step economy."""

import runpy
from pathlib import Path

import econ_envs
from econ_baselines import score
from econ_baselines.evaluation import evaluate
from econ_envs.one_step_economy_v0 import Solver

EXAMPLES = Path(__file__).parents[2] / "examples"
TASK = econ_envs.task("one_step_workers_v0")


def regret_of(policy):
    return evaluate(policy, 1, 0, scenario=TASK.scenario, **TASK.settings)["regret"]


def assert_it_learns(example, **arguments):
    """It must beat any one choice of hours for all workers, and so must have learned what a wage means."""
    train = runpy.run_path(str(EXAMPLES / example))["train"]
    solver = Solver(**TASK.settings)
    same_hours = solver.regret(None, [[hours] * len(solver.wages) for hours in range(101)]).mean(axis=1).min()
    untrained, trained = train(steps=0, **arguments), train(**arguments)
    assert regret_of(trained) < 0.75 * same_hours < regret_of(untrained)
    before, after = (score(policy, TASK.name, quick=True)["score"] for policy in (untrained, trained))
    assert before < 0.85 < after <= 1
