"""The mobile agents' utility: wealth is good, labour is bad, and goods are worth nothing."""

import math
from collections.abc import Mapping
from typing import Literal

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.rewards import Rewards
from econ_envs.core.settings import Reasons, Settings
from econ_envs.core.world import World
from econ_envs.economics.brackets import ROUNDING
from econ_envs.economics.utility import coin_minus_labor_cost, isoelastic_utility


class UtilitySettings(Settings):
    function: Literal["isoelastic", "coin_minus_labor_cost"] = "isoelastic"
    """Isoelastic in wealth and linear in labour; or linear in wealth and a power of labour."""
    eta: float = Field(default=0.23, ge=0, le=1)
    """How fast the worth of more coin falls, if isoelastic."""
    labor_cost: float = Field(default=0.21, ge=0, le=1e6)
    """The cost of one unit of labour."""
    labor_exponent: float = Field(default=2, gt=1, le=10)
    """The power of labour, if not isoelastic."""
    warmup: float = Field(default=0, ge=0)
    """If above 0, labour costs only the share `1 - exp(-n / warmup)`."""
    warmup_method: Literal["decay", "auto"] = "decay"
    """`n` counts finished episodes ("decay"), or steps with a positive mean reward ("auto")."""

    def without_effect(self) -> Reasons:
        if self.function == "isoelastic":
            yield "labor_exponent", "isoelastic utility is linear in labour (see the utility's `function`)"
        else:
            yield "eta", "this utility is linear in coin (see its `function`)"
        if self.warmup == 0:
            yield "warmup_method", "there is no warm-up"


class Utility(Component):
    settings: UtilitySettings = UtilitySettings()
    _overwrites = "utility"

    def setup(self, world: World) -> None:
        settings = self.settings
        self.rewards, self.goods = world.component(Rewards), [good.name for good in world.goods]
        self.isoelastic, self.eta = settings.function == "isoelastic", float(settings.eta)
        self.labor_cost, self.exponent = float(settings.labor_cost), float(settings.labor_exponent)
        self.warmup, self.auto = float(settings.warmup), settings.warmup_method == "auto"
        self.labor_weight = world.parameter("labor_weight", low=0, high=1e6, reprices=True)
        self.warmup_count = world.array(dtype=np.int64, keep="until_seeded")
        self.cost_now = world.buffer()
        self.per_agent = world.economy.map_shape is not None  # Foundation reports means where there is no map

    @rule
    def weighted_cost(self) -> float:
        if not math.isnan(self.labor_weight):
            return self.labor_cost * self.labor_weight
        if self.warmup == 0:
            return self.labor_cost
        progress = self.warmup_count if self.auto else self.clock.completions
        return self.labor_cost * (1 - math.exp(-progress / self.warmup))

    @rule
    def of(self, wealth: float, labor: float, cost: float) -> float:
        """The isoelastic curve ends at a wealth of 0. Below that, each coin of debt costs 1."""
        if self.isoelastic:
            debt = -wealth if wealth < 0 else 0.0
            return isoelastic_utility(wealth + debt, labor, self.eta, cost) - debt
        return coin_minus_labor_cost(wealth, labor, self.exponent, cost)

    @rule
    def score(self) -> None:
        agents, cost = self.agents, self.weighted_cost()
        for i in range(agents.slots):
            if self.serves(i):
                agents.utility[i] = self.of(agents.wealth(i), agents.labor[i], cost)

    @rule
    def finish(self) -> None:
        total = 0.0
        for i in range(self.agents.slots):
            total += self.rewards.reward[i]
        self.warmup_count += total > ROUNDING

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
