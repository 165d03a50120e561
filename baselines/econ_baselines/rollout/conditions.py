"""The tax and the map that a policy was trained for, and a warning when it meets others."""

import warnings
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

import numpy as np

from econ_envs import Batch, Economy
from econ_envs.compiler.rule import digest
from econ_envs.components import Landscape, TaxSettings, WealthRedistribution, WealthTax
from econ_envs.components._flat_taxes import FlatTax
from econ_envs.components.harvest_fee import HarvestFee
from econ_envs.components.tax import IncomeTax
from econ_envs.core.economy import economy_of
from econ_envs.economics.brackets import US_FEDERAL_RATES
from econ_envs.layouts import Layout, MapLayout
from econ_envs.layouts.base import LAND
from econ_envs.layouts.files import BUILT_IN_MAPS


class _Condition(NamedTuple):
    """A tax or a map, described by its effect so that equivalent settings compare equal."""

    name: str
    details: Mapping[str, Any] = {}

    def told_apart_from(self, other: "_Condition") -> str:
        apart = [
            f"{key}={mine}" for key, mine in self.details.items() if other.details.get(key, mine) != mine
        ]
        return f"{self.name} ({', '.join(apart)})" if apart else self.name


class Conditions:
    def __init__(self, example: Batch) -> None:
        economy = economy_of(example.settings)
        self._tax, self._map = _tax(economy), _map(economy)
        self._has_warned_of_tax = False
        income_tax = next((part for part in economy.components if isinstance(part, IncomeTax)), None)
        self._rates = _steady_rates(income_tax.settings) if income_tax else None
        self._seen_rates = {
            role: field.slice
            for role in example.roles
            for field in example.fields(role)
            if income_tax and field.name == f"{income_tax.name}-curr_rates"
        }

    def check(self, batch: Batch) -> None:
        """Warn if the batch's settings give another tax or map."""
        economy = economy_of(batch.settings)
        tax = _tax(economy)
        self._has_warned_of_tax = tax != self._tax
        for word, known, found in ("under", self._tax, tax), ("on", self._map, _map(economy)):
            if known != found:
                _warn(f"{word} {known.told_apart_from(found)}", f"{word} {found.told_apart_from(known)}")

    def watch(self, role: str, flat: np.ndarray) -> None:
        """Warn once if agents, one a row, see other rates than the steady ones of their training."""
        if self._rates is None or self._has_warned_of_tax or role not in self._seen_rates:
            return
        seen = flat[:, self._seen_rates[role]]
        strange = np.flatnonzero((np.abs(seen - self._rates) > 1e-6).any(axis=1))
        strange = strange[flat[strange].any(axis=1)]  # An empty slot sees nothing but zeros.
        if len(strange):
            self._has_warned_of_tax = True
            _warn(f"under {self._tax.name}", f"under {_name_of_rates(seen[strange[0]])}")


def _warn(trained: str, found: str) -> None:
    warnings.warn(
        f"the policy was trained {trained}, but runs {found}; it was not retrained for that", stacklevel=4
    )


def _tax(economy: Economy) -> _Condition:
    levies = []
    for part in economy.components:
        if isinstance(part, IncomeTax) and (levy := _income_tax(part.settings)):
            levies.append(levy)
        elif isinstance(part, WealthTax) and part.settings.rate:
            details = {f"wealth_tax.{key}": value for key, value in part.settings if key != "rate"}
            levies.append(_Condition(f"a wealth tax of {_shares([part.settings.rate])}", details))
        elif isinstance(part, HarvestFee) and part.planned:
            levies.append(_Condition("a planner's fee", {"period": part.period}))
        elif isinstance(part, HarvestFee) and part.first_fee:
            levies.append(_Condition(f"a fee of {_shares([part.first_fee])}"))
        elif isinstance(part, FlatTax) and part.planned:
            levies.append(_Condition(f"a planner's {part.base} tax", {"period": part.period}))
        elif isinstance(part, FlatTax) and part.first_rate:
            levies.append(_Condition(f"a {part.base} tax of {_shares([part.first_rate])}"))
        elif isinstance(part, WealthRedistribution):
            levies.append(_Condition("redistribution"))
    details = {key: value for levy in levies for key, value in levy.details.items()}
    return _Condition(" and ".join(sorted(levy.name for levy in levies)) or "no tax", details)


def _income_tax(tax: TaxSettings) -> _Condition | None:
    """Annealing and Saez's memory are left out: they only say how the rates get to where they settle."""
    rates = np.minimum(tax.fixed_rates(), tax.rate_max)
    cutoffs = f"[{', '.join(f'{cutoff:g}' for cutoff in tax.bracket_cutoffs())}]"
    details: dict[str, Any] = {"period": tax.period, "rebate": tax.rebate, "cutoffs": cutoffs}
    if tax.model not in ("planner", "saez") or tax.is_off:
        return _Condition(_name_of_rates(rates), details) if rates.any() else None
    details |= {"rate_min": tax.rate_min, "rate_max": tax.rate_max}
    if tax.model == "planner":
        return _Condition("a planner's tax", details | {"rate_step": tax.rate_step})
    return _Condition(
        "Saez's tax", details | {"weights": tax.saez.weights, "elasticity": tax.saez.elasticity}
    )


def _steady_rates(tax: TaxSettings) -> np.ndarray | None:
    rates = np.minimum(tax.fixed_rates(), tax.rate_max)
    changing = tax.model in ("planner", "saez") or (tax.annealing is not None and rates.any())
    return None if changing and not tax.is_off else rates


def _name_of_rates(rates: np.ndarray) -> str:
    if not rates.any():
        return "no tax"
    if _shares(rates) == _shares(US_FEDERAL_RATES):
        return "the US federal tax"
    return f"a flat tax of {_shares(rates[:1])}" if np.ptp(rates) == 0 else f"the tax rates {_shares(rates)}"


def _shares(rates: Iterable[float]) -> str:
    return " ".join(f"{100 * rate + 0.0:g}%" for rate in rates)


def _map(economy: Economy) -> _Condition:
    source = next((part.settings for part in economy.components if isinstance(part, Landscape)), None)
    if source is None:
        return _Condition("no map")
    if not source.is_fixed:
        details = source.model_dump(mode="json") if isinstance(source, Layout) else {}
        return _Condition(f"random {details.pop('kind', type(source).__name__)} maps", details)
    symbols = [entity.symbol.upper() for entity in (*economy.goods, *economy.landmarks) if entity.symbol]  # type: ignore[attr-defined]

    def cells(terrain: np.ndarray) -> list[list[str]]:
        return np.where(np.isin(terrain, symbols), terrain, LAND).tolist()

    own = cells(source.terrain())
    for name in BUILT_IN_MAPS:
        if cells(MapLayout(file=name).terrain()) == own:
            return _Condition(f"the map {name}")
    return _Condition(f"a map of {len(own)} by {len(own[0])} cells", {"checksum": digest(own)[:8]})
