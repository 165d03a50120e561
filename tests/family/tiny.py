"""Runs of each recipe that take a fraction of a second."""

from econ_baselines import load_recipe
from econ_envs.one_step_economy_v0 import Solver
from training import quiz
from training.small import advance

ONE_STEP = {"scenario": "one_step_economy_v0"}
TEN_WORKERS = {"n_workers": 10, "welfare": "equality_times_productivity"}
QUIZ = {"scenario": quiz.NAME, "n_worlds": 4, "n_steps": 5, "total_steps": 240, "batch_size": 16}
SMALL = {"hidden": [16], "evaluation_worlds": 2, "evaluations": 2}
TINY = {
    "two_level": SMALL | QUIZ | {"precision": "float32"},
    "dqn_dropout": SMALL | QUIZ | {"buffer_size": 150, "target_update_interval": 7, "keep_steps": 200},
    "sac_planner": SMALL
    | {"n_workers": 4, "tax.cutoffs": [0, 50], "n_worlds": 8, "total_steps": 96, "buffer_size": 20}
    | {"num_epochs": 4, "batch_size": 16},
}


def learner_of(name, **settings):
    return load_recipe(name, settings=TINY[name] | settings).make_learner()


def trained(name, **settings):
    """A learner at the end of the shipped recipe, with these changes alone."""
    learner = load_recipe(name, settings=settings).make_learner()
    advance(learner)
    return learner


def best_flat_gap(settings):
    solver = Solver(**settings)
    return solver.gap_closed(solver.best_flat_tax().rates)
