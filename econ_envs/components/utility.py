"""Utility rises with wealth and falls with labour. Goods have no utility of their own."""

import math
from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.components._traits import PARTICIPATION_COST, TASTE, traits_in
from econ_envs.core.component import Component
from econ_envs.core.rewards import Rewards
from econ_envs.core.settings import Reasons, Settings
from econ_envs.core.world import World
from econ_envs.economics.brackets import ROUNDING
from econ_envs.economics.utility import _utility


class UtilitySettings(Settings):
    """Settings for the mobile agents' utility function."""

    function: Literal["isoelastic", "coin_minus_labor_cost", "crra"] = "isoelastic"
    """Foundation's "isoelastic" or "coin_minus_labor_cost" (linear in wealth), or the usual "crra"."""
    eta: float = Field(default=0.23, ge=0, le=20)
    """The coefficient of relative risk aversion. Above 1, "isoelastic" is "crra"."""
    linear_below: float = Field(default=1, ge=1e-9, le=1e12)
    """Below this wealth "crra" follows its tangent, so that having nothing has a finite utility."""
    labor_cost: float = Field(default=0.21, ge=0, le=1e6)
    """The cost of one unit of labour."""
    labor_exponent: float = Field(default=2, gt=1, le=10)
    """The power of labour in "coin_minus_labor_cost". The other functions are linear in labour."""
    elasticity: float | None = Field(default=None, ge=0.05, le=100)
    """The Frisch elasticity e. If given, labour costs `labor_cost * labor**p / p`, with p = 1 + 1/e."""
    tastes: tuple[Annotated[float, Field(ge=0, le=1e12)], ...] = Field(default=(1,), min_length=1)
    """Multipliers of the cost of labour, assigned to the slots in turn."""
    participation_cost: float = Field(default=0, ge=0, le=1e12)
    """A fixed loss of utility for doing any labour in an episode."""
    warmup: float = Field(default=0, ge=0)
    """If above 0, labour costs only the share `1 - exp(-n / warmup)`."""
    warmup_method: Literal["decay", "auto"] = "decay"
    """Whether the warm-up's `n` counts episodes ("decay") or steps with a positive mean reward ("auto")."""

    def without_effect(self) -> Reasons:
        if self.function == "coin_minus_labor_cost":
            yield "eta", "this utility is linear in coin (see its `function`, which may be 'crra')"
        else:
            yield (
                "labor_exponent",
                f"{self.function} utility is linear in labour, unless it has an `elasticity`",
            )
        if self.elasticity is not None:
            yield "labor_exponent", "the `elasticity` sets the power of labour"
        if not (self._is_crra and self.eta):
            yield "linear_below", "it is for the `function` 'crra', with an `eta` above 0"
        if self.warmup == 0:
            yield "warmup_method", "there is no warm-up"

    @property
    def _is_crra(self) -> bool:
        return self.function == "crra" or (self.function == "isoelastic" and self.eta > 1)


class Utility(Component):
    """Each agent's utility is a function of its wealth and of its labour in the episode.

    It takes `UtilitySettings`, and overwrites `agents.utility` in `score`.
    """

    settings: UtilitySettings = UtilitySettings()
    _overwrites = "utility"

    def setup(self, world: World) -> None:
        settings = self.settings
        self.rewards, self.goods = world.component(Rewards), [good.name for good in world.goods]
        self.isoelastic, self.eta = settings.function == "isoelastic", float(settings.eta)
        self.labor_cost, self.exponent = float(settings.labor_cost), float(settings.labor_exponent)
        self._is_crra, self._linear_below = settings._is_crra, float(settings.linear_below)
        self._elasticity = float(settings.elasticity or 0)
        self._declare_tastes(world)
        self.warmup, self.auto = float(settings.warmup), settings.warmup_method == "auto"
        self.labor_weight = world.parameter("labor_weight", low=0, high=1e6, reprices=True)
        self.warmup_count = world.array(dtype=np.int64, keep="until_seeded")
        self.cost_now = world.buffer()
        self.per_agent = world.economy.map_shape is not None  # Foundation reports means where there is no map

    def _declare_tastes(self, world: World) -> None:
        """Agents see those of their own that differ between people."""
        (self._traits, rows), settings = traits_in(world), self.settings
        self._tastes = world.constant(np.resize(settings.tastes, self.agents.slots), float)
        self._participation_cost = float(settings.participation_cost)
        tastes, costs = rows[:, TASTE], rows[:, PARTICIPATION_COST]
        tastes_differ, costs_differ = bool(np.ptp(tastes) or np.ptp(settings.tastes)), bool(np.ptp(costs))
        self._is_personal = bool(
            {*tastes, *settings.tastes} != {1} or costs.any() or self._participation_cost
        )
        self._usual_taste = float(np.median(tastes) * np.median(settings.tastes)) or 1.0
        self._highest_cost, self._shows = float(costs.max()) or 1.0, tastes_differ or costs_differ
        meaning = "The log of the agent's cost of labour divided by the median, from -5 to 5"
        self._sees_taste = world.mobile.field("taste", meaning, shown=tastes_differ, low=-5, high=5)
        meaning = "The agent's own participation cost, divided by the highest"
        self._sees_cost = world.mobile.field("participation_cost", meaning, shown=costs_differ, low=0, high=1)

    @rule
    def weighted_cost(self) -> float:
        """Return the cost of a unit of labour, after the warm-up or the parameter `labor_weight`."""
        if not math.isnan(self.labor_weight):
            return self.labor_cost * self.labor_weight
        if self.warmup == 0:
            return self.labor_cost
        progress = self.warmup_count if self.auto else self.clock.completions
        return self.labor_cost * (1 - math.exp(-progress / self.warmup))

    @rule
    def of(self, wealth: float, labor: float, cost: float) -> float:
        """Return the utility of `wealth` and `labor`, where `cost` is the cost of a unit of labour.

        Under "isoelastic", each coin of debt costs 1.
        """
        eta, floor, exponent, elasticity = self.eta, self._linear_below, self.exponent, self._elasticity
        return _utility(wealth, labor, cost, self.isoelastic, self._is_crra, eta, floor, exponent, elasticity)

    @rule
    def _of_agent(self, agent: int, wealth: float, cost: float) -> float:
        return self._with_tastes(agent, wealth, self.agents.labor[agent], cost)

    @rule
    def _with_tastes(self, agent: int, wealth: float, labor: float, cost: float) -> float:
        fixed_cost = 0.0
        if self._is_personal:
            cost *= self._tastes[agent] * self._traits[agent, TASTE]
            fixed_cost = (
                self._participation_cost + self._traits[agent, PARTICIPATION_COST] if labor > 0 else 0.0
            )
        return self.of(wealth, labor, cost) - fixed_cost

    @rule
    def score(self) -> None:
        agents, cost = self.agents, self.weighted_cost()
        for i in range(agents.slots):
            if self.serves(i):
                agents.utility[i] = self._of_agent(i, agents.wealth(i), cost)

    @rule
    def finish(self) -> None:
        total = 0.0
        for i in range(self.agents.slots):
            total += self.rewards.reward[i]
        self.warmup_count += total > ROUNDING

    @rule
    def observe(self) -> None:
        for i in range(self.agents.slots if self._shows else 0):
            taste = self._tastes[i] * self._traits[i, TASTE] / self._usual_taste
            self._sees_taste[i] = min(5.0, math.log(max(math.exp(-5), taste)))
            self._sees_cost[i] = self._traits[i, PARTICIPATION_COST] / self._highest_cost

    @rule
    def measure(self) -> None:
        self.cost_now = self.weighted_cost()

    def metrics(self) -> Mapping[str, np.ndarray]:
        agents = self.agents
        holdings = {"Coin": agents.coin + agents.coin_escrow}
        holdings |= dict(zip(self.goods, np.moveaxis(agents.goods + agents.goods_escrow, 2, 0), strict=True))
        metrics = {f"endow/p/{item}": np.zeros_like(agents.welfare) for item in holdings} | {
            "util/p": agents.welfare
        }
        each = {f"endow/{{}}/{item}": held for item, held in holdings.items()}
        each |= {"endogenous/{}/Labor": agents.labor, "util/{}": agents.utility}
        if not self.per_agent:
            count = np.maximum(1, agents.count)
            return metrics | {
                name.format("avg_agent"): values.sum(axis=1) / count for name, values in each.items()
            }
        return (
            metrics
            | each
            | {"labor/weighted_cost": self.cost_now, "labor/warmup_integrator": self.warmup_count}
        )
