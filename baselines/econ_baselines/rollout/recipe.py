"""The settings of every learner that plays an economy's episodes. This module imports without torch."""

from collections.abc import Mapping
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

import econ_envs
from econ_baselines.recipes.recipe import Recipe, Share
from econ_baselines.recipes.resolve import differences
from econ_baselines.rollout.curriculum import Points, ramp, value_at
from econ_envs import Batch, make_batch
from econ_envs.core.settings import Reasons, unknown


def _in_order(items: tuple[Any, ...]) -> tuple[Any, ...]:
    shares = [item[0] if isinstance(item, tuple) else item for item in items]
    if shares != sorted(shares):
        raise ValueError(f"it should start before it ends, and should not fall, unlike {shares}")
    return items


Ramp = Annotated[tuple[Share, Share], AfterValidator(_in_order)]
_Points = Annotated[tuple[tuple[Share, float | None], ...], Field(min_length=1), AfterValidator(_in_order)]
_SHAPING = "extra_components"  # A task leaves them free, to shape the rewards of training.


def _fixed_by(name: str) -> dict[str, Any]:
    task = econ_envs.task(name)
    batch = task.make_batch()
    partners = {role: "task" for role in batch.roles if role not in task.roles}
    return {"scenario": task.scenario, "env": batch.settings.model_dump(mode="json"), "partners": partners}


class RolloutRecipe(Recipe):
    """The base class of recipes whose learner collects rollouts in an economy, such as a `BatchLearner`."""

    labor_ramp: Ramp = (0.05, 0.4)
    """The shares of the run at which labour stops being free, and at which it reaches its full cost."""
    curriculum: dict[str, _Points] = Field(default_factory=dict)
    """A schedule for any parameter that `Batch.set` takes as one number.

    Each is a list of pairs of a share of the run and a value, joined by straight lines. None is the
    scenario's own value. Evaluation ignores the curriculum.
    """
    partners: dict[str, str] = Field(default_factory=dict)
    """The fixed policy of each role that does not learn.

    It is `idle`, `random`, a run, `pretrained:NAME` or `module:factory`. A run's checkpoint is copied into
    the new run.
    """
    task: str | None = None
    """A benchmark task. It fixes the scenario, its settings and the partners, and sets `total_steps`."""

    @model_validator(mode="after")
    def _check_task(self) -> Self:
        for key, fixed in _fixed_by(self.task).items() if self.task is not None else ():
            changed = differences({key: fixed}, {key: getattr(self, key)})
            for name in sorted(changed.keys() - {f"env.{_SHAPING}"}):
                raise ValueError(f"the task {self.task} fixes {name} at {changed[name][0]!r:.60}")
        return self

    @classmethod
    def _expanded(cls, layer: Mapping[str, Any]) -> Mapping[str, Any]:
        if (name := layer.get("task")) is None:
            return layer
        fixed = _fixed_by(name)
        if layer.get("scenario", fixed["scenario"]) != fixed["scenario"]:
            raise ValueError(f"the task {name} fixes scenario at {fixed['scenario']!r}")
        env = {f"env.{key}": value for key, value in fixed.pop("env").items() if key != _SHAPING}
        return {**fixed, **env, "total_steps": econ_envs.task(name).budget, **layer}

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        if "labor_weight" in self.curriculum:
            yield "labor_ramp", "the curriculum has labor_weight"
        elif "labor_weight" not in self.example().parameters:
            yield "labor_ramp", f"the scenario {self.scenario} has no labor_weight"

    def example(self) -> Batch:
        """Return a batch of one world of the recipe's economy.

        Raises:
            ValueError: If the curriculum or the partners do not fit the economy.
        """
        batch = make_batch(self.scenario, **self.env)
        for name, points in self.curriculum.items():
            for _, value in points:
                make_batch(batch.settings).set(None, **{name: value})
        for role in self.partners.keys() - set(batch.roles):
            raise ValueError(f"partners: {unknown('role', role, batch.roles)}")
        if not self.learning_roles(batch):
            raise ValueError("partners: they play every role, so nobody is left to learn")
        return batch

    def learning_roles(self, batch: Batch) -> list[str]:
        """Return the batch's roles that have no partner."""
        return [role for role in batch.roles if role not in self.partners]

    def whole_curriculum(self) -> dict[str, Points]:
        """Return `curriculum`, together with the schedules that the recipe's ramps stand for."""
        return {"labor_weight": ramp(*self.labor_ramp), **self.curriculum}

    def labor_weight(self, progress: float) -> float | None:
        return value_at(self.whole_curriculum()["labor_weight"], progress)

    def lr_share(self, progress: float) -> float:
        return min(1, 2 * (1 - progress))
