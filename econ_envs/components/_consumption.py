"""The choice between consuming coin and saving it."""

from collections.abc import Mapping

import numpy as np
from pydantic import Field

from econ_envs.compiler.rows import MAX_CHOICES, allow_first
from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.settings import Settings
from econ_envs.core.world import World


class ConsumptionSettings(Settings):
    """Settings for `Consumption`."""

    period: int = Field(default=100, ge=1, le=10**9)
    """Steps in a period, on the last of which agents consume."""
    choices: int = Field(default=10, ge=1, le=MAX_CHOICES)
    """How many equally spaced shares of its coin, up to all of it, an agent may choose to save."""
    discount: float = Field(default=0.95, gt=0, le=1)
    """The discount factor of utility per period."""


class Consumption(Component):
    """At the end of each period, each agent saves a chosen share of its free coin and consumes the rest.

    An agent that makes no choice consumes it all. Consumption is not deductible from income. Place it after
    every component that pays or taxes, and before `DiscountedUtility`. It takes `ConsumptionSettings`.
    """

    settings: ConsumptionSettings = ConsumptionSettings()

    def setup(self, world: World) -> None:
        slots, self.period, self.choices = self.agents.slots, self.settings.period, self.settings.choices
        self.account = world.account("consumption", "other")
        shares = [f"{k / self.choices:.10g}" for k in range(1, self.choices + 1)]
        self.choice, self.allowed = world.mobile.head("save", shares)
        self.total = world.array(slots)
        # In the last period that ended.
        self.consumed, self.saved = world.array(slots, in_state=False), world.array(slots, in_state=False)
        meaning = "1 divided by the number of periods left, this one included"
        self.sees_horizon = world.mobile.field("horizon", meaning, scale=2, low=0, high=1)
        meaning = "The share of the period that has passed"
        self.sees_phase = world.mobile.field("phase", meaning, shown=self.period > 1, low=0, high=1)

    @rule
    def is_due(self) -> bool:
        """Return whether the current step ends a period."""
        return self.clock.time % self.period == 0

    @rule
    def share(self, agent: int) -> float:
        """Return the share of its free coin that an agent chose to consume on this step."""
        return 1 - self.choice[agent] / self.choices

    @rule
    def spend(self, agent: int, amount: float) -> None:
        """Add to an agent's consumption in this period. A negative amount gives coin back."""
        self.account.pay(agent, -amount)
        self.consumed[agent] += amount
        self.total[agent] += amount

    @rule
    def depart(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.left[i]:
                self.total[i] = self.consumed[i] = self.saved[i] = 0.0

    @rule
    def step(self) -> None:
        for i in range(self.agents.slots if self.is_due() else 0):
            if self.serves(i):
                self.consumed[i] = 0.0
                self.spend(i, self.share(i) * max(0.0, self.agents.coin[i]))

    @rule
    def finish(self) -> None:
        for i in range(self.agents.slots if self.is_due() else 0):
            self.saved[i] = self.serves(i) * max(0.0, self.agents.wealth(i))

    @rule
    def observe(self) -> None:
        time, period = self.clock.time, self.period
        left = max(1, self.clock.length // period - time // period)
        for i in range(self.agents.slots):
            self.sees_horizon[i], self.sees_phase[i] = 1 / left, time % period / period
            allow_first(self.allowed[i], self.choices if (time + 1) % period == 0 else 0)

    def metrics(self) -> Mapping[str, np.ndarray]:
        consumed, saved = ((self.agents.weight * each).sum(axis=1) for each in (self.consumed, self.saved))
        had = consumed + saved
        return {"consumption": consumed, "share_saved": saved / np.where(had > 0, had, 1)}

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        return {"consumption": self.consumed, "total_consumption": self.total}


def consumed_in(world: World) -> np.ndarray:
    """In `setup`: what each agent has consumed in the episode, which is nothing in most economies."""
    for component in world.components:
        if isinstance(component, Consumption):
            return component.total
    return world.constant(np.zeros(world.agents.slots))
