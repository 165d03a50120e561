"""The tax cycle: rates are set on a period's first day, and income is taxed on its last."""

import math
from collections.abc import Mapping

import numpy as np

from econ_envs.compiler.rows import copy
from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import Invariants, within
from econ_envs.components.levy import Levy
from econ_envs.components.tax.records import TaxRecords
from econ_envs.components.tax.settings import TaxSettings
from econ_envs.core.world import World
from econ_envs.economics.brackets import annealed_share, marginal_rate, snap_to_cutoff, tax_due

QUANTILES = 5  # of last period's incomes, in compact observations


class IncomeTax(Levy):
    """A bracket tax on income, which is the change in wealth over a period, less transfers.

    An unfinished period is never taxed. Only free coin can be taken, and any shortfall is forgiven. It takes
    `TaxSettings`. This class keeps its rates fixed, so use `income_tax` to get the class for any model. A
    subclass sets rates by overriding `propose`.
    """

    name = "PeriodicBracketTax"
    settings: TaxSettings = TaxSettings(model="none")

    def setup(self, world: World) -> None:
        super().setup(world)
        settings, slots = self.settings, self.agents.slots
        self.cutoffs = world.constant(settings.bracket_cutoffs())
        brackets = self.cutoffs.shape[1]
        self.period, self.rebate, self.rate_max = settings.period, settings.rebate, float(settings.rate_max)
        self._requirement = float(settings.revenue_requirement)
        world.account("income_tax", "tax")
        world.account("spending", "spending")
        self.annealed = settings.annealing is not None
        self.warmup, self.slope = map(float, settings.annealing or (0, 0))
        self.given_rates = world.parameter("tax_rates", brackets, low=-1, high=1)
        self.given_cap = world.parameter("tax_cap", low=0, high=1)

        self.day = world.array(dtype=np.int64, fill=1)
        self.proposed = world.array(brackets, fill=settings.fixed_rates())
        self.rates = world.array(brackets)
        self.base = world.array(slots)
        self.records = TaxRecords(world, self.cutoffs, reports_revenue=not settings.is_off)
        self._declare_observations(world, brackets)

    def _declare_observations(self, world: World, brackets: int) -> None:
        both, self.compact = (world.mobile, world.planner), world.compact
        meaning = "Whether the coming step sets the rates"
        self.first_day, self.planner_first_day = (
            each.field("is_first_day", meaning, low=0, high=1) for each in both
        )
        meaning = "Whether the coming step collects the tax"
        self.tax_day, self.planner_tax_day = (
            each.field("is_tax_day", meaning, low=0, high=1) for each in both
        )
        self.phase, self.planner_phase = (
            each.field(
                "tax_phase",
                "The coming step's number in the period, divided by the period's length",
                low=0,
                high=1,
            )
            for each in both
        )
        self.schedule, self.planner_schedule = (
            each.field("curr_rates", "The rate of each bracket", size=brackets, low=-1, high=1)
            for each in both
        )
        size, which = (
            (QUANTILES, "Quantiles of") if self.compact else (self.agents.slots, "Sorted, everyone's")
        )
        self.incomes, self.planner_incomes = (
            each.field(
                "last_incomes",
                f"{which} income per step in the last period",
                size=size,
                scale=self.period / 200,
            )
            for each in both
        )
        meaning = "The rate on one more coin of income"
        self.marginal = world.mobile.field("marginal_rate", meaning, low=-1, high=1)
        self.so_far = world.mobile.field(
            "income", "Income so far this period", scale=0.01, shown=self.compact
        )
        each = world.planner.field_per_agent
        self.each_marginal = each("curr_marginal_rate", meaning, low=-1, high=1)
        self.each_last_income = each(
            "last_income", "Income per step in the last period", scale=self.period / 200
        )
        self.each_last_marginal = each(
            "last_marginal_rate", "The marginal rate at the last collection", low=-1, high=1
        )

    @rule
    def income(self, agent: int) -> float:
        """Return an agent's income so far in this period."""
        return self.agents.wealth(agent) - self.agents.transfers[agent] - self.base[agent]

    @rule
    def cap(self) -> float:
        """Return the highest rate allowed in a period that begins now."""
        if not math.isnan(self.given_cap):
            return self.given_cap
        return self.rate_max * (
            annealed_share(self.clock.completions, self.warmup, self.slope) if self.annealed else 1
        )

    @rule
    def propose(self) -> None:
        """Write the desired rates to `self.proposed`. It is called on the first step of each period."""

    @rule
    def highest_rate(self) -> float:
        """Return the rate at which the proposed rates are capped."""
        return self.cap()

    @rule
    def remember(self) -> None:
        """Update a subclass's own records. It is called after each collection."""

    @rule
    def start(self) -> None:
        self._enact()

    @rule
    def arrive(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.arrived[i]:
                self.base[i] += self.income(i)
                self.records.forget(i)

    @rule
    def step(self) -> None:
        if self.day == 1:
            self.propose()
            self._enact()
        if self.day == self.period:
            self._collect()
            self.remember()
            self.day = 0
        self.day += 1

    @rule
    def _enact(self) -> None:
        for b in range(len(self.rates)):
            if math.isnan(self.given_rates[b]):
                self.rates[b] = min(self.proposed[b], self.highest_rate())
            else:
                self.rates[b] = min(
                    self.given_rates[b], 1.0 if math.isnan(self.given_cap) else self.given_cap
                )

    @rule
    def _collect(self) -> None:
        """Only free coin can be taken, and any shortfall is forgiven."""
        agents, revenue = self.agents, 0.0
        self.records.open_day(self.rates)
        for i in range(agents.slots):
            if self.serves(i):
                income = snap_to_cutoff(self.income(i), self.cutoffs)
                paid = min(self._payable(i), tax_due(income, self.cutoffs, self.rates))
                agents.coin[i] -= paid
                revenue += agents.weight[i] * paid
                self.base[i] = agents.wealth(i) - agents.transfers[i]
                self.records.enter(i, income, paid, marginal_rate(income, self.cutoffs, self.rates))
        revenue -= self._requirement
        if not self.rebate:
            agents.treasury += revenue
        self.records.close_day(self.share_out(revenue) if self.rebate else 0.0)

    @rule
    def observe(self) -> None:
        self._observe_cycle()

    @rule
    def _observe_cycle(self) -> None:
        records, day, period = self.records, self.day, self.period
        phase, schedule, incomes = day / period, self.planner_schedule[0], self.planner_incomes[0]
        self.planner_first_day[0], self.planner_tax_day[0], self.planner_phase[0] = (
            day == 1,
            day == period,
            phase,
        )
        copy(schedule, self.rates)
        for k in range(len(incomes)):
            rank = k * max(0, records.n_sorted - 1) // (QUANTILES - 1) if self.compact else k
            incomes[k] = records.sorted_incomes[rank] / period
        for i in range(self.agents.slots):
            self.first_day[i], self.tax_day[i], self.phase[i] = day == 1, day == period, phase
            copy(self.schedule[i], schedule)
            copy(self.incomes[i], incomes)
            income = self.so_far[i] = self.income(i)
            self.marginal[i] = self.each_marginal[i] = marginal_rate(income, self.cutoffs, self.rates)
            self.each_last_income[i] = records.income[i] / period
            self.each_last_marginal[i] = records.marginal_rate[i]

    def _invariants(self) -> Invariants:
        yield f"{self.name}.day must be from 1 to {self.period}", within(self.day, 1, self.period)
        counted = within(self.records.n_sorted, 0, self.agents.slots)
        yield f"{self.name}.records.n_sorted must be from 0 to the number of slots", counted

    def metrics(self) -> Mapping[str, np.ndarray]:
        in_force = {f"tax_rate_{bracket}": rates for bracket, rates in enumerate(self.rates.T)}
        return in_force | self.records.metrics()

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        return {"tax_paid": self.records.total_paid * self.agents.active}
