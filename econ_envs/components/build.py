"""Building: goods become a landmark, and the builder is paid."""

import math
from collections.abc import Mapping
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from econ_envs.compiler.rule import rule
from econ_envs.core.component import Component
from econ_envs.core.grid import LAND
from econ_envs.core.settings import Reasons, Settings
from econ_envs.core.world import World
from econ_envs.economics.skills import lognormal, lomax, pay_multiplier

MAX_PAYMENT = 1e9


class BuildSettings(Settings):
    """Settings for `Build`."""

    payment: float = Field(default=10, gt=0, le=MAX_PAYMENT)
    """Pay for one building at the lowest skill."""
    max_multiplier: float = Field(default=3, ge=1, le=1e6)
    """The most that skill can multiply the pay."""
    skills: Literal["none", "pareto", "lognormal"] = "pareto"
    """How skill is distributed. With "none", all get `payment`."""
    labor: float = Field(default=10, ge=0)
    """Labour for one building."""
    recipe: dict[str, Annotated[int, Field(ge=0, le=10**6)]] = Field(default={"Stone": 1, "Wood": 1})
    """The goods that one building uses up."""
    landmark: str = "House"
    """The name of the landmark that is built. A private one belongs to its builder."""

    def without_effect(self) -> Reasons:
        if self.skills == "none" and self.max_multiplier != 1:
            yield "max_multiplier", "with no skills, all builders get the same pay"


class Build(Component):
    """An agent who holds the recipe's goods can build on plain land, for pay that depends on its skill.

    It takes `BuildSettings`. For another recipe, add another `Build` with its own `name`.
    """

    settings: BuildSettings = BuildSettings()

    def setup(self, world: World) -> None:
        settings, slots = self.settings, self.agents.slots
        self.grid, self.landmark = world.grid, world.kind(settings.landmark)
        access = getattr(world.entities[self.landmark - 1], "access", "source")
        if access not in ("private", "public"):
            raise ValueError(
                f"a builder stands on what it builds, so {settings.landmark} must be private or public"
            )
        self.private = access == "private"
        recipe = np.zeros(len(world.goods), np.int32)
        recipe[[world.good(good) for good in settings.recipe]] = list(settings.recipe.values())
        self.recipe = world.constant(recipe)
        self.payment, self.labor = float(settings.payment), float(settings.labor)
        self.max_multiplier = float(settings.max_multiplier)
        self.pareto, self.lognormal = settings.skills == "pareto", settings.skills == "lognormal"
        self.talent = world.purpose("skill")

        self.is_first = not any(isinstance(other, Build) for other in world.components)
        label = "build" if self.is_first else self.name.lower()
        self.next_payment = world.parameter(f"{label}_payment", low=1e-9, high=MAX_PAYMENT)
        self.base_pay = world.array()
        self.skill, self.pay = world.array(slots), world.array(slots)
        self.dealt_skill = world.array(slots, fill=np.nan)  # replaces the draw of the next agent in a slot
        self.built = world.array(slots, np.int32)
        self.total_built = world.array(dtype=np.int64)

        self.choice, self.allowed = world.mobile.head(label, [""])
        self.sees_pay = world.mobile.field(
            "build_payment", "Pay for one building, divided by `payment`", low=0
        )
        self.sees_skill = world.mobile.field("build_skill", "The skill behind that pay", scale=3, low=0)

    def reset(self, worlds: np.ndarray) -> None:
        self.base_pay[worlds] = np.nan_to_num(self.next_payment[worlds], nan=self.payment)

    @rule
    def arrive(self) -> None:
        for i in range(self.agents.slots):
            if self.agents.arrived[i] and self.members[i]:
                first, second = (
                    self.clock.uniform(self.talent, 2 * i),
                    self.clock.uniform(self.talent, 2 * i + 1),
                )
                skill = lomax(first, 4.0) if self.pareto else lognormal(first, second, -1.0, 0.5)
                if not math.isnan(self.dealt_skill[i]):
                    skill, self.dealt_skill[i] = self.dealt_skill[i], math.nan
                multiplier = pay_multiplier(skill, self.max_multiplier)
                if not (self.pareto or self.lognormal):
                    skill = multiplier = 1.0
                self.skill[i], self.pay[i], self.built[i] = skill, self.base_pay * multiplier, 0
                if self.is_first:
                    self.agents.skill[i] = multiplier

    @rule
    def can_build(self, agent: int) -> bool:
        """Return whether an agent holds the recipe's goods and stands on plain land."""
        for good in range(len(self.recipe)):
            if self.agents.goods[agent, good] < self.recipe[good]:
                return False
        return self.grid.kind[self.grid.cell_of(agent)] == LAND

    @rule
    def step(self) -> None:
        agents = self.agents
        for i in range(agents.slots):
            if self.choice[i] and self.can_build(i):
                for good in range(len(self.recipe)):
                    agents.goods[i, good] -= self.recipe[good]
                row, col = self.grid.cell_of(i)
                self.grid.place(self.landmark, row, col, i if self.private else -1)
                agents.earn(i, self.pay[i])
                agents.labor[i] += self.labor
                self.built[i] += 1
                self.total_built += 1

    @rule
    def observe(self) -> None:
        for i in range(self.agents.slots):
            self.allowed[i, 0] = self.serves(i) and self.can_build(i)
            self.sees_pay[i] = self.pay[i] / self.payment
            self.sees_skill[i] = self.skill[i]

    def metrics(self) -> Mapping[str, np.ndarray]:
        built = self.built * self.agents.active
        return {f"{self.name}/{{}}/n_builds": built, f"{self.name}/total_builds": self.total_built}

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        return {"houses" if self.is_first else f"{self.name.lower()}_built": self.built * self.agents.active}
