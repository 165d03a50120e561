"""The settings of a study. This module imports without torch."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import Field, field_validator, model_validator

from econ_baselines.study import MAX_SEEDS
from econ_baselines.study.summary import MEASURES
from econ_envs.core.settings import Settings, unknown

BuiltIn = Literal[
    "free_market", "us_federal", "saez", "saez_tuned", "saez_standard", "flat", "planner", "planner_network"
]
_ADDED = {"saez_standard", "planner_network"}  # since 018e5fd, whose users may have a regime of such a name
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Steps = Annotated[int, Field(ge=1, le=10**12)]

MAX_REGIMES, MAX_TRIALS = 100, 100
STAGES = ("training", "adapting", "checking")


class Regime(Settings):
    """A tax regime of your own, given as changes to the untaxed economy.

    It may add observations and actions. The workers keep what they have learned about the others.
    """

    env: dict[str, Any] = Field(default_factory=dict)
    """The scenario's settings that differ. In a study's file, they need no `env.` before them."""
    components: tuple[str, ...] = ()
    """Added components, each as `module:name` of a class or an instance."""


class Study(Settings):
    """The settings of a tax study, for `compare` and for the file that `econ compare` takes.

    The defaults depend on the scenario. `--quick` takes one seed, one tuning seed, no spread seeds and at
    most 2 stages, and halves every number of steps but `base_steps`.

    Most scenarios' default budgets are multiples of the `total_steps` of `ppo` there: 1 for `base_steps`,
    `regime_steps` and `frontier_steps`, 0.25 for `check_steps`, and 2 for `search_steps`. Gather-Trade-Build,
    tax competition and savings have budgets of their own, and the one-step economy has its own `check_steps`.
    Tax competition and the one-step economy also have their own candidates.

    Tuning prefers the candidate whose revenue is nearest to `required_revenue`, and then the highest
    `objective`. Its trials have no best-response check. The schedules that the tuning seeds evolve are
    averaged. With `planner: ppo` the planner is not tuned.
    """

    # `resolve_study` gives the defaults of a new study. Those here are for stored studies that lack a key.
    scenario: str
    """The economy, with its version."""
    env: dict[str, Any]
    """The scenario's settings. The observation is `compact` by default."""
    seeds: tuple[Seed, ...] = Field(default=(0, 1, 2), min_length=1, max_length=MAX_SEEDS)
    """The training seeds. Each trains its own workers under every regime."""
    tuning_seed: Seed = 1_000_000
    """The first seed of the searches, which tune the regimes."""
    n_tuning_seeds: int = Field(default=1, ge=1, le=MAX_SEEDS)
    """The number of seeds, from `tuning_seed` on, on which a search tries each candidate."""
    n_spread_seeds: int = Field(default=0, ge=0, le=MAX_SEEDS)
    """How many of the `seeds` also train each regime from workers who work too much, and too little."""
    built_in: tuple[BuiltIn, ...] = get_args(BuiltIn)
    """The built-in regimes to compare. The default is all that the scenario allows."""
    regimes: dict[str, Regime] = Field(default_factory=dict, max_length=MAX_REGIMES)
    """Up to 100 regimes of your own, by name. See `Regime`."""
    metrics: dict[str, str] = Field(default_factory=dict, max_length=MAX_REGIMES)
    """Up to 100 metrics of your own, by name.

    Each is the name of one of `Batch.metrics`, or `module:function`. The function takes a batch whose
    episodes have ended, and returns an array of shape (worlds,). The function must have a name at the top
    level of its module, so it cannot be a lambda.
    """
    objective: str | None = None
    """The metric that the searches maximise and the regimes are ranked by.

    The default is the scenario's welfare. A planner learns from `welfare` whatever the objective.
    """
    required_revenue: float | None = None
    """The revenue that a ranked regime must raise in an episode. The default is what the scenario spends."""
    planner: Literal["evolution", "ppo"]
    """How the planner learns: a fixed schedule by evolution strategies, or a network by PPO."""

    base_steps: Steps
    """The environment steps of training without tax."""
    regime_steps: Steps
    """The environment steps of one stage under a regime, and of each trial of a search."""
    max_stages: int = Field(default=1, ge=1, le=100)
    """The most stages that a regime trains for while its exploitability is over the limit."""
    exploitability_limit: float | None = Field(default=None, gt=0)
    """The most exploitability that a ranked regime may have. None selects the weaker check of 0.1.0."""
    check_steps: Steps
    """The environment steps in which each check learns best responses."""
    frontier_steps: Steps
    """The environment steps under random tax schedules, for the frontier."""
    search_steps: Steps
    """The environment steps of the planner's evolution strategies."""
    evaluation_worlds: int = Field(default=128, ge=2, le=2**16)
    """The episodes in each evaluation, and for each agent in a check."""
    flat_rates: tuple[Annotated[float, Field(ge=0, lt=1)], ...] = Field(min_length=2, max_length=MAX_TRIALS)
    """The flat taxes to try, which also measure the elasticity."""
    saez_elasticities: tuple[Annotated[float, Field(ge=0)], ...] = Field(min_length=1, max_length=MAX_TRIALS)
    """The elasticities to try for `saez_tuned`."""
    planner_scales: tuple[Annotated[float, Field(ge=0)], ...] = Field(default=(), max_length=MAX_TRIALS)
    """The multiples of the evolved schedule to try. With none, it is taken as it is."""
    planner_lrs: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(default=(), max_length=MAX_TRIALS)
    """The learning rates to try for `planner_network`. With none, it has `training.planner.lr`."""
    tax_accrual: bool = True
    """Train with the `TaxAccrual` component. The best-response check always does."""

    training: dict[str, Any]
    """Keys of the `ppo` recipe. The defaults are that recipe's, fused and with a constant learning rate."""
    adapting: dict[str, Any]
    """The keys of `ppo` that differ under a regime. The defaults are those of its `long_horizon`."""
    checking: dict[str, Any]
    """The keys of `ppo` for the check's search from the policy, where they differ from its own."""

    @field_validator("seeds", mode="before")
    @classmethod
    def _refuse_a_count(cls, seeds: Any) -> Any:
        if isinstance(seeds, int):
            raise ValueError(f"should be a list such as [0, 1, 2], not {seeds}; or give --seeds {seeds}")
        return seeds

    @model_validator(mode="after")
    def _check(self) -> Self:
        for name in "seeds", "built_in", "flat_rates", "saez_elasticities", "planner_scales", "planner_lrs":
            if len(set(values := getattr(self, name))) < len(values):
                raise ValueError(f"{name}={list(values)}: has the same entry twice")
        for seed in set(self._tuning_seeds()) & set(self.seeds):
            raise ValueError(
                f"seeds has {seed}, a tuning_seed of the searches, so its results would be biased upwards"
            )
        if self.exploitability_limit is None and self.max_stages > 1:
            raise ValueError(f"max_stages={self.max_stages} has no effect without an exploitability_limit")
        for name in self.regimes:
            if name in {*get_args(BuiltIn)} - _ADDED | {*self.built_in} or not name.strip():
                raise ValueError(f"regimes: {name!r} is empty or the name of a built-in one")
        for name in self.metrics:
            if not name.isidentifier() or name in MEASURES:
                raise ValueError(f"metrics: {name!r} is a built-in name, or is not a word such as top_share")
        if self.objective not in (None, *(known := [*MEASURES, *self.metrics])):
            raise ValueError(unknown("objective", self.objective, known))
        if "saez_standard" in self.built_in and "flat" not in self.built_in:
            raise ValueError("built_in has saez_standard, whose elasticity comes from flat: add that too")
        if not self.built_in and not self.regimes:
            raise ValueError("there is no regime to compare: built_in and regimes are both empty")
        return self

    def _tuning_seeds(self) -> range:
        return range(self.tuning_seed, self.tuning_seed + self.n_tuning_seeds)
