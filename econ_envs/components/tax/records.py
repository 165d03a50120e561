"""The income tax's records of the last collection, and the totals behind its metrics."""

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import State
from econ_envs.core.component import mean_or_nan
from econ_envs.core.world import World
from econ_envs.economics.brackets import ROUNDING, bracket_of
from econ_envs.economics.inequality import sort


class TaxRecords(State):
    def __init__(self, world: World, cutoffs: np.ndarray, *, reports_revenue: bool) -> None:
        self.agents, self.cutoffs, self.reports_revenue = world.agents, cutoffs, reports_revenue
        slots, brackets = world.agents.slots, cutoffs.shape[1]
        # The last collection.
        self.income, self.paid, self.marginal_rate = (
            world.array(slots),
            world.array(slots),
            world.array(slots),
        )
        self.sorted_incomes, self.n_sorted = world.array(slots), world.array(dtype=np.int64)
        self.lump_sum = world.array()
        # The episode so far.
        self.days = world.array(dtype=np.int64)
        self.rate_sums, self.occupancy = world.array(brackets), world.array(brackets, np.int64)
        self.total_paid, self.total_income = world.array(slots), world.array(slots)
        self.revenue, self.effective_rate_sum = world.array(), world.array()

    @rule
    def forget(self, agent: int) -> None:
        self.income[agent] = self.paid[agent] = self.marginal_rate[agent] = 0.0
        self.total_paid[agent] = self.total_income[agent] = 0.0

    @rule
    def open_day(self, rates: np.ndarray) -> None:
        self.days += 1
        self.n_sorted = 0
        for b in range(len(rates)):
            self.rate_sums[b] += rates[b]
        for i in range(len(self.sorted_incomes)):
            self.sorted_incomes[i] = 0.0

    @rule
    def enter(self, agent: int, income: float, paid: float, marginal_rate: float) -> None:
        self.income[agent], self.paid[agent], self.marginal_rate[agent] = income, paid, marginal_rate
        self.sorted_incomes[self.n_sorted] = income
        self.n_sorted += 1
        self.occupancy[bracket_of(income, self.cutoffs)] += 1
        self.total_paid[agent] += paid
        self.total_income[agent] += max(0.0, income)
        self.revenue += self.agents.weight[agent] * paid
        self.effective_rate_sum += paid / max(1e-6, income)

    @rule
    def close_day(self, lump_sum: float) -> None:
        self.lump_sum = lump_sum
        sort(self.sorted_incomes, self.n_sorted)

    def metrics(self) -> dict[str, np.ndarray]:
        assessed = self.occupancy.sum(axis=1)
        metrics = {"tax_collected": self.revenue}
        for b, label in enumerate(self._labels()):
            metrics[f"PeriodicTax/avg_bracket_rate/{label}"] = mean_or_nan(self.rate_sums[:, b], self.days)
            metrics[f"PeriodicTax/bracket_occupancy/{label}"] = self.occupancy[:, b] / np.maximum(1, assessed)
        if self.reports_revenue:
            metrics["PeriodicTax/total_collected_taxes"] = self.revenue
            metrics["PeriodicTax/avg_effective_tax_rate"] = mean_or_nan(self.effective_rate_sum, assessed)
            own_rates = self.total_paid / np.maximum(0.001, self.total_income)
            for name, sign in (("poorest", 1), ("richest", -1)):
                order = np.where(
                    self.agents.active, sign * (self.agents.coin + self.agents.coin_escrow), np.inf
                )
                first = (order <= order.min(axis=1, keepdims=True) + ROUNDING).argmax(axis=1)
                metrics[f"PeriodicTax/avg_tax_rate/{name}"] = own_rates[np.arange(len(first)), first]
        return metrics

    def _labels(self) -> list[str]:
        """Each cutoff's whole part in three digits, or all of it where two would be the same."""
        wholes = [f"{int(cutoff + ROUNDING):03d}" for cutoff in self.cutoffs[0]]
        pairs = enumerate(zip(wholes, self.cutoffs[0].tolist(), strict=True))
        return [whole if wholes.index(whole) == b else f"{cutoff:.12g}" for b, (whole, cutoff) in pairs]
