"""The settings of `econ train es_planner`."""

from typing import Literal, Self

from pydantic import Field, model_validator

from econ_baselines.es.evaluators import MAX_PROCESSES
from econ_baselines.es.store import MAX_TO_KEEP
from econ_baselines.es.strategy import StrategySettings
from econ_baselines.optimizer import Schedule
from econ_baselines.recipes.recipe import Recipe
from econ_envs.core.settings import Reasons

SCENARIO = "one_step_economy_v0"


class ESPlannerRecipe(StrategySettings, Recipe):
    """The settings of `econ train es_planner`, which evolves a tax schedule against exact best responses.

    The learned rates stay between `tax.rate_min` and `tax.rate_max`. Each update logs the metrics of
    `Strategy.update`, and the model store is the run's folder `learner`. It takes no `partners` or
    `curriculum`.
    """

    learner: str = "es_planner"
    scenario: str = SCENARIO
    """Always the one-step economy, whose workers' best responses are known."""
    device: Literal["cpu"] = "cpu"
    """Evaluators run on the CPU."""
    n_worlds: int = Field(default=1, ge=1, le=1)
    """An evaluator plays one world at a time."""
    total_steps: int = Field(default=20_000, ge=1)
    """The environment steps to train for. A sample is an episode of two steps, unless it is dropped."""
    evaluation_worlds: int = Field(default=1, ge=1)
    """Episodes in one evaluation. They are all alike."""
    evaluators: int = Field(default=2, ge=0, le=MAX_PROCESSES)
    """Local processes, unless there is a cluster. With 0, the learner's own process evaluates."""
    batch_size: int = Field(default=8, ge=1, le=2**16)
    """Results for one update. Each is a mirrored pair of samples."""
    max_to_keep: int = Field(default=40, ge=1, le=MAX_TO_KEEP)
    """Versions in the model store. A result from an older one is dropped."""
    num_episodes_between_training: int | None = Field(default=None, ge=1, le=2**17)
    """The fewest episodes for one update, if that is more than `batch_size` pairs."""
    sigma: float = Field(default=0.2, gt=0, le=1)
    """The standard deviation of the noise on each rate, at the start."""
    lr: float = Field(default=0.015, gt=0, le=1)
    """The learning rate at the start."""
    schedule: Schedule = "linear"
    """How `sigma` and `lr` fall together over the run."""
    final_share: float = Field(default=0.03, gt=0, le=1)
    """The share of `sigma` and `lr` that is left at the end, unless the schedule is constant."""

    @model_validator(mode="after")
    def _has_a_schedule_to_find(self) -> Self:
        if self.scenario != SCENARIO:
            raise ValueError(
                f"es_planner needs workers whose best responses are known, so its scenario is {SCENARIO},"
                f" not {self.scenario}. For other objectives, see econ_baselines.es.evolve"
            )
        tax = self.settings_of(self.scenario, self.env).model_dump()["tax"]
        if not tax or tax["model"] != "planner":
            raise ValueError("es_planner chooses the rates, so it needs tax=planner")
        return self

    def without_effect(self) -> Reasons:
        if self.schedule == "constant":
            yield "final_share", "the schedule is constant"
