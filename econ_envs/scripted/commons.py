"""Harvesters with more or less restraint, under a planner with a fixed fee and quota."""

from typing import Annotated

import numpy as np
from pydantic import Field

from econ_envs.components.quota import Quota
from econ_envs.components.stock import Stock
from econ_envs.core.batch import Batch
from econ_envs.core.economy import PLANNER
from econ_envs.core.settings import Settings
from econ_envs.scenarios.commons import Commons
from econ_envs.scripted.script import Script, cells

Share = Annotated[float, Field(ge=0, le=1)]


class CommonsOptions(Settings):
    restraint: Share | tuple[Share, ...] = 0.5
    """A worker takes only trees whose surroundings are at least this full. One for all, or one for each."""
    fee: Share = 0
    """The planner's fee."""
    quota: int | None = Field(default=None, ge=1)
    """The planner's quota, or None for no limit."""


class CommonsScript(Script):
    scenario = Commons

    def __init__(self, batch: Batch, options: CommonsOptions) -> None:
        super().__init__(batch, options)
        self.restraint, workers = np.array(options.restraint, ndmin=1), self.agents.slots
        if isinstance(options.restraint, tuple) and len(options.restraint) != workers:
            raise ValueError(f"restraint has {len(self.restraint)} values, but there are {workers} workers")
        self.fee, self.quota = f"at {options.fee:g}", f"of {options.quota}" if options.quota else "lifted"
        self.require_choice("fee", "fee", self.fee)
        self.require_choice("quota", "quota", self.quota)
        self.stock, self.limit = self.world.component(Stock), self.world.component(Quota)
        reach = self.stock.halfwidth[0, 0]
        self.near_rows, self.near_cols = (
            (abs(np.subtract.outer(axis, axis)) <= reach).astype(np.float32)
            for axis in map(np.arange, self.grid.kind.shape[1:])
        )

    def decide(self) -> None:
        trees = self.grid.kind == self.world.kind("Wood")
        units = self.near_rows @ (trees * self.grid.amount) @ self.near_cols
        room = self.near_rows @ trees @ self.near_cols * self.stock.max_units[0, 0]
        full_enough = units[:, None] >= self.restraint[:, None, None] * room[:, None]
        moves, way = self.route(
            "worker", self.stocked("Wood") & full_enough & cells(~self.limit.harvest.barred)
        )
        self.wish("worker", "harvest", way == 0)
        self.walk("worker", moves)
        self.wish(PLANNER, f"quota {self.quota}", self.changes_quota()[:, None])
        self.wish(PLANNER, f"fee {self.fee}")

    def changes_quota(self) -> np.ndarray:
        """A planner with one choice a step needs its other periods for the fee."""
        wanted = min(self.limit.period, self.options.quota or self.limit.period)
        return self.limit.quota != wanted
