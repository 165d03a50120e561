"""Best responses, welfare and the best schedules of a one-step economy."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from econ_envs.components.labor import MAX_HOURS
from econ_envs.core.arguments import numbers_within
from econ_envs.core.batch import Batch
from econ_envs.economics.brackets import ROUNDING
from econ_envs.one_step import search
from econ_envs.one_step.responses import MAX_ROUNDS, Terms, best_responses, switching_utilities
from econ_envs.scenarios.one_step_economy import OneStepEconomy
from econ_envs.scenarios.registry import scenario_settings

AGENTS_AT_ONCE = 12_800  # in the batch that plays schedules out


class Schedule(NamedTuple):
    """Rates, and their welfare when workers give their best responses."""

    rates: tuple[float, ...]
    welfare: float


class Solver:
    """The known answers of the one-step economy with these settings, at the full cost of labour.

    `rates` is (..., brackets), or None for the fixed rates in the settings. `hours` is (..., workers).
    Their leading axes broadcast, and many cases at once are faster than one by one.
    `settings`, `wages` and `cutoffs` are read-only.
    """

    def __init__(self, settings: OneStepEconomy | None = None, /, **changes: Any) -> None:
        given = scenario_settings(OneStepEconomy if settings is None else settings, **changes)
        if not isinstance(given, OneStepEconomy) or type(given).economy is not OneStepEconomy.economy:
            raise TypeError(
                f"the solver knows the one-step economy's rules, not those of {type(given).__name__}"
            )
        if given.extra_components:
            raise ValueError(f"the solver does not know the rules of {given.extra_components[0]}")
        if given.tax is None:
            raise ValueError("the solver needs a tax: for zero rates, use tax='none'")
        if not given.labor.mask_first_step:
            raise ValueError("the solver needs labor.mask_first_step, so that workers choose only once")
        self.settings, self._tax = given, given.tax
        self._batches: dict[int, Batch] = {}
        self._optima: dict[bool, Schedule] = {}
        batch, utility = self._batch(1), given.utility
        batch.reset()
        self.wages = batch.agent_metrics()["skill"][0]
        """Coin for an hour, by worker."""
        self.cutoffs = given.tax.bracket_cutoffs()
        self._terms = Terms(
            self.wages.copy(),
            self.cutoffs.copy(),
            given.tax.rebate,
            utility.function == "isoelastic",
            *map(float, (utility.eta, utility.labor_exponent, utility.labor_cost)),
        )
        self.wages.flags.writeable = self.cutoffs.flags.writeable = False

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("settings", "wages", "cutoffs") and name in vars(self):
            raise AttributeError(
                f"a solver's {name} cannot be changed: make another, "
                "as in Solver(labor={'max_multiplier': 5}, tax={'cutoffs': [0, 50]})"
            )
        super().__setattr__(name, value)

    def best_response(self, rates: ArrayLike | None = None) -> np.ndarray:
        """Hours from which no worker would switch alone. Ties go to more hours.

        A worker counts its own share of its own tax. With isoelastic utility, or subsidies that cost more
        than the tax brings in, one's choice depends on the others'. Then this is the equilibrium reached by
        taking turns from no work, least skilled first, and it is an error if that never settles.
        """
        schedules = self._rates(rates)
        rows = _rows(schedules)
        hours, settled = best_responses(self._terms, rows)
        if not settled.all():
            raise ValueError(
                f"under the rates {rows[~settled][0].tolist()}, workers still switch after {MAX_ROUNDS} "
                "rounds of best responses: there may be no equilibrium"
            )
        return hours.reshape(*schedules.shape[:-1], len(self.wages))

    def utilities(self, rates: ArrayLike | None, hours: ArrayLike) -> np.ndarray:
        """Each worker's utility on switching alone to 0, 1, ..., 100 hours: (..., workers, 101)."""
        shape, schedules, worked = self._cases(rates, hours)
        return switching_utilities(self._terms, schedules, worked).reshape(*shape, *self.wages.shape, -1)

    def regret(self, rates: ArrayLike | None, hours: ArrayLike) -> np.ndarray:
        """A worker's gain from switching alone to its best response, over that response's gain from no work.

        Where no work is best there is no gain to divide by, and the regret is 1 for any loss, or else 0.
        """
        utilities = self.utilities(rates, hours)
        best, played = utilities.max(axis=-1), np.broadcast_to(self._hours(hours), utilities.shape[:-1])
        loss = best - np.take_along_axis(utilities, played[..., None], axis=-1)[..., 0]
        gain = best - utilities[..., 0]
        return np.divide(loss, gain, out=1.0 * (loss > ROUNDING), where=(gain > ROUNDING) & (loss > ROUNDING))

    def metrics(self, rates: ArrayLike | None = None, hours: ArrayLike | None = None) -> dict[str, Any]:
        """The engine's metrics after an episode of these rates and hours: by default, the best responses."""
        shape, schedules, worked = self._cases(rates, self.best_response(rates) if hours is None else hours)
        size = min(1 << (len(schedules) - 1).bit_length(), max(1, AGENTS_AT_ONCE // len(self.wages)))
        batch, parts = self._batch(size), []
        for first in range(0, len(schedules), size):
            cases = np.minimum(first + np.arange(size), len(schedules) - 1)
            batch.set(tax_rates=schedules[cases])
            batch.reset()
            batch.step({})
            batch.step({"worker": worked[cases]})
            parts.append(batch.metrics())
        return {
            name: np.concatenate([part[name] for part in parts])[: len(schedules)].reshape(shape)[()]
            for name in parts[0]
            if "/" not in name
        }

    def welfare(self, rates: ArrayLike | None = None, hours: ArrayLike | None = None) -> Any:
        """The planner's utility, by the welfare function in the settings."""
        return self.metrics(rates, hours)["welfare"]

    def best_flat_tax(self, *, continuous: bool = False) -> Schedule:
        """The best single rate on the planner's grid, or among those and 1,001 more over its range."""
        levels = self._tax.rate_grid()
        if continuous:
            levels = np.union1d(levels, np.linspace(self._tax.rate_min, self._tax.rate_max, 1001))
        return self._schedule(search.best_flat(self._score, levels, len(self.cutoffs)))

    def optimum(self, *, continuous: bool = False) -> Schedule:
        """The best schedule found on the planner's grid, or anywhere from `rate_min` to `rate_max`.

        The search is repeatable but not exhaustive. It takes seconds, so its result is kept.
        """
        if continuous not in self._optima:
            tax = self._tax
            if continuous:
                start = max(self.optimum(), self.best_flat_tax(continuous=True), key=lambda s: s.welfare)
                rates = search.best_in_range(self._score, tax.rate_min, tax.rate_max, np.array(start.rates))
            else:
                rates = search.best_on_grid(
                    self._score, tax.rate_grid(), np.array(self.best_flat_tax().rates)
                )
            self._optima[continuous] = self._schedule(rates)
        return self._optima[continuous]

    def gap_closed(self, rates: ArrayLike | None = None, *, continuous: bool = False) -> Any:
        """Welfare under best responses, on a scale from 0 for no tax to 1 for the `optimum`."""
        welfare, untaxed = self.welfare(rates), self.welfare(np.zeros_like(self.cutoffs))
        gap = self.optimum(continuous=continuous).welfare - untaxed
        if gap <= ROUNDING:
            raise ValueError("there is no gap to close: no schedule that was found does better than no tax")
        return (welfare - untaxed) / gap

    def _score(self, rates: np.ndarray) -> np.ndarray:
        """Welfare for the searches, which pass over schedules under which workers never settle."""
        hours, settled = best_responses(self._terms, _rows(rates))
        return np.where(settled, self.welfare(rates, hours), -np.inf)

    def _schedule(self, rates: np.ndarray) -> Schedule:
        return Schedule(tuple(rates.tolist()), float(self.welfare(rates)))

    def _batch(self, n_worlds: int) -> Batch:
        if n_worlds not in self._batches:
            tax = self._tax.model_copy(update={"model": "none", "rates": None})
            plain = self.settings.model_copy(
                update={
                    "tax": tax,
                    "observation": "compact",
                    "multi_action": False,
                    "planner_multi_action": True,
                }
            )
            self._batches[n_worlds] = Batch(plain, n_worlds, seed=0)
            self._batches[n_worlds].set(labor_weight=1)
        return self._batches[n_worlds]

    def _cases(
        self, rates: ArrayLike | None, hours: ArrayLike
    ) -> tuple[tuple[int, ...], np.ndarray, np.ndarray]:
        """The leading shape, and one row of rates and of hours for each case."""
        given = self._rates(rates), self._hours(hours)
        try:
            shape = np.broadcast_shapes(*(array.shape[:-1] for array in given))
        except ValueError:
            raise ValueError(f"rates {given[0].shape} and hours {given[1].shape} do not broadcast") from None
        schedules, worked = (_rows(np.broadcast_to(array, (*shape, array.shape[-1]))) for array in given)
        return shape, schedules, worked

    def _rates(self, rates: ArrayLike | None) -> np.ndarray:
        if rates is not None:
            return _checked("rates", rates, "bracket", len(self.cutoffs), -1, 1)
        if self._tax.model in ("planner", "saez"):
            raise ValueError(f"give the rates: those of the tax model {self._tax.model!r} are not fixed")
        return np.minimum(self._tax.fixed_rates(), self._tax.rate_max)

    def _hours(self, hours: ArrayLike) -> np.ndarray:
        values = _checked("hours", hours, "worker", len(self.wages), 0, MAX_HOURS)
        if (fractions := values[values % 1 > 0]).size:
            raise ValueError(f"hours must be whole numbers, not {fractions[0]}")
        return values.astype(np.int64)


def _checked(name: str, given: ArrayLike, each: str, count: int, low: int, high: int) -> np.ndarray:
    values = numbers_within(name, given, low, high)
    if values.shape[-1:] != (count,) or not values.size:
        raise ValueError(f"{name} must be (..., {count}), one for each {each}, not {values.shape}")
    return values


def _rows(array: np.ndarray) -> np.ndarray:
    """A fresh, contiguous matrix, so that the compiled code meets one type."""
    return np.array(array.reshape(-1, array.shape[-1]), order="C")
