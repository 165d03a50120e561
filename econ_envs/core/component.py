"""The base of every rule of an economy."""

import sys
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from econ_envs.compiler.rule import rule
from econ_envs.compiler.state import State
from econ_envs.core.settings import Settings

if TYPE_CHECKING:
    from econ_envs.core.agents import Agents
    from econ_envs.core.clock import Clock
    from econ_envs.core.world import World


class Component(State):
    """One rule of an economy, with its arrays, actions, observations and metrics.

    Define the hooks that you need. A step runs `draw`, `depart`, `step`, `arrive`, `score`, `finish` and
    `observe`; a reset runs `reset`, `arrive`, `start`, `score` and `observe`. Each hook runs for all
    components, in their order, before the next. A hook marked `@rule` is compiled and sees one world.
    Any other is NumPy code that sees the whole batch. `setup`, `reset` and the hooks after `measure` are
    always NumPy.
    """

    name: str
    """Unique in an economy, and the prefix of its observations. By default, the name of the class."""
    roles: tuple[str, ...] | None = None
    """The mobile roles that it serves, or None for all."""
    checked: ClassVar[bool] = True
    """In your own class: whether its rules' indices are checked, and what its hooks leave in `agents`."""
    settings: Any = None
    """What the constructor was given. A subclass sets the default, whose class a dict is turned into."""
    agents: "Agents"
    clock: "Clock"
    members: Any
    """For each slot, whether it belongs to one of `roles`."""
    _scope = "world"  # or "region", for one that is installed in each
    _region = ""  # the name of the region that this copy is installed in
    _overwrites = ""  # the array of `agents` that its `score` sets, whatever was there
    _weighs_utility = False  # whether its `score` makes welfare out of utilities

    def __init_subclass__(cls) -> None:
        if not hasattr(cls, "name") or cls.name == cls.__mro__[1].__name__:
            cls.name = vars(cls).get("name", cls.__name__)

    def __init__(
        self, settings: Any = None, *, name: str | None = None, roles: Sequence[str] | None = None
    ) -> None:
        if isinstance(settings, Mapping) and isinstance(self.settings, Settings):
            settings = type(self.settings)(**settings)
        if settings is not None:
            self.settings = settings
        if name is not None:
            self.name = name
        if roles is not None:
            self.roles = (roles,) if isinstance(roles, str) else tuple(roles)

    def setup(self, world: "World") -> None:
        """Declare arrays, action heads and observations. It runs more than once, on copies of `self`."""

    def reset(self, worlds: np.ndarray) -> None:
        """Prepare a new episode in the worlds with these indices, before anyone arrives."""

    def start(self) -> None:
        """Begin an episode, once its first agents have arrived."""

    def draw(self) -> None:
        """Draw this step's luck into arrays. A replay supplies those arrays itself."""

    def depart(self) -> None:
        """Settle up with those marked in `agents.left`, who still hold what they owned.

        Like `arrive`, it may be skipped in a world where nobody is marked.
        """

    def step(self) -> None:
        """Act on the agents' choices."""

    def arrive(self) -> None:
        """Prepare those marked in `agents.arrived`. Their slots may have been used before."""

    def score(self) -> None:
        """Write `agents.utility` or `agents.welfare`, from the state alone. Rewards are their changes."""

    def finish(self) -> None:
        """End a step, once the rewards are known."""

    def observe(self) -> None:
        """Write every one of the component's observations and masks, from the state alone."""

    def measure(self) -> None:
        """Prepare arrays for `metrics`, from the state alone."""

    def metrics(self) -> Mapping[str, np.ndarray]:
        """Figures of shape (worlds,). A name with `{}` in it has one for each slot: (worlds, slots)."""
        return {}

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        """Figures of shape (worlds, slots)."""
        return {}

    def global_state(self) -> Mapping[str, np.ndarray]:
        """More arrays (worlds, ...) for `Batch.state`: a plainer form of some that are not `in_state`."""
        return {}

    @rule
    def serves(self, agent: int) -> bool:
        """Whether a slot holds an agent of one of this component's roles."""
        return self.agents.active[agent] and self.members[agent]


def find_component(path: str) -> Component:
    """The component at `module:name`. Settings may come from anyone's file, so this imports nothing."""
    module, colon, name = path.rpartition(":")
    if not colon:
        raise ValueError(f"{path!r} should have the form module:name")
    if module not in sys.modules:
        raise ValueError(f"{path} needs the module {module!r}; if you trust it, import it first")
    found = vars(sys.modules[module]).get(name)
    if isinstance(found, type) and issubclass(found, Component):
        return found()
    if not isinstance(found, Component):
        raise ValueError(f"the module {module} has no component {name!r}")
    return found


def hooks(components: Sequence[Component], *names: str) -> list[Any]:
    """The hooks that these components define, in the order in which they run."""
    return [
        getattr(component, name)
        for name in names
        for component in components
        if getattr(type(component), name) is not getattr(Component, name)
    ]


def mean_or_nan(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return np.where(count > 0, total / np.maximum(count, 1), np.nan)
