"""The base class of the gridworlds' scripted baselines."""

from typing import Any, ClassVar

import numpy as np

from econ_envs.components.tax.planner import PlannerTax
from econ_envs.core.batch import Batch, Observations
from econ_envs.core.economy import PLANNER, Scenario
from econ_envs.core.grid import FIRST_ID, LAND, OWNER
from econ_envs.core.policy import require_own_batch
from econ_envs.core.settings import Settings, unknown
from econ_envs.scripted.paths import first_moves

HESITATION = 0.05  # the chance that a walker stands still, which stops two from blocking each other
_HESITATING = 1  # its random stream


class Script:
    """A scripted baseline for all roles of one batch, such as a scenario's `scripted` returns.

    Call it, as in `batch.step(script())`, or use it as a `Policy`. Its actions depend only on the batch's
    state, so it needs no reset.

    Args:
        batch: The batch to play.
        options: The script's options.

    Raises:
        TypeError: If the batch is of another scenario.
    """

    scenario: ClassVar[type[Scenario]]

    def __init__(self, batch: Batch, options: Settings) -> None:
        if not isinstance(batch, Batch) or not isinstance(batch.settings, self.scenario):
            given = type(getattr(batch, "settings", batch)).__name__
            raise TypeError(f"this script plays a batch of {self.scenario.__name__}, not {given}")
        self.batch = batch
        self.settings: Any = batch.settings
        self.options: Any = options
        self.world = world = batch._world
        self.agents, self.grid = world.agents, world.grid
        self._names = {role: batch.action_names(role) for role in batch.roles}
        self._actions: dict[str, np.ndarray] = {}

    def __call__(self, observations: Any = None) -> dict[str, np.ndarray]:
        """Return the actions of all roles. A script reads the world itself, so it ignores `observations`."""
        self.batch._require_started("script")
        takers = self.batch._engine.actions
        self._actions = {role: np.zeros(taker.given.shape, np.int64) for role, taker in takers.items()}
        with self.batch._backend.on_host(write=False):
            self.decide()
        return {role: actions.reshape(takers[role].shape) for role, actions in self._actions.items()}

    def act(self, observations: Observations) -> dict[str, np.ndarray]:
        """Return the actions of all roles, or raise `ValueError` for the observations of another batch."""
        require_own_batch(self.batch, observations)
        return self()

    def decide(self) -> None:
        """Call `wish` for each desired action, best first. Each agent takes its first legal one."""
        raise NotImplementedError

    def wish(self, role: str, action: str, where: Any = True) -> None:
        """`where` broadcasts to (worlds, the role's slots). An action that the role lacks is ignored."""
        if action not in self._names.get(role, ()):
            return
        taker, entry, actions = (
            self.batch._engine.actions[role],
            self._names[role].index(action),
            self._actions[role],
        )
        head = int(np.searchsorted(taker.starts[0], entry, side="right")) - 1
        free = actions[..., head] == 0 if role == PLANNER else ~actions.any(axis=2)
        actions[where & free & (taker.mask[..., entry] > 0), head] = entry - taker.starts[0, head]

    def require_choice(self, option: str, head: str, choice: str) -> None:
        """Refuse an option for which the planner has a head, but no such choice."""
        names = self._names.get(PLANNER, [])
        choices = [name.removeprefix(f"{head} ") for name in names if name.startswith(f"{head} ")]
        if choices and choice not in choices:
            raise ValueError(unknown(option, choice, choices))

    def route(self, role: str, targets: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """First moves and costs of the ways to `targets`: (worlds, 1 or the role's slots, rows, columns)."""
        grid, slots = self.grid, self.batch.slots[role]
        cost = np.where(grid.passable[0], grid.effort[0], np.inf)[grid.kind]
        owner = grid.ids[..., OWNER].astype(np.int16) - FIRST_ID
        each = np.broadcast_to(targets, (len(cost), slots.stop - slots.start, *cost.shape[1:])).copy()
        return first_moves(cost, owner, grid.position, slots.start, each)

    def walk(self, role: str, moves: np.ndarray) -> None:
        draws = self.world.clock.uniforms(_HESITATING, self.agents.slots)[:, self.batch.slots[role]]
        for move, name in enumerate(("left", "right", "up", "down")):
            self.wish(role, f"move {name}", (moves == move) & (draws >= HESITATION))

    def held(self, role: str, good: str) -> np.ndarray:
        return self.agents.goods[:, self.batch.slots[role], self.world.good(good)]

    def stocked(self, good: str) -> np.ndarray:
        """The cells with a unit to collect, as targets."""
        return ((self.grid.kind == self.world.kind(good)) & (self.grid.amount > 0))[:, None]

    def land(self) -> np.ndarray:
        """The cells where one can build, as targets."""
        return (self.grid.kind == LAND)[:, None]

    def set_flat_tax(self, rate: float) -> None:
        """Have the planner, if it sets the tax, choose the rate nearest to this one in every bracket."""
        for tax in self.world.components:
            if isinstance(tax, PlannerTax) and (tax.day == 1).any():
                nearest = tax.grid[0, np.abs(tax.grid[0] - rate).argmin()]
                for bracket, rates in enumerate(tax.proposed.T):
                    self.wish(PLANNER, f"bracket {bracket} at {nearest:g}", (rates != nearest)[:, None])


def cells(flags: np.ndarray) -> np.ndarray:
    """Flags of shape (worlds, slots), ready to combine with targets."""
    return flags[:, :, None, None]
