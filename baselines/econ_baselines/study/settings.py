"""What a study is asked to do. This module imports without torch."""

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
    """A user's own regime: the untaxed economy, changed."""

    env: dict[str, Any] = Field(default_factory=dict)
    """The scenario's settings that differ."""
    components: tuple[str, ...] = ()
    """Added components, each as `module:name` of a class or an instance."""


class Study(Settings):
    """All that it takes to repeat a study. `resolve_study` fills in today's defaults.

    Stored studies lack any key that is added later, so its default here must mean what they did.
    """

    scenario: str
    """The economy, with its version."""
    env: dict[str, Any]
    """The scenario's settings."""
    seeds: tuple[Seed, ...] = Field(default=(0, 1, 2), min_length=1, max_length=MAX_SEEDS)
    """Each trains its own workers, under every regime."""
    tuning_seed: Seed = 1_000_000
    """The first seed of the searches."""
    n_tuning_seeds: int = Field(default=1, ge=1, le=MAX_SEEDS)
    """On how many seeds, from that one on, each search tries each of its candidates."""
    n_spread_seeds: int = Field(default=0, ge=0, le=MAX_SEEDS)
    """How many of the `seeds` also train each regime from workers who work too much, and too little."""
    built_in: tuple[BuiltIn, ...] = get_args(BuiltIn)
    """Which of our regimes to compare. Those of an income tax need a scenario that has one."""
    regimes: dict[str, Regime] = Field(default_factory=dict, max_length=MAX_REGIMES)
    """Your own, by name."""
    metrics: dict[str, str] = Field(default_factory=dict, max_length=MAX_REGIMES)
    """Your own, by name: one of `Batch.metrics`, or `module:function` of a finished batch."""
    objective: str | None = None
    """What the searches raise and the regimes are ranked by. The default is the scenario's welfare."""
    required_revenue: float | None = None
    """What a ranked regime must raise in an episode. The default is what the scenario itself spends."""
    planner: Literal["evolution", "ppo"]
    """How the planner learns: a schedule by evolution strategies, or a policy beside each seed's workers."""

    base_steps: Steps
    """World-steps of training without tax."""
    regime_steps: Steps
    """Further steps under each regime, and under each trial of a search."""
    max_stages: int = Field(default=1, ge=1, le=100)
    """How many times `regime_steps` a regime may train while its exploitability is over the limit."""
    exploitability_limit: float | None = Field(default=None, gt=0)
    """The most that a ranked regime may have. None is the first release's weaker check, and its limits."""
    check_steps: Steps
    """Steps in which one worker looks for a better response."""
    frontier_steps: Steps
    """Steps under random schedules, which make the tax-conditioned workers."""
    search_steps: Steps
    """Steps of the planner's evolution."""
    evaluation_worlds: int = Field(default=128, ge=2, le=2**16)
    """Episodes in each evaluation."""
    flat_rates: tuple[Annotated[float, Field(ge=0, lt=1)], ...] = Field(min_length=2, max_length=MAX_TRIALS)
    """The flat taxes to try, which also measure the elasticity."""
    saez_elasticities: tuple[Annotated[float, Field(ge=0)], ...] = Field(min_length=1, max_length=MAX_TRIALS)
    """The elasticities to try."""
    planner_scales: tuple[Annotated[float, Field(ge=0)], ...] = Field(default=(), max_length=MAX_TRIALS)
    """The multiples of the evolved schedule to try. With none, it is taken as it is."""
    planner_lrs: tuple[Annotated[float, Field(gt=0, le=1)], ...] = Field(default=(), max_length=MAX_TRIALS)
    """The step sizes to try for `planner_network`. With none, it has `training.planner.lr`."""
    tax_accrual: bool = True
    """Train with the `TaxAccrual` component. The best-response check always does."""

    training: dict[str, Any]
    """Keys of the `ppo` recipe."""
    adapting: dict[str, Any]
    """Those that differ once workers are trained further."""
    checking: dict[str, Any]
    """Those that differ again in the best-response check."""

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
                f"seeds has {seed}, a tuning_seed of the searches, so its results would be flattered"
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
