"""A policy's score on a task: 0 at the task's floor, and 1 at its reference."""

from functools import lru_cache, partial
from typing import Any, NamedTuple

import numpy as np

import econ_envs
from econ_baselines._benchmark.conditions import (
    Condition,
    Factory,
    JointPolicy,
    Metrics,
    batch_for,
    made,
    play,
    unseen,
)
from econ_baselines.recipes.registry import policy_from_factory
from econ_baselines.runs.loading import _loaded
from econ_baselines.study.estimates import estimate
from econ_envs import Task
from econ_envs.core.arguments import whole_number
from econ_envs.core.economy import PLANNER
from econ_envs.core.policy import as_policy

EPISODES, SEED = 64, 2**32  # Training cannot have this seed.
LEAST_LEAD = 0.25  # of the usual one, in conditions where the reference itself does badly
RETRAINED = "retrained workers"


class Scale(NamedTuple):
    """The mean of the task's metric under each baseline and each reference, in one condition."""

    baselines: dict[str, float]
    references: dict[str, float]
    least_lead: float = 0
    """The reference counts as at least this far above the floor."""

    @property
    def floor(self) -> float:
        return max(self.baselines.values())

    @property
    def reference(self) -> float:
        return max(*self.references.values(), self.floor + self.least_lead)

    def scores(self, values: np.ndarray) -> np.ndarray:
        return (values - self.floor) / (self.reference - self.floor)


def score(
    policy: Any, task: str | Task, *, episodes: int = EPISODES, seed: int = SEED, quick: bool = False
) -> dict[str, Any]:
    """Evaluate a policy on a benchmark task. The result repeats if the policy's own random draws do.

    Args:
        policy: Any `Policy`, a run, `pretrained:NAME` or `module:factory`. It plays the task's learning
            roles, and one for which it returns no action does nothing.
        task: A name from `econ_envs.tasks_available()`, or a `Task`.
        episodes: Episodes in each condition. Keep the default for scores that others will compare.
        seed: The seed of those episodes. Keep the default likewise.
        quick: Leave out generalisation, retraining and exploitability. It then needs no torch.

    Returns:
        A dict that is ready for JSON. `score` is 0 at the `floor`, which is the better of doing nothing and
        acting at random, and 1 at the `reference`. It is not clipped. `score_low` and `score_high` are its
        95% interval over episodes. `return` and `welfare` are raw means, and `metric` names the scored one.
        `generalization` has these results for each unseen condition, and `generalization_score` their mean.
        `retrained` has them once the workers have retrained against the planner, or is None if none learns.
        `exploitability` is a lower bound, or None where utility is near zero. `total_gain` is its numerator.

    Raises:
        ValueError: The task is unknown, or the policy was trained with other observations or actions.
    """
    chosen = task if isinstance(task, Task) else econ_envs.task(task)
    whole_number("episodes", episodes, 2, 2**14)
    whole_number("seed", seed, 0)
    factory = _factory(policy, chosen)
    result_in = partial(_result, chosen, factory, episodes=episodes, seed=seed)
    result = {
        "task": chosen.name,
        "metric": chosen.metric,
        "episodes": episodes,
        "seed": seed,
        **result_in(None),
    }
    if quick:
        return result
    from econ_baselines._benchmark.responses import exploit

    generalization = {name: result_in(name) for name in unseen(chosen)}
    scores = [each["score"] for each in generalization.values()]
    return result | {
        "generalization_score": float(np.mean(scores)),
        "generalization": generalization,
        "retrained": result_in(RETRAINED) if PLANNER in chosen.roles else None,
        **exploit(chosen, factory, episodes, seed),
    }


def evaluated(task: Task, factory: Factory, condition: str | None, episodes: int, seed: int) -> Metrics:
    """Each episode's metrics in the condition of that name, or for None in the task as it is trained on."""
    if condition == RETRAINED:
        from econ_baselines._benchmark.responses import after_retraining

        return after_retraining(task, factory, episodes, seed)
    partners, settings = unseen(task)[condition] if condition else Condition()
    batch = batch_for(task, episodes, **settings)
    return play(task, batch, JointPolicy(task, batch, factory(batch), partners), seed)


@lru_cache(maxsize=256)
def scale_of(task: Task, condition: str | None, episodes: int, seed: int) -> Scale:
    """Measure the baselines and the references, on the episodes that the policy plays."""

    def mean(factory: Factory) -> float:
        return float(evaluated(task, factory, condition, episodes, seed)[task.metric].mean())

    usual = scale_of(task, None, episodes, seed) if condition else None
    return Scale(
        {"doing nothing": mean(lambda _: None), "random": mean(lambda _: "random")},
        {name: mean(partial(made, player)) for name, player in task._references.items()},
        LEAST_LEAD * (usual.reference - usual.floor) if usual else 0,
    )


def _result(task: Task, factory: Factory, condition: str | None, episodes: int, seed: int) -> dict[str, Any]:
    metrics = evaluated(task, factory, condition, episodes, seed)
    scale = scale_of(task, condition, episodes, seed)
    if scale.reference <= scale.floor:
        raise ValueError(f"{episodes} episodes are too few to tell the reference from the floor")
    found = estimate(scale.scores(metrics[task.metric]).tolist())
    return {
        "score": found["mean"],
        "score_low": found["low"],
        "score_high": found["high"],
        **{name: float(values.mean()) for name, values in metrics.items()},
        "floor": scale.floor,
        "reference": scale.reference,
    }


def _factory(policy: Any, task: Task) -> Factory:
    if isinstance(policy := _loaded(policy), str):
        return partial(policy_from_factory, policy)
    policy = as_policy(policy)
    if (scenario := getattr(getattr(policy, "recipe", None), "scenario", task.scenario)) != task.scenario:
        raise ValueError(f"the policy was trained in {scenario}, but {task.name} is in {task.scenario}")
    if not set(getattr(policy, "roles", task.roles)) & set(task.roles):
        raise ValueError(f"the policy plays none of the roles of {task.name}: {', '.join(task.roles)}")
    return lambda _: policy
