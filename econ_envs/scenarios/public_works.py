"""Public works: a river and rough ground separate the goods from the building land."""

from typing import Self

import numpy as np
from pydantic import Field, model_validator

from econ_envs.components import (
    Build,
    BuildSettings,
    Government,
    GovernmentSettings,
    Landscape,
    Population,
    Regrowth,
    RegrowthSettings,
    TaxSettings,
    Utility,
    UtilitySettings,
    WelfareSettings,
    income_tax,
    social_welfare,
)
from econ_envs.components.decay import Decay
from econ_envs.components.haul import Haul, HaulSettings
from econ_envs.components.works import Site, Works, WorksSettings
from econ_envs.core.economy import MAX_AGENTS, Economy, Landmark, Role, Scenario, VisionSettings
from econ_envs.core.settings import Reasons
from econ_envs.layouts import AnyLayout, MapLayout
from econ_envs.scenarios.parts import (
    SOLD_HOUSE,
    STONE,
    WATER,
    WOOD,
    _drawn_from,
    _has_only_rules_of,
    _overridden,
    _unused_in_gridworld,
    room_for_sources,
)

BRIDGE = Landmark("Bridge", health=4, color="#7a4a21")
ROAD = Landmark("Road", health=4, color="#e6c36a")
BRIDGE_SITE, ROAD_SITE, ROUGH = "=", "+", "^"
MAX_SITES = 64


class PublicWorks(Scenario):
    """The public works economy has no market, because trade would carry goods across the river."""

    max_cycles: int = Field(default=500, ge=1, le=10**9)
    """Steps in an episode."""
    n_workers: int = Field(default=4, ge=1, le=MAX_AGENTS)
    """Workers, who start on random cells."""
    population: Population | None = None
    """Your own wages and tastes, from which each agent is drawn. `build.payment` is then the mean pay."""
    layout: AnyLayout = MapLayout(file="river_valley")
    """A built-in name or a map file. `^` is rough ground, `=` a bridge's site, and `+` a road's."""
    rough_effort: int = Field(default=3, ge=1, le=1000)
    """A move onto rough ground takes this many steps, and this many times the labour."""
    house_decay: int = Field(default=20, ge=1, le=10**9)
    """Steps in which a house loses one of its 4 points of health."""
    vision: VisionSettings = VisionSettings(radius=4)
    """What agents observe of the map."""
    haul: HaulSettings = HaulSettings()
    """Moving and collecting."""
    build: BuildSettings = BuildSettings(labor=2)
    """Building houses."""
    works: WorksSettings = WorksSettings()
    """Bridges and roads."""
    tax: TaxSettings = TaxSettings(period=50, usd_scaling=2000, rate_step=0.1, rebate=False)
    """The income tax, whose period is also the works'. It repays their debt first, so `rebate` is False."""
    regrowth: RegrowthSettings = RegrowthSettings(probability=0.05)
    """The regrowth of wood and stone."""
    utility: UtilitySettings = UtilitySettings()
    """The workers' utility function."""
    welfare: WelfareSettings = WelfareSettings()
    """The planner's welfare function."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if type(self.layout) is not MapLayout:
            raise ValueError("layout must be a drawn map, because its sites are the planner's actions")
        if not 1 <= (sites := len(self.sites())) <= MAX_SITES:
            raise ValueError(
                f"the map needs 1 to {MAX_SITES} patches of {BRIDGE_SITE} or {ROAD_SITE}, not {sites}"
            )
        return self

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        yield from _unused_in_gridworld(self.population, self.welfare)
        if _has_only_rules_of(PublicWorks, self):
            yield from _overridden("regrowth", self.regrowth, STONE, WOOD)
            yield "tax.rebate", "the revenue pays off the works' debt, and the rest is always shared out"
            for work, symbol in (("bridge", BRIDGE_SITE), ("road", ROAD_SITE)):
                if symbol not in self.layout.terrain():
                    yield f"works.{work}_cost", f"the map has no site for a {work}, drawn as {symbol}"

    def sites(self) -> list[Site]:
        """Return a `Site` for each patch of adjacent site cells, bridges first, in reading order."""
        from scipy import ndimage  # slow to import

        kinds = (
            (BRIDGE_SITE, WATER.name, BRIDGE.name, self.works.bridge_cost),
            (ROAD_SITE, "Rough", ROAD.name, self.works.road_cost),
        )
        sites = []
        for symbol, ground, work, cost in kinds:
            patches, _ = ndimage.label(self.layout.terrain() == symbol)
            for number, axes in ndimage.value_indices(patches, ignore_value=0).items():
                cells = np.transpose(axes).tolist()
                sites.append(Site(f"{work.lower()} {number - 1}", cells, ground, work, cost * len(cells)))
        return sites

    def economy(self) -> Economy:
        terrain, period = self.layout.terrain(), self.tax.period
        unbuilt = str.maketrans({BRIDGE_SITE: WATER.symbol, ROAD_SITE: ROUGH})
        rough = Landmark("Rough", effort=self.rough_effort, symbol=ROUGH, color="#cfd2b4")
        return Economy(
            roles=[Role("worker", self.n_workers)],
            goods=[STONE, WOOD],
            landmarks=[SOLD_HOUSE, WATER, rough, BRIDGE, ROAD],
            map_shape=(terrain.shape[0], terrain.shape[1]),
            max_sources=room_for_sources(self.layout, STONE, WOOD),
            vision=self.vision,
            components=[
                Landscape(MapLayout(rows=tuple("".join(row).translate(unbuilt) for row in terrain))),
                Build(self.build),
                Haul(self.haul),
                income_tax(self.tax.model_copy(update={"rebate": False})),
                Government(GovernmentSettings(period=period)),
                Works(self.works, self.sites(), period),
                Decay(SOLD_HOUSE.name, self.house_decay),
                Regrowth(self.regrowth),
                *_drawn_from(self.population),
                Utility(self.utility),
                social_welfare(self.welfare),
            ],
        )
