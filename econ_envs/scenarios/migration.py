"""Migration: gatherers, builders and traders, who come if admitted and leave if they do badly."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from econ_envs.components import (
    Auction,
    AuctionSettings,
    Build,
    BuildSettings,
    GatherSettings,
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
from econ_envs.components.admission import Admission
from econ_envs.components.decay import Decay
from econ_envs.components.emigration import Emigration
from econ_envs.components.forage import Forage
from econ_envs.components.foreign_trade import ForeignTrade, ForeignTradeSettings
from econ_envs.components.headcount import Headcount
from econ_envs.core.economy import MAX_AGENTS, Economy, Role, Scenario, VisionSettings
from econ_envs.core.settings import Reasons, Settings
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
    or_planner,
    room_for_sources,
)

GATHERER, BUILDER, TRADER = "gatherer", "builder", "trader"
Places = Annotated[int, Field(ge=0, le=MAX_AGENTS)]
_PLACES_OR_PLANNER = or_planner(f"0 to {MAX_AGENTS:,} places")  # Sphinx cannot parse this in an annotation


class RoleSettings(Settings):
    """Settings for one role in the migration economy."""

    count: int = Field(default=1, ge=1, le=MAX_AGENTS)
    """The number of agents at the start of an episode."""
    capacity: int = Field(default=2, ge=1, le=MAX_AGENTS)
    """The most agents that may be present at once."""
    max_arrivals: int = Field(default=15, ge=0, le=MAX_AGENTS)
    """The number of further agents that may join in an episode."""
    outside_income: float = Field(default=10, ge=0, le=1e12)
    """The income available elsewhere in a period. A builder's is multiplied by its skill."""

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.capacity < self.count:
            raise ValueError(f"capacity={self.capacity} is below count={self.count}")
        return self


class Migration(Scenario):
    """The migration economy has a planner if the tax, admission or both are left to it."""

    max_cycles: int = Field(default=500, ge=1, le=10**9)
    """Steps in an episode."""
    gatherers: RoleSettings = RoleSettings(count=3, capacity=6, outside_income=20)
    """Gatherers move, collect and sell."""
    builders: RoleSettings = RoleSettings(count=2, capacity=4, outside_income=50)
    """Builders move, buy and build."""
    traders: RoleSettings = RoleSettings(count=1, capacity=2, outside_income=10)
    """Traders stay where they are, and buy, sell, export and import."""
    population: Population | None = None
    """Your own wages and tastes, from which each agent is drawn. `build.payment` is then the mean pay."""
    layout: AnyLayout = MapLayout(file="frontier")
    """A built-in name, the path of a map file, or a generator's settings."""
    starting_coin: float = Field(default=20, ge=0, le=1e12)
    """Each agent's coin on arrival."""
    admission: Annotated[Places | Literal["planner"], _PLACES_OR_PLANNER] = "planner"
    """The places for newcomers of each role in a period, or "planner"."""
    arrival_chance: float = Field(default=0.1, ge=0, le=1)
    """The chance in each step, for each role, that a newcomer applies."""
    leave_chance: float = Field(default=0.5, ge=0, le=1)
    """The chance that one who gained less than its outside income in a period then leaves."""
    population_weight: float = Field(default=1, ge=0, le=1)
    """The planner maximises welfare per head at 0, and that times the population at 1."""
    house_decay: int = Field(default=10, ge=1, le=10**9)
    """Steps in which a house loses one of its 4 points of health."""
    vision: VisionSettings = VisionSettings(radius=4)
    """What agents observe of the map."""
    gather: GatherSettings = GatherSettings(move_labor=0.5, collect_labor=0.5)
    """Moving and collecting."""
    build: BuildSettings = BuildSettings(payment=15, labor=2)
    """Building houses."""
    auction: AuctionSettings = AuctionSettings(order_duration=20, max_orders=3)
    """The market."""
    foreign_trade: ForeignTradeSettings = ForeignTradeSettings()
    """Exports and imports."""
    tax: TaxSettings = TaxSettings(period=50, usd_scaling=2000, rate_step=0.1)
    """The income tax. Its period is also that of admission, and of the decision to leave."""
    regrowth: RegrowthSettings = RegrowthSettings(probability=0.02)
    """The regrowth of wood and stone."""
    utility: UtilitySettings = UtilitySettings()
    """The agents' utility function."""
    welfare: WelfareSettings = WelfareSettings()
    """The planner's welfare function."""

    def without_effect(self) -> Reasons:
        yield from super().without_effect()
        yield from _unused_in_gridworld(self.population, self.welfare)
        if _has_only_rules_of(Migration, self):
            yield from _overridden("regrowth", self.regrowth, STONE, WOOD)
            yield "layout.top_ranks", "agents start on random cells"

    def economy(self) -> Economy:
        roles = {GATHERER: self.gatherers, BUILDER: self.builders, TRADER: self.traders}
        outside_incomes = {name: role.outside_income for name, role in roles.items()}
        height, width = self.layout.terrain().shape
        return Economy(
            roles=[Role(name, role.count, role.max_arrivals, role.capacity) for name, role in roles.items()],
            goods=[STONE, WOOD],
            landmarks=[SOLD_HOUSE, WATER],
            map_shape=(height, width),
            max_sources=room_for_sources(self.layout, STONE, WOOD),
            starting_coin=self.starting_coin,
            vision=self.vision,
            components=[
                Landscape(self.layout),
                Build(self.build, roles=[BUILDER]),
                Auction(self.auction).between(buyers=[BUILDER, TRADER], sellers=[GATHERER, TRADER]),
                ForeignTrade(self.foreign_trade, roles=[TRADER]),
                Forage(self.gather, walkers=[GATHERER, BUILDER], collector=GATHERER),
                income_tax(self.tax),
                Emigration(outside_incomes, self.leave_chance, self.tax.period),
                Admission(self.admission, self.arrival_chance, self.tax.period),
                Decay(SOLD_HOUSE.name, self.house_decay),
                Regrowth(self.regrowth),
                *_drawn_from(self.population),
                Utility(self.utility),
                social_welfare(self.welfare),
                Headcount(self.population_weight),
            ],
        )
