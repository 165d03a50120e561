"""Writes down a replay's results under the names and shapes of a recording."""

import json
import math
from collections import defaultdict
from collections.abc import Mapping
from typing import Any, TypeVar

import numpy as np

from econ_envs.compiler.rule import rule, wide
from econ_envs.components import Auction, IncomeTax, Regrowth, Utility
from econ_envs.components.order_book import ASK, BID
from econ_envs.components.tax.planner import PlannerTax
from econ_envs.components.tax.saez import SaezTax
from econ_envs.core.component import Component
from econ_envs.core.economy import PLANNER
from econ_envs.core.engine import Engine
from econ_envs.core.grid import FIRST_ID, OWNER
from econ_envs.core.metrics import gather_metrics
from econ_envs.core.world import World

AnyComponent = TypeVar("AnyComponent", bound=Component)


def find(engine: Engine, kind: type[AnyComponent]) -> AnyComponent | None:
    return next((component for component in engine.world.components if isinstance(component, kind)), None)


class _RegrowthProbe(Component):
    """Asks the regrowth rule for each source's chance, just before it acts."""

    def setup(self, world: World) -> None:
        self.regrowth, self.grid = world.component(Regrowth), world.grid
        self.chances = world.buffer(self.grid.sources.shape[1])

    @rule
    def ask(self) -> None:
        sources = self.grid.sources
        for source in range(self.grid.n_sources):
            self.chances[source] = self.regrowth.chance(wide(sources[source, 0]), wide(sources[source, 1]))


class Transcript:
    def __init__(self, engine: Engine, inputs: Mapping[str, np.ndarray]) -> None:
        self.engine, self.world = engine, engine.world
        self.auction, self.tax = find(engine, Auction), find(engine, IncomeTax)
        self.rows: dict[str, list[np.ndarray]] = defaultdict(list)
        self.probe = self.world.install(_RegrowthProbe()) if self.world.economy.map_shape else None
        self.map_steps = inputs["map_steps"] if self.probe else np.empty(0, int)
        # The engine lists sources by cell, and a recording by good and then by cell.
        _, rows, cols = inputs["source_cells"].reshape(-1, 3).T if self.probe else np.empty((3, 0))
        self.source_columns = np.lexsort((cols, rows)).argsort()

    def watching(self, stages: list[Any]) -> list[Any]:
        if self.probe:
            stages.insert(stages.index(self.probe.regrowth.step), self.probe.ask)
        return stages

    def note_state(self) -> None:
        agents = self.world.agents
        self._note(coin=agents.coin, coin_escrow=agents.coin_escrow, labor=agents.labor)
        self._note(utility=self.engine.rewards.previous)
        if self.probe:
            grid, goods = self.world.grid, np.array([1, 2])[:, None, None]
            self._note(pos=grid.position, goods=agents.goods, goods_escrow=agents.goods_escrow)
            self._note(resources=grid.amount[:, None] * (grid.kind[:, None] == goods))
            self._note(house_owner=np.maximum(-1, grid.ids[..., OWNER].astype(np.int16) - FIRST_ID))
            self._note(warmup_count=self.world.component(Utility).warmup_count)
        else:
            self._note(production=agents.production)
        if self.auction:
            self._note(bids=self.auction.book.own[:, :, BID::2], asks=self.auction.book.own[:, :, ASK::2])
        if self.tax:
            self._note(tax_rates=self.tax.rates)
        if isinstance(self.tax, SaezTax):
            self._note(saez_elasticity=self.tax.elasticity)
        for role, seen in self.engine.observations.items():
            due = self.world.clock.time[0] in self.map_steps
            self._note(
                **{f"{role} {name}": array for name, array in seen.arrays.items() if due or "map" not in name}
            )

    def note_step(self) -> None:
        self.note_state()
        row = self.world.clock.time - 1
        self._note(rewards=self.engine.rewards.reward)
        if self.probe:
            self._note(regen_prob=self.probe.chances[:, self.source_columns])
        if self.auction:
            self.rows["trades"] += [
                np.append(row, trade) for trade in self.auction.trades[0, : self.auction.n_trades[0]]
            ]
        if self.tax and self.tax.day[0] == 1:
            day = self.tax.records
            self._note(tax_step=row, tax_lump_sum=day.lump_sum, tax_income=day.income, tax_paid=day.paid)
            self._note(tax_marginal_rate=day.marginal_rate)

    def results(self) -> dict[str, np.ndarray]:
        results = self._empty_results() | {name: np.stack(rows) for name, rows in self.rows.items() if rows}
        for role in self.engine.observations:
            self._unpack_observations(role, results)
        self.engine.measure(self.engine.everywhere)
        metrics = {
            name: float(values[0]) for name, values in gather_metrics(self.engine).items() if "/" in name
        }
        text = json.dumps({name: None if math.isnan(value) else value for name, value in metrics.items()})
        return results | {"metrics": np.array(text)}

    def _empty_results(self) -> dict[str, np.ndarray]:
        """The entries that no step adds to, or that may have no rows."""
        results = {"map_steps": self.map_steps} if self.probe else {}
        if self.auction:
            results["trades"] = np.empty((0, 1 + self.auction.trades.shape[2]), np.int64)
        if self.tax:
            results |= {
                "cutoffs": self.tax.cutoffs[0].copy(),
                "tax_step": np.empty(0, int),
                "tax_lump_sum": np.empty(0),
            }
            per_worker = ("tax_income", "tax_paid", "tax_marginal_rate")
            results |= {name: np.empty((0, self.world.agents.slots)) for name in per_worker}
        if isinstance(self.tax, PlannerTax):
            results["rate_grid"] = self.tax.grid[0].copy()
        return results

    def _unpack_observations(self, role: str, results: dict[str, np.ndarray]) -> None:
        agents = 0 if role == PLANNER else slice(None)
        seen = {
            name: results.pop(f"{role} {name}")[:, agents] for name in self.engine.observations[role].arrays
        }
        results["mask_planner" if role == PLANNER else "mask_workers"] = seen.pop("action_mask")
        flat, per_worker = seen.pop("flat"), defaultdict(list)
        results |= {f"obs.{role}.world-{name}": maps for name, maps in seen.items()}
        for field in self.engine.observations[role].fields:
            values = flat[..., field.slice]
            values = values[..., 0] if values.shape[-1] == 1 and field.name != "time" else values
            if "." in field.name:
                per_worker[field.name.partition(".")[2]].append(values)
            else:
                results[f"obs.{role}.{field.name}"] = values
        results |= {
            f"obs.planner_per_worker.{name}": np.stack(each, axis=1) for name, each in per_worker.items()
        }

    def _note(self, **arrays: np.ndarray) -> None:
        for name, array in arrays.items():
            self.rows[name].append(np.array(array[0]))
