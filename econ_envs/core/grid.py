"""The map: what is on each cell, who owns it and who stands there."""

from typing import TYPE_CHECKING, Any

import numpy as np

from econ_envs.compiler.rule import rule, wide
from econ_envs.compiler.state import Invariants, within
from econ_envs.core.component import Component
from econ_envs.core.random import uniform

if TYPE_CHECKING:
    from econ_envs.core.world import World

LAND = 0
OWNER, OCCUPANT = 0, 1
NOBODY, FIRST_ID = 0, 2  # in `ids`, slot i is i + 2, which leaves 1 to mean "me" in observations
_TRIES = 16  # random cells that a newcomer tries before the open ones are counted


class Grid(Component):
    """The map, which a component gets as `world.grid`.

    A cell holds plain land, the source of a good, or a landmark. Change it with `place` and `remove`, which
    keep the owners and the list of sources up to date. The methods other than `paint` are for use in rules,
    and take a slot as `agent`.

    Attributes:
        height: The number of rows.
        width: The number of columns.
        kind: What each cell holds, of shape (worlds, rows, columns). It is 0 for land, or else a value from
            `World.kind`. The source of good `g` is `g + 1`.
        amount: The units on a source or the health of a landmark, of the same shape.
        position: Each agent's row and column, of shape (worlds, slots, 2). It is -1 for an empty slot.
    """

    def setup(self, world: "World") -> None:
        assert world.economy.map_shape is not None
        self.height, self.width = shape = world.economy.map_shape
        slots, landmarks = self.agents.slots, world.economy.landmarks
        self.collectibles = sum(good.collectible for good in world.goods)
        ground = [True] * (1 + self.collectibles)
        self.passable = world.constant(ground + [mark.access != "blocking" for mark in landmarks])
        self.effort = world.constant(ground + [mark.effort for mark in landmarks], float)
        self.full_health = world.constant([0, *ground[1:]] + [mark.health for mark in landmarks])

        self.kind = world.array(shape, np.uint8)
        self.amount = world.array(shape, np.uint8)
        self.ids = world.array((*shape, 2), np.uint8 if slots + FIRST_ID < 255 else np.int16)
        self.position = world.array((slots, 2), np.int16, fill=-1)
        # Where the next agent in each slot may start: top, bottom, left, right (the ends left out).
        self.start_area = world.array((slots, 4), np.int16, fill=(0, self.height, 0, self.width))
        room = min(self.height * self.width, world.economy.max_sources or self.height * self.width)
        self.sources = world.array((room, 2), np.uint16, in_state=False)  # row, column
        self.n_sources = world.array(dtype=np.int64, in_state=False)
        self.placing = world.purpose("placing")

    def paint(self, worlds: np.ndarray | int, kinds: np.ndarray) -> None:
        """Fill the map of these worlds from `kinds`, of shape (rows, columns). Use it in `reset`.

        Raises:
            ValueError: If it has more sources than `Economy.max_sources`.
        """
        cells = np.argwhere((kinds > LAND) & (kinds <= self.collectibles))
        if len(cells) > self.sources.shape[1]:
            raise ValueError(f"the map has {len(cells)} sources, but max_sources is {self.sources.shape[1]}")
        self.kind[worlds] = kinds
        self.amount[worlds] = self.full_health[0][kinds]
        self.sources[worlds, : len(cells)] = cells
        self.n_sources[worlds] = len(cells)

    @rule
    def contains(self, row: int, col: int) -> bool:
        """Return whether a cell is on the map."""
        return (row >= 0) & (row < self.height) & (col >= 0) & (col < self.width)

    @rule
    def is_open(self, agent: int, row: int, col: int) -> bool:
        """Return whether a cell is on the map, not blocked, not owned by another agent, and unoccupied."""
        r, c = self._or_first(row, col)
        owner = self.ids[r, c, OWNER]
        allowed = self.contains(row, col) & ((owner == NOBODY) | (owner == agent + FIRST_ID))
        return allowed & self.passable[self.kind[r, c]] & (self.ids[r, c, OCCUPANT] == NOBODY)

    @rule
    def _or_first(self, row: int, col: int) -> tuple[Any, Any]:
        """A cell's indices or, off the map, the first cell's. They are read with no branch to mispredict."""
        inside = self.contains(row, col)
        return np.uint64(row * inside), np.uint64(col * inside)

    @rule
    def cell_of(self, agent: int) -> tuple[int, int]:
        """Return an agent's row and column."""
        return wide(self.position[agent, 0]), wide(self.position[agent, 1])

    @rule
    def good_at(self, row: int, col: int) -> int:
        """Return the index of the good whose source is on a cell, or -1."""
        kind = wide(self.kind[row, col])
        return kind - 1 if kind <= self.collectibles else -1

    @rule
    def owner_at(self, row: int, col: int) -> int:
        """Return the slot that owns a cell, or -1."""
        return max(-1, wide(self.ids[row, col, OWNER]) - FIRST_ID)

    @rule
    def occupant_at(self, row: int, col: int) -> int:
        """Return the slot that stands on a cell, or -1."""
        return max(-1, wide(self.ids[row, col, OCCUPANT]) - FIRST_ID)

    @rule
    def move(self, agent: int, row: int, col: int) -> None:
        """Put an agent on a cell. Check `is_open` first."""
        self._lift(agent)
        self.position[agent, 0], self.position[agent, 1] = row, col
        self.ids[row, col, OCCUPANT] = agent + FIRST_ID

    @rule
    def place(self, kind: int, row: int, col: int, owner: int) -> bool:
        """Put a new landmark or source on plain land.

        Args:
            kind: A result of `World.kind`.
            row: The cell's row.
            col: The cell's column.
            owner: The owner's slot for a private landmark, and otherwise -1.

        Returns:
            Whether it was placed. Nothing changes if the cell is taken or the list of sources is full.
        """
        if self.kind[row, col] != LAND:
            return False
        if kind <= self.collectibles:
            if self.n_sources == len(self.sources):
                return False
            self.sources[self.n_sources, 0], self.sources[self.n_sources, 1] = row, col
            self.n_sources += 1
        self.kind[row, col] = kind
        self.amount[row, col] = self.full_health[kind]
        self.ids[row, col, OWNER] = NOBODY if owner < 0 else owner + FIRST_ID
        return True

    @rule
    def remove(self, row: int, col: int) -> None:
        """Turn a cell into plain land."""
        if self.good_at(row, col) >= 0:
            source, last = 0, self.n_sources - 1
            while source < last and (self.sources[source, 0] != row or self.sources[source, 1] != col):
                source += 1
            self.sources[source, 0], self.sources[source, 1] = self.sources[last, 0], self.sources[last, 1]
            self.n_sources = last
        self.kind[row, col] = self.amount[row, col] = self.ids[row, col, OWNER] = 0

    @rule
    def depart(self) -> None:
        """Leavers step off the map, and their landmarks are pulled down."""
        anyone = False
        for i in range(self.agents.slots):
            if self.agents.left[i]:
                self._lift(i)
                anyone = True
        for row in range(self.height if anyone else 0):
            for col in range(self.width):
                if self.ids[row, col, OWNER] != NOBODY and self.agents.left[self.owner_at(row, col)]:
                    self.kind[row, col] = self.amount[row, col] = self.ids[row, col, OWNER] = 0

    @rule
    def arrive(self) -> None:
        """Newcomers take uniformly random open cells. One who finds none is turned away."""
        agents, area = self.agents, self.start_area
        for i in range(agents.slots):
            if agents.arrived[i]:
                if not self._settle(i, area[i, 0], area[i, 1], area[i, 2], area[i, 3]):
                    agents.active[i] = agents.arrived[i] = False
                    agents.coin[i] = 0.0
                    agents.count -= 1
                area[i, 0], area[i, 1], area[i, 2], area[i, 3] = 0, self.height, 0, self.width

    @rule
    def _settle(self, agent: int, top: int, bottom: int, left: int, right: int) -> bool:
        width = wide(right) - left
        cells = (wide(bottom) - top) * width
        key = self.clock.key(self.placing)
        chosen, seen = -1, 0
        # A few random cells first. Then all cells, the n-th open one replacing the choice with chance 1/n.
        for attempt in range(_TRIES + cells):
            draw = uniform(key, attempt * self.agents.slots + agent)
            cell = int(draw * cells) if attempt < _TRIES else attempt - _TRIES
            if self.is_open(agent, top + cell // width, left + cell % width):
                seen += 1
                chosen = cell if draw * seen < 1 else chosen
                if attempt < _TRIES:
                    break
        if seen:
            self.move(agent, top + chosen // width, left + chosen % width)
        return seen > 0

    @rule
    def _lift(self, agent: int) -> None:
        if self.position[agent, 0] >= 0:
            self.ids[self.position[agent, 0], self.position[agent, 1], OCCUPANT] = NOBODY
        self.position[agent, 0] = self.position[agent, 1] = -1

    def _invariants(self) -> Invariants:
        shape, ids = np.array([self.height, self.width]), self.ids
        yield "Grid.kind must be land, a source or a landmark", self.kind < self.passable.shape[1]
        yield "Grid.amount must be 0 on plain land", (self.kind != LAND) | (self.amount == 0)
        is_slot = within(ids, FIRST_ID, FIRST_ID + self.agents.slots - 1)
        yield f"Grid.ids must be 0, or a slot plus {FIRST_ID}", is_slot | (ids == NOBODY)
        lowest = np.where(self.agents.active, 0, -1)[..., None]
        yield "Grid.position must be on the map", within(self.position, lowest, shape - 1)
        starts, ends = self.start_area[..., ::2], self.start_area[..., 1::2]
        yield "Grid.start_area must be on the map", within(starts, 0, ends) & (ends <= shape)

        is_source, count = within(self.kind, 1, self.collectibles), self.n_sources
        listed = "Grid.sources and Grid.n_sources must list each source in Grid.kind once"
        yield listed, (count == np.count_nonzero(is_source, axis=(1, 2))) & (count <= self.sources.shape[1])
        in_use = np.arange(self.sources.shape[1]) < count[:, None]
        yield listed, (self.sources < shape) | ~in_use[..., None]
        is_source[np.nonzero(in_use)[0], *self.sources[in_use].T] = False
        yield listed, ~is_source
