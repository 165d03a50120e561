"""The settings of `econ train ppo`, `mappo` and `two_level`. This module imports without torch."""

from collections.abc import Collection, Mapping
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from econ_baselines.networks.recipe import NetworkRecipe
from econ_baselines.recipes.recipe import Share
from econ_baselines.rollout.curriculum import Points, ramp, tax_ramp, value_at
from econ_baselines.rollout.recipe import Ramp
from econ_baselines.sb3.settings import PPOSettings
from econ_envs.core.economy import PLANNER
from econ_envs.core.settings import Reasons, Settings

ONE_STEP = "one_step_economy_v0"
# One-step workers need entropy to find distant hours. Inverse-income weights magnify the noise that it
# brings to low earners, until the planner learns to tax them out of work, so there they get less.
WIDE = {"beta_entropy": 0.9, "final_entropy_share": 1}
NARROW = {"beta_entropy": 0.45, "final_entropy_share": 0.5}
_HORIZON = {"discount_factor", "gae_lambda", "n_steps", "num_episodes_between_training"}
_FUSED_NEEDS = {
    "device": "cpu",
    "exploration_type": "categorical",
    "loss_type": "mean squared error",
    "recurrent": False,
}


class PlannerRecipe(Settings):
    """The planner's hyperparameters. It decides rarely, so it learns from few samples."""

    n_steps: int = Field(default=2, ge=1, le=4096)
    """Decisions in each world between the planner's updates."""
    batch_size: int = Field(default=256, ge=2)
    """Samples in one gradient step."""
    num_epochs: int = Field(default=4, ge=1, le=1000)
    """Passes over the samples of an update."""
    lr: float = Field(default=1e-3, gt=0, le=1)
    """Adam's learning rate."""
    beta_entropy: float = Field(default=0.01, ge=0)
    """The weight of the entropy bonus at the start."""
    discount_factor: Share = 0.9
    """The discount from one decision to the next."""
    ordered_actions: bool = False
    """Whether each head's choices lie on a scale, as tax rates do."""
    peaks: int = Field(default=1, ge=1, le=8)
    """The number of Gaussians in the mixture of a policy over ordered actions."""


class LongHorizon(Settings):
    """The hyperparameters of a run's second phase. A short horizon learns sooner, but misses late rewards."""

    after_steps: int = Field(default=4_000_000, ge=0)
    """The length of the first phase. `labor_ramp` and the fall of the entropy weight fit into it."""
    n_steps: int = Field(default=100, ge=1)
    """Steps of each world between updates."""
    batch_size: int = Field(default=4096, ge=2)
    """Samples in one gradient step."""
    discount_factor: Share = 0.998
    """The discount from one decision to the next."""
    gae_lambda: Share = 0.98
    """The lambda of generalised advantage estimation."""
    lr: float = Field(default=2e-3, gt=0, le=1)
    """Adam's learning rate."""
    beta_entropy: float = Field(default=0.01, ge=0)
    """The weight of the entropy bonus, which no longer falls."""


class PPORecipe(PPOSettings, NetworkRecipe):
    """The settings of `econ train ppo`: PPO with action masks, and a policy for each role or each agent.

    A sample is one decision of one agent, with the rewards up to its next decision. The samples of one update
    may take up to 4 GiB.

    The worlds are staggered in up to ten groups, by cutting their first episodes short. Those episodes are
    not counted. With `term_cond_max_episodes` or `num_episodes_between_training`, all worlds start together.

    The same recipe gives the same weights on the same kind of processor. If no role is `fused`, `threads`
    must be the same too. An update's samples are split evenly, so `batch_size` is approximate.
    """

    learner: str = "ppo"
    total_steps: int = Field(default=2_000_000, ge=1)
    recurrent: bool = False
    """Give each agent a memory: a GRU after the layers, as wide as the last one.

    It is trained through the `n_steps` of a round, and cleared at resets and for arrivals.
    """
    central_critic: bool = False
    """Let the critic see the global state, as MAPPO's does."""
    peaks: int = Field(default=1, ge=1, le=8)
    """The number of Gaussians in the mixture of a policy over ordered actions."""
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    """The precision of torch's passes. `auto` is bfloat16 with AVX-512 BF16, or on a GPU that has it."""
    fused: bool | Literal["auto"] = "auto"
    """Train with compiled float32 kernels in place of torch's passes.

    They need the CPU, `categorical` exploration, the mean squared error and no memory. `auto` uses them then,
    unless `precision` is bfloat16. Roles with maps, several heads or ordered actions use torch.
    """
    loss_type: Literal["mean squared error", "huber"] = "mean squared error"
    """The critic's loss. Huber's turns linear at one standard deviation of the returns."""
    exploration_type: Literal["categorical", "e-greedy"] = "categorical"
    """Sample from the policy, or take its likeliest action or, with probability epsilon, a random one.

    Under `e-greedy`, PPO's ratio is the new probability over the probability with which the action was taken.
    Evaluation does not use epsilon.
    """

    final_lr_share: Share = 0
    """The share of the learning rate that is left at the end."""
    averaged_share: Share = 0
    """The final weights are the mean of those over this last share of the run, which is less noisy."""
    long_horizon: LongHorizon | None = None
    """A second phase, in which all roles but the planner use these in place of the keys of the same names.

    A scenario's defaults for it, `final_lr_share` and `averaged_share` are dropped if you set
    `discount_factor`, `gae_lambda`, `n_steps` or `num_episodes_between_training`. A rollout that would not
    fit in memory is shortened, with a warning.
    """
    planner: PlannerRecipe = Field(default_factory=PlannerRecipe)
    """The planner's hyperparameters, in place of the keys of the same names."""

    @classmethod
    def _displaced_by(cls, keys: Collection[str]) -> list[str]:
        """A user who sets the horizon gets a run of one phase, with that horizon throughout."""
        return ["long_horizon", "final_lr_share", "averaged_share"] if {*keys} & _HORIZON else []

    @model_validator(mode="after")
    def _check_fused(self) -> Self:
        for key, value in _FUSED_NEEDS.items() if self.fused is True else ():
            if getattr(self, key) != value:
                raise ValueError(f"fused=true needs {key}={value!r}, not {getattr(self, key)!r}")
        return self

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        if self.long_horizon and not self._is_long(1):
            yield "long_horizon", "total_steps is no more than long_horizon.after_steps"
        if not self.ordered_actions:
            yield "peaks", "it needs ordered_actions=true"
        if PLANNER not in self.learning_roles(self.example()):
            yield "planner", "no planner learns with these settings"
        elif not self.planner.ordered_actions:
            yield "planner.peaks", "it needs planner.ordered_actions=true"

    def _may_fuse(self) -> bool:
        if self.fused != "auto":
            return self.fused
        return self.precision != "bfloat16" and all(getattr(self, k) == v for k, v in _FUSED_NEEDS.items())

    def for_role(self, role: str) -> "PPORecipe | PlannerRecipe":
        return self.planner if role == PLANNER else self

    def whole_curriculum(self) -> dict[str, Points]:
        labor = ramp(*(share * self._first_phase() for share in self.labor_ramp))
        return {"labor_weight": labor, **self.curriculum}

    def lr_share(self, progress: float) -> float:
        return self.final_lr_share + (1 - self.final_lr_share) * super().lr_share(progress)

    def _first_phase(self) -> float:
        """Return the first phase's share of the run."""
        return min(1, self.long_horizon.after_steps / self.total_steps) if self.long_horizon else 1

    def _is_long(self, progress: float) -> bool:
        return self._first_phase() < 1 and progress >= self._first_phase()

    def _in_force(self, progress: float) -> "PPORecipe | LongHorizon":
        """The settings of the mobile roles at that share of the run."""
        return self.long_horizon if self.long_horizon and self._is_long(progress) else self

    def _entropy_weight(self, role: str, progress: float) -> float:
        if role == PLANNER:
            return self.planner.beta_entropy * self.entropy_share(progress)
        share = 1 if self._is_long(progress) else self.entropy_share(progress / self._first_phase())
        return self._in_force(progress).beta_entropy * share


class MAPPORecipe(PPORecipe):
    """The settings of `econ train mappo`: PPO with a critic that sees the global state (Yu et al. 2022).

    The critic sees the agent's own features and an embedding of `Batch.state`. The actor never sees the
    state, so a trained policy needs none.
    """

    learner: str = "mappo"
    central_critic: Literal[True] = True


class TwoLevelRecipe(PPORecipe):
    """The settings of `econ train two_level`: the other roles first learn untaxed, then the planner joins.

    It has all the keys of `ppo` but `long_horizon`, and needs a planner with something to decide. Its metrics
    include `phase`, `tax_cap` and `beta_entropy/planner`.

    In the one-step economy, the workers' `beta_entropy` is by default 0.9 throughout if welfare is equality
    times productivity. Otherwise it starts at 0.45, and falls by half.
    """

    learner: str = "two_level"
    long_horizon: None = None
    """Always None, as this recipe has phases of its own."""

    tax_ramp: Ramp = (0.4, 0.7)
    """The shares of the run at which the planner joins with a tax cap of 0, and at which the cap is gone."""
    lr_ramp: Ramp = (0.5, 1)
    """The shares of the run between which the other roles' learning rate falls to a hundredth."""
    planner_final_entropy_share: Share = 0.05
    """The share of the planner's entropy weight that is left at the end."""

    @model_validator(mode="before")
    @classmethod
    def _suit_entropy_to_welfare(cls, given: Any) -> Any:
        if not isinstance(given, Mapping) or given.get("scenario") != ONE_STEP:
            return given
        settings: Any = cls.settings_of(ONE_STEP, given.get("env", {}))
        return (WIDE if settings.welfare.function == "equality_times_productivity" else NARROW) | dict(given)

    @model_validator(mode="after")
    def _check_phases(self) -> Self:
        if self.tax_ramp[1] == 1:
            raise ValueError(f"tax_ramp={self.tax_ramp}: should not fall, and should end before 1")
        if self.labor_ramp[1] > self.tax_ramp[0]:
            raise ValueError(
                f"labor_ramp={self.labor_ramp} should end before tax_ramp={self.tax_ramp} starts"
            )
        return self

    def whole_curriculum(self) -> dict[str, Points]:
        """Return the curriculum with the tax cap. Phase one sets the rates to 0, to rule out subsidies."""
        untaxed = (0, 0), (self.tax_ramp[0], None)
        return {"tax_cap": tax_ramp(*self.tax_ramp), "tax_rates": untaxed} | super().whole_curriculum()

    def planner_progress(self, progress: float) -> float:
        """Return the share of phase two that is over, which is negative in phase one."""
        return (progress - self.tax_ramp[0]) / (1 - self.tax_ramp[0])

    def tax_cap(self, progress: float) -> float:
        return 1.0 if (cap := value_at(self.whole_curriculum()["tax_cap"], progress)) is None else cap

    def lr_share(self, progress: float) -> float:
        return max(0.01, self.final_lr_share, 1 - (value_at(ramp(*self.lr_ramp), progress) or 0))
