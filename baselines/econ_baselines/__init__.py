"""Training, evaluation and the `econ` command. Names are imported on first use, so that help is quick."""

from typing import TYPE_CHECKING

from econ_baselines._moved import lazily

if TYPE_CHECKING:
    from econ_baselines._benchmark.scoring import score
    from econ_baselines._benchmark.suite import suite
    from econ_baselines.exploit import exploitability
    from econ_baselines.learner import Learner
    from econ_baselines.recipes import load_recipe, recipes_available
    from econ_baselines.recipes.recipe import Recipe
    from econ_baselines.runs.loading import load_policy
    from econ_baselines.runs.s3 import S3Options
    from econ_baselines.runs.training import train
    from econ_baselines.sb3.chain import make_vec_env
    from econ_baselines.study.running import compare
    from econ_baselines.study.stored import write_panel

__all__ = [
    "Learner",
    "Recipe",
    "S3Options",
    "compare",
    "exploitability",
    "load_policy",
    "load_recipe",
    "make_vec_env",
    "recipes_available",
    "score",
    "suite",
    "train",
    "write_panel",
]

__getattr__ = lazily(
    **{module: module for module in ("evaluation", "learner", "recipes", "runs")},
    Learner="learner:Learner",
    Recipe="recipes.recipe:Recipe",
    S3Options="runs.s3:S3Options",
    load_recipe="recipes:load_recipe",
    recipes_available="recipes:recipes_available",
    compare="study.running:compare",
    exploitability="exploit:exploitability",
    load_policy="runs.loading:load_policy",
    make_vec_env="sb3.chain:make_vec_env",
    score="_benchmark.scoring:score",
    suite="_benchmark.suite:suite",
    train="runs.training:train",
    write_panel="study.stored:write_panel",
)
