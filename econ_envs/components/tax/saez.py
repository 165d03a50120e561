"""Tax rates come from Saez's formula, applied to incomes that are remembered across episodes."""

from collections.abc import Mapping
from functools import partial

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.components.tax.collection import IncomeTax
from econ_envs.components.tax.settings import TaxSettings
from econ_envs.core.world import World
from econ_envs.economics.saez import WORKSPACE, _standard_rates, saez_rates, updated_elasticity


class SaezTax(IncomeTax):
    settings: TaxSettings = TaxSettings(model="saez")

    def setup(self, world: World) -> None:
        super().setup(world)
        saez, brackets = self.settings.saez, self.cutoffs.shape[1]
        self.rate_min, self.inverse_income = float(self.settings.rate_min), saez.weights == "inverse_income"
        self.estimates, self.fixed_elasticity = saez.elasticity is None, float(saez.elasticity or 0)
        self._is_standard = saez.formula == "standard"
        first, known = np.zeros((saez.memory, 2)), saez.first_pairs[-saez.memory :]
        first[: len(known)] = np.reshape(known, (-1, 2))
        kept = partial(world.array, keep="until_seeded")
        self.pairs = kept(first.shape, fill=first)  # a ring of (income, marginal rate)
        self.n_pairs = kept(dtype=np.int64, fill=len(known))  # ever entered
        self.elasticity = kept(fill=saez.first_elasticity)
        self.earlier_elasticity = kept(fill=saez.first_elasticity)
        self.average = kept(brackets, fill=self._first_rates(first) if len(known) == len(first) else 0)
        self.workspace, self.luck = world.buffer(WORKSPACE), world.buffer(brackets)
        self.exploring = world.purpose("rates")

    def _first_rates(self, pairs: np.ndarray) -> np.ndarray:
        """What agents see before the first step, when the memory starts full."""
        rates = np.zeros(self.cutoffs.shape[1])
        elasticity = self.settings.saez.first_elasticity if self.estimates else self.fixed_elasticity
        formula = _standard_rates if self._is_standard else saez_rates
        formula(pairs, self.cutoffs[0], elasticity, self.inverse_income, np.zeros(WORKSPACE), rates)
        return rates.clip(self.rate_min, self.rate_max)

    def reset(self, worlds: np.ndarray) -> None:
        self.proposed[worlds] = self.average[worlds]

    @rule
    def draw(self) -> None:
        """The random rates that apply while the memory is short."""
        for b in range(len(self.luck) if self.day == 1 else 0):
            self.luck[b] = self.rate_min + (self.cap() - self.rate_min) * self.clock.uniform(
                self.exploring, b
            )

    @rule
    def propose(self) -> None:
        rates = self.proposed
        if self.n_pairs < len(self.pairs):
            for b in range(len(rates)):
                rates[b] = self.luck[b]
            return
        if self._is_standard:
            elasticity = self.fixed_elasticity
            _standard_rates(self.pairs, self.cutoffs, elasticity, self.inverse_income, self.workspace, rates)
        else:
            self.earlier_elasticity = self.elasticity
            self.elasticity = updated_elasticity(self.pairs, self.elasticity)
            elasticity = self.elasticity if self.estimates else self.fixed_elasticity
            saez_rates(self.pairs, self.cutoffs, elasticity, self.inverse_income, self.workspace, rates)
        for b in range(len(rates)):
            rates[b] = min(self.cap(), max(self.rate_min, rates[b]))
            self.average[b] = 0.99 * self.average[b] + 0.01 * rates[b]

    @rule
    def remember(self) -> None:
        """A weighted population fills the whole memory, each row in proportion to its weight."""
        agents, people, passed, entered = self.agents, 0.0, 0.0, 0
        for i in range(agents.slots):
            people += self.serves(i) * agents.weight[i]
        for i in range(agents.slots):
            if self.serves(i):
                passed += agents.weight[i]
                due = int(passed / people * len(self.pairs) + 0.5) if agents.is_weighted else entered + 1
                while entered < due:
                    place = self.n_pairs % len(self.pairs)
                    self.pairs[place, 0] = self.records.income[i]
                    self.pairs[place, 1] = self.records.marginal_rate[i]
                    self.n_pairs += 1
                    entered += 1

    def metrics(self) -> Mapping[str, np.ndarray]:
        estimate = {"PeriodicTax/saez/estimated_elasticity": self.earlier_elasticity}
        return {**super().metrics(), **({} if self.settings.is_off or self._is_standard else estimate)}


class PooledSaezTax(SaezTax):
    """After each step, every running world takes in the new pairs of all worlds, once each."""

    def setup(self, world: World) -> None:
        super().setup(world)
        self.fresh = world.array(self.agents.slots, bool)

    @rule
    def remember(self) -> None:
        for i in range(self.agents.slots):
            self.fresh[i] = self.serves(i)

    def finish(self) -> None:
        if self.fresh.any():
            size = self.pairs.shape[1]
            new = np.stack([self.records.income[self.fresh], self.records.marginal_rate[self.fresh]], axis=1)
            if self.agents.is_weighted:
                people = self.agents.weight[self.fresh].cumsum()
                new = new[np.searchsorted(people, (np.arange(size) + 0.5) / size * people[-1])]
            elif len(new) > size:  # an even sample, so that the last worlds do not crowd out the first
                new = new[np.arange(size) * len(new) // size]
            places = (self.n_pairs[:, None] + np.arange(len(new))) % size
            self.pairs[np.arange(len(places))[:, None], places] = new
            self.n_pairs += len(new)
            self.fresh = False
