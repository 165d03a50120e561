"""The learners that a suite compares, and one run: a learner on a task with a seed."""

import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import econ_envs
from econ_baselines._benchmark.scoring import EPISODES, SEED, evaluated, scale_of, score
from econ_baselines.learner import Learner
from econ_baselines.recipes.recipe import Recipe
from econ_baselines.recipes.registry import LEARNERS
from econ_baselines.recipes.request import load_recipe
from econ_baselines.runs.checkpoint import Checkpoint, Progress
from econ_baselines.study.jobs import Product
from econ_envs.core.settings import read_mapping, unknown

VARIANTS = {
    "recurrent": {"learner": "ppo", "recurrent": True},
    "unshared": {"learner": "ppo", "share_policy": False},
}
BASELINES = ("ppo", "mappo", *VARIANTS, "sb3")
CURVE_POINTS = 5  # after the one at step 0
_SET_BY_THE_SUITE = (
    "task",
    "seed",
    "evaluations",
    "evaluation_worlds",
    "evaluation_seed",
    "checkpoint_seconds",
)
_AGAINST_THE_PROTOCOL = ("init_from", "term_cond_avg_score")


def read_learner(source: str) -> tuple[str, dict[str, Any]]:
    """The label and the recipe of a built-in name, or of a recipe file, whose name is its label."""
    if source in LEARNERS or source in VARIANTS:
        return source, VARIANTS.get(source, {"learner": source})
    path = Path(source).expanduser()
    if not path.suffix and not path.exists():
        raise ValueError(unknown("learner", source, [*LEARNERS, *VARIANTS]))
    if "," in path.stem or path.stem.startswith("."):
        raise ValueError(f"{path}: a learner is named after its file, so with no comma and no dot in front")
    return path.stem, read_mapping(path)


def recipe_for(values: Mapping[str, Any], settings: Mapping[str, Any], task: str) -> Recipe:
    for key in sorted(settings.keys() & _SET_BY_THE_SUITE):
        raise ValueError(
            f"{key} has no effect: a suite takes --task and --seeds, and evaluates by its protocol"
        )
    recipe = load_recipe(values, settings={"task": task, **settings})
    for key in _AGAINST_THE_PROTOCOL:
        if getattr(recipe, key) is not None:
            raise ValueError(
                f"{key} is not for a suite, whose runs start untrained and use their whole budget"
            )
    return recipe


def run(recipe: Any, quick: bool) -> Product:
    """Train, with evaluations on the way that choose nothing. The last policy is the one that is scored."""
    learner, curve = recipe.make_learner(), []
    with tempfile.TemporaryDirectory() as folder, learner.running(Path(folder)):
        for point in range(CURVE_POINTS + 1):
            while learner.steps * CURVE_POINTS < point * learner.total_steps:
                learner.collect()
                learner.update()
            curve.append({"step_count": recipe.total_steps * point // CURVE_POINTS, **_episodes(learner)})
    weights = {name: array for name, array in learner.state().items() if not _is_for_training(name)}
    saved = Checkpoint(recipe.model_dump(mode="json"), Progress(steps=learner.steps), weights)
    result = score(recipe.make_policy(weights), recipe.task, quick=quick)
    return Product({"result": result, "curve": curve}, saved.encode())


def _episodes(learner: Learner) -> dict[str, list[float]]:
    task, policy = econ_envs.task(learner.recipe.task), learner.recipe.make_policy(learner.state())
    metrics = evaluated(task, lambda _: policy, None, EPISODES, SEED)
    metrics["score"] = scale_of(task, None, EPISODES, SEED).scores(metrics[task.metric])
    return {name: values.tolist() for name, values in metrics.items()}


def _is_for_training(name: str) -> bool:
    return name.startswith("worlds/") or any(f"/{part}/" in name for part in ("adam", "buffer"))
