"""Reads one world of a batch. Everything is the engine's own state; nothing is worked out again."""

from typing import Any

import numpy as np
from pydantic_core import to_jsonable_python

from econ_envs.components.auction import Auction
from econ_envs.components.tax.collection import IncomeTax
from econ_envs.core.batch import Batch
from econ_envs.core.economy import PLANNER
from econ_envs.core.vision import Vision
from econ_envs.recording.header import ASSESSMENT, TRADE, Entity, Header, Part, Stretch
from econ_envs.scenarios.registry import name_of

Arrays = dict[str, np.ndarray]
_FOLDED_MAPS = ("world-map", "world-idx_map")  # the fields that observation="flat" adds


class Probe:
    def __init__(self, batch: Batch, index: int, *, observations: bool) -> None:
        self.batch, self.index, self.editor = batch, index, batch.world(index)
        self.world, self.takers = batch._world, batch._engine.actions
        components = self.world.components
        self.auction = next((each for each in components if isinstance(each, Auction)), None)
        taxes = [each for each in components if isinstance(each, IncomeTax)]
        self.tax, self._regions = next(iter(taxes), None), self.world.economy.n_regions
        self._taxes = taxes[: self._regions if self.tax and self.tax._region else 1]
        self.eyes = {each.for_planner: each.maps() for each in components if isinstance(each, Vision)}
        self.header = self._header(observations)
        self._last_books: tuple[int, np.ndarray] | None = None

    @property
    def luck(self) -> str:
        return f"{self.editor.array('clock.episode_key').item():016x}"

    def moment(self) -> Arrays:
        """One row for each of the arrays that have a row for each step."""
        index, agents, header = self.index, self.world.agents, self.header
        metrics, each = self.batch.metrics(), self.batch.agent_metrics()
        flows = self.batch.ledger(since_arrival=True) if header.accounts else {}
        absent = np.full((self.batch.n_worlds, header.slots), np.nan)
        with self.batch._backend.on_host(write=False):
            moment = {
                "step": self.world.clock.time[index],
                "serial": np.where(agents.active[index], agents.serial[index], -1),
                "reward": self.batch._engine.rewards.reward[index],
                "coin": agents.coin[index],
                "goods": agents.goods[index],
                "goods_escrow": agents.goods_escrow[index],
                "metrics": [metrics.get(name, absent[:, 0])[index] for name in header.metrics],
                "agent_metrics": np.stack(
                    [each.get(name, absent)[index] for name in header.agent_metrics], axis=1
                ),
            }
            if header.map_shape:
                grid = self.world.grid
                moment |= {name: getattr(grid, name)[index] for name in ("kind", "amount", "position")}
                moment["owner"] = self.editor.owners().astype(np.int16)
            if flows:
                moment["ledger"] = np.stack([amounts[index] for amounts in flows.values()], axis=1)
            if self.auction:
                moment["book"] = self.auction.book.depth[index].reshape(len(header.market), 2, -1)
            if self.tax:
                rates = [tax.rates[index] for tax in self._taxes]
                moment["tax_rates"] = (
                    np.resize(rates, (self._regions, len(rates[0]))) if self._regions else rates[0]
                )
            for role in header.roles:
                moment[f"actions.{role.name}"] = self.takers[role.name].given[index].astype(np.int32)
                if header.has_observations:
                    moment |= {f"{part}.{role.name}": array for part, array in self._seen_by(role).items()}
            return {name: np.array(array, order="C") for name, array in moment.items()}

    def events(self) -> Arrays:
        """The trades and the tax of the step since the last call. The first call has none."""
        index, agents, step = self.index, self.world.agents, self.editor.time
        trades, taxes = np.zeros((0, len(TRADE)), np.int64), np.zeros((0, len(ASSESSMENT)))
        with self.batch._backend.on_host(write=False):
            days = int(self.tax.records.days[index]) if self.tax else 0
            before, self._last_books = self._last_books, (days, agents.transfers[index].copy())
            if before and self.auction:
                log = self.auction.trades[index, : self.auction.n_trades[index]]
                trades = np.insert(log.astype(np.int64), 0, step, axis=1)
            for tax in self._taxes if before and days > before[0] else ():
                assert before
                books, received = tax.records, agents.transfers[index] - before[1]
                columns = books.income[index], books.marginal_rate[index], books.paid[index], received
                rows = np.column_stack([np.full(agents.slots, step), np.arange(agents.slots), *columns])
                taxed = tax.members[index] & tax.agents.active[index] & ~agents.arrived[index]
                taxes = np.concatenate([taxes, rows[taxed]])
        return {"trades": trades, "tax_days": taxes}

    def _seen_by(self, role: Part) -> Arrays:
        given = self.batch._engine.observations[role.name].arrays
        rows = self.world._roles[role.name].rows
        maps = self.eyes.get(role.name == PLANNER, {})
        return {
            "flat": given["flat"][self.index, :, : max(field.stop for field in role.fields)],
            "action_mask": given["action_mask"][self.index],
            **{part: array[self.index, rows] for part, array in maps.items()},
        }

    def _header(self, observations: bool) -> Header:
        batch, economy = self.batch, self.world.economy
        return Header(
            scenario=name_of(batch.settings),
            settings=to_jsonable_python(batch.settings, fallback=repr),
            luck=self.luck,
            max_cycles=batch.max_cycles,
            roles=[self._part(role) for role in batch.roles],
            slots=self.world.agents.slots,
            goods=[good.name for good in self.world.goods],
            entities=[_entity(entity) for entity in self.world.entities],
            map_shape=economy.map_shape,
            radius=None if economy.vision.whole_map and not self.world.compact else economy.vision.radius,
            market=self.auction.names if self.auction else [],
            cutoffs=self.tax.cutoffs[0].tolist() if self.tax else [],
            metrics=self._metric_names(),
            agent_metrics=[name for name in batch.agent_metrics() if name != "active"],
            has_observations=observations,
            accounts={name: batch.accounts[name] for name in batch.ledger()} if batch.accounts else {},
            regions=self._regions,
            featured_metrics=list(batch.settings.featured_metrics),
        )

    def _metric_names(self) -> list[str]:
        """All but Foundation's, which are our components' names with a "/", and repeat the others."""
        hooks = [
            hook
            for hook in self.batch._engine.hooks("metrics")
            if not hook.__module__.startswith("econ_envs.")
        ]
        names, theirs = self.batch.metrics(), {name for hook in hooks for name in hook()}
        return [name for name in names if "/" not in name or name in theirs]

    def _part(self, role: str) -> Part:
        batch = self.batch
        return Part(
            name=role,
            first_slot=self.world._roles[role].columns.start,
            slots=batch.n_slots(role),
            actions=batch.action_names(role),
            heads=self.takers[role].starts[0, :-1].tolist(),
            fields=[
                Stretch(
                    name=field.name, start=field.slice.start, stop=field.slice.stop, meaning=field.meaning
                )
                for field in batch.fields(role)
                if field.name not in _FOLDED_MAPS
            ],
            channels=batch.map_channels(role),
        )


def _entity(entity: Any) -> Entity:
    access: Any = getattr(entity, "access", "source")
    return Entity(name=entity.name, access=access, symbol=entity.symbol, color=entity.color)
