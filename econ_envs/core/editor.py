"""One world, read and edited from Python between steps."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Real
from typing import Any

import numpy as np

from econ_envs.compiler.state import OneWorld
from econ_envs.core.arguments import whole_number
from econ_envs.core.economy import Good, Landmark
from econ_envs.core.engine import Engine
from econ_envs.core.grid import FIRST_ID, LAND, OWNER
from econ_envs.core.settings import unknown


class WorldEditor:
    """Reads and edits one running world between steps. Get it from `env.world` or `Batch.world`.

    Agents are given by name, such as "worker_0", and an `entity` is the name of a collectible good or a
    landmark. Observations show an edit after the next step or `Batch.observe`, and the next reward includes
    any change in utility. A reset undoes all edits.

    Methods raise `ValueError`, and change nothing, for an unknown name, a cell that is off the map, an edit
    that breaks the rules of the map, or an edit of a finished world.
    """

    def __init__(self, engine: Engine, index: int) -> None:
        self._engine, self._world, self._index = engine, engine.world, index

    @property
    def time(self) -> int:
        """The number of steps taken in this episode."""
        return int(self._read(self._world.clock.time))

    @property
    def entities(self) -> list[Good | Landmark]:
        """The collectible goods and the landmarks that can be on the map."""
        return self._world.entities

    @property
    def shape(self) -> tuple[int, int] | None:
        """The map's rows and columns, or None if there is no map."""
        return self._world.economy.map_shape

    @property
    def agents(self) -> dict[str, int]:
        """The slot of each mobile agent present, by name."""
        agents, roles = self._world.agents, self._world.economy.roles
        serials, present = self._read(agents.serial), np.flatnonzero(self._read(agents.active))
        return {f"{roles[agents.role[0, slot]].name}_{serials[slot]}": int(slot) for slot in present}

    def position(self, agent: str) -> tuple[int, int]:
        """Return an agent's row and column."""
        row, col = self._read(self._world.grid.position)[self._slot(agent)]
        return int(row), int(col)

    def holdings(self, agent: str) -> dict[str, float]:
        """Return an agent's free "Coin" and goods by name, without what is in escrow."""
        agents, slot = self._world.agents, self._slot(agent)
        goods = zip(self._world.goods, self._read(agents.goods)[slot].tolist(), strict=True)
        return {"Coin": float(self._read(agents.coin)[slot]), **{good.name: units for good, units in goods}}

    def map(self, entity: str) -> np.ndarray:
        """Return the units of a good, or the health of a landmark, on each cell, as (rows, columns)."""
        return np.where(self.cells(entity), self._read(self._world.grid.amount), 0)

    def cells(self, entity: str) -> np.ndarray:
        """Return where a landmark or a good's source is, as a bool array of shape (rows, columns)."""
        return self._read(self._world.grid.kind) == self._world.kind(entity)

    def owners(self) -> np.ndarray:
        """Return the slot that owns each cell, or -1, as an array of shape (rows, columns)."""
        return np.maximum(-1, self._read(self._world.grid.ids)[..., OWNER].astype(int) - FIRST_ID)

    def open_cells(self, agent: str) -> np.ndarray:
        """Return the cells on which an agent may stand, its own included, as bool (rows, columns)."""
        slot, here = self._slot(agent), self.position(agent)
        with self._engine.on_host():
            grid = self._grid()
            cells = [
                cell == here or grid.is_open(slot, *cell) for cell in np.ndindex(grid.height, grid.width)
            ]
        return np.reshape(cells, (grid.height, grid.width))

    def place(
        self, entity: str, row: int, col: int, *, owner: str | None = None, amount: int | None = None
    ) -> None:
        """Put a landmark, or a good's source, on plain land.

        Args:
            entity: The name of the landmark or the good.
            row: The cell's row.
            col: The cell's column.
            owner: The owner's name, which a private landmark needs and nothing else may have.
            amount: The landmark's health or the source's units, up to 254. By default, full health or 1 unit.

        Raises:
            ValueError: If the cell is not plain land, an agent on it could not stay there, `owner` does not
                fit, or the map has no room for another source.
        """
        kind, cell = self._world.kind(entity), self._cell(row, col)
        access = getattr(self.entities[kind - 1], "access", "source")
        if (owner is None) == (access == "private"):
            raise ValueError(
                f"{entity} is private and needs an owner" if owner is None else f"{entity} cannot be owned"
            )
        if amount is not None:
            whole_number("amount", amount, 0 if access == "source" else 1, 254)
        slot = -1 if owner is None else self._slot(owner)
        with self._editing():
            grid = self._grid()
            if grid.kind[cell] != LAND:
                raise ValueError(f"cell {cell} already holds {self.entities[grid.kind[cell] - 1].name}")
            if access in ("blocking", "private") and grid.occupant_at(*cell) not in (-1, slot):
                raise ValueError(
                    f"{entity} cannot go on cell {cell}, where an agent stands who may not stand on it"
                )
            if not grid.place(kind, *cell, slot):
                raise ValueError(
                    f"the map has room for {len(grid.sources)} sources: raise the setting spare_sources"
                )
            if amount is not None:
                grid.amount[cell] = amount

    def remove(self, row: int, col: int) -> None:
        """Turn a cell into plain land."""
        cell = self._cell(row, col)
        with self._editing():
            self._grid().remove(*cell)

    def move(self, agent: str, row: int, col: int) -> None:
        """Put an agent on any cell that is open to it, at no cost in labour."""
        slot, cell = self._slot(agent), self._cell(row, col)
        if cell != self.position(agent):
            with self._editing():
                if not self._grid().is_open(slot, *cell):
                    raise ValueError(
                        f"cell {cell} is not open to {agent}: it is blocked, occupied or another's"
                    )
                self._grid().move(slot, *cell)

    def give(self, agent: str, item: str, amount: float, *, income: bool = False) -> None:
        """Give an agent coin or goods, or take them.

        Args:
            agent: The agent's name.
            item: "Coin", or the name of a good.
            amount: The amount, which is a whole number for a good. A negative amount takes.
            income: Whether coin counts as taxable income. Otherwise it is a transfer.

        Raises:
            ValueError: If it would take more than the agent has free.
        """
        held = self.holdings(agent)
        if item not in held:
            raise ValueError(unknown("item", item, held))
        if item != "Coin":
            whole_number("amount", amount, -int(held[item]), 10**9 - held[item])
        elif isinstance(amount, bool) or not isinstance(amount, Real):
            raise TypeError(f"amount must be a number, not {amount!r}")
        elif not min(0, held[item]) <= held[item] + amount <= 1e15:
            raise ValueError(f"{agent} has {held[item]:g} coin, so it cannot be given {amount}")
        slot = self._slot(agent)
        with self._editing():
            agents = OneWorld(self._world.agents, self._index)
            if item != "Coin":
                agents.goods[slot, self._world.good(item)] += amount
            elif income:
                agents.coin[slot] += amount
            else:
                agents.transfer(slot, amount)

    def add_agent(self, role: str) -> str:
        """Add an agent of a role at the end of the next step, on a random open cell.

        Returns:
            The new agent's name.

        Raises:
            ValueError: If the role has reached its `max_arrivals` or its capacity.
        """
        index, slots = self._world.role(role), self._world.slots(role)
        with self._editing():
            turnover = OneWorld(self._engine.turnover, self._index)
            agents, waiting = turnover.agents, turnover.agents.invited[index]
            serial = turnover.admitted[index] + waiting
            if serial >= turnover.most[index]:
                allowed = self._world.economy.roles[index].max_arrivals
                raise ValueError(f"no more of role {role} can join this episode: max_arrivals is {allowed}")
            if waiting >= np.count_nonzero(~agents.active[slots]):
                raise ValueError(f"role {role} is at its capacity of {slots.stop - slots.start}")
            agents.invite(index)
        return f"{role}_{serial}"

    def remove_agent(self, agent: str) -> None:
        """Remove an agent at the start of the next step, with its coin, goods and private landmarks."""
        slot = self._slot(agent)
        with self._editing():
            OneWorld(self._world.agents, self._index).dismiss(slot)

    def array(self, name: str) -> np.ndarray:
        """Return a copy of this world's part of an array in a snapshot, such as "agents.coin"."""
        state = {stored.name: stored.array for stored in self._world.storage.state}
        if name not in state:
            raise ValueError(unknown("array", name, state))
        return np.array(self._read(state[name]))

    @contextmanager
    def _editing(self) -> Iterator[None]:
        if self._read(self._world.clock.done):
            raise ValueError("this world's episode has ended: call reset() before editing it")
        with self._engine.one_thread, self._engine.on_host(edited=self._index):
            yield

    def _grid(self) -> Any:
        return OneWorld(self._world.grid, self._index)

    def _read(self, array: np.ndarray) -> Any:
        return self._engine.backend.fetch(array)[self._index]

    def _slot(self, agent: str) -> int:
        if agent not in (agents := self.agents):
            raise ValueError(unknown("agent", agent, agents))
        return agents[agent]

    def _cell(self, row: int, col: int) -> tuple[int, int]:
        grid = self._world.grid
        return whole_number("row", row, 0, grid.height - 1), whole_number("col", col, 0, grid.width - 1)
