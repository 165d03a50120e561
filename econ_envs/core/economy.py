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
    """A good, which agents hold in whole units."""

    name: str
    """The name, which is unique among goods and landmarks, and is not "Coin"."""
    collectible: bool = True
    """Whether it grows on source cells of the map."""
    tradable: bool = True
    """Whether it is traded in the market."""
    symbol: str | None = None
    """The character that marks its sources in a map file."""
    color: str | None = None
    """Its colour in pictures, such as "#d55e00". None takes one from a palette."""


@dataclass(frozen=True)
class Landmark:
    """A kind of structure or terrain that takes up one cell of the map, such as a house or water.

    Raises:
        ValueError: If `access` is unknown, or `health` is out of range.
    """

    name: str
    """The name, which is unique among goods and landmarks."""
    access: Literal["public", "blocking", "private"] = "public"
    """Who may stand on it, which is anyone ("public"), nobody ("blocking") or its owner ("private")."""
    health: int = 1
    """The health of a new one, from 1 to 254."""
    effort: float = 1.0
    """A multiplier of the labour of moving onto it."""
    symbol: str | None = None
    """The character that marks it in a map file."""
    color: str | None = None
    """Its colour in pictures, such as "#d55e00". None takes one from a palette."""

    def __post_init__(self) -> None:
        if self.access not in (kinds := ("public", "blocking", "private")):
            raise ValueError(f"landmark {self.name}: {unknown('access', self.access, kinds)}")
        if not 1 <= self.health <= 254:
            raise ValueError(f"landmark {self.name}: health must be from 1 to 254, not {self.health}")


@dataclass(frozen=True)
class Role:
    """A type of mobile agent. All agents of a role have the same observation and action spaces.

    Raises:
        ValueError: If the name is not allowed, a number is negative, or the capacity is below 1 or `count`.
    """

    name: str
    """An identifier other than "planner". The agents are named `<name>_<n>`."""
    count: int
    """The number of agents at the start of an episode."""
    max_arrivals: int = 0
    """The number of further agents that may join in one episode."""
    capacity: int | None = None
    """The most agents that may be present at once. None leaves room for all."""

    _is_mobile: ClassVar[bool] = True

    def __post_init__(self) -> None:
        if not self.name.isidentifier() or (self._is_mobile and self.name == PLANNER):
            raise ValueError(f"a role's name must be an identifier other than {PLANNER!r}: {self.name!r}")
        if min(self.count, self.max_arrivals) < 0 or self.slots < max(1, self.count):
            raise ValueError(f"role {self.name} needs a capacity of at least 1, and of at least its count")

    @property
    def slots(self) -> int:
        """The number of slots, which is the most agents that can be present at once."""
        most = self.count + self.max_arrivals
        return most if self.capacity is None else min(most, self.capacity)


class _Planners(Role):
    """They have no place on the map and own nothing."""

    _is_mobile = False


class VisionSettings(Settings):
    """Settings for what agents observe of the map."""

    radius: int = Field(default=5, ge=0, le=64)
    """A mobile agent sees this many cells in each direction."""
    whole_map: bool = False
    """Mobile agents see the whole map in place of a window."""
    planner_sees_map: bool = False
    """The planner sees the whole map, and where each agent is."""


@dataclass(frozen=True)
class Economy:
    """The description of an economy, which `Scenario.economy` returns. It is checked when a batch is made."""

    roles: Sequence[Role]
    """The mobile roles, with up to 20,000 slots in all (1,000,000 with `weights` and no map)."""
    components: Sequence[Component]
    """The components, in the order in which they act."""
    goods: Sequence[Good] = ()
    """The goods. There can be 254 goods and landmarks in all."""
    landmarks: Sequence[Landmark] = ()
    """The kinds of landmark."""
    map_shape: tuple[int, int] | None = None
    """(rows, columns), or None for an economy without a map."""
    max_sources: int | None = None
    """The most source cells that the map can hold; by default, any cell may be one."""
    starting_coin: float = 0.0
    """The coin that each agent has when it arrives. It is not income."""
    vision: VisionSettings = field(default_factory=VisionSettings)
    """What agents observe of the map."""
    weights: Sequence[float] | None = None
    """The number of people that each slot represents in budgets, welfare and totals. By default, one."""
    n_regions: int = 0
    """The number of regions, up to 64. Each has a planner and a copy of every `regional` component.

    With 0, one planner governs the whole world.
    """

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
        """Return a copy with more goods, landmarks or components.

        Args:
            goods: The goods to add.
            landmarks: The landmarks to add.
            components: The components to add.
            before: The name of the component before which the new ones act. By default they act last.

        Raises:
            ValueError: If no component is named `before`.
        """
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
    """The base class of scenarios, which are settings that describe an economy.

    Subclass it, declare settings as pydantic fields, and define `economy`. A setting that the others leave
    without effect raises `ValueError`, unless it has its default value. A few that programs commonly pass to
    several economies only give a warning.
    """

    featured_metrics: ClassVar[tuple[str, ...]] = ()
    """The names of the metrics that a replay page shows first."""

    max_cycles: int = Field(default=1000, ge=1, le=10**9)
    """Steps in an episode."""
    observation: Literal["structured", "flat", "compact"] = "structured"
    """Maps and a vector ("structured"), both in one vector ("flat"), or a short summary ("compact")."""
    observation_scaling: bool = True
    """Observe coin, goods and price history times 0.01, and time as a share of the episode."""
    multi_action: bool = False
    """Mobile agents choose one action for each head in a step (`MultiDiscrete`), not one in all."""
    planner_multi_action: bool = True
    """The planner chooses one action for each head in a step, not one in all."""
    ledger: bool = False
    """Record every agent's flows of coin by account, for `Batch.ledger`. Episodes are unaffected."""
    extra_components: tuple[str, ...] = ()
    """Components that act last, each as the module and name of a class or an instance.

    Write `module:name`, and import the module first.
    """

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
        """Return the `Economy` that these settings describe. Every subclass must define it."""
        raise NotImplementedError(f"{type(self).__name__} must define economy()")

    def episode_length(self) -> int:
        """Return the number of steps after which an episode is truncated."""
        return self.max_cycles


def economy_of(settings: Scenario) -> Economy:
    """The scenario's economy, with its `extra_components`."""
    return settings.economy().adding(components=[find_component(name) for name in settings.extra_components])
