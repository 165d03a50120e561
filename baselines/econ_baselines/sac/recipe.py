"""The settings of `econ train sac_planner`. This module imports without torch."""

from typing import Literal

from pydantic import Field, field_validator

from econ_baselines.recipes.recipe import Recipe, Width
from econ_envs.core.settings import Reasons

ONE_STEP = "one_step_economy_v0"


class SACRecipe(Recipe):
    """The settings of `econ train sac_planner`: SAC sets tax rates against exact best responses.

    It takes no `partners` or `curriculum`. The trained policy's `rates` are the centre of the actor's
    distribution, and its `sb3_model()` is the SAC model.
    """

    learner: str = "sac_planner"
    scenario: str = ONE_STEP
    """Always the one-step economy, whose workers' best responses are known."""
    device: Literal["cpu"] = "cpu"
    """The planner's view of the economy runs on the CPU alone."""
    n_worlds: int = Field(default=32, ge=1, le=2**16)
    """Schedules tried between updates."""
    total_steps: int = Field(default=4800, ge=1)
    """Schedules to try. Each is one step, and one episode."""
    num_episodes_between_training: int | None = Field(default=None, ge=1, le=2**16)
    """Schedules tried between updates. It replaces `n_worlds`."""
    evaluation_worlds: int = Field(default=1, ge=1)
    """Episodes in one evaluation. They are all alike."""

    hidden: tuple[Width, ...] = Field(default=(64, 64), min_length=1, max_length=8)
    """The widths of the layers of the actor, and of each of the two critics."""
    buffer_size: int = Field(default=1000, ge=1, le=10**6)
    """The latest schedules that are kept for replay, and saved in checkpoints."""
    learning_starts: int = Field(default=256, ge=0)
    """Schedules to try before the first update, up to a quarter of the run."""
    batch_size: int = Field(default=128, ge=2, le=2**16)
    """Samples in one gradient step."""
    num_epochs: int = Field(default=48, ge=1, le=1000)
    """How often a schedule is replayed, on average."""
    lr: float = Field(default=2e-3, gt=0, le=1)
    """Adam's learning rate. It falls to zero over the second half of the run."""
    sac_alpha: float = Field(default=0.1, ge=0)
    """The entropy coefficient. Rewards are standardised over the replay buffer."""

    @field_validator("scenario")
    @classmethod
    def _check_scenario(cls, scenario: str) -> str:
        if scenario != ONE_STEP:
            raise ValueError(
                f"sac_planner needs workers' exact best responses, which {ONE_STEP} has and {scenario} "
                "has not: train its planner with two_level"
            )
        return scenario

    def without_effect(self) -> Reasons:
        if self.num_episodes_between_training:
            yield "n_worlds", "num_episodes_between_training replaces it"
