"""Best responses, welfare and the best schedules of a one-step economy."""

import warnings
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from econ_envs.components import IncomeTax, Population, Utility
from econ_envs.components._traits import PARTICIPATION_COST, TASTE
from econ_envs.core.arguments import numbers_within
from econ_envs.core.batch import Batch
from econ_envs.economics.brackets import ROUNDING
from econ_envs.one_step import _atomistic, responses, search
from econ_envs.one_step.responses import MAX_ROUNDS, Terms
from econ_envs.scenarios.one_step_economy import OneStepEconomy
from econ_envs.scenarios.registry import scenario_settings

AGENTS_AT_ONCE = 12_800  # in the batch that plays schedules out
_MOST_SEARCHED, _GROUPS = 500, 200  # a larger population is searched in so many groups first


class Schedule(NamedTuple):
    """A tax schedule and its welfare."""

    rates: tuple[float, ...]
    """The marginal rate of each bracket."""
    welfare: float
    """The welfare when workers give their best responses."""


class Solver:
    """Exact best responses, welfare and regret, and a search for the optimal tax, in the one-step economy.

    In all methods, `rates` has the shape (..., brackets), or is None for the fixed rates in the settings, and
    `hours` has the shape (..., workers). Leading axes broadcast, and many cases at once are faster than one
    by one. Methods raise `ValueError` for a wrong shape, rates outside -1 to 1, or hours that cannot be
    chosen. Labour always has its full cost, without a warm-up.

    Args:
        settings: The economy, such as `batch.settings`. None is the default one.
        atomistic: Whether workers take the lump sum as given, as in textbooks. Otherwise each counts the
            share of its own tax that comes back to it, as the environment's rewards do. None is True with a
            `population`, and False without.
        **changes: Settings to change.

    Raises:
        ValueError: If the settings have `tax=None`, `labor.mask_first_step=False` or `extra_components`.
        TypeError: If the settings are of another scenario, or of a subclass with other rules.

    Attributes:
        settings: The economy's settings. Like `wages` and `cutoffs`, it is read-only.
    """

    def __init__(
        self, settings: OneStepEconomy | None = None, /, *, atomistic: bool | None = None, **changes: Any
    ) -> None:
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
        self._is_atomistic = given.population is not None if atomistic is None else atomistic
        self._responses = _atomistic if self._is_atomistic else responses
        self._batches: dict[int, Batch] = {}
        self._optima: dict[bool, np.ndarray] = {}
        batch = self._batch(1)
        batch.reset()
        self.wages = batch.agent_metrics()["skill"][0]
        """Each worker's hourly wage, of shape (workers,)."""
        self.cutoffs = given.tax.bracket_cutoffs()
        """The lower end of each bracket, of shape (brackets,)."""
        self._terms = _terms_of(batch)
        self.wages.flags.writeable = self.cutoffs.flags.writeable = False

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("settings", "wages", "cutoffs") and name in vars(self):
            raise AttributeError(
                f"a solver's {name} cannot be changed: make another, "
                "as in Solver(labor={'max_multiplier': 5}, tax={'cutoffs': [0, 50]})"
            )
        super().__setattr__(name, value)

    def best_response(self, rates: ArrayLike | None = None) -> np.ndarray:
        """Return the workers' equilibrium hours under `rates`, of shape (..., workers).

        No worker gains by deviating alone, and ties go to more hours. With risk aversion or a negative lump
        sum, a worker's choice depends on the others'. Workers who are not atomistic then take turns to
        respond, starting from no work, and other equilibria may exist. It warns if the cap on hours binds.

        Raises:
            ValueError: If the best responses do not converge.
        """
        schedules = self._rates(rates)
        rows = _rows(schedules)
        steps, settled = self._responses.best_responses(self._terms, rows)
        if not settled.all():
            raise ValueError(
                f"under the rates {rows[~settled][0].tolist()}, workers still switch after {MAX_ROUNDS} "
                "rounds of best responses: there may be no equilibrium"
            )
        self._warn_at_cap(steps)
        return self._in_hours(steps).reshape(*schedules.shape[:-1], len(self.wages))

    def utilities(self, rates: ArrayLike | None, hours: ArrayLike) -> np.ndarray:
        """Return each worker's utility if it alone deviates from `hours` to each possible choice.

        Returns:
            An array of shape (..., workers, choices), where choice k is k times `labor.hours_step`.
        """
        shape, schedules, worked = self._cases(rates, hours)
        utilities = self._responses.switching_utilities(self._terms, schedules, worked)
        return utilities.reshape(*shape, *self.wages.shape, -1)

    def regret(self, rates: ArrayLike | None, hours: ArrayLike) -> np.ndarray:
        """Return each worker's normalised regret at `hours`, of shape (..., workers).

        It is the gain from deviating alone to the best response, divided by that response's gain over not
        working. So 0 is optimal, and 1 is as bad as not working. Where not working is best, it is 1 for any
        loss and otherwise 0.
        """
        utilities, tie = self.utilities(rates, hours), self._terms.tie
        self._warn_at_cap(utilities.argmax(axis=-1))
        best, played = utilities.max(axis=-1), np.broadcast_to(self._steps(hours), utilities.shape[:-1])
        loss = best - np.take_along_axis(utilities, played[..., None], axis=-1)[..., 0]
        gain = best - utilities[..., 0]
        return np.divide(loss, gain, out=1.0 * (loss > tie), where=(gain > tie) & (loss > tie))

    def metrics(self, rates: ArrayLike | None = None, hours: ArrayLike | None = None) -> dict[str, Any]:
        """Return the metrics of an episode with these rates and hours, by default the best responses.

        Returns:
            A dict of arrays of shape (...). Besides the scenario's metrics, it has "lump_sum", which each
            person gets back, and "deficit", which the government spends but does not raise.
        """
        return self._outcome(rates, hours, _metrics)

    def agent_metrics(self, rates: ArrayLike | None = None, hours: ArrayLike | None = None) -> dict[str, Any]:
        """Return each worker's metrics, such as "wealth", "tax_paid" and "utility", as (..., workers).

        The arguments are as in `metrics`.
        """
        return self._outcome(rates, hours, Batch.agent_metrics)

    def welfare(self, rates: ArrayLike | None = None, hours: ArrayLike | None = None) -> Any:
        """Return social welfare, of shape (...). The arguments are as in `metrics`."""
        return self.metrics(rates, hours)["welfare"]

    def best_flat_tax(self, *, continuous: bool = False) -> Schedule:
        """Return the `Schedule` with the best single rate, among those that leave no deficit.

        Args:
            continuous: Try 1,001 rates from `tax.rate_min` to `tax.rate_max`, besides the planner's grid.

        Raises:
            ValueError: If no rate raises `tax.revenue_requirement`.
        """
        return self._schedule(self._best_flat(continuous))

    def optimum(self, *, continuous: bool = False) -> Schedule:
        """Search for the `Schedule` with the highest welfare, among those that leave no deficit.

        The search is differential evolution followed by hill climbing. It is repeatable but not exhaustive,
        so the welfare is a lower bound on the optimum. It takes seconds, and its result is cached. A
        population of more than 500 rows is searched in 200 groups, and the result is refined on all rows.

        Args:
            continuous: Allow any rates from `tax.rate_min` to `tax.rate_max`, not only the planner's grid.

        Raises:
            ValueError: If no schedule that was found raises `tax.revenue_requirement`.
        """
        return self._schedule(self._best(continuous))

    def gap_closed(self, rates: ArrayLike | None = None, *, continuous: bool = False) -> Any:
        """Return the welfare of `rates` under best responses, scaled so that no tax is 0 and `optimum` is 1.

        Args:
            rates: The schedules to score, of shape (..., brackets).
            continuous: As in `optimum`.

        Returns:
            An array of shape (...).

        Raises:
            ValueError: If no schedule that was found does better than no tax.
        """
        welfare, untaxed = self.welfare(rates), self.welfare(np.zeros_like(self.cutoffs))
        gap = self.optimum(continuous=continuous).welfare - untaxed
        if gap <= self._terms.tie:
            raise ValueError("there is no gap to close: no schedule that was found does better than no tax")
        return (welfare - untaxed) / gap

    def _best_flat(self, continuous: bool) -> np.ndarray:
        tax, levels = self._tax, self._tax.rate_grid()
        if continuous:
            levels = np.union1d(levels, np.linspace(tax.rate_min, tax.rate_max, 1001))
        if self._grouped:
            levels = levels[np.argsort(np.abs(levels - self._grouped._best_flat(continuous)[0]))[:41]]
        return search.best_flat(self._score, levels, len(self.cutoffs))

    def _best(self, continuous: bool) -> np.ndarray:
        if continuous not in self._optima:
            tax, grid = self._tax, self._tax.rate_grid()
            if self._grouped:
                rates, top = self._grouped._best(continuous), tax.rate_max if continuous else grid[-1]
                for step in (0.02, 0.005) if continuous else (tax.rate_step,):
                    rates = search._nudged(self._score, rates, np.array([-step, step]), tax.rate_min, top)
                rates = rates.round(12)
            elif continuous:
                starts = np.array([self._best(False), self._best_flat(True)])
                start = starts[self._score(starts).argmax()]
                rates = search.best_in_range(self._score, tax.rate_min, tax.rate_max, start)
            else:
                rates = search.best_on_grid(self._score, grid, self._best_flat(False))
            self._optima[continuous] = rates
        return self._optima[continuous]

    @cached_property
    def _grouped(self) -> "Solver | None":
        """For a large population: the solver of a small one like it, whose answers need only be refined."""
        if self.settings.population is None or len(self.wages) <= _MOST_SEARCHED:
            return None
        people = Population(**dict(self.settings.population) | {"groups": _GROUPS})
        fewer = self.settings.model_copy(update={"population": people, "n_workers": len(people.wages)})
        return Solver(fewer, atomistic=self._is_atomistic)

    def _score(self, rates: np.ndarray) -> np.ndarray:
        """Welfare for the searches, which skip deficits and best responses that do not converge."""
        steps, settled = self._responses.best_responses(self._terms, _rows(rates))
        metrics = self.metrics(rates, self._in_hours(steps))
        return np.where(settled & ~_has_deficit(metrics), metrics["welfare"], -np.inf)

    def _schedule(self, rates: np.ndarray) -> Schedule:
        metrics = self.metrics(rates, hours := self.best_response(rates))
        if _has_deficit(metrics):
            raise ValueError("no schedule that was found raises tax.revenue_requirement")
        if self._terms.crra and self._terms.eta:
            floor = self._terms.linear_below
            if poor := np.count_nonzero(self.agent_metrics(rates, hours)["wealth"] < floor):
                warnings.warn(
                    f"{poor:,} workers end with less than utility.linear_below={floor:g}, where utility "
                    "is not CRRA. Lower it if that is a real amount in your currency",
                    stacklevel=3,
                )
        return Schedule(tuple(rates.tolist()), float(metrics["welfare"]))

    def _outcome(self, rates: ArrayLike | None, hours: ArrayLike | None, read: Any) -> dict[str, Any]:
        """Play each case in the engine, and `read` the metrics of its batch."""
        shape, schedules, worked = self._cases(rates, self.best_response(rates) if hours is None else hours)
        size = min(1 << (len(schedules) - 1).bit_length(), max(1, AGENTS_AT_ONCE // len(self.wages)))
        batch, parts = self._batch(size), []
        for first in range(0, len(schedules), size):
            cases = np.minimum(first + np.arange(size), len(schedules) - 1)
            batch.set(tax_rates=schedules[cases])
            batch.reset()
            batch.step({})
            batch.step({"worker": worked[cases]})
            parts.append(read(batch))
        joined = {name: np.concatenate([part[name] for part in parts])[: len(schedules)] for name in parts[0]}
        return {name: values.reshape(shape + values.shape[1:])[()] for name, values in joined.items()}

    def _warn_at_cap(self, steps: np.ndarray) -> None:
        if capped := int((steps == self._terms.choices - 1).sum(axis=-1).max()):
            warnings.warn(
                f"the cap of {self.settings.labor.max_hours:g} hours binds for {capped:,} of "
                f"{len(self.wages):,} workers, which changes the answer: raise labor.max_hours",
                stacklevel=3,
            )

    def _batch(self, n_worlds: int) -> Batch:
        if n_worlds not in self._batches:
            tax = self._tax.model_copy(update={"model": "none", "rates": None})
            plain = self.settings.model_copy(
                update={
                    "tax": tax,
                    "observation": "compact",
                    "ledger": False,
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
        given = self._rates(rates), self._steps(hours)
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

    def _steps(self, hours: ArrayLike) -> np.ndarray:
        """Hours as actions."""
        step, most = self._terms.hours_step, self._in_hours(np.array(self._terms.choices - 1)).item()
        values = _checked(
            "hours", hours, "worker", len(self.wages), 0, max(most, self.settings.labor.max_hours)
        )
        steps = np.rint(values / step)
        if (between := values[np.abs(values / step - steps) > 1e-6]).size:
            wanted = "whole numbers" if step == 1 else f"multiples of labor.hours_step={step:g}"
            raise ValueError(f"hours must be {wanted}, not {between[0]}")
        return steps.astype(np.int64)

    def _in_hours(self, steps: np.ndarray) -> np.ndarray:
        step = self._terms.hours_step
        return steps * (int(step) if step.is_integer() else step)


def _terms_of(batch: Batch) -> Terms:
    settings: Any = batch.settings
    agents, utility = batch._world.agents, batch._world.component(Utility)
    traits, highest = utility._traits[0], agents.skill.max() * settings.labor.max_hours
    tastes, costs = (
        utility._tastes[0] * traits[:, TASTE],
        utility._participation_cost + traits[:, PARTICIPATION_COST],
    )
    return Terms(
        agents.skill[0].copy(),
        settings.tax.bracket_cutoffs(),
        settings.tax.rebate,
        *(utility.isoelastic, utility.eta, utility.exponent, utility.labor_cost),
        *(utility._is_crra, utility._linear_below, utility._elasticity),
        people=np.column_stack([agents.weight[0], tastes, costs]),
        hours_step=float(settings.labor.hours_step),
        choices=settings.labor._steps + 1,
        revenue_requirement=float(settings.tax.revenue_requirement),
        tie=ROUNDING * min(1.0, float(highest) ** (1 - utility.eta * utility._is_crra)),
    )


def _metrics(batch: Batch) -> dict[str, np.ndarray]:
    world = batch._world
    lump_sum, deficit = world.component(IncomeTax).records.lump_sum.copy(), 0 - world.agents.treasury
    metrics = {name: values for name, values in batch.metrics().items() if "/" not in name}
    return metrics | {"lump_sum": lump_sum, "deficit": deficit}


def _has_deficit(metrics: dict[str, Any]) -> Any:
    return metrics["deficit"] > ROUNDING * (1 + np.abs(metrics["productivity"]))


def _checked(name: str, given: ArrayLike, each: str, count: int, low: float, high: float) -> np.ndarray:
    values = numbers_within(name, given, low, high)
    if values.shape[-1:] != (count,) or not values.size:
        raise ValueError(f"{name} must be (..., {count}), one for each {each}, not {values.shape}")
    return values


def _rows(array: np.ndarray) -> np.ndarray:
    """A fresh, contiguous matrix, so that the compiled code meets one type."""
    return np.array(array.reshape(-1, array.shape[-1]), order="C")
