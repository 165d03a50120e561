"""The object on which components declare their arrays, actions and observations."""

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
    """The argument of `Component.setup`, on which a component declares its state, actions and observations.

    The engine creates it. Every array that it returns has the world as its first axis, and `shape` arguments
    leave that axis out. To read or edit a running world, see `WorldEditor`.

    Attributes:
        scenario: The scenario's settings.
        economy: The `Economy` that is being set up.
        n_worlds: The number of worlds.
    """

    def __init__(self, scenario: Scenario, economy: Economy, n_worlds: int, plan: "World | None") -> None:
        check_economy(economy)
        self.scenario, self.economy, self.n_worlds = scenario, economy, n_worlds
        self.compact = scenario.observation == "compact"
        """Whether observations are compact."""
        self.scale = 0.01 if scenario.observation_scaling else 1.0
        """The factor by which amounts of coin and goods are multiplied in observations."""
        self.goods = sorted(economy.goods, key=lambda good: not good.collectible)
        """The goods, in the order of the last axis of `agents.goods`."""
        self.storage = Storage(n_worlds)
        self.parameters: dict[str, Parameter] = {}
        self.components: list[Component] = []
        """The components that have been set up so far."""
        self.prefix = self._installing = ""
        self.current_roles: tuple[str, ...] | None = None
        self.region: int | None = None
        """The index of the region in the `setup` of a regional component, and otherwise None."""

        self.clock = Clock(self)
        """The `Clock`."""
        self.storage.name_new_state("clock", self.clock)
        self.agents = Agents(self)
        """The `Agents`."""
        self.storage.name_new_state("agents", self.agents)
        self._accounts: Accounts = Accounts(self, plan._accounts if plan else None)
        if self._accounts.ledger:
            self.storage.name_new_state("ledger", self._accounts.ledger)
        self.mobile: Interface = Interface(
            self, self.agents.slots, scenario.multi_action, plan.mobile if plan else None
        )
        """The `Interface` on which to declare the mobile agents' action heads and observation fields."""
        self.planner: Interface = Interface(
            self, 1, scenario.planner_multi_action, plan.planner if plan else None, economy._planners.count
        )
        """The planner's `Interface`, with one slot. The planner is an agent only if it has an action head."""
        self._roles = role_slots(self)
        self._scopes: list[Scope] = []
        self._grid = self.install(Grid(), prefix="world") if economy.map_shape else None

    @property
    def grid(self) -> Grid:
        """The map. Reading it raises `ValueError` if the economy has none."""
        if self._grid is None:
            raise ValueError("this economy has no map")
        return self._grid

    @property
    def regions(self) -> Regions:
        """The regions. Reading it raises `ValueError` if the economy has none."""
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
        """Declare an array of state, which snapshots include.

        Args:
            shape: The shape in one world.
            dtype: A numeric or boolean type.
            fill: The initial value, which must broadcast to `shape`.
            keep: "episode" refills it at every reset, "until_seeded" at a reset with a seed, and "always"
                never.
            in_state: Whether `Batch.state` includes it. Use False for totals that only feed metrics.

        Returns:
            An array of shape (worlds, ...).

        Raises:
            ValueError: If `keep` is unknown, or the array does not fit in memory.
            TypeError: If `dtype` is neither numeric nor boolean.
        """
        if keep not in get_args(Keep):
            raise ValueError(unknown("keep", keep, get_args(Keep)))
        return self.storage.add_state(_as_shape(shape), _numeric(dtype), fill, keep, in_state)

    def buffer(self, shape: Shape = (), dtype: Any = float) -> Any:
        """Declare working space of shape (worlds, ...), which snapshots leave out.

        It must be written before it is read in every step. `shape` and `dtype` are as in `array`.
        """
        return self.storage.add_buffer(_as_shape(shape), _numeric(dtype))

    def constant(self, values: Any, dtype: Any = None) -> Any:
        """Return a read-only array of shape (worlds, ...) that holds `values` in every world."""
        array = np.array(values, dtype, order="C")
        _numeric(array.dtype)
        return self.storage.add_constant(array)

    def parameter(
        self, name: str, shape: Shape = (), *, low: float, high: float, reprices: bool = False
    ) -> Any:
        """Declare a parameter that users can change with `Batch.set`.

        Args:
            name: Its keyword in `Batch.set`. The copies of a regional component share one value.
            shape: The shape in one world.
            low: The lowest value allowed.
            high: The highest value allowed.
            reprices: Whether utility depends on it. If so, the change in utility that a new value causes is
                not given as a reward.

        Returns:
            A float array of shape (worlds, ...), which is NaN while the parameter is not set.

        Raises:
            ValueError: If the name is taken.
        """
        if self.region and name in self.parameters:
            return self.parameters[name].values
        if name in self.parameters or name == "worlds":
            raise ValueError(f"the parameter name {name!r} is taken")
        self.parameters[name] = Parameter(self.array(shape, fill=np.nan, keep="always"), low, high, reprices)
        return self.parameters[name].values

    def account(self, name: str, kind: Kind) -> Account:
        """Declare an account of the ledger.

        Coin that the component moves by writing `agents.coin` is booked to its first account. Coin that it
        takes from the treasury is booked to its first "spending" or "investment" account.

        Args:
            name: The account's key in `Batch.ledger` and `Batch.budget`.
            kind: "income", "tax", "transfer" or "other" for the agents' flows. The government also has
                "spending" (outside the economy) and "investment" (within it).

        Returns:
            An `Account`, whose `pay` and `earn` move coin and book it.

        Raises:
            ValueError: If `kind` is unknown, or the name already has another kind.
        """
        return self._accounts.declare(name, kind)

    def purpose(self, label: str) -> int:
        """Return the identifier of an independent random stream, for `Clock.uniform` and `Clock.uniforms`.

        Args:
            label: A name for what is drawn. Each component, label and region has its own stream.
        """
        return (int(digest(self.prefix, label), 16) >> 2) + (self.region or 0)

    def good(self, name: str) -> int:
        """Return a good's index in `agents.goods`, or raise `ValueError` if there is no such good."""
        return _index("good", name, [good.name for good in self.goods])

    def kind(self, name: str) -> int:
        """Return the value in `grid.kind` of a landmark or a collectible good, or raise `ValueError`."""
        return 1 + _index("landmark or collectible good", name, [entity.name for entity in self.entities])

    def role(self, name: str) -> int:
        """Return a role's value in `agents.role`, or raise `ValueError` if there is no such role."""
        return _index("role", name, [role.name for role in self.economy.roles])

    def slots(self, role: str) -> slice:
        """Return a role's slice of the slots, or raise `ValueError` if there is no such role."""
        roles, index = self.economy.roles, self.role(role)
        first = sum(earlier.slots for earlier in roles[:index])
        return slice(first, first + roles[index].slots)

    @property
    def entities(self) -> list[Any]:
        """The collectible goods and the landmarks, in the order of their values 1, 2, ... in `grid.kind`."""
        return [*(good for good in self.goods if good.collectible), *self.economy.landmarks]

    def component(self, kind: type[AnyComponent]) -> AnyComponent:
        """Return the first component of the class `kind`.

        A regional component finds its own region's first, then the whole world's, and never another region's.

        Raises:
            ValueError: If no such component comes earlier in the economy, or it is regional and the caller is
                not.
        """
        found = [component for component in self.components if isinstance(component, kind)]
        for component in sorted(found, key=lambda each: bool(each._region) == (self.region is None)):
            if component._region and self.region is None and self._installing:
                raise ValueError(f"each region has its own {kind.__name__}, so it needs regional(component)")
            return component
        raise ValueError(f"it needs a {kind.__name__} component, earlier in the economy")

    def install(self, template: AnyComponent, prefix: str | None = None) -> AnyComponent:
        """Set up a copy of a component, or one in each region, and return the first. The engine calls it."""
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
        """Raise `ValueError` if a component holds an array that this world did not create."""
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
    """Add the component's name to any error that its code raises."""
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
