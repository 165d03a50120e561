"""A policy's score on a task: 0 at the task's floor, and 1 at its reference."""

import os
from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

import econ_envs
from econ_baselines._benchmark.conditions import (
    Condition,
    Figures,
    Maker,
    Team,
    batch_for,
    made,
    play,
    unseen,
)
from econ_baselines.recipes.registry import policy_from_factory
from econ_baselines.recipes.resolve import is_factory
from econ_baselines.runs.loading import load_policy
from econ_baselines.study.estimates import estimate
from econ_envs import Task
from econ_envs.core.arguments import whole_number
from econ_envs.core.economy import PLANNER
from econ_envs.core.policy import as_policy

EPISODES, SEED = 64, 2**32  # Training cannot have this seed.
RETRAINED = "retrained workers"


class Yardsticks(NamedTuple):
    """The mean of the task's metric under each baseline and each reference, in one condition."""

    baselines: dict[str, float]
    references: dict[str, float]

    @property
    def floor(self) -> float:
        return max(self.baselines.values())

    @property
    def reference(self) -> float:
        return max(self.references.values())

    def scores(self, values: np.ndarray) -> np.ndarray:
        """NaN where the reference is no better than the floor."""
        return (values - self.floor) / (max(0, self.reference - self.floor) or np.nan)


def score(
    policy: Any, task: str | Task, *, episodes: int = EPISODES, seed: int = SEED, quick: bool = False
) -> dict[str, Any]:
    """Evaluate a policy on a benchmark task. The same arguments give the same result.

    Args:
        policy: Any `Policy`, a run, `pretrained:NAME` or `module:factory`. It plays the task's learning
            roles, and one for which it returns no action does nothing.
        task: A name from `econ_envs.tasks_available()`, or a `Task`.
        episodes: Episodes in each condition. Keep the default for figures that others will compare.
        seed: The seed of those episodes. Keep the default likewise.
        quick: Leave out generalisation, retraining and exploitability. It then needs no torch.

    Returns:
        A dict that is ready for JSON. `score` is 0 at the `floor`, which is the better of doing nothing and
        acting at random, and 1 at the `reference`. It is not clipped. `score_low` and `score_high` are its
        95% interval over episodes. `return` and `welfare` are raw means, and `metric` names the scored one.
        `generalization` has these figures for each unseen condition, and `generalization_score` their mean.
        `retrained` has them once the workers have retrained against the planner, or is None if none learns.
        `exploitability` is a lower bound, or None where utility is near zero. `total_gain` is its numerator.

    Raises:
        ValueError: The task is unknown, or the policy was trained with other observations or actions.
    """
    chosen = task if isinstance(task, Task) else econ_envs.task(task)
    whole_number("episodes", episodes, 2, 2**14)
    whole_number("seed", seed, 0)
    maker = _maker(policy, chosen)
    judge = partial(_judge, chosen, maker, episodes=episodes, seed=seed)
    result = {"task": chosen.name, "metric": chosen.metric, "episodes": episodes, "seed": seed, **judge(None)}
    if quick:
        return result
    from econ_baselines._benchmark.responses import exploit

    generalization = {name: judge(name) for name in unseen(chosen)}
    scores = [each["score"] for each in generalization.values() if each["score"] is not None]
    return result | {
        "generalization_score": float(np.mean(scores)) if scores else None,
        "generalization": generalization,
        "retrained": judge(RETRAINED) if PLANNER in chosen.roles else None,
        **exploit(chosen, maker, episodes, seed),
    }


def evaluated(task: Task, maker: Maker, condition: str | None, episodes: int, seed: int) -> Figures:
    """Each episode's figures in the condition of that name, or for None in the task as it is trained on."""
    if condition == RETRAINED:
        from econ_baselines._benchmark.responses import after_retraining

        return after_retraining(task, maker, episodes, seed)
    partners, settings = unseen(task)[condition] if condition else Condition()
    batch = batch_for(task, episodes, **settings)
    return play(task, batch, Team(task, batch, maker(batch), partners), seed)


@lru_cache(maxsize=256)
def yardsticks(task: Task, condition: str | None, episodes: int, seed: int) -> Yardsticks:
    """They play the same episodes as the policy."""

    def mean(maker: Maker) -> float:
        return float(evaluated(task, maker, condition, episodes, seed)[task.metric].mean())

    return Yardsticks(
        {"doing nothing": mean(lambda _: None), "random": mean(lambda _: "random")},
        {name: mean(partial(made, player)) for name, player in task._references.items()},
    )


def _judge(task: Task, maker: Maker, condition: str | None, episodes: int, seed: int) -> dict[str, Any]:
    figures = evaluated(task, maker, condition, episodes, seed)
    marks = yardsticks(task, condition, episodes, seed)
    scores = marks.scores(figures[task.metric])
    found = estimate(scores[np.isfinite(scores)].tolist())
    return {
        "score": found["mean"],
        "score_low": found["low"],
        "score_high": found["high"],
        **{name: float(values.mean()) for name, values in figures.items()},
        "floor": marks.floor,
        "reference": marks.reference,
    }


def _maker(policy: Any, task: Task) -> Maker:
    if isinstance(policy, str) and is_factory(policy) and not os.path.exists(policy):
        return partial(policy_from_factory, policy)
    policy = as_policy(load_policy(policy) if isinstance(policy, str | os.PathLike) else policy)
    if (scenario := getattr(getattr(policy, "recipe", None), "scenario", task.scenario)) != task.scenario:
        raise ValueError(f"the policy was trained in {scenario}, but {task.name} is in {task.scenario}")
    if not set(getattr(policy, "roles", task.roles)) & set(task.roles):
        raise ValueError(f"the policy plays none of the roles of {task.name}: {', '.join(task.roles)}")
    return lambda _: policy
