"""The settings of the income tax."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from econ_envs.core.settings import Reasons, Settings, _Tolerated
from econ_envs.economics.brackets import ROUNDING, US_FEDERAL_CUTOFFS, US_FEDERAL_RATES

MAX_BRACKETS = 64
Rate = Annotated[float, Field(ge=-1, le=1)]


class SaezSettings(Settings):
    """Settings for the tax model "saez", which sets rates by Saez's optimal tax formula."""

    formula: Literal["foundation", "standard"] = "foundation"
    """"foundation" estimates the elasticity as Foundation does. "standard" needs an `elasticity`."""
    weights: Literal["inverse_income", "uniform"] = "inverse_income"
    """The social marginal welfare weights, which are 1 over income or equal for all."""
    elasticity: float | None = Field(default=None, ge=0)
    """The elasticity of taxable income. None uses the running estimate."""
    memory: int = Field(default=500, ge=10, le=10**6)
    """How many (income, marginal rate) pairs are kept. Rates are random until there are as many."""
    pooled: bool = False
    """All worlds of a batch remember one another's pairs, so that the memory fills at once."""
    first_pairs: tuple[tuple[float, Rate], ...] = ()
    """What the memory holds after a seeded reset, oldest first."""
    first_elasticity: float = Field(default=0.5, ge=0)
    """The initial value of the running estimate."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.formula == "standard" and self.elasticity is None:
            raise ValueError(
                "the standard formula needs an elasticity, which incomes alone do not reveal. "
                "A study measures one, for its regime saez_standard"
            )
        return self

    def without_effect(self) -> Reasons:
        if self.formula == "standard":
            yield "first_elasticity", "the standard formula makes no estimate"


class TaxSettings(Settings):
    """Settings for the income tax. A scenario also accepts a model's name or a sequence of rates."""

    model: Literal["planner", "none", "us_federal", "saez", "fixed"] = "planner"
    """What sets the rates. It is "fixed" if `rates` are given."""
    rates: tuple[Rate, ...] | None = None
    """A marginal rate for each bracket. A negative rate is a subsidy, paid for out of the lump sum."""
    period: int = Field(default=100, ge=1, le=10**9)
    """Steps between collections."""
    cutoffs: tuple[float, ...] | None = Field(default=None, min_length=1, max_length=MAX_BRACKETS)
    """The brackets' lower ends, rising from 0. They take the place of `spacing`."""
    spacing: Literal["us_federal", "linear", "log"] = "us_federal"
    """Seven US brackets; or `n_brackets` up to `top_cutoff`, evenly spaced or doubling."""
    usd_scaling: float = Field(default=1000, ge=1e-3, le=1e9)
    """Dollars per coin, which scales the US brackets."""
    n_brackets: int = Field(default=5, ge=2, le=MAX_BRACKETS)
    """The number of brackets, for linear and log spacing."""
    top_cutoff: float = Field(default=100, ge=1e-3)
    """The lower end of the top bracket, for linear and log spacing."""
    rate_min: Rate = 0
    """The lowest rate that the planner or Saez's formula may set."""
    rate_max: Rate = 1
    """The highest rate of any model."""
    rate_step: float = Field(default=0.05, ge=0.001, le=1)
    """The spacing of the rates that the planner can choose."""
    annealing: tuple[float, float] | None = None
    """A pair (warm-up, slope) that caps rates at `slope * (episodes - warm-up)` times the highest rate."""
    rebate: bool = True
    """Return the revenue in equal shares. If not, it goes to the treasury."""
    revenue_requirement: float = Field(default=0, ge=0, le=1e18)
    """The amount spent outside the economy in each period. It can make the rebate negative."""
    saez: SaezSettings = SaezSettings()
    """Settings for the model "saez"."""

    @model_validator(mode="before")
    @classmethod
    def _from_shorthand(cls, given: Any) -> Any:
        if isinstance(given, str):
            return {"model": given}
        if isinstance(given, Sequence | np.ndarray):
            return {"model": "fixed", "rates": tuple(given)}
        if isinstance(given, Mapping) and given.get("rates") is not None:
            return {"model": "fixed", **given}
        return given

    @model_validator(mode="after")
    def _check(self) -> Self:
        cutoffs = self.bracket_cutoffs()
        if cutoffs[0] != 0 or any(upper <= lower for lower, upper in pairwise(cutoffs)):
            raise ValueError(f"cutoffs must start at 0 and rise, unlike {self.cutoffs}")
        if (self.model == "fixed") != (self.rates is not None):
            raise ValueError("rates must be given for the model 'fixed', and for no other")
        if self.model == "us_federal" and self.cutoffs is None and self.spacing != "us_federal":
            raise ValueError("the us_federal rates need the us_federal spacing")
        if len(rates := self.fixed_rates()) != len(cutoffs):
            raise ValueError(
                f"there are {len(cutoffs)} brackets but {len(rates)} rates: give one rate for each cutoff"
            )
        if self.rate_min > self.rate_max:
            raise ValueError(f"rate_min={self.rate_min} is above rate_max={self.rate_max}")
        if self.model == "saez" and len(cutoffs) < 2:
            raise ValueError("the Saez formula needs at least two brackets")
        return self

    def changed_by(self, given: Any) -> Any:
        changes = self._from_shorthand(given)  # type: ignore[operator]
        if isinstance(changes, Mapping) and changes.get("model", "fixed") != "fixed":
            changes = {"rates": None, **changes}
        return super().changed_by(changes)

    def without_effect(self) -> Reasons:
        if self.cutoffs is not None:
            yield ("spacing", "usd_scaling", "n_brackets", "top_cutoff"), "the cutoffs are given"
        elif self.spacing == "us_federal":
            yield ("n_brackets", "top_cutoff"), "the spacing is 'us_federal', not 'linear' or 'log'"
        else:
            yield "usd_scaling", f"the spacing is {self.spacing!r}, not 'us_federal'"
        # A comparison of models gives the same settings to each.
        reason = _Tolerated(f"the tax model {self.model!r} does not use it")
        if self.model != "saez":
            yield "saez", reason
        if self.model != "planner":
            yield "rate_step", reason
        if self.model not in ("planner", "saez"):
            yield "rate_min", reason
        if self.model == "none" and self.rate_max >= 0:
            yield ("rate_max", "annealing"), reason

    @property
    def is_off(self) -> bool:
        """Whether the model is "none", or `rate_min` and `rate_max` are both 0."""
        return self.model == "none" or self.rate_min == self.rate_max == 0

    def bracket_cutoffs(self) -> np.ndarray:
        """Return the lower end of each bracket, as an array of shape (brackets,)."""
        if self.cutoffs is not None:
            return np.array(self.cutoffs, float)
        if self.spacing == "us_federal":
            return np.array(US_FEDERAL_CUTOFFS) / self.usd_scaling
        bracket, last = np.arange(self.n_brackets), self.n_brackets - 1
        if self.spacing == "linear":
            return self.top_cutoff * bracket / last
        return np.where(bracket > 0, self.top_cutoff / 2.0 ** (last - bracket), 0.0)

    def rate_grid(self) -> np.ndarray:
        """Return the rates that a planner can choose, in rising order."""
        count = 1 + int((self.rate_max - self.rate_min + ROUNDING) / self.rate_step)
        return np.minimum(self.rate_max, np.round(self.rate_min + self.rate_step * np.arange(count), 12))

    def fixed_rates(self) -> np.ndarray:
        """Return a fixed model's rates before any cap, or zeros for other models, as (brackets,)."""
        rates = US_FEDERAL_RATES if self.model == "us_federal" else self.rates
        return np.zeros(len(self.bracket_cutoffs())) if rates is None else np.array(rates, float)
