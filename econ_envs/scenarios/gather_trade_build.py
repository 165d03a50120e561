"""Gather-Trade-Build: workers collect wood and stone, trade them, and build houses for pay."""

import warnings
from typing import Literal, Self, get_args

import numpy as np
from pydantic import Field, model_validator

from econ_envs.components import (
    Auction,
    AuctionSettings,
    Build,
    BuildSettings,
    Consumption,
    DiscountedUtility,
    Gather,
    GatherSettings,
    Government,
    GovernmentSettings,
    Landscape,
    Population,
    RankedStart,
    Regrowth,
    RegrowthSettings,
    Saving,
    SavingSettings,
    TaxSettings,
    Utility,
    UtilitySettings,
    WealthRedistribution,
    WealthTax,
    WealthTaxSettings,
    WelfareSettings,
    income_tax,
    social_welfare,
)
from econ_envs.components.ranked_start import Area
from econ_envs.core.component import Component
from econ_envs.core.economy import MAX_AGENTS, Economy, Landmark, Role, Scenario, VisionSettings
from econ_envs.core.settings import Reasons
from econ_envs.layouts import AnyLayout, MapLayout, SplitLayout
from econ_envs.scenarios.parts import (
    SPARE_SOURCES,
    STONE,
    WATER,
    WOOD,
    _drawn_from,
    _has_only_rules_of,
    _overridden,
    _unused_in_gridworld,
    room_for_sources,
)
from econ_envs.scenarios.starts import corner_starts, split_starts

HOUSE = Landmark("House", "private")

Rule = Literal["build", "auction", "gather", "tax", "redistribution", "wealth_tax", "government"]


class GatherTradeBuild(Scenario):
    """The default settings of Gather-Trade-Build are those of the AI Economist paper.

    A component whose setting is None is left out. If a corner is blocked, `start="corners"` is an error,
    whereas "auto" warns and starts workers on random cells.
    """

    n_workers: int = Field(default=4, ge=2, le=MAX_AGENTS)
    """Workers at the start of an episode."""
    max_arrivals: int = Field(default=0, ge=0, le=MAX_AGENTS)
    """The number of further workers that may join in an episode."""
    max_workers: int | None = Field(default=None, ge=2, le=MAX_AGENTS)
    """The most workers that may be present at once. By default there is room for all."""
    population: Population | None = None
    """Your own wages and tastes, from which each agent is drawn. `build.payment` is then the mean pay."""
    layout: AnyLayout = MapLayout(file="open_quadrant")
    """A built-in name, the path of a map file, or a generator's settings."""
    spare_sources: int = Field(default=SPARE_SOURCES, ge=0)
    """Room for sources that are placed on a fixed map during an episode."""
    start: Literal["auto", "corners", "random"] = "auto"
    """Ranked pay and corners ("corners"), or random pay and cells. "auto" is "corners" on a fixed map."""
    starting_coin: float = Field(default=0, ge=0, le=1e12)
    """Each worker's initial coin."""
    vision: VisionSettings = VisionSettings()
    """What agents observe of the map."""
    build: BuildSettings | None = BuildSettings()
    """Building houses."""
    auction: AuctionSettings | None = AuctionSettings()
    """The market."""
    gather: GatherSettings | None = GatherSettings()
    """Moving and collecting."""
    tax: TaxSettings | None = TaxSettings()
    """The income tax. It may be a model's name or a sequence of rates."""
    redistribution: bool = False
    """Make wealth equal on every step."""
    wealth_tax: WealthTaxSettings | None = None
    """The wealth tax."""
    government: GovernmentSettings | None = None
    """With a government, all tax revenue goes to its treasury."""
    saving: SavingSettings | None = None
    """Workers consume or save their coin, savings earn interest, and utility comes from consumption."""
    order: tuple[Rule, ...] = get_args(Rule)
    """The order in which the rules act. Those left out follow, in the default order."""
    regrowth: RegrowthSettings = RegrowthSettings()
    """The regrowth of wood and stone."""
    utility: UtilitySettings = UtilitySettings()
    """The workers' utility function."""
    welfare: WelfareSettings = WelfareSettings()
    """The planner's welfare function."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len(set(self.order)) < len(self.order):
            raise ValueError(f"order names a rule twice: {self.order}")
        if self.max_workers is not None and self.max_workers < self.n_workers:
            raise ValueError(f"max_workers={self.max_workers} is below n_workers={self.n_workers}")
        split = isinstance(self.layout, SplitLayout)
        if split and self.start != "auto":
            raise ValueError(f"a split layout decides where workers start, so start cannot be {self.start!r}")
        if (split or self.start == "corners") and not self._has_pareto_pay:
            raise ValueError("ranked starts need the build rule, with pareto skills and no population")
        if self.population and not self.build:
            raise ValueError("a population needs the build rule, whose pay it sets")
        if self.saving and self.tax and not self.tax.is_off and self.saving.period % self.tax.period:
            raise ValueError("saving.period must be a multiple of tax.period, or workers consume their tax")
        return self

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        yield from _unused_in_gridworld(self.population, self.welfare)
        if self.max_arrivals == 0 and self.max_workers != self.n_workers:
            yield "max_workers", "nobody can be added, as max_arrivals is 0"
        if not self.layout.is_fixed:
            yield "spare_sources", "on a generated map, any cell may be a source"
        if _has_only_rules_of(GatherTradeBuild, self):
            yield from _overridden("regrowth", self.regrowth, STONE, WOOD)
            if not (self.tax or self.wealth_tax):
                yield "government.return_surplus", "there is no tax to make a surplus"

    def economy(self) -> Economy:
        terrain = self.layout.terrain()
        rules = self._rules()
        starts, saving = self._starts(terrain), self.saving
        return Economy(
            roles=[Role("worker", self.n_workers, self.max_arrivals, self.max_workers)],
            goods=[STONE, WOOD],
            landmarks=[HOUSE, WATER] if self.layout.has_water else [HOUSE],
            map_shape=(terrain.shape[0], terrain.shape[1]),
            max_sources=room_for_sources(self.layout, STONE, WOOD, spare=self.spare_sources),
            starting_coin=self.starting_coin,
            vision=self.vision,
            components=[
                Landscape(self.layout),
                *([Saving(saving.interest, saving.period)] if saving else []),
                *(rules[name] for name in dict.fromkeys(self.order + get_args(Rule)) if name in rules),
                *([Consumption(saving)] if saving else []),
                *([RankedStart(starts)] if starts else []),
                Regrowth(self.regrowth),
                *_drawn_from(self.population),
                (DiscountedUtility if saving else Utility)(self.utility),
                social_welfare(self.welfare),
            ],
        )

    def _rules(self) -> dict[str, Component]:
        budgeted = {"rebate": False} if self.government else {}
        rules = {
            "build": self.build and Build(self.build),
            "auction": self.auction and Auction(self.auction),
            "gather": self.gather and Gather(self.gather),
            "tax": self.tax and income_tax(self.tax.model_copy(update=budgeted)),
            "redistribution": self.redistribution and WealthRedistribution(),
            "wealth_tax": self.wealth_tax and WealthTax(self.wealth_tax.model_copy(update=budgeted)),
            "government": self.government and Government(self.government),
        }
        return {name: component for name, component in rules.items() if isinstance(component, Component)}

    def _starts(self, terrain: np.ndarray) -> list[Area]:
        if isinstance(self.layout, SplitLayout):
            return split_starts(self.layout, self.n_workers)
        if self.start == "random" or (
            self.start == "auto" and not (self.layout.is_fixed and self._has_pareto_pay)
        ):
            return []
        try:
            return corner_starts(terrain, self.n_workers)
        except ValueError as error:
            if self.start == "corners":
                raise
            if self.n_workers <= np.count_nonzero(
                terrain != WATER.symbol
            ):  # otherwise the map itself is refused
                warnings.warn(
                    f"{error}, so workers keep their ranked pay but start on random cells", stacklevel=2
                )
            return [(0, terrain.shape[0], 0, terrain.shape[1])] * self.n_workers

    @property
    def _has_pareto_pay(self) -> bool:
        return self.build is not None and self.build.skills == "pareto" and not self.population
