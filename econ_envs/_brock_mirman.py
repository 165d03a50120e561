"""The exact saving rates of `savings_v0` in the case of Brock and Mirman."""

from typing import Any

import numpy as np

from econ_envs.core.batch import Batch, Observations
from econ_envs.core.policy import episode
from econ_envs.scenarios._savings import Savings
from econ_envs.scenarios.registry import scenario_settings

_TEXTBOOK: dict[str, Any] = {
    "max_cycles": 6,
    "starting_coin": 7,
    "labor_tax": 0,
    "capital_tax": 0,
    "consumption_tax": 0,
    "work": {"hours": 1, "risk": {"deviation": 0}},
    "production": {"depreciation": 1, "market": False},
}


class Solver:
    """Exact saving rates for equal households with log utility, fixed hours and full depreciation.

    This is the model of Brock and Mirman. The solver is also a `Policy` for any batch of its `settings`.

    Args:
        settings: The economy. None is that model with six steps and no tax.
        atomistic: Whether households take the rebate as given, as in textbooks. Otherwise each counts the
            share of its own tax that comes back to it, as the environment's rewards do.
        **changes: Settings to change.

    Raises:
        ValueError: If no exact solution is known for the settings. The message says what they need.
        TypeError: If the settings are of another scenario, or of a subclass with other rules.
    """

    def __init__(self, settings: Savings | None = None, /, *, atomistic: bool = True, **changes: Any) -> None:
        given = scenario_settings(Savings(**_TEXTBOOK) if settings is None else settings, **changes)
        if not isinstance(given, Savings) or type(given).economy is not Savings.economy:
            raise TypeError(f"the solver knows the rules of savings_v0, not those of {type(given).__name__}")
        if lacking := [need for need, is_met in _needs(given).items() if not is_met]:
            raise ValueError(f"the answer is known only with {', and '.join(lacking)}")
        self._settings, self._rates = given, _saving_rates(given, atomistic)
        batch = Batch(given, 1, seed=0)
        self._horizon = next(
            f for f in batch.fields("household") if f.name == "Consumption-horizon"
        ).slice.start
        self._require_log_utility(batch)

    @property
    def settings(self) -> Savings:
        """The economy's settings, for `make_batch` or `parallel_env`."""
        return self._settings

    def saving_rates(self) -> np.ndarray:
        """Return the share of its income, after tax and rebate, that a household saves, as (steps,).

        Under a tax, or with `production.market`, these are the rates of equal households.
        """
        return self._rates.copy()

    def act(self, observations: Observations) -> dict[str, np.ndarray]:
        """Return the households' actions nearest to the exact rates, for a batch's observations.

        Raises:
            ValueError: If the batch has more steps left than the solver's `max_cycles`.
        """
        horizon = observations["household"]["flat"][..., self._horizon]
        left = np.rint(1 / np.where(horizon > 0, horizon, 1)).astype(np.int64)  # an empty slot sees 0
        if left.max() > len(self._rates):
            raise ValueError(f"the solver has max_cycles={len(self._rates)}, but {left.max()} steps are left")
        choices = np.rint(self._rates[-left] * self.settings.consumption_choices).astype(np.int64)
        return {"household": choices[..., None] if self.settings.multi_action else choices}

    def _require_log_utility(self, batch: Batch) -> None:
        floor = self.settings.utility.linear_below
        for rewards in episode(batch, self):
            if rewards and (least := batch.agent_metrics()["consumption"].min()) < floor:
                raise ValueError(
                    f"consumption falls to {least:.3g}, and under utility.linear_below={floor:g} utility "
                    "is not its log: lower that, or raise production.productivity or consumption_choices"
                )


def _needs(settings: Savings) -> dict[str, bool]:
    utility = settings.utility
    return {
        "utility.function='crra' and utility.eta=1": utility.function == "crra" and utility.eta == 1,
        "production.depreciation=1": settings.production.depreciation == 1,
        "fixed work.hours": settings.work.hours is not None,
        "work.risk.deviation=0": settings.work.risk.deviation == 0,
        "a fixed labor_tax and capital_tax": "planner" not in (settings.labor_tax, settings.capital_tax),
        "consumption_tax=0": settings.consumption_tax == 0,
        "no extra_components": not settings.extra_components,
    }


def _saving_rates(settings: Savings, atomistic: bool) -> np.ndarray:
    """A household that saves 1% more raises its later consumption by shares that shrink geometrically.

    It keeps `1 - tax` of what its capital adds, unless the tax is paid back to it: that is the part `own`.
    """
    alpha, tax = settings.production.capital_share, float(settings.capital_tax)
    if not settings.production.market:  # its capital then raises its own wage too
        tax = alpha * tax + (1 - alpha) * float(settings.labor_tax)
    own, later = 0 if atomistic else 1 / settings.n_households, np.arange(1, settings.max_cycles)
    untaxed = alpha * settings.discount
    gains = own * untaxed**later + (1 - own) * (untaxed * (1 - tax)) ** later
    worth = np.append(gains.cumsum()[::-1], 0)
    return worth / (1 + worth)
