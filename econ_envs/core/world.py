"""An economy made real for a number of worlds: what components build on in `setup`."""

import copy
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar, get_args

import numpy as np

from econ_envs.compiler.rule import digest
from econ_envs.core._checks import check_economy, check_rule_names, require_unique
from econ_envs.core._ledger import Account, Accounts, Kind
from econ_envs.core._regions import Region, Regions
from econ_envs.core._roles import role_slots
from econ_envs.core._scope import Scope
from econ_envs.core.agents import Agents
from econ_envs.core.clock import Clock
from econ_envs.core.component import Component
from econ_envs.core.economy import Economy, Scenario
from econ_envs.core.grid import Grid
from econ_envs.core.interface import Interface
from econ_envs.core.settings import unknown
from econ_envs.core.storage import Keep, Storage

Shape = int | tuple[int, ...]
AnyComponent = TypeVar("AnyComponent", bound=Component)


@dataclass(frozen=True)
class Parameter:
    """A setting that `Batch.set` can change in each world. It is NaN while it is not set."""

    values: np.ndarray
    low: float
    high: float
    reprices: bool


class World:
    """Every array has the world as its first axis, and the shapes given here leave that axis out."""

    def __init__(self, scenario: Scenario, economy: Economy, n_worlds: int, plan: "World | None") -> None:
        check_economy(economy)
        self.scenario, self.economy, self.n_worlds = scenario, economy, n_worlds
        self.compact = scenario.observation == "compact"
        self.scale = 0.01 if scenario.observation_scaling else 1.0
        """What amounts of coin and goods are multiplied by in observations."""
        self.goods = sorted(economy.goods, key=lambda good: not good.collectible)
        self.storage = Storage(n_worlds)
        self.parameters: dict[str, Parameter] = {}
        self.components: list[Component] = []
        self.prefix = self._installing = ""
        self.current_roles: tuple[str, ...] | None = None
        self.region: int | None = None
        """In the `setup` of a regional component: the index of its region."""

        self.clock = Clock(self)
        self.storage.name_new_state("clock", self.clock)
        self.agents = Agents(self)
        self.storage.name_new_state("agents", self.agents)
        self._accounts: Accounts = Accounts(self, plan._accounts if plan else None)
        if self._accounts.ledger:
            self.storage.name_new_state("ledger", self._accounts.ledger)
        self.mobile: Interface = Interface(
            self, self.agents.slots, scenario.multi_action, plan.mobile if plan else None
        )
        self.planner: Interface = Interface(
            self, 1, scenario.planner_multi_action, plan.planner if plan else None, economy._planners.count
        )
        self._roles = role_slots(self)
        self._scopes: list[Scope] = []
        self._grid = self.install(Grid(), prefix="world") if economy.map_shape else None

    @property
    def grid(self) -> Grid:
        if self._grid is None:
            raise ValueError("this economy has no map")
        return self._grid

    @property
    def regions(self) -> Regions:
        if not self.economy.n_regions:
            raise ValueError("this economy has no regions")
        return self.component(Regions)

    def array(
        self,
        shape: Shape = (),
        dtype: Any = float,
        *,
        fill: Any = 0,
        keep: Keep = "episode",
        in_state: bool = True,
    ) -> Any:
        """New state. A reset refills it, unless it is kept "until_seeded" or "always".

        Snapshots hold it. So does `Batch.state`, unless `in_state` is False: for a mere total, say.
        """
        if keep not in get_args(Keep):
            raise ValueError(unknown("keep", keep, get_args(Keep)))
        return self.storage.add_state(_as_shape(shape), _numeric(dtype), fill, keep, in_state)

    def buffer(self, shape: Shape = (), dtype: Any = float) -> Any:
        """Working space that is written before it is read in every step, so snapshots leave it out."""
        return self.storage.add_buffer(_as_shape(shape), _numeric(dtype))

    def constant(self, values: Any, dtype: Any = None) -> Any:
        """A read-only array that is the same in every world."""
        array = np.array(values, dtype, order="C")
        _numeric(array.dtype)
        return self.storage.add_constant(array)

    def parameter(
        self, name: str, shape: Shape = (), *, low: float, high: float, reprices: bool = False
    ) -> Any:
        """State that users give through `Batch.set(name=...)`. It is NaN until they do.

        If it `reprices` utility, a new value re-bases the stored utilities, and so causes no reward.
        The copies of a regional component share one value.
        """
        if self.region and name in self.parameters:
            return self.parameters[name].values
        if name in self.parameters or name == "worlds":
            raise ValueError(f"the parameter name {name!r} is taken")
        self.parameters[name] = Parameter(self.array(shape, fill=np.nan, keep="always"), low, high, reprices)
        return self.parameters[name].values

    def account(self, name: str, kind: Kind) -> Account:
        """A line of the ledger, whose `pay(agent, amount)` moves coin and books it there.

        `kind` is "income", "tax", "transfer" or "other". Coin that the component moves by writing
        `agents.coin` goes to its first account. What it takes from the treasury goes to its first account
        of the kind "spending" (outside the economy) or "investment" (within it).
        """
        return self._accounts.declare(name, kind)

    def purpose(self, label: str) -> int:
        """A number that keeps one kind of luck apart from all others; see `Clock.uniform`."""
        return (int(digest(self.prefix, label), 16) >> 2) + (self.region or 0)

    def good(self, name: str) -> int:
        """A good's index in `agents.goods`."""
        return _index("good", name, [good.name for good in self.goods])

    def kind(self, name: str) -> int:
        """The value in `grid.kind` of a landmark, or of the source of a collectible good."""
        return 1 + _index("landmark or collectible good", name, [entity.name for entity in self.entities])

    def role(self, name: str) -> int:
        """A role's value in `agents.role`."""
        return _index("role", name, [role.name for role in self.economy.roles])

    def slots(self, role: str) -> slice:
        """The slots of a role."""
        roles, index = self.economy.roles, self.role(role)
        first = sum(earlier.slots for earlier in roles[:index])
        return slice(first, first + roles[index].slots)

    @property
    def entities(self) -> list[Any]:
        """What can be on the map, in the order of the kinds 1, 2, ..."""
        return [*(good for good in self.goods if good.collectible), *self.economy.landmarks]

    def component(self, kind: type[AnyComponent]) -> AnyComponent:
        """The first component of a class. In `setup`, it must come earlier in the economy.

        A regional component finds its own region's before the whole world's, and never another region's.
        """
        found = [component for component in self.components if isinstance(component, kind)]
        for component in sorted(found, key=lambda each: bool(each._region) == (self.region is None)):
            if component._region and self.region is None and self._installing:
                raise ValueError(f"each region has its own {kind.__name__}, so it needs regional(component)")
            return component
        raise ValueError(f"it needs a {kind.__name__} component, earlier in the economy")

    def install(self, template: AnyComponent, prefix: str | None = None) -> AnyComponent:
        """Set up a copy of a component, or one in each region. Returns the first."""
        if template._scope == "world" or not self._scopes:
            return self._install(template, prefix)
        views = [scope.views(self) for scope in self._scopes]
        copies = []
        for scope, (mobile, planner) in zip(self._scopes, views, strict=True):
            with scope.entered(self, mobile, planner):
                copies.append(self._install(template, prefix, scope.region.name))
        self.components += copies
        self.mobile._adopt(mobile)
        self.planner._adopt(planner)
        return copies[0]

    def _divide(self) -> None:
        """Set up the regions, if there are any."""
        if self.economy.n_regions:
            self._accounts.govern(self.install(Regions()).treasury)
            self._scopes = [Scope(self, self.install(Region(k))) for k in range(self.economy.n_regions)]

    def _install(self, template: AnyComponent, prefix: str | None, region: str = "") -> AnyComponent:
        name = f"{region}.{template.name}" if region else template.name
        require_unique("components are named", [name, *(other.name for other in self.components)])
        component = copy.copy(template)
        with blaming(component):
            self.prefix = component.name if prefix is None else prefix
            self.current_roles, self._installing = component.roles, component.name
            served = [self.role(role) for role in component.roles or ()]
            component.agents, component.clock = self.agents, self.clock
            component.members = self.constant(
                np.isin(self.agents.role[0], served) | (component.roles is None)
            )
            component.setup(self)
            label, self._installing = component.name, ""
            if region:
                component.name, component._region = name, region
            self._accounts.assign(component, label)
            self.check_arrays(component)
            check_rule_names(type(component))
        self.storage.name_new_state(component.name, component)
        self.components.append(component)
        return component

    def check_arrays(self, component: Component) -> None:
        """Resets, snapshots, threads and GPUs know only the arrays that came from this world."""
        for name, value in vars(component).items():
            if isinstance(value, np.ndarray) and not (
                value.ndim and len(value) == self.n_worlds and self.storage.owns(value)
            ):
                raise ValueError(
                    f"its array {name!r} of shape {value.shape} must come from world.array or "
                    "world.constant, which add the axis of worlds"
                )


@contextmanager
def blaming(component: object) -> Iterator[None]:
    """Name the component in the errors of its own code."""
    try:
        yield
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        kind = TypeError if isinstance(error, TypeError | AttributeError) else ValueError
        raise kind(f"component {getattr(component, 'name', component)}: {error}") from error


def _numeric(dtype: Any) -> Any:
    if np.dtype(dtype).kind not in "biuf":
        raise TypeError(f"arrays hold numbers or booleans, not {np.dtype(dtype)}")
    return dtype


def _index(kind: str, name: str, names: list[str]) -> int:
    if name not in names:
        raise ValueError(unknown(kind, name, names))
    return names.index(name)


def _as_shape(shape: Shape) -> tuple[int, ...]:
    return tuple(shape) if isinstance(shape, tuple | list) else (shape,)
