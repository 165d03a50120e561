"""The base class of components."""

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
    """The base class for one mechanism of an economy, with its state, actions, observations and metrics.

    Subclass it and define the hooks that you need. A step runs `draw`, `depart`, `step`, `arrive`, `score`,
    `finish` and `observe`. A reset runs `reset`, `arrive`, `start`, `score` and `observe`. Each hook runs for
    all components, in their order, before the next hook.

    A hook marked `@rule` is compiled, and sees one world. Any other hook is NumPy code that sees the whole
    batch, with the world as the first axis of every array, and its changes to finished worlds are undone.
    `setup`, `reset`, `metrics`, `agent_metrics` and `global_state` are always NumPy code. Keep all state in
    arrays from `World.array`. Indices cannot be checked if a rule uses `.flat`, or calls a helper that is
    marked `numba.njit` in place of `@rule`, so both give a warning.

    Args:
        settings: A settings object, or a dict of its values. None keeps the class's default.
        name: A name to use in place of the class's.
        roles: The mobile roles that get the component's actions and observations. None keeps the class's
            default, which is usually all.
    """

    name: str
    """The name, which is unique in an economy and prefixes observation fields. By default, the class's name.
    """
    roles: tuple[str, ...] | None = None
    """The mobile roles that the component applies to, or None for all."""
    checked: ClassVar[bool] = True
    """Whether a user's component is checked on every step for bad indices and for NaN or infinite amounts."""
    settings: Any = None
    """The component's settings. A subclass sets the default, and a dict is converted to the default's class.
    """
    agents: "Agents"
    """The agents and what they own. It is set before `setup`."""
    clock: "Clock"
    """The time and the random numbers. It is set before `setup`."""
    members: Any
    """Whether each slot belongs to one of `roles`, as a bool array of shape (worlds, slots)."""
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
        """Declare arrays, action heads and observation fields on `world`.

        It runs more than once while a batch is built, each time on a new copy of the component.
        """

    def reset(self, worlds: np.ndarray) -> None:
        """Prepare a new episode in the worlds with these indices, before any agent arrives.

        The arrays have already been refilled.
        """

    def start(self) -> None:
        """Begin an episode, once its first agents have arrived."""

    def draw(self) -> None:
        """Draw this step's random numbers into arrays. A Foundation replay skips it and fills them itself."""

    def depart(self) -> None:
        """Handle the agents marked in `agents.left`, who still hold what they owned.

        Like `arrive`, it may be skipped in a world where no agent is marked.
        """

    def step(self) -> None:
        """Apply the agents' actions. Masked actions are passed on too, so check that each is legal."""

    def arrive(self) -> None:
        """Initialise the agents marked in `agents.arrived`. Their slots may have been used before."""

    def score(self) -> None:
        """Write `agents.utility` or `agents.welfare`, from the state alone. Rewards are their changes.

        It can run twice in a step, so count and pay in `step` or `finish`.
        """

    def finish(self) -> None:
        """End a step, once the rewards are known."""

    def observe(self) -> None:
        """Write all of the component's observation fields and action masks, from the state alone."""

    def measure(self) -> None:
        """Prepare arrays for `metrics`, from the state alone."""

    def metrics(self) -> Mapping[str, np.ndarray]:
        """Return entries for `Batch.metrics`, each of shape (worlds,).

        An entry whose name contains `{}` has the shape (worlds, slots), and becomes one metric for each slot.
        """
        return {}

    def agent_metrics(self) -> Mapping[str, np.ndarray]:
        """Return entries for `Batch.agent_metrics`, each of shape (worlds, slots)."""
        return {}

    def global_state(self) -> Mapping[str, np.ndarray]:
        """Return extra arrays of shape (worlds, ...) for `Batch.state`, such as summaries of other arrays."""
        return {}

    @rule
    def serves(self, agent: int) -> bool:
        """Return whether the slot `agent` holds an agent of one of this component's roles."""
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
