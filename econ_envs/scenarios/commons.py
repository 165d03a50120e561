"""The commons: workers harvest a wood that regrows only from what they leave."""

from typing import Annotated, Literal

from pydantic import Field, NonNegativeInt

from econ_envs.components import Landscape, Utility, UtilitySettings, WelfareSettings, social_welfare
from econ_envs.components.harvest import Harvest, HarvestSettings
from econ_envs.components.harvest_fee import HarvestFee
from econ_envs.components.quota import Quota
from econ_envs.components.stock import Stock, StockSettings
from econ_envs.core.economy import MAX_AGENTS, Economy, Role, Scenario, VisionSettings
from econ_envs.core.settings import Reasons
from econ_envs.layouts import AnyLayout, MapLayout
from econ_envs.scenarios.parts import (
    WATER,
    WOOD,
    _has_only_rules_of,
    _overridden,
    or_planner,
    room_for_sources,
)

Fee = Annotated[float, Field(ge=0, le=1)]


class Commons(Scenario):
    """The commons has a planner if the fee, the quota or both are left to it."""

    max_cycles: int = Field(default=500, ge=1, le=10**9)
    """Steps in an episode."""
    n_workers: int = Field(default=6, ge=1, le=MAX_AGENTS)
    """Workers, who start on random cells."""
    layout: AnyLayout = MapLayout(file="ring_wood")
    """A built-in name, the path of a map file, or a generator's settings. `W` is a tree and `@` is water."""
    period: int = Field(default=50, ge=1, le=10**9)
    """Steps between the planner's decisions, and over which the quota counts."""
    fee: Annotated[Fee | Literal["planner"], or_planner("a share from 0 to 1")] = "planner"
    """The share of each harvest's pay that is taken and paid back to all, or "planner"."""
    quota: Annotated[NonNegativeInt | Literal["planner"] | None, or_planner("a count, None")] = "planner"
    """The units that each worker may take in a period, None for no limit, or "planner"."""
    vision: VisionSettings = VisionSettings(radius=4)
    """What agents observe of the map."""
    harvest: HarvestSettings = HarvestSettings()
    """The labour and pay of harvesting."""
    stock: StockSettings = StockSettings()
    """The regrowth of the trees."""
    utility: UtilitySettings = UtilitySettings()
    """The workers' utility function."""
    welfare: WelfareSettings = WelfareSettings()
    """The planner's welfare function."""

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        if _has_only_rules_of(Commons, self):
            yield from _overridden("stock", self.stock, WOOD)
            yield "layout.top_ranks", "workers start on random cells"

    def economy(self) -> Economy:
        height, width = self.layout.terrain().shape
        return Economy(
            roles=[Role("worker", self.n_workers)],
            goods=[WOOD],
            landmarks=[WATER],
            map_shape=(height, width),
            max_sources=room_for_sources(self.layout, WOOD),
            vision=self.vision,
            components=[
                Landscape(self.layout),
                Harvest(self.harvest),
                HarvestFee(self.fee, self.period),
                Quota(self.quota, self.period),
                Stock(self.stock),
                Utility(self.utility),
                social_welfare(self.welfare),
            ],
        )
