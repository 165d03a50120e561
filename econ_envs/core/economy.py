"""What a scenario is made of: goods, landmarks, roles and components."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar, Literal, Self

from pydantic import Field, field_validator

from econ_envs.core.component import Component, find_component
from econ_envs.core.settings import Reasons, RootSettings, Settings, unknown

PLANNER = "planner"
MAX_AGENTS = 20_000
_MAX_WITHOUT_MAP = 1_000_000
_MAX_REGIONS = 64


@dataclass(frozen=True)
class Good:
    """Something that agents hold in whole units."""

    name: str
    collectible: bool = True
    """Whether it grows on source cells of the map."""
    tradable: bool = True
    symbol: str | None = None
    """The character of its sources in a map file."""
    color: str | None = None


@dataclass(frozen=True)
class Landmark:
    """Something that stands on a cell, with a health from 1 to 254."""

    name: str
    access: Literal["public", "blocking", "private"] = "public"
    """Who may stand on it: anyone, nobody, or its owner."""
    health: int = 1
    """The health of a new one."""
    effort: float = 1.0
    """Multiplies the labour of moving onto it."""
    symbol: str | None = None
    color: str | None = None

    def __post_init__(self) -> None:
        if self.access not in (kinds := ("public", "blocking", "private")):
            raise ValueError(f"landmark {self.name}: {unknown('access', self.access, kinds)}")
        if not 1 <= self.health <= 254:
            raise ValueError(f"landmark {self.name}: health must be from 1 to 254, not {self.health}")


@dataclass(frozen=True)
class Role:
    """A kind of mobile agent. A component serves the roles that it is given."""

    name: str
    count: int
    """How many start each episode."""
    max_arrivals: int = 0
    """How many more may join in one episode."""
    capacity: int | None = None
    """How many may be present at once; by default there is room for all."""

    _is_mobile: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not self.name.isidentifier() or (self._is_mobile and self.name == PLANNER):
            raise ValueError(f"a role's name must be an identifier other than {PLANNER!r}: {self.name!r}")
        if min(self.count, self.max_arrivals) < 0 or self.slots < max(1, self.count):
            raise ValueError(f"role {self.name} needs a capacity of at least 1, and of at least its count")

    @property
    def slots(self) -> int:
        most = self.count + self.max_arrivals
        return most if self.capacity is None else min(most, self.capacity)


class _Planners(Role):
    """They have no place on the map and own nothing."""

    _is_mobile = False


class VisionSettings(Settings):
    """What agents see of the map."""

    radius: int = Field(default=5, ge=0, le=64)
    """A mobile agent sees this many cells in each direction."""
    whole_map: bool = False
    """Mobile agents see the whole map in place of a window."""
    planner_sees_map: bool = False
    """The planner sees the whole map, and where each agent is."""


@dataclass(frozen=True)
class Economy:
    """The parts of a world. Components act in the order given."""

    roles: Sequence[Role]
    components: Sequence[Component]
    goods: Sequence[Good] = ()
    landmarks: Sequence[Landmark] = ()
    map_shape: tuple[int, int] | None = None
    """(rows, columns), or None for an economy without a map."""
    max_sources: int | None = None
    """The most source cells that the map can hold; by default, any cell may be one."""
    starting_coin: float = 0.0
    vision: VisionSettings = field(default_factory=VisionSettings)
    weights: Sequence[float] | None = None
    """How many people each slot stands for in budgets, welfare and totals. By default, one."""
    n_regions: int = 0
    """Each region has a planner, and a copy of every `regional` component. With none, one planner rules."""

    @property
    def _planners(self) -> Role:
        return _Planners(PLANNER, max(1, self.n_regions))

    def adding(
        self,
        *,
        goods: Sequence[Good] = (),
        landmarks: Sequence[Landmark] = (),
        components: Sequence[Component] = (),
        before: str | None = None,
    ) -> Self:
        """A copy with more in it. New components act last, or `before` the component of that name."""
        names = [component.name for component in self.components]
        if before is not None and before not in names:
            raise ValueError(unknown("component", before, names))
        place = len(names) if before is None else names.index(before)
        return replace(
            self,
            goods=(*self.goods, *goods),
            landmarks=(*self.landmarks, *landmarks),
            components=(*self.components[:place], *components, *self.components[place:]),
            max_sources=None
            if any(getattr(good, "collectible", False) for good in goods)
            else self.max_sources,
        )


class Scenario(RootSettings):
    """Typed settings that describe an economy. Subclass it, and write `economy`."""

    featured_metrics: ClassVar[tuple[str, ...]] = ()
    """Those of its `metrics` that show the economy's point. A replay puts them first."""

    max_cycles: int = Field(default=1000, ge=1, le=10**9)
    """Steps in an episode."""
    observation: Literal["structured", "flat", "compact"] = "structured"
    """Maps and a vector; all of that in one vector; or a short vector for quick training."""
    observation_scaling: bool = True
    """Observe coin, goods and price history times 0.01, and time as a share of the episode."""
    multi_action: bool = False
    """Mobile agents make one choice for each head in a step, in place of one choice in all."""
    planner_multi_action: bool = True
    """The same for the planner."""
    ledger: bool = False
    """Keep every agent's flows of coin by account, for `Batch.ledger`. It changes no episode."""
    extra_components: tuple[str, ...] = ()
    """Components that act last, each as `module:name` of a class or an instance. Import the module first."""

    @field_validator("extra_components")
    @classmethod
    def _find_extras(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            find_component(name)
        return names

    def without_effect(self) -> Reasons:
        for name, vision in self:
            if isinstance(vision, VisionSettings) and self.observation == "compact":
                yield (f"{name}.whole_map", f"{name}.planner_sees_map"), "compact observations hold no map"
            elif isinstance(vision, VisionSettings) and vision.whole_map:
                yield f"{name}.radius", "agents see the whole map"

    def economy(self) -> Economy:
        raise NotImplementedError(f"{type(self).__name__} must define economy()")

    def episode_length(self) -> int:
        """The steps after which an episode is truncated."""
        return self.max_cycles


def economy_of(settings: Scenario) -> Economy:
    """The scenario's economy, with its `extra_components`."""
    return settings.economy().adding(components=[find_component(name) for name in settings.extra_components])
