"""Replays an episode recorded from Foundation, through the same compiled rules as any step."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from econ_envs.compiler.cpu import Cpu
from econ_envs.components import Build, Gather, Regrowth, Utility
from econ_envs.components.tax.saez import SaezTax
from econ_envs.core.economy import PLANNER
from econ_envs.core.engine import Engine
from econ_envs.foundation.config import settings_for
from econ_envs.foundation.transcript import Transcript, find
from econ_envs.layouts import MapLayout
from econ_envs.layouts.base import LAND, STONE, WATER, WOOD


class _RecordedLayout(MapLayout):
    water_channel: bool

    @property
    def has_water(self) -> bool:
        return self.water_channel


class _Inputs(dict[str, np.ndarray]):
    def __missing__(self, name: str) -> np.ndarray:
        raise ValueError(f"the recording has no {name!r}, which its config calls for")


def replay(inputs: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """Replay an episode recorded from Foundation, with its actions and random draws.

    For N workers, T steps, S sources, B brackets and an H by W map, `inputs` has the entries below, without
    those of components that the config lacks.

    - `config` and `meta`: JSON text of Foundation's config, and of `completions` and `warmup_count` at the
      start.
    - `water` (H, W), `source` (2, H, W) and `source_cells` (S, 3): the map, and each source's good, row and
      column, sorted.
    - `pos` (N, 2): the starting cells.
    - `build_payment`, `build_skill`, `bonus_gather_prob` and `labor_skill`, each (N,): pay and skills.
    - `saez_buffer0` (n, 2), `saez_average0` (B,) and `saez_elasticity`: the Saez memory.
    - `actions_workers` (T, N[, heads]) and `actions_planner` (T[, heads]): the actions.
    - `order_gather` and `gather_bonus`, each (T, N): the order of moves, and 1 where a bonus unit came.
    - `regen_hit` (T, S) and `saez_random_rates` (T, B): the regrowth draws that succeeded, and the random
      rates.
    - `map_steps`: the steps whose map observations are wanted.

    Args:
        inputs: A mapping from those names to arrays, such as an open `.npz` file.

    Returns:
        A dict from names such as "coin", "trades", "rewards", "obs.worker.<field>" and "metrics" to arrays,
        with T + 1 rows for states and T rows for steps.

    Raises:
        ValueError: If an entry is missing or does not fit the config.
    """
    given = _Inputs({name: np.asarray(inputs[name]) for name in inputs})
    config = json.loads(str(given["config"]))
    settings = settings_for(config, Path(), _layout(given, config) if "source" in given else None)
    engine = Engine(settings, settings.economy(), 1, Cpu(threads=1))
    transcript = Transcript(engine, given)
    _begin(engine, given)
    step = engine.program(transcript.watching(engine.step_stages(draw=False)))
    transcript.note_state()
    for row in range(len(given["actions_workers"])):
        _supply_actions(engine, given, row)
        _supply_draws(engine, given, row, transcript.source_columns)
        step(engine.everywhere)
        transcript.note_step()
    return transcript.results()


def _layout(given: _Inputs, config: Mapping[str, Any]) -> MapLayout:
    stone, wood = given["source"] > 0
    cells = np.select([given["water"] > 0, stone, wood], [WATER, STONE, WOOD], LAND)
    dry = config["scenario_name"].startswith(("uniform/", "multi_zone/"))
    return _RecordedLayout(rows=tuple(map("".join, cells)), water_channel=not dry)


def _begin(engine: Engine, given: _Inputs) -> None:
    """Reset, with the recorded memory and draws in place of our own."""
    world, meta = engine.world, json.loads(str(given["meta"]))
    engine.clear(np.array([0]), seed=0, streams=None)
    world.clock.completions = meta["completions"]
    world.component(Utility).warmup_count = meta["warmup_count"]
    if saez := find(engine, SaezTax):
        pairs = given["saez_buffer0"].reshape(-1, 2)[-saez.pairs.shape[1] :]
        saez.pairs[0, : len(pairs)], saez.n_pairs = pairs, len(pairs)
        saez.average = saez.proposed = given["saez_average0"]
        saez.elasticity = saez.earlier_elasticity = given["saez_elasticity"].flat[0]
    if "source" in given:
        rows, cols = given["pos"].reshape(-1, world.agents.slots, 2)[0].T
        if not all(
            0 <= row < world.grid.height and 0 <= col < world.grid.width
            for row, col in zip(rows, cols, strict=True)
        ):
            raise ValueError("the recording starts a worker off the map")
        world.grid.start_area = np.stack([rows, rows + 1, cols, cols + 1], axis=1)
    engine.start(engine.everywhere)
    if world.agents.count[0] < world.agents.slots:
        raise ValueError("the recording starts a worker on water, or on another worker")
    if build := find(engine, Build):
        build.pay, build.skill = given["build_payment"], given["build_skill"]
    if gather := find(engine, Gather):
        gather.bonus_chance = given["bonus_gather_prob"]
    if "labor_skill" in given:
        world.agents.skill = given["labor_skill"]
    engine.observe(engine.everywhere)


def _supply_actions(engine: Engine, given: _Inputs, row: int) -> None:
    for role, actions in engine.actions.items():
        recorded = given["actions_planner" if role == PLANNER else "actions_workers"][row]
        actions.take(recorded.reshape(actions.shape) if role == PLANNER else recorded[None])
    engine.require_valid_actions()


def _supply_draws(engine: Engine, given: _Inputs, row: int, source_columns: np.ndarray) -> None:
    """A draw succeeds when its number is below a chance, so 0 is a success and infinity a failure."""
    if gather := find(engine, Gather):
        if sorted(order := given["order_gather"][row]) != list(range(engine.world.agents.slots)):
            raise ValueError(f"order_gather must hold each worker once, unlike its row {row}")
        gather.order, gather.luck = order, np.where(given["gather_bonus"][row] == 1, 0, np.inf)
    if regrowth := find(engine, Regrowth):
        regrowth.luck[0, source_columns] = np.where(given["regen_hit"][row], 0, np.inf)
    if saez := find(engine, SaezTax):
        saez.luck = given["saez_random_rates"][row]
