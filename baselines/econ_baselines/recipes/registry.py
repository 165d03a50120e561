"""The built-in algorithms. Names pair each recipe with its learner and its policy, so it imports neither."""

import importlib
from functools import cache
from inspect import signature
from pathlib import Path
from types import ModuleType
from typing import Any, Literal

from econ_envs import Batch
from econ_envs.core.policy import Policy, as_policy
from econ_envs.core.settings import read_mapping

_CLASSIC = "classic.learner:make_learner", "classic.trained:make_policy"
_ALGORITHMS = {
    "ppo": ("ppo.recipe:PPORecipe", "ppo.learner:PPOLearner", "ppo.policy:PPOPolicy"),
    "mappo": ("ppo.recipe:MAPPORecipe", "ppo.learner:PPOLearner", "ppo.policy:PPOPolicy"),
    "two_level": (
        "ppo.recipe:TwoLevelRecipe",
        "ppo.two_level:TwoLevelLearner",
        "ppo.policy:TwoLevelPolicy",
    ),
    "sb3": ("sb3.settings:SB3Recipe", "sb3.reference:SB3Learner", "sb3.reference:SB3Policy"),
    "dqn_dropout": ("dqn.recipe:DQNRecipe", "dqn.learner:DQNLearner", "dqn.learner:GreedyPolicy"),
    "sac_planner": ("sac.recipe:SACRecipe", "sac.learner:SACLearner", "sac.learner:SACPolicy"),
    "es_planner": ("es.recipe:ESPlannerRecipe", "es.learner:PlannerLearner", "es.learner:make_policy"),
    "sarsa": ("classic.recipe:SarsaRecipe", *_CLASSIC),
    "q_lambda": ("classic.recipe:QLambdaRecipe", *_CLASSIC),
    "reinforce": ("classic.recipe:ReinforceRecipe", *_CLASSIC),
}
LEARNERS = {name: f"econ_baselines.{recipe}" for name, (recipe, _, _) in _ALGORITHMS.items()}


def built_in_name(kind: type) -> str | None:
    """The name of the built-in recipe that a class is, or extends."""
    names = {path: name for name, path in LEARNERS.items()}
    return next(
        filter(None, (names.get(f"{base.__module__}:{base.__name__}") for base in kind.__mro__)), None
    )


def paired_with(kind: type, part: Literal["learner", "policy"]) -> Any:
    """What makes a recipe's learner, or its policy. Only that is imported, as a policy may need no torch."""
    if (name := built_in_name(kind)) is None:
        raise TypeError(f"{kind.__name__} needs the methods make_learner and make_policy")
    _, learner, policy = _ALGORITHMS[name]
    return imported(f"econ_baselines.{learner if part == 'learner' else policy}")


@cache
def recipe_file(name: str) -> dict[str, Any]:
    return read_mapping(Path(__file__).with_name(f"{name}.yaml"))


def policy_from_factory(source: str, batch: Batch) -> Policy:
    """What `module:factory` returns. A factory that needs an argument is given the batch to be played."""
    factory = imported(source)
    if not callable(factory):
        raise TypeError(f"{source} should be a function or a class that makes a policy, not {factory!r:.60}")
    needs = [
        p
        for p in signature(factory).parameters.values()
        if p.default is p.empty and p.kind < p.VAR_POSITIONAL
    ]
    return as_policy(factory(batch) if needs else factory())


def imported(path: str) -> Any:
    """The object that `package.module:name` names."""
    module, _, name = path.rpartition(":")
    if (found := getattr(import_module(module), name, None)) is None:
        raise ValueError(f"the module {module!r} has no {name!r}")
    return found


def import_module(name: str) -> ModuleType:
    try:
        return importlib.import_module(name)
    except ModuleNotFoundError as error:
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        raise ValueError(f"there is no module {name!r} on Python's path") from None
