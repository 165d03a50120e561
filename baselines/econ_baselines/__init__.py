"""Training, evaluation and the `econ` command. Importing it needs none of the extras."""

from typing import TYPE_CHECKING

from econ_baselines._moved import lazily
from econ_baselines.learner import Learner
from econ_baselines.recipes import load_recipe, recipes_available
from econ_baselines.recipes.recipe import Recipe
from econ_baselines.runs.s3 import S3Options

if TYPE_CHECKING:
    from econ_baselines.runs.loading import load_policy
    from econ_baselines.runs.training import train
    from econ_baselines.sb3.chain import make_vec_env
    from econ_baselines.study.running import compare

__all__ = [
    "Learner",
    "Recipe",
    "S3Options",
    "compare",
    "load_policy",
    "load_recipe",
    "make_vec_env",
    "recipes_available",
    "train",
]

__getattr__ = lazily(
    compare="study.running:compare",
    load_policy="runs.loading:load_policy",
    make_vec_env="sb3.chain:make_vec_env",
    train="runs.training:train",
)
